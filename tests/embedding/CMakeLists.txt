find_package(Threads REQUIRED)

add_library(tour STATIC tour.c scene.c chapters.c)
abut_compile_options(tour)
target_include_directories(tour PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tour PUBLIC Threads::Threads m)

abut_add_tests(embedding ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_embedding PRIVATE tour abut::static)

add_custom_target(thread_tests DEPENDS example_pool)
function(abut_add_thread_test name)
  add_executable(${name} threads.c)
  abut_compile_options(${name})
  target_link_libraries(${name} PRIVATE tour pool ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
  add_dependencies(thread_tests ${name})
endfunction()

# A build without OpenMP differs in one file, so this is one without compiling the engine again. It
# would not link if any other file came to use OpenMP.
abut_add_thread_test(threads_pool abut_internals $<TARGET_FILE:abut_static> m)
target_sources(threads_pool PRIVATE ${PROJECT_SOURCE_DIR}/engine/base/runtime.c)
add_dependencies(threads_pool abut_static)

if(ABUT_OPENMP AND OpenMP_C_FOUND)
  abut_add_thread_test(threads_openmp abut::static OpenMP::OpenMP_C)
endif()
