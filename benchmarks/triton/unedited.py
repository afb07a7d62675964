"""Kernels with no scopes, ready to run: the catalogue's, and three whose warps are specialised."""

import ctypes
import dataclasses
import functools
import importlib
import sys
from collections.abc import Callable, Collection
from pathlib import Path

import catalogue
import gluon_rows
import torch
import triton
from slowdowns import Built
from timing import Launcher
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.nvidia.hopper import TensorDescriptor

ROOT = Path(__file__).parents[2]
sys.path += [str(ROOT / "benchmarks" / "cutlass"), str(ROOT / "tests" / "twins")]
N = 4096


@dataclasses.dataclass
class Case:
    kernel: str  # A part of its name.
    run: Launcher
    arguments: Collection[object]


def from_the_catalogue(entry: catalogue.Entry, _: Path) -> Case:
    launch = catalogue.catch(entry)
    return Case(launch.kernel.__name__, Built(launch, launch.kernel), launch.arguments.values())


def matrices() -> list[torch.Tensor]:
    return [torch.randn(N, N, device="cuda", dtype=torch.float16) for _ in range(3)]


def in_triton(_: Path) -> Case:
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.uint8, device="cuda"))
    kernel = importlib.import_module("triton_kernels").multiply[(N // 128, N // 128)]
    tensors = matrices()
    return Case("multiply", lambda: kernel(*tensors, N, True), tensors)


def in_gluon(_: Path) -> Case:
    blocks, steps = 2 * torch.cuda.get_device_properties().multi_processor_count, 64
    tile = [gluon_rows.ROWS.value, gluon_rows.COLUMNS.value]
    data, out = (torch.randn(blocks * steps * tile[0], tile[1], device="cuda") for _ in range(2))
    source = TensorDescriptor.from_tensor(data, tile, gl.NVMMASharedLayout(0, 32))
    kernel = gluon_rows.specialised_softmax[(blocks,)]
    kernel(source, out, steps, maxnreg=128)
    torch.testing.assert_close(out, data.softmax(1))
    return Case("specialised_softmax", lambda: kernel(source, out, steps, maxnreg=128), [out])


def in_cutlass(folder: Path) -> Case:
    library = ctypes.CDLL(str(importlib.import_module("specialised").build(folder, "bare")))
    tensors = matrices()
    pointers = [ctypes.c_void_p(tensor.data_ptr()) for tensor in tensors]
    blocks = torch.cuda.get_device_properties().multi_processor_count

    def run() -> None:
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        if error := library.multiply(*pointers, N, N, N, blocks, ctypes.c_uint64(0), stream):
            raise RuntimeError(f"CUDA error {error}")

    return Case("specialised_multiply", run, tensors)


CASES: dict[str, Callable[[Path], Case]] = {
    **{
        name: functools.partial(from_the_catalogue, each)
        for name, each in catalogue.ENTRIES.items()
    },
    "specialised triton": in_triton,
    "specialised gluon": in_gluon,
    "specialised cutlass": in_cutlass,
}
