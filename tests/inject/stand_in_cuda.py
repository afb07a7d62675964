"""The stand-in CUDA driver, as a program uses it."""

from ctypes import CDLL, byref, c_int64, c_size_t, c_void_p
from functools import cache

driver = CDLL("libcuda.so.1")
driver.cuInit(0)
MIB = 1 << 20


@cache
def function(name):
    handle = c_void_p()
    driver.cuModuleGetFunction(byref(handle), None, name.encode())
    return handle


def launch(name, grid=1, block=32, shared=0, stream=0):
    shape = (grid, 1, 1, block, 1, 1, shared)
    driver.cuLaunchKernel(function(name), *shape, c_void_p(stream), None, None)


def runtime_launch(name, count=1):
    driver.stand_in_runtime_launch(function(name), count)


def graph_of(*functions, argument=0):
    graph = make("cuGraphCreate", 0)
    for handle in functions:
        call("stand_in_add_node", graph, handle, argument)
    return graph


@cache
def executable(*names):
    return make("cuGraphInstantiateWithFlags", graph_of(*map(function, names)), 0)


def launch_graph(*names):
    call("cuGraphLaunch", executable(*names), 0)


def copy_to_device(size):
    driver.cuMemcpyHtoDAsync_v2(None, None, c_size_t(size), None)


def fill(size):
    driver.cuMemsetD8Async(None, 0, c_size_t(size), None)


def wait(stream=0):
    driver.cuStreamSynchronize(c_void_p(stream))


@cache
def user():
    return CDLL("libuser.so")


def call(name, *arguments):
    """Numbers are passed as 64 bits."""
    return getattr(driver, name)(*(c_int64(a) if isinstance(a, int) else a for a in arguments))


def make(name, *arguments):
    """Returns the call's first parameter, or None if it fails."""
    made = c_int64()
    return None if call(name, byref(made), *arguments) else made.value


def start():
    make("cuDevicePrimaryCtxRetain", 0)


def allocate(mebibytes):
    return make("cuMemAlloc_v2", mebibytes * MIB)


def free(address):
    call("cuMemFree_v2", address)


def tensor(address, mebibytes):
    """Reports it as PyTorch's allocator does. A negative size frees it."""
    pytorch().tensor(c_int64(address), c_int64(mebibytes * MIB))


@cache
def pytorch():
    return CDLL("libc10_cuda.so")
