/* Records the steps of an OpenCL kernel from C:
 *   cc opencl_scopes.c $(pkg-config --cflags --libs accelscope-c) -lOpenCL && ./a.out TRACE */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <accelscope/opencl.h>
#include <stdio.h>
#include <stdlib.h>

static const char* source =
    "kernel void decay(global float* data, ACCELSCOPE_TIMELINE) {\n"
    "  ACCELSCOPE_OPEN(recorder);\n"
    "  float value = get_global_id(0);\n"
    "  accelscope_begin(&recorder, ACCELSCOPE_NAME(\"decay\"));\n"
    "  for (int step = 0; step < 1000; ++step) value = value * 0.999f + 0.5f;\n"
    "  data[get_global_id(0)] = value;\n"
    "  accelscope_end(&recorder, ACCELSCOPE_NAME(\"decay\"));\n"
    "}\n";

static void check(accelscope_status status) {
  if (status == ACCELSCOPE_OK) return;
  fprintf(stderr, "%s\n", accelscope_last_error());
  exit(1);
}

int main(int argc, char** argv) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) {
    fputs("There is no OpenCL device. PoCL makes one of the CPU.\n", stderr);
    return 1;
  }
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);

  accelscope_session_options options = ACCELSCOPE_INIT(accelscope_session_options);
  options.path = argc > 1 ? argv[1] : "decay.ascope";
  accelscope_opencl_session* session = NULL;
  check(accelscope_opencl_open(queue, &options, 0, &session));

  char* prepared = NULL;
  const char* build_options = NULL;
  check(accelscope_opencl_prepare(source, &prepared));
  check(accelscope_opencl_build_options(session, &build_options));
  const char* text = prepared;
  cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
  accelscope_text_free(prepared);
  cl_int failed = clBuildProgram(program, 0, NULL, build_options, NULL, NULL);

  const size_t items = 4096;
  const size_t group = 128;
  cl_kernel kernel = clCreateKernel(program, "decay", NULL);
  cl_mem data = clCreateBuffer(context, CL_MEM_WRITE_ONLY, items * sizeof(float), NULL, NULL);
  failed |= clSetKernelArg(kernel, 0, sizeof(cl_mem), &data);
  check(accelscope_opencl_bind(session, kernel, 1, "decay"));
  failed |= clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL);

  accelscope_session_stats stats = ACCELSCOPE_INIT(accelscope_session_stats);
  check(accelscope_opencl_close(session, &stats));
  accelscope_opencl_release(session);
  printf("%llu events. See them with: accelscope trace summary %s\n",
         (unsigned long long)stats.events, options.path);
  return failed != CL_SUCCESS;
}
