"""Just enough OpenCL, through the system's loader, for a test to be an ordinary program."""

from ctypes import CDLL, byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p

api = CDLL("libOpenCL.so.1")
SOURCE = b"__kernel void twice(__global int* x) { x[get_global_id(0)] *= 2; }"
PROFILING = 2


def create(name, *arguments):
    function, error = getattr(api, name), c_int()
    function.restype = c_void_p
    handle = c_void_p(function(*arguments, byref(error)))
    if error.value != 0:
        raise MemoryError(f"{name}: {error.value}")
    return handle


def check(result):
    assert result == 0, result


class Queue:
    def __init__(self, flags=0):
        platform, device = c_void_p(), c_void_p()
        check(api.clGetPlatformIDs(1, byref(platform), None))
        check(api.clGetDeviceIDs(platform, c_uint64(0xFFFFFFFF), 1, byref(device), None))
        self.context = create("clCreateContext", None, 1, byref(device), None, None)
        properties = (c_uint64 * 3)(0x1093, flags, 0) if flags else None
        self.handle = create("clCreateCommandQueueWithProperties", self.context, device, properties)
        self.kernel = None

    def buffer(self, size, flags=1):
        return create("clCreateBuffer", self.context, c_uint64(flags), c_size_t(size), None)

    def twice(self, values, times=1, event=None):
        """Doubles the values that many times."""
        if self.kernel is None:
            program = create(
                "clCreateProgramWithSource", self.context, 1, byref(c_char_p(SOURCE)), None
            )
            check(api.clBuildProgram(program, 0, None, None, None, None))
            self.kernel = create("clCreateKernel", program, b"twice")
        data, size = (c_int * len(values))(*values), c_size_t(4 * len(values))
        buffer, count = self.buffer(size.value), c_size_t(len(values))
        check(
            api.clEnqueueWriteBuffer(self.handle, buffer, 0, c_size_t(0), size, data, 0, None, None)
        )
        check(api.clSetKernelArg(self.kernel, 0, c_size_t(8), byref(buffer)))
        for _ in range(times):
            shape = (1, None, byref(count), None)
            check(api.clEnqueueNDRangeKernel(self.handle, self.kernel, *shape, 0, None, event))
        check(
            api.clEnqueueReadBuffer(self.handle, buffer, 1, c_size_t(0), size, data, 0, None, None)
        )
        check(api.clReleaseMemObject(buffer))
        return list(data)
