"""How much longer kernels take as twins, with each kind of site.

Usage: twins.py [PART OF A NAME...]
It needs a Hopper GPU, PyTorch, nvcc, and the packages in benchmarks/requirements.txt.
"""

import statistics
import sys
import tempfile
from pathlib import Path

import accelscope
import torch
import triton
import triton.language as tl
from slowdowns import require_same_results
from timing import ROUNDS, verdict
from unedited import CASES, Case

TARGETS = {"blocks": 0.01, "loops": 0.03, "waits": 0.04}
WORST = 0.12
FROM_THE_CACHE_MS = 5


@triton.jit
def clear(data: tl.tensor) -> None:
    tl.store(data, 0)


def durations(path: Path, kind: str, name: str) -> list[int]:
    """In the order of their starts."""
    spans = accelscope.trace.spans(path, columns=["start_ns", "kind", "name", "duration_ns"])
    chosen = spans.pop("kind") == kind
    rows = sorted(zip(*(column[chosen] for column in spans.values()), strict=True))
    return [int(took) for _, called, took in rows if name in called]


def slowdown(case: Case, sites: str, path: Path) -> float:
    inside = f"*{case.kernel}*"
    with accelscope.record(path, inside=inside, sites=sites, warm_up=ROUNDS, launches=ROUNDS):
        for _ in range(ROUNDS - 1):
            case.run()
        # The last of the original, and the first twin.
        require_same_results(case.arguments, case.run, case.run)
        for _ in range(ROUNDS - 1):
            case.run()
    if "kernel" not in {scope.name for scope in accelscope.trace.summarize(path).scopes}:
        raise RuntimeError(f"{case.kernel} got no twin")
    times = durations(path, "kernel", case.kernel)
    return statistics.median(times[ROUNDS:]) / statistics.median(times[:ROUNDS]) - 1


def milliseconds_to_make(case: Case, path: Path) -> float:
    """Of a twin that was made before. A first twin opens the session, so another goes ahead."""
    with accelscope.record(path, inside=True, warm_up=0, launches=1):
        clear[(1,)](torch.empty(1, device="cuda"))
        case.run()
    _, second = durations(path, "gap", "made a twin")
    return second / 1e6


def main(parts: list[str], folder: Path) -> None:
    found: dict[str, list[float]] = {sites: [] for sites in TARGETS}
    making: list[float] = []
    print(f"{'':26}" + "".join(f"{sites:>8}" for sites in TARGETS))
    for name, prepare in CASES.items():
        if parts and not any(part in name for part in parts):
            continue
        case = prepare(folder)
        with accelscope.record(folder / "loading.ascope", inside=True, paused=True):
            case.run()
            torch.cuda.synchronize()
        for sites, row in found.items():
            row.append(slowdown(case, sites, folder / f"{sites}.ascope"))
        making.append(milliseconds_to_make(case, folder / "again.ascope"))
        print(f"{name:26}" + "".join(f"{row[-1]:8.1%}" for row in found.values()), flush=True)
    for sites, row in found.items():
        median = statistics.median(row)
        print(f"Median with {sites}, {median:.1%}: {verdict(median < TARGETS[sites])}")
    worst = max(map(max, found.values()))
    print(f"At worst {worst:.1%}: {verdict(worst < WORST)}")
    slowest = max(making)
    print(f"From the cache, {slowest:.1f} ms at most: {verdict(slowest < FROM_THE_CACHE_MS)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1:], Path(scratch))
