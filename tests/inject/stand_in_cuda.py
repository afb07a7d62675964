"""The stand-in CUDA driver, as a program uses it."""

from ctypes import CDLL, byref, c_size_t, c_void_p
from functools import cache

driver = CDLL("libcuda.so.1")
driver.cuInit(0)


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


def launch_graph(*names):
    driver.cuGraphLaunch((c_void_p * (len(names) + 1))(*map(function, names)), None)


def copy_to_device(size):
    driver.cuMemcpyHtoDAsync_v2(None, None, c_size_t(size), None)


def fill(size):
    driver.cuMemsetD8Async(None, 0, c_size_t(size), None)


def wait(stream=0):
    driver.cuStreamSynchronize(c_void_p(stream))


@cache
def user():
    return CDLL("libuser.so")
