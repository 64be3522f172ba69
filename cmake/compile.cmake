# The language, warnings and floating-point rules of every target in the project.
function(abut_compile_options target)
  set_target_properties(${target} PROPERTIES C_STANDARD 17 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF
                                             CXX_STANDARD 17)
  if(MSVC)
    target_compile_options(${target} PRIVATE /fp:precise /experimental:c11atomics)
    return()
  endif()
  # The same bits everywhere: no fused multiply-add, and none of a host's fast-math.
  target_compile_options(${target} PRIVATE
    -fno-fast-math -ffp-contract=off -fno-math-errno
    -Wall -Wextra -Wshadow
    $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes -Wno-missing-field-initializers>
    $<$<BOOL:${ABUT_WERROR}>:-Werror>)
endfunction()
