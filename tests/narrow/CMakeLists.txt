find_package(Qhull REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

abut_add_tests(narrow ${CMAKE_CURRENT_SOURCE_DIR})
target_sources(test_narrow PRIVATE oracle.c scene.c)
target_link_libraries(test_narrow PRIVATE Qhull::qhull_r PkgConfig::JANSSON)
