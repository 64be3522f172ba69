# The quickest to compile: Clang, unoptimised, with one instruction set and no OpenMP.
include(${CMAKE_CURRENT_LIST_DIR}/clang.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/debug.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/no-openmp.cmake)
set(ABUT_DISPATCH OFF CACHE BOOL "")
