"""Finds and mends a causal attention's idle tail, and a matrix multiply's wait for its loads."""

from collections.abc import Callable

import accelscope
import kernels
import torch

N = 4096
HEADS, LENGTH = 8, 8192


def halves(*shape: int) -> torch.Tensor:
    return torch.randn(*shape, device="cuda", dtype=torch.float16)


def record(name: str, launch: Callable[[int], object]) -> None:
    with accelscope.Session(f"{name}.ascope") as session:
        session.pause()
        launch(session.timeline())  # Compiles the kernel and warms the caches.
        session.resume()
        launch(session.timeline())
    summary = accelscope.trace.summarize(f"{name}.ascope").launches[0]
    took, idle = summary.duration_ns / 1e3, summary.tail_idle_ns / 1e3
    print(f"{name}: {took:.0f} us, SMs idle for the last {idle:.0f} us")


def matmul(stages: int) -> Callable[[int], object]:
    a, b, c = (halves(N, N) for _ in range(3))
    kernel = kernels.matmul[((N // 128) ** 2,)]
    return lambda timeline: kernel(
        a, b, c, N, timeline, num_warps=8, num_stages=stages, maxnreg=128
    )


def attention(longest_first: bool) -> Callable[[int], object]:
    q, k, v, out = (halves(HEADS, LENGTH, 128) for _ in range(4))
    kernel = kernels.attention[(HEADS, LENGTH // 128)]
    return lambda timeline: kernel(
        q,
        k,
        v,
        out,
        LENGTH,
        timeline,
        LONGEST_FIRST=longest_first,
        num_warps=8,
        num_stages=3,
    )


record("matmul-before", matmul(stages=2))
record("matmul-after", matmul(stages=3))
record("attention-before", attention(longest_first=False))
record("attention-after", attention(longest_first=True))
