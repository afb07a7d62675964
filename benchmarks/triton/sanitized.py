"""Runs the twins that twins.py times under compute-sanitizer.

Usage: sanitized.py [PART OF A NAME...]
It needs what twins.py needs. The sanitizer and `record` cannot both have CUPTI. So one process has
`record` make the twins, and another takes them from the cache and launches them by itself.
"""

import functools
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
import torch
from cuda.bindings import driver
from slowdowns import require_same_results
from twins import TARGETS
from unedited import CASES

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
    case = CASES[name](folder)
    for sites in TARGETS:
        inside = f"*{case.kernel}*"
        with accelscope.record(folder / "making.ascope", inside=inside, sites=sites, warm_up=0):
            case.run()


def load_twin(path: Path, handle: int) -> tuple[Any, str]:
    _seal, _facts, ptx = path.read_text().split("\n", 2)
    ((entry, sites),) = re.findall(rf"\.entry\s+(\S+{TWIN_INFIX}(\w+))", ptx)
    module = call("cuModuleLoadData", f"{ptx}\0".encode())
    links = call("cuModuleGetGlobal", module, b"accelscope_links")
    call("cuMemcpyHtoD", links, handle.to_bytes(8, "little"), 8)
    return call("cuModuleGetFunction", module, entry.encode()), sites


def launch_twins(name: str, folder: Path) -> None:
    case = CASES[name](folder)
    case.run()
    # A graph tells the shape and the arguments of a launch, whoever makes it.
    graph = torch.cuda.CUDAGraph(keep_graph=True)
    with torch.cuda.graph(graph):
        case.run()
    (node,) = call("cuGraphGetNodes", graph.raw_cuda_graph(), 1)
    launch = call("cuGraphKernelNodeGetParams", node)
    grid = (launch.gridDimX, launch.gridDimY, launch.gridDimZ)
    block = (launch.blockDimX, launch.blockDimY, launch.blockDimZ)
    rest = (*grid, *block, launch.sharedMemBytes, 0, launch.kernelParams, 0)

    checked = set()
    for path in folder.glob("accelscope/twins/*.twin"):
        with accelscope.Session(trace := folder / "twin.ascope") as session:
            twin, sites = load_twin(path, session.timeline())
            call("cuFuncSetAttribute", twin, SHARED_BYTES, launch.sharedMemBytes)
            run = functools.partial(call, "cuLaunchKernel", twin, *rest)
            require_same_results(case.arguments, case.run, run)
        counts = {scope.name: scope.count for scope in accelscope.trace.summarize(trace).scopes}
        if counts.get("kernel") != math.prod(grid) * math.ceil(math.prod(block) / 32):
            raise RuntimeError(f"not every warp recorded with {sites}: {counts}")
        checked.add(sites)
    if checked != TARGETS.keys():
        raise RuntimeError(f"only these had twins: {checked}")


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
