accelscope_test(timeline collector.cpp cpu_recording_test.cpp cycle_clock_test.cpp flow_control_test.cpp
                history_test.cpp opencl_test.cpp sheets_test.cpp)
target_link_libraries(timeline_test PRIVATE accelscope_workloads)

accelscope_test(timeline_gpu collector.cpp gpu_recording_test.cpp gpu_hazards_test.cpp)
target_link_libraries(timeline_gpu_test PRIVATE accelscope_workloads)
accelscope_embed_cuda(timeline_gpu_test test_kernels kernels.cu -gencode=arch=compute_75,code=compute_75 -gencode=arch=compute_90,code=sm_90)
accelscope_embed_cuda(timeline_gpu_test specialised_kernel specialised.cu
                      -gencode=arch=compute_90a,code=sm_90a -DPRODUCER_REGISTERS=24)

add_executable(recording_program recording_program.cpp)
target_link_libraries(recording_program PRIVATE accelscope)
add_executable(troubled_program troubled_program.cpp)
target_link_libraries(troubled_program PRIVATE accelscope)

# A CUDA program built as a user builds it, with the CUDA runtime.
if(ACCELSCOPE_HAS_CUDA)
  set(source ${PROJECT_SOURCE_DIR}/examples/timeline.cu)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/timeline_example.o)
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${ACCELSCOPE_NVCC} -std=c++20 -arch=${ACCELSCOPE_CUDA_ARCH} -I${PROJECT_SOURCE_DIR}/include
            -MD -MF ${object}.d -c ${source} -o ${object}
    DEPENDS ${source}
    DEPFILE ${object}.d)
  find_library(ACCELSCOPE_CUDART cudart_static HINTS ${ACCELSCOPE_CUDA_ROOT}/lib64 REQUIRED)
  add_executable(timeline_example ${object})
  set_target_properties(timeline_example PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(timeline_example PRIVATE accelscope ${ACCELSCOPE_CUDART} rt)
endif()
