# Each example is built and run with the tests.
add_executable(example_memory memory.c)
target_link_libraries(example_memory PRIVATE accelscope::c)

add_library(example_task MODULE task.c)
target_include_directories(example_task PRIVATE ${PROJECT_SOURCE_DIR}/include)
add_executable(example_worker worker.cpp)
target_link_libraries(example_worker PRIVATE accelscope::accelscope)
add_dependencies(example_worker accelscope_worker example_task)

# Programs that know nothing of accelscope, for `record` to look at.
add_custom_target(plain_examples)
find_path(OpenCL_INCLUDE_DIR CL/cl.h)
find_library(ACCELSCOPE_OPENCL_LOADER NAMES OpenCL libOpenCL.so.1)
if(OpenCL_INCLUDE_DIR AND ACCELSCOPE_OPENCL_LOADER)
  add_executable(plain_opencl plain_opencl.c)
  target_include_directories(plain_opencl SYSTEM PRIVATE ${OpenCL_INCLUDE_DIR})
  target_link_libraries(plain_opencl PRIVATE ${ACCELSCOPE_OPENCL_LOADER})
  add_dependencies(plain_examples plain_opencl)
  add_executable(example_opencl opencl_scopes.c)  # This one does know, and has scopes in its kernel.
  target_include_directories(example_opencl SYSTEM PRIVATE ${OpenCL_INCLUDE_DIR})
  target_link_libraries(example_opencl PRIVATE accelscope::c ${ACCELSCOPE_OPENCL_LOADER})
endif()
if(ACCELSCOPE_HAS_CUDA)
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/plain_cuda)
  add_custom_command(OUTPUT ${program} DEPENDS plain_cuda.cu
                     COMMAND ${ACCELSCOPE_NVCC} -g -arch=${ACCELSCOPE_CUDA_ARCH}
                             ${CMAKE_CURRENT_SOURCE_DIR}/plain_cuda.cu -o ${program})
  add_custom_target(plain_cuda_example ALL DEPENDS ${program})
  add_dependencies(plain_examples plain_cuda_example)
endif()
