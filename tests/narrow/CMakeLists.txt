find_package(Qhull QUIET)
pkg_check_modules(JANSSON QUIET IMPORTED_TARGET jansson)
if(NOT Qhull_FOUND OR NOT JANSSON_FOUND)
  message(STATUS "Qhull or Jansson is missing (Debian: libqhull-dev, libjansson-dev), "
                 "so the tests of the narrow phase are left out")
  return()
endif()

abut_add_tests(narrow ${CMAKE_CURRENT_SOURCE_DIR})
target_sources(test_narrow PRIVATE oracle.c scene.c)
target_link_libraries(test_narrow PRIVATE Qhull::qhull_r PkgConfig::JANSSON)
target_compile_definitions(test_narrow PRIVATE
  REPORTED_PAIRS="${PROJECT_SOURCE_DIR}/../shared/cases/pairs.json")
