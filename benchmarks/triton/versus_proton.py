"""accelscope beside Triton's Proton, with the same scopes and warps. It takes about two minutes."""

import dataclasses
import functools
import os
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

try:
    import torch
    import triton.profiler as proton
    import triton.profiler.language as pl
except ImportError as missing:
    print(f"The Triton benchmarks are skipped: {missing}")
    sys.exit(0)

import accelscope

sys.path.insert(0, str(Path(__file__).parents[2] / "examples" / "triton"))
import kernels  # noqa: E402

Launch = Callable[..., None]
N = 4096
HEADS = 32


@dataclasses.dataclass
class ProtonRun:
    slowdown: float
    seconds: float
    scopes: int
    file_bytes: int


def random_halves(*shape: int) -> Any:
    return torch.randn(*shape, device="cuda", dtype=torch.float16)


def launcher(name: str, grid: tuple[int, ...], *tensors: Any, **options: object) -> Launch:
    def launch(timeline: int | None = None, while_on: bool = False, **constants: bool) -> None:
        kernel = getattr(kernels, f"{name}_while_on" if while_on else name)
        kernel[grid](*tensors, N, timeline, num_warps=8, **options, **constants)

    return launch


def matmul(blocks: int = (N // 128) ** 2, stages: int = 3, **options: object) -> Launch:
    tensors = [random_halves(N, N) for _ in range(3)]
    return launcher("matmul", (blocks,), *tensors, num_stages=stages, **options)


def attention() -> Launch:
    tensors = [random_halves(HEADS, N, 128) for _ in range(4)]
    return launcher("attention", (HEADS, N // 128), *tensors, num_stages=3)


def kernel_times(launches: Callable[[], None]) -> list[float]:
    """In microseconds, as the GPU tells them, so that no work on the host counts."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        launches()
        torch.cuda.synchronize()
    ours = [event for event in profile.events() if event.name.startswith(("matmul", "attention"))]
    return [event.device_time for event in sorted(ours, key=lambda event: event.time_range.start)]


def our_time(launch: Launch, session: accelscope.Session | None) -> float:
    def launches() -> None:
        for _ in range(25):
            launch(session.timeline() if session else None)
            session.flush() if session else torch.cuda.synchronize()
            time.sleep(0.002)  # As between Proton's launches, the GPU has time to cool.

    return statistics.median(kernel_times(launches))


def our_slowdown(launch: Launch, path: Path, paused: bool = False, **options: Any) -> float:
    """Against the same kernel with no timeline, timed just before."""
    with accelscope.Session(path, **options) as session:
        if paused:
            session.pause()
        bare = our_time(launch, None)
        return our_time(launch, session) / bare - 1


def run_proton(
    launch: Launch, bare: float, launches: int, folder: Path, **mode: object
) -> ProtonRun:
    name = str(folder / "proton")
    proton.start(name, data="trace", backend="instrumentation", mode=proton.mode.Default(**mode))
    spent = 0.0

    def timed() -> None:
        nonlocal spent
        walls = []
        for _ in range(launches):
            start = time.perf_counter()
            launch(PROTON=True)
            torch.cuda.synchronize()
            walls.append(time.perf_counter() - start)
        spent = min(walls) * launches  # The first launch also compiles.

    fastest = min(kernel_times(timed))
    start = time.perf_counter()
    proton.finalize()
    spent += time.perf_counter() - start
    text = Path(name + ".chrome_trace").read_bytes()
    return ProtonRun(fastest / bare - 1, spent, text.count(b'"name":"step"'), len(text))


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def compare_output(launch: Launch, theirs: ProtonRun, folder: Path) -> None:
    path = folder / "million.ascope"
    session = accelscope.Session(path, bursts=True)
    start = time.perf_counter()
    for _ in range(2):
        launch(session.timeline())
    scopes = session.close().events // 2
    native = time.perf_counter() - start
    accelscope.trace.export(path, folder / "million.pftrace")
    opens = time.perf_counter() - start
    size, their_size = os.path.getsize(path) / scopes, theirs.file_bytes / theirs.scopes
    print(f"{scopes} scopes; Proton takes {theirs.seconds:.1f} s for its {theirs.scopes}")
    for what, seconds, target in [("a native trace", native, 200), ("a Perfetto file", opens, 30)]:
        ratio = theirs.seconds / seconds
        met = verdict(ratio >= target)
        print(f"  to {what}: {seconds * 1e3:.0f} ms, {ratio:.0f} times faster, {met}")
    print(
        f"  bytes a scope: {size:.2f} against {their_size:.0f}, {verdict(size * 50 <= their_size)}"
    )


def measure_slowdowns(launch: Launch, path: Path) -> dict[str, float]:
    """Prints them all, and returns those that are to be held against Proton's."""

    def show(what: str, slowdown: float, target: float) -> None:
        print(f"    {what} {slowdown:.2%}, {verdict(slowdown < target)}")

    all_warps = {}
    for title, reserve in [("plain scopes", False), ("reserve", True)]:
        ours = functools.partial(launch, RESERVE=reserve)
        all_warps[title] = our_slowdown(ours, path, bursts=True)
        print(f"  {title}")
        print(f"    {all_warps[title]:.2%} with bursts, {our_slowdown(ours, path):.2%} without")
        show("one warp a block", our_slowdown(ours, path, warp_mask=1), 0.02)
        show("paused", our_slowdown(ours, path, paused=True), 0.01)
    print("  behind is_on")
    show("paused", our_slowdown(functools.partial(launch, while_on=True), path, paused=True), 0.01)
    return all_warps


def main(folder: Path) -> None:
    pl.enable_semantic("triton")
    warnings.filterwarnings("ignore", "Warning: Profiler clears events")
    path = folder / "ours.ascope"
    # Two blocks of the matmul fit on an SM only within 128 registers.
    cases = {"matmul": matmul(maxnreg=128), "attention": attention()}
    bare = {name: our_time(launch, None) for name, launch in cases.items()}
    ours = {}
    for name, launch in cases.items():
        print(f"{name}: {bare[name]:.1f} us bare, and slower by")
        ours[name] = measure_slowdowns(launch, path)

    runs = {name: run_proton(launch, bare[name], 2, folder) for name, launch in cases.items()}
    for name, run in runs.items():
        print(f"{name}: Proton is slower by {run.slowdown:.2%}")
        for title, slowdown in ours[name].items():
            print(f"  {title}: {verdict(slowdown <= run.slowdown)}")
    compare_output(cases["matmul"], runs["matmul"], folder)

    # Proton takes all the shared memory that is left only where a block has its SM to itself.
    blocks = 16
    persistent = matmul(blocks, stages=4, PERSISTENT=True)
    emitted = (N // 128) ** 2 * (N // 64) * 8
    with accelscope.Session(path) as session:
        persistent(session.timeline())
    kept = run_proton(persistent, 1, 1, folder).scopes
    our_share = session.stats().events / 2 / emitted
    print(f"A persistent kernel: we keep {our_share:.0%} of {emitted}, Proton {kept / emitted:.0%}")
    size = emitted * 16 // blocks
    kept = run_proton(persistent, 1, 1, folder, buffer_type="global", buffer_size=size).scopes
    print(f"  with a global buffer that is sized for the run, Proton keeps {kept / emitted:.0%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
