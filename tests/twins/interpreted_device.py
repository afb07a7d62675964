"""The stand-in CUDA driver with a device that interprets the twins of steps.ptx."""

import ctypes
import re
from ctypes import byref, c_int64, c_uint, c_void_p
from pathlib import Path

from ptx_warp import Warp
from stand_in_cuda import call, driver, make, start

HERE = Path(__file__).parent
PTX = (HERE / "steps.ptx").read_text().replace("steps.txt", str(HERE / "steps.txt")).encode()
BARRIER_NS = 20_000
RUN_ADDS = 6

data = c_int64(0)
arguments = (c_void_p * 1)(ctypes.addressof(pointer := c_void_p(ctypes.addressof(data))))
ran = []  # For each launch, "t" if a twin took it, and else "o".
stop_at = None  # A twin stops for ever before this instruction.
driver.stand_in_ptx.restype = ctypes.c_char_p


def variable(module, name):
    address = c_int64()
    call("cuModuleGetGlobal_v2", byref(address), 0, module, name.encode())
    return c_int64.from_address(address.value)


@ctypes.CFUNCTYPE(None, c_void_p, ctypes.POINTER(ctypes.POINTER(c_int64)), c_int64)
def on_kernel(function, given, grid):
    ptx = driver.stand_in_ptx(c_void_p(function)).decode()
    ran.append("t" if ptx else "o")
    if not ptx:
        c_int64.from_address(given[0][0]).value += RUN_ADDS
        return
    warp = Warp(grid=grid, barrier_ns=BARRIER_NS)
    module = make("cuFuncGetModule", function)
    for name in re.findall(r"\.const .* (\w+)[;\[]", ptx):
        warp.registers[name] = ctypes.addressof(variable(module, name))
    if stop_at:
        ptx = ptx.replace(stop_at, "brkpt;")
    next(warp.run(ptx, data=given[0][0]), None)


start()
c_void_p.in_dll(driver, "stand_in_on_kernel").value = ctypes.cast(on_kernel, c_void_p).value


def load(name="steps", image=PTX):
    module = make("cuModuleLoadData", image)
    return module, make("cuModuleGetFunction", module, name.encode())


def launch(function, count=1, shared=0, stream=0, form="cuLaunchKernel"):
    shape = (1, 1, 1, 32, 1, 1, shared)
    for _ in range(count):
        if form == "cuLaunchKernelEx":
            result = call(form, (c_uint * 14)(*shape), function, arguments, 0)
        else:
            result = call(form, function, *shape, stream, arguments, 0)
        assert result == 0, result


def report():
    print("".join(ran), data.value)
