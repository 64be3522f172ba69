# The library: one set of objects, linked as abut_static and abut_shared.

include(${CMAKE_CURRENT_LIST_DIR}/simde.cmake)
if(ABUT_OPENMP)
  find_package(OpenMP COMPONENTS C)
endif()

set(abut_links "")
if(UNIX)
  list(APPEND abut_links m)
endif()
# Once installed, the static library names the OpenMP runtime that it was compiled for. A host's own
# compiler may have another, or none, or may not have C enabled.
set(abut_installed_links ${abut_links})
if(ABUT_OPENMP AND OpenMP_C_FOUND)
  list(APPEND abut_links OpenMP::OpenMP_C)
  foreach(library IN LISTS OpenMP_C_LIB_NAMES)
    if(NOT library MATCHES "^(gomp|pthread)$") # those two are on every linker's path
      set(library ${OpenMP_${library}_LIBRARY})
    endif()
    list(APPEND abut_installed_links ${library})
  endforeach()
endif()

# What code needs in order to include the engine's own headers, as the tests do.
add_library(abut_internals INTERFACE)
target_include_directories(abut_internals INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/engine ${PROJECT_SOURCE_DIR})
target_include_directories(abut_internals SYSTEM INTERFACE ${abut_simde})

set(abut_objects "")
function(abut_add_objects name)
  add_library(${name} OBJECT ${ARGN})
  abut_compile_options(${name})
  target_link_libraries(${name} PRIVATE abut_internals ${abut_links})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_compile_definitions(${name} PRIVATE $<$<BOOL:${BUILD_SHARED_LIBS}>:ABUT_BUILDING_SHARED>)
  if(NOT MSVC)
    target_compile_options(${name} PRIVATE -Wpedantic -Wvla -Wmissing-prototypes)
  endif()
  set(abut_objects ${abut_objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS engine/*.c simd/*.c)
abut_add_objects(abut_baseline ${sources})

# Kernels are compiled again for each further instruction set; see simd/isa.h.
set(kernel_sets "")
set(scalar_flags -DSIMDE_NO_NATIVE)
set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512vl -mavx512dq -mavx512bw)
if(ABUT_DISPATCH)
  list(APPEND kernel_sets scalar)
  target_compile_definitions(abut_internals INTERFACE ABUT_DISPATCH)
  include(CheckSymbolExists)
  check_symbol_exists(__x86_64__ "" ABUT_X86_64)
  if(ABUT_X86_64 AND NOT MSVC)
    list(APPEND kernel_sets avx2 avx512)
    target_compile_definitions(abut_internals INTERFACE ABUT_DISPATCH_X86)
  endif()
endif()
list(FILTER sources INCLUDE REGEX "_kernels\\.c$")
if(sources)
  foreach(set IN LISTS kernel_sets)
    abut_add_objects(abut_${set} ${sources})
    target_compile_definitions(abut_${set} PRIVATE ABUT_KERNEL_SET=${set})
    target_compile_options(abut_${set} PRIVATE ${${set}_flags})
  endforeach()
endif()

get_property(has_shared GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS)
set(kinds static)
if(has_shared)
  list(APPEND kinds shared)
endif()
set(default_kind static)
if(BUILD_SHARED_LIBS AND has_shared)
  set(default_kind shared)
endif()

set(abut_libraries "") # those that are built unasked
foreach(kind IN LISTS kinds)
  string(TOUPPER ${kind} type)
  add_library(abut_${kind} ${type} ${abut_objects})
  add_library(abut::${kind} ALIAS abut_${kind})
  target_link_libraries(abut_${kind} PRIVATE "$<BUILD_INTERFACE:${abut_links}>"
                                             "$<INSTALL_INTERFACE:${abut_installed_links}>")
  target_include_directories(abut_${kind} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                 $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(abut_${kind} PROPERTIES OUTPUT_NAME abut EXPORT_NAME ${kind}
    LINKER_LANGUAGE C VERSION ${PROJECT_VERSION} SOVERSION 0)
  if(PROJECT_IS_TOP_LEVEL OR kind STREQUAL default_kind)
    list(APPEND abut_libraries abut_${kind})
  else()
    set_target_properties(abut_${kind} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()
add_library(abut::abut ALIAS abut_${default_kind})
