# The engine of the smaller package: no concave shapes, and every file at its least size but for
# the kernels and the tree, which need their helpers inlined.
add_compile_definitions(ABUT_CONVEX_ONLY)
file(GLOB_RECURSE hot_sources engine/*_kernels.c engine/tree/*.c engine/base/*.c)
set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS -Os)
# Strength reduction spends a local on each stride of a loop.
add_compile_options("SHELL:-mllvm -disable-lsr")
