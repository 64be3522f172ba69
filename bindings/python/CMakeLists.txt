# The one library in a wheel: the engine and native/. It needs neither Python's headers nor OpenMP.
cmake_minimum_required(VERSION 3.21)
project(abut_python LANGUAGES C)

set(ABUT_OPENMP OFF CACHE BOOL "" FORCE)
add_subdirectory(../.. engine EXCLUDE_FROM_ALL)
find_package(Threads REQUIRED)

get_target_property(engine abut_static SOURCES)
add_library(abut_python MODULE native/pool.c native/spheres.c native/watch.c ${engine})
abut_compile_options(abut_python)
target_compile_definitions(abut_python PRIVATE _POSIX_C_SOURCE=200809L)
target_include_directories(abut_python PRIVATE ../../include)
target_link_libraries(abut_python PRIVATE Threads::Threads m)
set_target_properties(abut_python PROPERTIES SUFFIX .so C_VISIBILITY_PRESET hidden)
install(TARGETS abut_python DESTINATION abut)
