# The golden hashes need no test framework, and are all that a cross build runs.
add_subdirectory(golden)

if(NOT CMAKE_CROSSCOMPILING)
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(CRITERION IMPORTED_TARGET criterion)
  endif()
endif()
if(NOT CRITERION_FOUND)
  message(STATUS "Criterion is missing (Debian: libcriterion-dev), so its tests are left out")
  return()
endif()

# One Criterion program, test_NAME, from the *_test.c files of a folder.
function(abut_add_tests name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.c)
  if(NOT sources)
    return()
  endif()
  add_executable(test_${name} ${sources})
  abut_compile_options(test_${name})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE abut_static abut_internals PkgConfig::CRITERION m)
  add_test(NAME ${name} COMMAND test_${name} --jobs 1)
  # Criterion would let a leak pass.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT ASAN_OPTIONS=abort_on_error=1)
endfunction()

# A folder that needs more than that says so in a CMakeLists.txt of its own.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(REMOVE_ITEM folders golden)
foreach(folder IN LISTS folders)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  else()
    abut_add_tests(${folder} ${folder})
  endif()
endforeach()
