# No intrinsics: SIMDe's plain C stands in for every vector operation.
set(ABUT_DISPATCH OFF CACHE BOOL "")
set(CMAKE_C_FLAGS_INIT -DSIMDE_NO_NATIVE)
