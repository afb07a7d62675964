"""What `record` costs a PyTorch program, beside other profilers and a bare CUPTI counter.

Usage: versus_profilers.py BUILD [--waves N] [--rounds N] [--jobs JOB...] [--tools TOOL...]

A wave starts one process under each tool. They take turns, and each is stopped outside its turn.
A figure is the median over the waves of each process's median round.
"""

import argparse
import contextlib
import glob
import importlib.util
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

UNITS = {"launch": (1e6, "us"), "decode": (1e3, "ms"), "train": (1e3, "ms")}


def tools(build: Path) -> dict[str, tuple[list[str], str]]:
    """The command that each puts before the program, and the profiler that the program starts."""
    record = [str(build / "bin/accelscope"), "record", "-o", "{output}"]
    found = {
        "bare": ([], "none"),
        "counter": (["env", f"CUDA_INJECTION64_PATH={build}/lib/libcupti_counter.so"], "none"),
        "torch": ([], "torch"),
        "proton": ([], "proton"),
        "record": ([*record, "--"], "none"),
        "calls": ([*record, "--calls", "--"], "none"),
        "stacks": ([*record, "--stacks", "--"], "none"),
        "before": ([*record, "--signal", "USR1", "--"], "none"),
        "after": ([*record, "--signal", "USR2", "--duration", "0.2", "--"], "none"),
    }
    for nsys in [shutil.which("nsys"), *glob.glob("/opt/nvidia/*/*/host/target-linux-x64/nsys")]:
        if nsys:
            found["nsys"] = (
                [nsys, "profile", "-t", "cuda", "-s", "none", "-o", "{output}"],
                "none",
            )
    return found


class Runner:
    def __init__(
        self, name: str, tool: tuple[list[str], str], folder: str, jobs: list[str]
    ) -> None:
        self.name, self.output = name, f"{folder}/{name}.out"
        self.listener = socket.create_server(f"{folder}/{name}", family=socket.AF_UNIX)
        program = [sys.executable, str(Path(__file__).with_name("program.py")), f"{folder}/{name}"]
        self.process = subprocess.Popen(
            [word.format(output=self.output) for word in tool[0]]
            + [*program, tool[1], self.output, *jobs],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            env={**os.environ, "PYTHONHASHSEED": "0"},
        )
        self.rounds: list[dict[str, float]] = []

    def signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def connect(self, deadline: float) -> bool:
        self.listener.settimeout(max(deadline - time.monotonic(), 0.01))
        try:
            self.connection = self.listener.accept()[0]
        except TimeoutError:
            print(f"Left out {self.name}: the program did not start under it.", flush=True)
            self.signal(signal.SIGKILL)
            return False
        self.lines = self.connection.makefile("rw")
        return True

    def take_turn(self) -> None:
        self.signal(signal.SIGCONT)
        print(max(os.sched_getaffinity(0)), file=self.lines, flush=True)
        self.rounds.append(json.loads(self.lines.readline()))
        self.signal(signal.SIGSTOP)

    def warm_up(self) -> None:
        self.take_turn()
        if self.name == "after":  # A window passes.
            self.signal(signal.SIGCONT)
            self.process.send_signal(signal.SIGUSR2)
            time.sleep(0.05)
            self.take_turn()
            self.signal(signal.SIGCONT)
            time.sleep(0.8)
            self.take_turn()
        self.rounds.clear()

    def finish(self) -> str:
        """The size of its file, and how long after the last round that was whole."""
        start = time.monotonic()
        self.signal(signal.SIGCONT)
        self.connection.shutdown(socket.SHUT_RDWR)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(6)
        size = sum(os.path.getsize(path) for path in glob.glob(self.output + "*"))
        return (
            f"{size:12,} bytes, and the program has ended, after {time.monotonic() - start:.2f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("build", type=Path)
    parser.add_argument("--waves", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--jobs", nargs="+", default=list(UNITS))
    parser.add_argument("--tools", nargs="+")
    options = parser.parse_args()
    if not os.path.exists("/dev/nvidiactl") or importlib.util.find_spec("torch") is None:
        return print("Skipped: needs an NVIDIA GPU and PyTorch.")
    known = tools(options.build.resolve())
    names = options.tools or list(known)

    times: dict[tuple[str, str], list[float]] = {(n, j): [] for n in names for j in options.jobs}
    for wave in range(options.waves):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            runners = [Runner(name, known[name], folder, options.jobs) for name in names]
            try:
                runners[0].connect(time.monotonic() + 120)
                deadline = time.monotonic() + 8
                runners = runners[:1] + [one for one in runners[1:] if one.connect(deadline)]
                names = [runner.name for runner in runners]
                for runner in runners:
                    runner.warm_up()
                for runner in runners * options.rounds:
                    runner.take_turn()
                for runner in runners:
                    for job in options.jobs:
                        times[runner.name, job].append(median(one[job] for one in runner.rounds))
                    if wave == options.waves - 1:
                        print(f"  {runner.name:8}{runner.finish()}", flush=True)
            finally:
                for runner in runners:
                    runner.signal(signal.SIGKILL)

    for job in options.jobs:
        scale, unit = UNITS[job]
        bare = median(times[names[0], job])
        print(f"\n{job}, in {unit}: the median, what it adds, and each process")
        for name in names:
            own = median(times[name, job])
            each = " ".join(f"{one * scale:.2f}" for one in times[name, job])
            added = f"{(own - bare) * scale:+8.2f}{own / bare - 1:+8.1%}"
            print(f"  {name:8}{own * scale:8.2f}{added}   {each}")


if __name__ == "__main__":
    main()
