"""Measures a window's summary, the memory for a million launches, and `trace.spans()`.

Usage: answers.py [BUILD]    It needs 2 GB in TMPDIR, and the built package on PYTHONPATH.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from accelscope import trace

TRIES = 5


def run(*command: str | Path) -> tuple[float, float]:
    """Seconds by the clock, and peak MiB."""
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.monotonic() - start, usage.ru_maxrss / 1024


def measure_window(programs: Path, path: Path) -> None:
    run(programs / "synthetic_trace", str(10**9), path)
    summary: list[str | Path] = [programs / "accelscope", "trace", "summary", path]
    window = [run(*summary, "--from", "300ms", "--to", "301ms")[0] for _ in range(TRIES)]
    print(f"1 ms of a billion events: {statistics.median(window):.3f} s (target: under 0.3)")
    print(f"all of them: {run(*summary)[0]:.1f} s")


def measure_launches(programs: Path, path: Path) -> None:
    run(programs / "synthetic_trace", str(10**8), path, str(10**6))
    for flags in ([], ["--json"]):
        seconds, peak = run(programs / "accelscope", "trace", "summary", path, *flags)
        title = " ".join(["a million launches", *flags])
        print(f"{title}: {peak:.0f} MiB (target: under 256), {seconds:.1f} s")


def measure_spans(programs: Path, path: Path) -> None:
    run(programs / "synthetic_trace", str(4 * 10**7), path)
    for columns in (None, ["name", "start_ns", "duration_ns"]):
        rates = []
        for _ in range(TRIES):
            start = time.monotonic()
            rows = len(trace.spans(path, columns=columns)["name"])
            rates.append(rows / (time.monotonic() - start) / 1e6)
        title = "three columns" if columns else "all columns (target: 20)"
        print(
            f"{rows:,} spans, {title}: {statistics.median(rates):.1f} M/s, {max(rates):.1f} at best"
        )


if __name__ == "__main__":
    build = Path(sys.argv[1] if len(sys.argv) > 1 else "build")
    with tempfile.TemporaryDirectory() as scratch:
        # Spans come last, since a child's peak starts from this process's.
        for measure in (measure_window, measure_launches, measure_spans):
            measure(build / "bin", Path(scratch) / "t.ascope")
