accelscope_test(trace file_test.cpp merge_test.cpp progress_test.cpp)

add_executable(trace_maker trace_maker.cpp)
target_link_libraries(trace_maker PRIVATE accelscope_internal)
