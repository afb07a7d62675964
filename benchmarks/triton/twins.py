"""How much longer kernels that others wrote take as twins, with each kind of site.

Usage: twins.py [PART OF A NAME...]
It needs a GPU, PyTorch, and the packages in benchmarks/requirements.txt.
"""

import statistics
import sys
import tempfile
from pathlib import Path

import accelscope
import catalogue
import torch
import triton
import triton.language as tl
from accelscope.trace import EventKind
from slowdowns import Built, require_same_results
from timing import ROUNDS, verdict

TARGETS = {"blocks": 0.01, "loops": 0.03, "waits": 0.04}
WORST = 0.12
FROM_THE_CACHE_MS = 5


@triton.jit
def clear(data: tl.tensor) -> None:
    tl.store(data, 0)


def slowdown(launch: catalogue.Launch, run: Built, sites: str, path: Path) -> float:
    name = launch.kernel.__name__
    with accelscope.record(path, inside=name, sites=sites, warm_up=ROUNDS, launches=ROUNDS):
        for _ in range(ROUNDS - 1):
            run()
        require_same_results(launch, run, run)  # The last of the original, and the first twin.
        for _ in range(ROUNDS - 1):
            run()
    trace = accelscope.trace.load(path)
    events = trace.events
    if (trace.named("kernel") & (events.kind == EventKind.END)).sum() == 0:
        raise RuntimeError(f"{name} got no twin")
    spans = trace.named(name) & (events.kind == EventKind.SPAN)
    times = events.value[spans][events.time_ns[spans].argsort()].tolist()
    return float(statistics.median(times[ROUNDS:]) / statistics.median(times[:ROUNDS]) - 1)


def milliseconds_to_make(run: Built, path: Path) -> float:
    """Of a twin that was made before. A first twin opens the session, so another goes ahead."""
    with accelscope.record(path, inside=True, warm_up=0, launches=1):
        clear[(1,)](torch.empty(1, device="cuda"))
        run()
    trace = accelscope.trace.load(path)
    gaps = trace.named("held up: accelscope made a twin")
    _, second = trace.events.value[gaps][trace.events.time_ns[gaps].argsort()]
    return float(second / 1e6)


def main(parts: list[str]) -> None:
    found: dict[str, list[float]] = {sites: [] for sites in TARGETS}
    making: list[float] = []
    print(f"{'':26}" + "".join(f"{sites:>8}" for sites in TARGETS))
    for name, entry in catalogue.ENTRIES.items():
        if parts and not any(part in name for part in parts):
            continue
        launch = catalogue.catch(entry)
        run = Built(launch, launch.kernel)
        run()
        torch.cuda.synchronize()
        with tempfile.TemporaryDirectory() as folder:
            for sites, row in found.items():
                row.append(slowdown(launch, run, sites, Path(folder, f"{sites}.ascope")))
            making.append(milliseconds_to_make(run, Path(folder, "again.ascope")))
        print(f"{name:26}" + "".join(f"{row[-1]:8.1%}" for row in found.values()), flush=True)
    for sites, row in found.items():
        median = statistics.median(row)
        print(f"Median with {sites}, {median:.1%}: {verdict(median < TARGETS[sites])}")
    worst = max(map(max, found.values()))
    print(f"At worst {worst:.1%}: {verdict(worst < WORST)}")
    slowest = max(making)
    print(f"From the cache, {slowest:.1f} ms at most: {verdict(slowest < FROM_THE_CACHE_MS)}")


if __name__ == "__main__":
    main(sys.argv[1:])
