"""Kernels that were loaded before a recording began. The driver cannot give their code back."""

import gc
import sys
from collections.abc import Iterator


def loaded_triton_kernels() -> Iterator[tuple[int, str, bytes]]:
    """The function's handle, the name and the cubin of each."""
    compiler = sys.modules.get("triton.compiler.compiler")
    if compiler is None:
        return
    for kernel in gc.get_referrers(compiler.CompiledKernel):
        if type(kernel) is compiler.CompiledKernel and getattr(kernel, "function", None):
            yield kernel.function, kernel.name, kernel.kernel
