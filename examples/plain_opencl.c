/* An ordinary OpenCL program, which knows nothing of accelscope:
 *   cc plain_opencl.c -lOpenCL && accelscope record -- ./a.out */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

enum { kCount = 1 << 18, kSteps = 50 };

static const char* source =
    "__kernel void blur(__global const float* in, __global float* out) {"
    "  size_t i = get_global_id(0), n = get_global_size(0);"
    "  out[i] = (in[(i + n - 1) % n] + in[i] + in[(i + 1) % n]) / 3;"
    "}"
    "__kernel void damp(__global const float* in, __global float* out) {"
    "  out[get_global_id(0)] = in[get_global_id(0)] * 0.99f;"
    "}";

static float values[kCount] = {1000};

int main(void) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) {
    fputs("There is no OpenCL device. PoCL makes one of the CPU.\n", stderr);
    return 1;
  }
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  cl_int failed = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
  cl_kernel kernels[2] = {clCreateKernel(program, "blur", NULL),
                          clCreateKernel(program, "damp", NULL)};
  cl_mem buffers[2];
  for (int i = 0; i < 2; ++i) {
    buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);
  }

  const size_t count = kCount;
  failed |=
      clEnqueueWriteBuffer(queue, buffers[0], CL_FALSE, 0, sizeof values, values, 0, NULL, NULL);
  for (int turn = 0; turn < 2 * kSteps; ++turn) {
    cl_kernel kernel = kernels[turn % 2];
    failed |= clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[turn % 2]);
    failed |= clSetKernelArg(kernel, 1, sizeof(cl_mem), &buffers[1 - turn % 2]);
    failed |= clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
  }
  failed |=
      clEnqueueReadBuffer(queue, buffers[0], CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
  printf("After %d steps the spike is %.2f high.\n", kSteps, values[0]);
  return failed != CL_SUCCESS;
}
