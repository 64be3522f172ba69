abut_add_tests(examples .)
target_link_libraries(test_examples PRIVATE granular)
