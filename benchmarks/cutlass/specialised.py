"""What scopes cost a warp-specialised multiply, and which side the trace says is waiting.

Usage: specialised.py [FOLDER]
It needs a Hopper GPU, PyTorch, nvcc and nvidia-cutlass. What it builds is kept in FOLDER.
"""

import ctypes
import functools
import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import accelscope

sys.path.insert(0, str(Path(__file__).parents[1] / "triton"))

# Each shape, and whether its consumers should wait.
SHAPES = {"compute-bound": ((4096, 4096, 4096), False), "memory-bound": ((128, 33792, 8192), True)}
BUILDS = {"bare": ["-DACCELSCOPE_DISABLE"], "ours": []}


def build(folder: Path, name: str) -> Path:
    library = folder / f"multiply-{name}.so"
    if not library.exists():
        package = importlib.util.find_spec("cutlass_library")
        assert package and package.origin, "pip install -r benchmarks/requirements.txt"
        includes = [Path(package.origin).parent / "source" / "include", accelscope.get_include()]
        command = ["nvcc", "-std=c++20", "-O3", "-DNDEBUG", "--expt-relaxed-constexpr", "-lineinfo"]
        command += ["-gencode=arch=compute_90a,code=sm_90a", "-shared", "-Xcompiler=-fPIC"]
        command += [*BUILDS[name], *(f"-I{path}" for path in includes)]
        subprocess.run(
            [*command, Path(__file__).with_name("multiply.cu"), "-o", library], check=True
        )
    return library


def measure(libraries: dict[str, Any], title: str, path: Path) -> None:
    import timing
    import torch

    (m, n, k), starves = SHAPES[title]
    a, b = (torch.randn(rows, k, device="cuda", dtype=torch.float16) for rows in (m, n))
    out = {name: torch.zeros(m, n, device="cuda", dtype=torch.float16) for name in libraries}
    blocks = torch.cuda.get_device_properties().multi_processor_count

    with accelscope.Session(path) as session:

        def launch(name: str) -> None:
            pointers = [ctypes.c_void_p(tensor.data_ptr()) for tensor in (a, b, out[name])]
            handle = ctypes.c_uint64(session.launch("multiply") if name == "ours" else 0)
            if error := libraries[name].multiply(*pointers, m, n, k, blocks, handle, None):
                raise RuntimeError(f"CUDA error {error}")

        launchers = {name: functools.partial(launch, name) for name in libraries}
        times = timing.alone("specialised_multiply", launchers, session.flush)
    if not torch.equal(*out.values()) or not torch.allclose(out["ours"], a @ b.T, 1e-2, 0.5):
        raise RuntimeError("the results are wrong")

    summary = accelscope.trace.summarize(path)
    scopes = {scope.name: scope for scope in summary.scopes}
    consumers = scopes["wait for data"].total_ns / scopes["multiply"].total_ns
    producer = scopes["wait for a free stage"].total_ns / scopes["load"].total_ns
    tiles = scopes["load a tile"].count / len(summary.launches)
    cost = times["ours"] / times["bare"] - 1
    print(f"{title}: {times['bare']:.1f} us bare, {cost:.1%} more: {timing.verdict(cost < 0.1)}")
    print(
        f"  consumers wait {consumers:.0%} of a step and the producer {producer:.0%}: "
        f"{timing.verdict((consumers > 1 / 3) == starves)}; "
        f"{tiles:g} of {m * n >> 15} tiles counted"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        kept = Path(sys.argv[1] if len(sys.argv) > 1 else scratch).resolve()
        built = {name: ctypes.CDLL(str(build(kept, name))) for name in BUILDS}
        for shape in SHAPES:
            measure(built, shape, Path(scratch, "multiply.ascope"))
