"""The example kernels, ready to launch."""

import dataclasses
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

sys.path.insert(0, str(Path(__file__).parents[2] / "examples" / "triton"))
import kernels  # noqa: E402

N = 4096
HEADS = 32


@dataclasses.dataclass
class Workload:
    kernel: Any
    grid: tuple[int, int, int]
    tensors: list[Any]
    options: dict[str, object]

    def launch(self, timeline: int | None = None, **constants: bool) -> None:
        self.kernel[self.grid](*self.tensors, N, timeline, num_warps=8, **self.options, **constants)

    def behind_is_on(self) -> "Workload":
        return dataclasses.replace(
            self, kernel=getattr(kernels, f"{self.kernel.__name__}_while_on")
        )

    def compiled(self, **constants: bool) -> Callable[[], None]:
        """Compiles now, so that the launches do not depend on how Triton is set up by then."""
        arguments, keywords = (*self.tensors, N, None), self.options | constants
        binary = self.kernel.warmup(*arguments, grid=self.grid, num_warps=8, **keywords)
        own = {name: value for name, value in keywords.items() if name in self.kernel.arg_names}
        bound = inspect.signature(self.kernel.fn).bind(*arguments, **own)
        bound.apply_defaults()
        return lambda: binary[self.grid](*bound.args)


def random_halves(*shape: int) -> Any:
    return torch.randn(*shape, device="cuda", dtype=torch.float16)


def matmul(blocks: int, **options: object) -> Workload:
    tensors = [random_halves(N, N) for _ in range(3)]
    return Workload(kernels.matmul, (blocks, 1, 1), tensors, options)


def narrow_matmul() -> Workload:
    """Two of its blocks fit on an SM only within 128 registers."""
    return matmul(N // 128 * N // 128, num_stages=3, maxnreg=128)


def wide_matmul() -> Workload:
    return matmul(N // 128 * N // 256, BN=256, GROUP=8, num_stages=4)


def attention() -> Workload:
    tensors = [random_halves(HEADS, N, 128) for _ in range(4)]
    return Workload(kernels.attention, (HEADS, N // 128, 1), tensors, {"num_stages": 3})
