"""Copies of 1 GiB to and from a child, beside PyTorch's pageable copy or the host's memcpy."""

import argparse
import resource
import statistics
import time
from collections.abc import Callable
from typing import Any

import accelscope
import numpy as np

SIZE = 1 << 30
Action = Callable[[], object]


def race(rounds: int, *actions: Action) -> list[float]:
    """The median milliseconds of each. They take turns, after a round that warms them."""
    times: list[list[float]] = [[] for _ in actions]
    for _ in range(rounds + 1):
        for action, own in zip(actions, times, strict=True):
            start = time.perf_counter()
            action()
            own.append((time.perf_counter() - start) * 1000)
    return [statistics.median(own[1:]) for own in times]


def baselines(device: str, data: np.ndarray) -> tuple[str, float, Action, Action]:
    """The peer's name, the target, and its copy each way."""
    if device == "host":
        other = np.ones_like(data)
        return "memcpy", 2, lambda: np.copyto(other, data), lambda: np.copyto(data, other)
    import torch

    pageable = torch.from_numpy(data)
    there = torch.empty(SIZE, dtype=torch.uint8, device=device)

    def upload() -> None:
        there.copy_(pageable)
        torch.cuda.synchronize(device)

    return "PyTorch", 1, upload, lambda: pageable.copy_(there)


def peak_mib() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", nargs="?", default="host", help="host, or cuda:N")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    data = np.ones(SIZE, np.uint8)
    peer, target, upload, download = baselines(options.device, data)
    with accelscope.Worker(options.device) as worker:
        buffer = worker.malloc(SIZE)
        upload()
        before = peak_mib()
        for way, ours, theirs in [
            ("to", lambda: worker.copy_to_device(buffer, data), upload),
            ("from", lambda: worker.copy_from_device_into(data, buffer), download),
        ]:
            own, base = race(options.rounds, ours, theirs)
            verdict = "met" if own <= target * base else "MISSED"
            print(
                f"1 GiB {way} a child on {options.device}: {own:.1f} ms, {peer} {base:.1f} ms, "
                f"{own / base:.2f}x, target {target}x {verdict}"
            )
        print(f"The caller's peak grew by {peak_mib() - before:.0f} MiB")

        sends: dict[str, Callable[[], accelscope.Future[Any]]] = {
            "borrowed": lambda: worker.copy_to_device_async(buffer, data, borrow=True),
            "copied first": lambda: worker.copy_to_device_async(buffer, data),
            "to new bytes": lambda: worker.copy_from_device_async(buffer),
        }
        for name, send in sends.items():
            start = time.perf_counter()
            future = send()
            returned = time.perf_counter()
            future.result()
            print(
                f"Async, {name}: returns in {(returned - start) * 1000:.2f} ms, "
                f"done in {(time.perf_counter() - start) * 1000:.0f} ms"
            )
            del future


if __name__ == "__main__":
    main()
