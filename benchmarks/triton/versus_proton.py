"""accelscope beside Triton's Proton, from launch to a finished file."""

import dataclasses
import functools
import os
import sys
import tempfile
import time
from pathlib import Path

try:
    import torch
    import triton.profiler as proton
    import triton.profiler.language as pl
except ImportError as missing:
    print(f"The Triton benchmarks are skipped: {missing}")
    sys.exit(0)

import accelscope
from timing import verdict

sys.path.insert(0, str(Path(__file__).parents[2] / "examples" / "triton"))
import kernels  # noqa: E402

N = 4096


class Workload:
    def __init__(self, blocks: int, **options: object) -> None:
        tensors = [torch.randn(N, N, device="cuda", dtype=torch.float16) for _ in range(3)]
        self._launch = functools.partial(
            kernels.matmul[(blocks,)], *tensors, N, num_warps=8, **options
        )

    def launch(self, timeline: int | None = None, **constants: bool) -> None:
        self._launch(timeline, **constants)


@dataclasses.dataclass
class ProtonRun:
    seconds: float
    scopes: int
    file_bytes: int


def run_proton(workload: Workload, launches: int, folder: Path, **mode: object) -> ProtonRun:
    name = str(folder / "proton")
    proton.start(name, data="trace", backend="instrumentation", mode=proton.mode.Default(**mode))
    walls = []
    for _ in range(launches):
        start = time.perf_counter()
        workload.launch(PROTON=True)
        torch.cuda.synchronize()
        walls.append(time.perf_counter() - start)
    start = time.perf_counter()
    proton.finalize()
    spent = time.perf_counter() - start + min(walls) * launches  # The first launch also compiles.
    text = Path(name + ".chrome_trace").read_bytes()
    return ProtonRun(spent, text.count(b'"name":"step"'), len(text))


def compare_output(workload: Workload, folder: Path) -> None:
    theirs = run_proton(workload, 2, folder)
    path = folder / "million.ascope"
    with accelscope.Session(path) as compiling:
        workload.launch(compiling.timeline())
    session = accelscope.Session(path)
    start = time.perf_counter()
    for _ in range(2):
        workload.launch(session.timeline())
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


def compare_capacity(folder: Path) -> None:
    # Proton takes all the shared memory that is left only where a block has its SM to itself.
    blocks = 16
    persistent = Workload(blocks, num_stages=4, PERSISTENT=True)
    emitted = (N // 128) ** 2 * (N // 64) * 8
    with accelscope.Session(folder / "persistent.ascope") as session:
        persistent.launch(session.timeline())
    kept = run_proton(persistent, 1, folder).scopes
    our_share = session.stats().events / 2 / emitted
    print(f"A persistent kernel: we keep {our_share:.0%} of {emitted}, Proton {kept / emitted:.0%}")
    size = emitted * 16 // blocks
    kept = run_proton(persistent, 1, folder, buffer_type="global", buffer_size=size).scopes
    print(f"  with a global buffer that is sized for the run, Proton keeps {kept / emitted:.0%}")


def main(folder: Path) -> None:
    pl.enable_semantic("triton")
    compare_output(Workload((N // 128) ** 2, num_stages=3, maxnreg=128), folder)
    compare_capacity(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
