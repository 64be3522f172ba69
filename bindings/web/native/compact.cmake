# The engine of the smaller package: no concave shapes, and every file at its least size but for
# the vector kernels, which need their helpers inlined.
add_compile_definitions(ABUT_CONVEX_ONLY)
file(GLOB_RECURSE hot_sources ${PROJECT_SOURCE_DIR}/engine/*_kernels.c)
set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS -Os)
