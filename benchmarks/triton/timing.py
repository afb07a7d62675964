"""How long kernels take, as the GPU tells it."""

import random
import statistics
import warnings
from collections.abc import Callable, Mapping

import torch

ROUNDS = 15

Launcher = Callable[[], object]


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def alone(kernel: str, launchers: Mapping[str, Launcher], wait: Launcher) -> dict[str, float]:
    """Each one's median in microseconds. They take turns, so a drifting clock affects all alike."""
    for launch in launchers.values():
        launch()
    wait()
    chance, names = random.Random(1), list(launchers)
    turns = [name for _ in range(ROUNDS) for name in chance.sample(names, len(names))]
    warnings.filterwarnings("ignore", "Warning: Profiler clears events")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for name in turns:
            launchers[name]()
            wait()
    runs = [event for event in profile.events() if kernel in event.name]
    runs.sort(key=lambda event: event.time_range.start)
    times = list(zip(turns, (event.device_time for event in runs), strict=True))
    return {name: statistics.median(took for turn, took in times if turn == name) for name in names}


def in_a_row(launchers: Mapping[str, Launcher], wait: Launcher, count: int) -> dict[str, float]:
    """Each one's microseconds a launch, from the start of the first to the end of the last."""
    times: dict[str, list[float]] = {name: [] for name in launchers}
    for _ in range(3):
        for name, launch in launchers.items():
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            launch()  # Keeps the GPU busy while the first that counts is made.
            start.record()
            for _ in range(count):
                launch()
            end.record()
            wait()
            times[name].append(start.elapsed_time(end) * 1e3 / count)
    return {name: statistics.median(each) for name, each in times.items()}
