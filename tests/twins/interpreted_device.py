"""The stand-in CUDA driver with a device that interprets the twins of steps.ptx."""

import ctypes
import itertools
import math
import re
from ctypes import byref, c_int64, c_uint, c_void_p
from pathlib import Path

from ptx_warp import LANES, Warp
from stand_in_cuda import call, driver, make, start

HERE = Path(__file__).parent
PTX = (HERE / "steps.ptx").read_text().replace("steps.txt", str(HERE / "steps.txt")).encode()
BARRIER_NS = 20_000
RUN_ADDS = 6

data = c_int64(0)
arguments = (c_void_p * 1)(ctypes.addressof(pointer := c_void_p(ctypes.addressof(data))))
ran = []  # For each launch, "s" if a twin with a sheet took it, "t" if another did, or "o".
sheets = []  # For each twin, its sheet's address or None.
stop_at = None  # A twin stops for ever before this instruction.
grid_shape, block_shape = (1, 1, 1), (32, 1, 1)
queued = None  # If this is a list, twins wait in it until the program calls them.
driver.stand_in_ptx.restype = ctypes.c_char_p


def variable(module, name):
    address = c_int64()
    call("cuModuleGetGlobal_v2", byref(address), 0, module, name.encode())
    return c_int64.from_address(address.value)


def warps(grid, grid_shape, block_shape, constants):
    """Those of one launch. A block's warps are on the SM of its number."""
    threads = math.prod(block_shape)
    for block, first in itertools.product(range(math.prod(grid_shape)), range(0, threads, 32)):
        warp = Warp(grid=grid, sm=block % 100, slot=first // 32, barrier_ns=BARRIER_NS)
        for size, place, shape, number in (
            ("%nctaid", "%ctaid", grid_shape, block),
            ("%ntid", "%tid", block_shape, first + LANES),
        ):
            for axis, length in zip("xyz", shape, strict=True):
                warp.registers |= {f"{size}.{axis}": length, f"{place}.{axis}": number % length}
                number = number // length
        warp.registers |= constants
        yield warp


@ctypes.CFUNCTYPE(None, c_void_p, ctypes.POINTER(ctypes.POINTER(c_int64)), c_int64)
def on_kernel(function, given, grid):
    ptx = driver.stand_in_ptx(c_void_p(function)).decode()
    ran.append("s" if "accelscope_sheet" in ptx else "t" if ptx else "o")
    if not ptx:
        c_int64.from_address(given[0][0]).value += RUN_ADDS
        return
    names = re.findall(r"\.param \.u64 (\w+)", ptx)
    parameters = {name: given[place][0] for place, name in enumerate(names)}
    sheets.append(parameters.get("accelscope_sheet"))
    module = make("cuFuncGetModule", function)
    constants = {
        name: ctypes.addressof(variable(module, name))
        for name in re.findall(r"\.const .* (\w+)[;\[]", ptx)
    }
    if stop_at:
        ptx = ptx.replace(stop_at, "brkpt;")

    launched = warps(grid, grid_shape, block_shape, constants)

    def run():
        """Gives the warps that stopped, to go on with."""
        running = [warp.run(ptx, **parameters) for warp in launched]
        return [each for each in running if next(each, "ended") is None]

    run() if queued is None else queued.append(run)


start()
c_void_p.in_dll(driver, "stand_in_on_kernel").value = ctypes.cast(on_kernel, c_void_p).value


def load(name="steps", image=PTX):
    module = make("cuModuleLoadData", image)
    return module, make("cuModuleGetFunction", module, name.encode())


def launch(function, count=1, shared=0, stream=0, form="cuLaunchKernel"):
    shape = (*grid_shape, *block_shape, shared)
    for _ in range(count):
        if form == "cuLaunchKernelEx":
            result = call(form, (c_uint * 14)(*shape), function, arguments, 0)
        else:
            result = call(form, function, *shape, stream, arguments, 0)
        assert result == 0, result


def report():
    print("".join(ran), data.value)
