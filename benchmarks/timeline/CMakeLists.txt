add_executable(timeline_bench main.cpp files.cpp overhead.cpp throughput.cpp)
accelscope_embed_cuda(timeline_bench bench_kernels kernels.cu -arch=sm_90)
target_link_libraries(timeline_bench PRIVATE accelscope_workloads)

add_executable(host_side_bench host_side.cpp)
target_link_libraries(host_side_bench PRIVATE accelscope_internal)
