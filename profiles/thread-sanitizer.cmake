# ThreadSanitizer. It needs Clang's OpenMP runtime: GCC's gives false reports.
include(${CMAKE_CURRENT_LIST_DIR}/clang.cmake)
set(CMAKE_BUILD_TYPE Sanitize CACHE STRING "")
set(CMAKE_C_FLAGS_INIT "-O1 -gline-tables-only -fsanitize=thread")
set(CMAKE_CXX_FLAGS_INIT ${CMAKE_C_FLAGS_INIT})
set(ABUT_DISPATCH OFF CACHE BOOL "")
