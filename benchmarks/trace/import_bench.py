"""Speed and memory of `trace import` on a profiler's JSON. Usage: import_bench.py BUILD [GB...]"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

STEPS_PER_PIECE = 2000


def step(number: int) -> str:
    """An operator, its launch and its kernel, as Kineto writes them. @ is the piece's number."""
    args = {"External id": number, "correlation": number, "Input Dims": [[64, 1024], [1024, 4096]]}
    sizes = {"registers per thread": 168, "grid": [128, 4, 1], "block": [384, 1, 1], "stream": 7}
    records = [
        ("cpu_op", f"aten::op{number % 50}", 4411, 4411, 0, 40, args),
        ("cuda_runtime", "cudaLaunchKernel", 4411, 4411, 10, 8, args),
        ("kernel", f"sm90_xmma_gemm_bf16_tile{number % 200}x128x64", 0, 7, 25, 60, args | sizes),
    ]
    return "".join(
        f'{{"ph": "X", "cat": "{kind}", "name": "{name}", "pid": {pid}, "tid": {tid},\n'
        f' "ts": @{number * 100 + start:06}.125, "dur": {length}.5, "args": {json.dumps(more)}}},\n'
        for kind, name, pid, tid, start, length, more in records
    )


def measure(command: Path, gigabytes: float, trace: Path) -> None:
    piece = "".join(map(step, range(STEPS_PER_PIECE))).encode()
    pieces = round(gigabytes * 1e9 / len(piece.replace(b"@", b"1000000")))
    process = subprocess.Popen(
        [command, "trace", "import", "/dev/stdin", "-o", trace],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
    )
    assert process.stdin
    with process.stdin as pipe:
        pipe.write(b'{"traceEvents": [\n')
        for number in range(pieces):
            pipe.write(piece.replace(b"@", b"%d" % (1_000_000 + number)))
        pipe.write(b"{}]}")
    _, status, usage = os.wait4(process.pid, 0)
    summary = json.loads(subprocess.check_output([command, "trace", "summary", trace, "--json"]))
    assert (status, summary["events"]) == (0, pieces * STEPS_PER_PIECE * 6)
    seconds = usage.ru_utime + usage.ru_stime
    print(
        f"{gigabytes:5g} GB  {summary['events'] // 2:>11,} records  {seconds:6.1f} s of CPU  "
        f"{gigabytes * 1000 / seconds:4.0f} MB/s  peak {usage.ru_maxrss / 1024:.0f} MiB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for size in sys.argv[2:] or ["0.5", "2"]:
            measure(Path(sys.argv[1], "bin/accelscope"), float(size), Path(folder, "trace"))
