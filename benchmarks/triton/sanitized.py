"""Runs the twins that twins.py times under compute-sanitizer.

Usage: sanitized.py [PART OF A NAME...]
It needs what twins.py needs. The sanitizer and `record` cannot both have CUPTI. So one process has
`record` make the twins, and another takes them from the cache and launches them by itself.
"""

import ctypes
import dataclasses
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import accelscope
import numpy
import torch
from cuda.bindings import driver
from unedited import CASES

from twins import TARGETS

TOOLS = ("memcheck", "synccheck")
TWIN_INFIX = "__ascope_twin_"
SANITIZER = (
    "compute-sanitizer",
    "--error-exitcode=9",
    f"--kernel-name=kns={TWIN_INFIX}",
    "--report-api-errors=no",  # cuda.bindings asks the driver for functions that it may lack.
)
SHARED_BYTES = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES


def call(function: str, *arguments: Any) -> Any:
    status, *results = getattr(driver, function)(*arguments)
    if status != driver.CUresult.CUDA_SUCCESS:
        raise RuntimeError(f"{function}: {status.name}")
    return results[0] if results else None


def make_twins(name: str, folder: Path) -> None:
    """Those of a graph too, which never take a sheet."""
    case = CASES[name](folder)
    for sites in TARGETS:
        inside = f"*{case.kernel}*"
        with accelscope.record(folder / "making.ascope", inside=inside, sites=sites, warm_up=0):
            case.run()
            with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
                case.run()
            graph.replay()


@dataclasses.dataclass
class Twin:
    module: Any
    function: Any
    sites: str
    parameter_count: int
    row_bytes: int  # Of its sheet, or 0 if it takes logs.


def load_twin(path: Path) -> Twin:
    _seal, facts, ptx = path.read_text().split("\n", 2)
    ((entry, sites),) = re.findall(rf"\.entry\s+(\S+{TWIN_INFIX}(\w+))", ptx)
    module = call("cuModuleLoadData", f"{ptx}\0".encode())
    row = re.search(r"mad\.wide\.u32 row, accelscope_warp, (\d+)", ptx)
    function = call("cuModuleGetFunction", module, entry.encode())
    return Twin(module, function, sites, json.loads(facts)[4], int(row[1]) if row else 0)


def warps_that_end(twin: Twin, launch: Any, trace: Path) -> float:
    """Launches the twin as the original was, and gives the share of its warps that recorded."""
    grid = (launch.gridDimX, launch.gridDimY, launch.gridDimZ)
    block = (launch.blockDimX, launch.blockDimY, launch.blockDimZ)
    warps = math.prod(grid) * math.ceil(math.prod(block) / 32)
    call("cuFuncSetAttribute", twin.function, SHARED_BYTES, launch.sharedMemBytes)

    def run(arguments: int) -> None:
        call("cuLaunchKernel", twin.function, *grid, *block, launch.sharedMemBytes, 0, arguments, 0)

    if twin.row_bytes == 0:
        with accelscope.Session(trace) as session:
            links = call("cuModuleGetGlobal", twin.module, b"accelscope_links")
            call("cuMemcpyHtoD", links, session.timeline().to_bytes(8, "little"), 8)
            run(launch.kernelParams)
        scopes = accelscope.trace.summarize(trace).scopes
        return float(sum(scope.count for scope in scopes if scope.name == "kernel") / warps)

    # An allocation of just this size, so that the sanitizer sees a store past its rows.
    sheet = numpy.zeros((1 + warps, twin.row_bytes // 8), numpy.uint64)
    start = call("cuMemAlloc", sheet.nbytes)
    call("cuMemcpyHtoD", start, sheet, sheet.nbytes)
    rows = ctypes.c_uint64(int(start) + twin.row_bytes)
    given = (ctypes.c_void_p * twin.parameter_count).from_address(launch.kernelParams)
    arguments = (ctypes.c_void_p * (len(given) + 2))(*given, *[ctypes.addressof(rows)] * 2)
    run(ctypes.addressof(arguments))
    call("cuMemcpyDtoH", sheet, start, sheet.nbytes)
    return float(sheet[1:, :4].all(axis=1).mean())


def launch_twins(name: str, folder: Path) -> None:
    case = CASES[name](folder)
    case.run()
    # A graph tells the shape and the arguments of a launch, whoever makes it.
    graph = torch.cuda.CUDAGraph(keep_graph=True)
    with torch.cuda.graph(graph):
        case.run()
    (node,) = call("cuGraphGetNodes", graph.raw_cuda_graph(), 1)
    launch = call("cuGraphKernelNodeGetParams", node)

    twins = [load_twin(path) for path in folder.glob("accelscope/twins/*.twin")]
    if missing := TARGETS.keys() - {twin.sites for twin in twins if twin.row_bytes == 0}:
        raise RuntimeError(f"there is no twin with {missing}")
    for twin in twins:
        if (share := warps_that_end(twin, launch, folder / "twin.ascope")) != 1:
            raise RuntimeError(f"{share:.1%} of the warps recorded with {twin.sites}")


STEPS = {"--make": make_twins, "--launch": launch_twins}


def check(name: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        # Autotuners must choose the same kernel in each process.
        variables = os.environ | {"XDG_CACHE_HOME": folder, "TRITON_CACHE_AUTOTUNING": "1"}
        commands = {"making twins": [sys.executable, __file__, "--make"]}
        for tool in TOOLS:
            commands[tool] = [*SANITIZER, f"--tool={tool}", sys.executable, __file__, "--launch"]
        for title, command in commands.items():
            done = subprocess.run(
                [*command, name, folder], env=variables, capture_output=True, text=True
            )
            if done.returncode != 0:
                print(f"{name}: {title} failed\n{done.stdout[:3000]}{done.stderr}", flush=True)
                return False
    print(f"{name}: clean under {' and '.join(TOOLS)}", flush=True)
    return True


def main(parts: list[str]) -> int:
    if parts and parts[0] in STEPS:
        step, name, folder = parts
        STEPS[step](name, Path(folder))
        return 0
    names = [name for name in CASES if not parts or any(part in name for part in parts)]
    with ThreadPoolExecutor(len(CASES)) as pool:
        return not all(list(pool.map(check, names)))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
