find_package(Qhull QUIET)
if(NOT Qhull_FOUND)
  message(STATUS "Qhull is missing (Debian: libqhull-dev), so the tests of shapes are left out")
  return()
endif()

abut_add_tests(shape ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_shape PRIVATE Qhull::qhull_r)
