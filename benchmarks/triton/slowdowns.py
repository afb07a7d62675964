"""How much longer kernels that others wrote take with plain scopes, ours and Proton's.

Usage: slowdowns.py [PART OF A NAME...]
It needs a GPU, PyTorch, and the packages in benchmarks/requirements.txt.
"""

import dataclasses
import math
import statistics
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import accelscope
import catalogue
import timing
import torch
import triton.profiler as proton
import triton.profiler.language as pl
from add_scopes import with_scopes
from side_by_side import measure_each
from timing import verdict
from triton.runtime import _allocation

PROTON_MODES: dict[str, dict[str, Any]] = {
    "default": {},
    "clock32": {"optimizations": "clock32"},
    "scheduled": {"optimizations": "sched_stores,sched_barriers"},
    "global": {"buffer_type": "global", "buffer_size": 4096},
}
ROOM_BYTES = 300 << 20  # What the default pool surely takes on a large GPU.
ANY_HANDLE = 1 << 46


@dataclasses.dataclass
class Row:
    name: str
    bare_us: float
    proton: float
    ours: float
    in_a_row: float
    launches: int
    paused: float
    registers: int
    local_words: int
    events: int
    stalls: int


class Built:
    """Compiled now, so that its launches do not depend on how Triton is set up by then."""

    def __init__(self, launch: catalogue.Launch, kernel: Any, *first: Any) -> None:
        self._arguments = [launch.arguments[name] for name in launch.kernel.arg_names]
        self.binary = kernel.warmup(*first, *self._arguments, grid=launch.grid, **launch.options)
        self._grid = launch.grid

    def __call__(self, *first: Any) -> None:
        self.binary[self._grid](*first, *self._arguments)


def build_for_proton(launch: catalogue.Launch, folder: Path, **mode: Any) -> Callable[[], None]:
    """The launches skip Proton's work on the host, which takes seconds for each."""
    chosen = proton.mode.Default(**mode)
    proton.start(str(folder / "unused"), data="trace", backend="instrumentation", mode=chosen)
    try:
        built = Built(launch, with_scopes(launch.kernel, "proton", folder), None)
    finally:
        proton.finalize()
    return lambda: built(None)


def require_same_results(arguments: Iterable[Any], *launchers: timing.Launcher) -> None:
    tensors = [value.data for value in arguments if torch.is_tensor(value)]
    originals = [tensor.clone() for tensor in tensors]

    def after(run: timing.Launcher) -> list[torch.Tensor]:
        # Outputs still hold the last results, so a kernel that stored nothing would pass with them.
        for tensor, saved in zip(tensors, originals, strict=True):
            tensor.copy_(saved * 0.75 + 0.125 if saved.is_floating_point() else saved)
        run()
        return [tensor.flatten().contiguous().clone().view(torch.uint8) for tensor in tensors]

    untouched, first, second = map(after, (lambda: None, *launchers))
    for tensor, saved in zip(tensors, originals, strict=True):
        tensor.copy_(saved)
    if all(map(torch.equal, untouched, first)):
        raise RuntimeError("there are no results to compare")
    if not all(map(torch.equal, first, second)):
        raise RuntimeError("the results differ")


def prepare(name: str, folder: Path) -> Callable[[], Row]:
    launch = catalogue.catch(catalogue.ENTRIES[name])
    bare = Built(launch, launch.kernel)
    ours = Built(launch, with_scopes(launch.kernel, "accelscope", folder), ANY_HANDLE)
    pl.enable_semantic("triton")
    peers = {mode: build_for_proton(launch, folder, **how) for mode, how in PROTON_MODES.items()}
    _allocation.set_profile_allocator(
        lambda size, *_: torch.empty(size, dtype=torch.uint8, device="cuda")
    )

    def measure() -> Row:
        kernel = launch.kernel.__name__
        with accelscope.Session(folder / "ours.ascope") as session:
            pair: dict[str, timing.Launcher] = {
                "bare": bare,
                "ours": lambda: ours(session.launch(kernel)),
            }
            require_same_results(launch.arguments.values(), *pair.values())
            session.flush()
            events = session.stats().events
            alone = timing.alone(kernel, pair | peers, session.flush)
            warps = math.prod(launch.grid) * ours.binary.metadata.num_warps
            launches = min(100, ROOM_BYTES // (8 * events + 48 * warps))
            row = timing.in_a_row(pair, session.flush, launches)
            session.pause()
            paused = timing.alone(kernel, pair, torch.cuda.synchronize)
        stats = session.stats()
        if events == 0 or stats.dropped != 0 or stats.events % events != 0:
            raise RuntimeError(f"events were lost: {events} in a launch, and {stats}")
        return Row(
            name,
            alone["bare"],
            min(alone[mode] for mode in peers) / alone["bare"] - 1,
            alone["ours"] / alone["bare"] - 1,
            row["ours"] / row["bare"] - 1,
            launches,
            paused["ours"] / paused["bare"] - 1,
            ours.binary.n_regs - bare.binary.n_regs,
            ours.binary.n_spills - bare.binary.n_spills,
            events,
            stats.stalls,
        )

    return measure


def report(rows: list[Row]) -> None:
    print(
        f"{'':26}  bare us  Proton    ours  in a row  of  paused  registers  local   events  stalls"
    )
    for row in rows:
        print(
            f"{row.name:26}{row.bare_us:9.1f}{row.proton:8.1%}{row.ours:8.1%}{row.in_a_row:10.1%}"
            f"{row.launches:4}{row.paused:8.1%}{row.registers:+11}{row.local_words:+7}{row.events:9}{row.stalls:8}"
        )
    theirs, ours, paused = (
        statistics.mean(getattr(row, key) for row in rows) for key in ("proton", "ours", "paused")
    )
    worst = max(row.ours - row.proton for row in rows)
    drift = max(row.in_a_row - row.ours for row in rows)
    small = all(row.registers <= 10 and row.local_words <= 0 for row in rows)
    print(f"Mean {ours:.1%} against Proton's {theirs:.1%}: {verdict(ours <= theirs)}")
    print(f"At worst {worst * 100:.1f} points over Proton: {verdict(worst <= 0.04)}")
    print(f"In a row, at worst {drift * 100:.1f} points more: {verdict(drift <= 0.02)}")
    print(f"Paused, mean {paused:.1%}: {verdict(paused < 0.02)}")
    print(f"At most 10 registers and no local memory: {verdict(small)}")


def main(parts: list[str]) -> int:
    rows, is_whole = measure_each(prepare, catalogue.ENTRIES, parts)
    report(list(rows.values()))
    return not is_whole


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
