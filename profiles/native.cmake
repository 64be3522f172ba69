# For the processor that builds it: all code, not only the kernels, may use its widest vectors.
set(ABUT_DISPATCH OFF CACHE BOOL "")
set(CMAKE_C_FLAGS_INIT -march=native)
