"""How much longer a kernel takes with each form of scope, and with Proton's."""

import functools
import random
import statistics
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import accelscope
import torch
import triton.profiler as proton
from triton.runtime import _allocation

from workloads import Workload

ROUNDS = 60
FORMS: dict[str, dict[str, bool]] = {
    "scope": {},
    "reserved scope": {"RESERVE": True},
    "laps": {"LAPS": True},
    "reserved laps": {"LAPS": True, "RESERVE": True},
}


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def kernel_times(
    launches: list[Callable[[], None]], wait: Callable[[], object]
) -> list[list[float]]:
    """For each launch its microseconds, as the GPU tells them. They take turns, so that a drifting
    clock affects all alike."""
    for launch in launches:
        launch()
    wait()
    chance, count = random.Random(1), len(launches)
    turns = [turn for _ in range(ROUNDS) for turn in chance.sample(range(count), count)]
    warnings.filterwarnings("ignore", "Warning: Profiler clears events")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for turn in turns:
            launches[turn]()
            wait()
            time.sleep(0.001)  # Keeps the GPU below its power limit.
    ours = [event for event in profile.events() if event.name.startswith(("matmul", "attention"))]
    ours.sort(key=lambda event: event.time_range.start)
    times: list[list[float]] = [[] for _ in launches]
    for turn, event in zip(turns, ours, strict=True):
        times[turn].append(event.device_time)
    return times


def slowdown(times: list[float], bare: list[float]) -> float:
    return statistics.median(times) / statistics.median(bare) - 1


def measure_proton(workload: Workload, folder: Path) -> float:
    """Runs Proton's kernel without its work on the host, which takes seconds for each launch."""
    mode = proton.mode.Default()
    proton.start(str(folder / "unused"), data="trace", backend="instrumentation", mode=mode)
    instrumented = workload.compiled(PROTON=True)
    proton.finalize()
    _allocation.set_profile_allocator(
        lambda size, *_: torch.empty(size, dtype=torch.uint8, device="cuda")
    )
    bare, theirs = kernel_times([workload.launch, instrumented], torch.cuda.synchronize)
    cost = slowdown(theirs, bare)
    print(f"  {statistics.median(bare):.1f} us bare; Proton {cost:.2%}")
    return cost


def measure_forms(
    workload: Workload,
    folder: Path,
    title: str,
    target: float,
    paused: bool = False,
    **options: Any,
) -> None:
    with accelscope.Session(folder / "ours.ascope", **options) as session:
        forms = {
            form: functools.partial(workload.launch, session.timeline(), **constants)
            for form, constants in FORMS.items()
        }
        if paused:
            session.pause()
            forms["behind is_on"] = functools.partial(
                workload.behind_is_on().launch, session.timeline()
            )
        bare, *ours = kernel_times([workload.launch, *forms.values()], session.flush)
    if session.stats().dropped != 0:
        raise RuntimeError(f"{title}: events were dropped")
    print(f"  {title}")
    for form, times in zip(forms, ours, strict=True):
        cost, mean = slowdown(times, bare), statistics.mean(times) / statistics.mean(bare) - 1
        print(f"    {form:15}{cost:7.2%} (mean {mean:.2%}), {verdict(cost < target)}")


def measure(workload: Workload, folder: Path) -> None:
    protons = measure_proton(workload, folder)
    measure_forms(workload, folder, "all warps, bursts", protons, bursts=True)
    measure_forms(workload, folder, "all warps", protons)
    measure_forms(workload, folder, "one warp a block, bursts", 0.02, warp_mask=1, bursts=True)
    measure_forms(workload, folder, "one warp a block", 0.02, warp_mask=1)
    measure_forms(workload, folder, "paused", 0.01, paused=True)
