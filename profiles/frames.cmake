# The default build with frame pointers, from which perf reads call stacks.
set(CMAKE_C_FLAGS_INIT -fno-omit-frame-pointer)
set(CMAKE_CXX_FLAGS_INIT -fno-omit-frame-pointer)
