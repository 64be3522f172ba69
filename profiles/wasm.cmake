# WebAssembly with 128-bit SIMD, by Clang and wasi-libc. Programs run under Node's WASI.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR wasm32)
set(CMAKE_C_COMPILER clang)
set(CMAKE_C_COMPILER_TARGET wasm32-wasi)
set(CMAKE_C_FLAGS_INIT "-msimd128 -mbulk-memory -mnontrapping-fptoint -msign-ext")
# Pages download it, and -O3 would make it larger.
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
# There is one module and one thread. Clang 14 cannot mix thread-local data with bulk memory.
add_compile_options(-fno-pic -D_Thread_local=)
# Clang 14's own vectorising gives wrong contact points here. The kernels bring their own vectors.
add_compile_options(-fno-slp-vectorize -fno-vectorize)
# With the stack first, overflowing it traps instead of overwriting data.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,--stack-first,-z,stack-size=1048576")
# With V8's fast calls, Node 20's WASI can crash when the program prints.
set(CMAKE_CROSSCOMPILING_EMULATOR node --no-warnings --no-turbo-fast-api-calls
    ${CMAKE_CURRENT_LIST_DIR}/../bindings/web/scripts/wasi.js)
set(ABUT_OPENMP OFF CACHE BOOL "")
set(ABUT_DISPATCH OFF CACHE BOOL "")
