"""Kernels that were loaded before a recording began. The driver cannot give their code back."""

import gc
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_INDUCTOR = "torch._inductor.runtime.triton_heuristics"


def _instances(module: str, name: str) -> list[Any]:
    kind = getattr(sys.modules.get(module), name, None)
    return [each for each in gc.get_referrers(kind) if type(each) is kind] if kind else []


def loaded_triton_kernels() -> Iterator[tuple[int, str, bytes]]:
    """The function's handle, the name and the cubin of each."""
    for kernel in _instances("triton.compiler.compiler", "CompiledKernel"):
        if getattr(kernel, "function", None):
            yield kernel.function, kernel.name, kernel.kernel
    # torch.compile loads most of its kernels by itself, and keeps their code only in its cache.
    for result in _instances(_INDUCTOR, "StaticTritonCompileResult"):
        inductor, kernel = sys.modules[_INDUCTOR], result.kernel
        cache = inductor.triton_cache_dir(result.compile_meta.get("device", 0))
        cubin = Path(cache, inductor.triton_hash_to_path_key(kernel.hash), f"{kernel.name}.cubin")
        if kernel.function and cubin.is_file():
            yield kernel.function, kernel.name, cubin.read_bytes()
