# Programs written against version 0.1. They must keep building and passing as they are.
add_executable(compat_c compat.c)
target_link_libraries(compat_c PRIVATE accelscope::c)
add_executable(compat_cpp compat.cpp)
target_link_libraries(compat_cpp PRIVATE accelscope::accelscope)
add_dependencies(compat_cpp accelscope_worker)
add_executable(compat_recording compat_recording.cpp)
target_link_libraries(compat_recording PRIVATE accelscope::accelscope)
add_executable(compat_opencl compat_opencl.cpp)
target_link_libraries(compat_opencl PRIVATE accelscope_internal)  # To load OpenCL.
foreach(program compat_c compat_cpp compat_recording compat_opencl)
  add_test(NAME ${program} COMMAND ${program} ${CMAKE_CURRENT_BINARY_DIR}/${program}.ascope)
endforeach()
set_tests_properties(compat_opencl PROPERTIES SKIP_RETURN_CODE 77)
