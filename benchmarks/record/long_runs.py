"""`record`'s host memory in long runs on the stand-in CUDA driver, and how soon the file is ready.

Usage: long_runs.py BUILD
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = """
import os, time
from stand_in_cuda import *
resident = lambda: int(open("/proc/self/statm").read().split()[1]) >> 8
def launches(bursts):  # At most a million a second, which is what a graph reaches on an H100.
    [(runtime_launch("k", 10_000), time.sleep(0.01)) for _ in range(bursts)], wait()
start()
before, sizes = resident(), []
for _ in range(10):
    {work}
    sizes.append(resident() - before)
print(sizes, "MiB more after each tenth")
print(time.time(), flush=True), os._exit(0)
"""
WORK = {
    "1 M kernels": "launches(10)",
    "10 M kernels": "launches(100)",
    "10 M allocations": "call('stand_in_churn', 1_000_000)",
}


def main(build: Path) -> None:
    stand_ins = build / "lib/stand_ins"
    if not (stand_ins / "libcupti.so.13").exists():
        return print("Skipped: the stand-ins for CUDA need the headers of CUDA 13.")
    environment = os.environ | {
        "LD_LIBRARY_PATH": str(stand_ins),
        "ACCELSCOPE_CUPTI": str(stand_ins / "libcupti.so.13"),
        "PYTHONPATH": str(Path(__file__).parents[2] / "tests/inject"),
    }
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "run.ascope"
        for name, work in WORK.items():
            command = [str(build / "bin/accelscope"), "record", "-o", str(trace), "--"]
            command += [sys.executable, "-c", PROGRAM.format(work=work)]
            result = subprocess.run(
                command, env=environment, capture_output=True, text=True, check=True
            )
            sizes, ended = result.stdout.splitlines()
            ready = trace.stat().st_mtime - float(ended)
            summary = subprocess.check_output([command[0], "trace", "summary", trace], text=True)
            counts = next(line for line in summary.splitlines() if "dropped" in line)
            print(f"{name}: {sizes}; ready after {ready:.2f} s; {counts}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
