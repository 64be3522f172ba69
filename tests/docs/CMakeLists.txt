separate_arguments(flags UNIX_COMMAND "${CMAKE_C_FLAGS} ${OpenMP_C_FLAGS}")
add_test(NAME docs WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${CMAKE_C_COMPILER} $<TARGET_FILE:abut_static> ${flags})
