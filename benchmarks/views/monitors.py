"""Measures `top` and `serve` beside nvitop and `nvidia-smi -l 1`, then 200 clients on /metrics.

Usage: monitors.py [BUILD [SECONDS [INTERVAL]]]
"""

import contextlib
import ctypes
import http.client
import importlib.util
import os
import pty
import shutil
import subprocess
import sys
import termios
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def resident_mib(pid: int) -> float:
    return (
        int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20
    )


def cpu_seconds(pid: int) -> float:
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0:
        with contextlib.suppress(OSError):
            return time.clock_gettime(clock.value)
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def driver_mib() -> float:
    """What starting NVML adds to a process."""
    before = resident_mib(os.getpid())
    with contextlib.suppress(OSError):
        ctypes.CDLL("libnvidia-ml.so.1").nvmlInit_v2()
    return resident_mib(os.getpid()) - before


def drain(terminal: int) -> None:
    while os.read(terminal, 65536):
        pass


def scrape(port: int) -> bool:
    try:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=10)) as link:
            link.request("GET", "/metrics")
            return b"accelscope_sample_timestamp_seconds" in link.getresponse().read()
    except (OSError, http.client.HTTPException):
        return False


def watch(pids: dict[str, int], port: int, seconds: int) -> None:
    driver = driver_mib()
    time.sleep(4)
    start = {name: (cpu_seconds(pid), resident_mib(pid)) for name, pid in pids.items()}
    for _ in range(seconds):
        if not scrape(port):
            sys.exit("serve does not answer")
        time.sleep(1)
    cpu = {name: (cpu_seconds(pid) - start[name][0]) / seconds for name, pid in pids.items()}
    for name, pid in pids.items():
        ratio = f" ({cpu[name] / cpu['nvitop']:.2f} times nvitop's)" if cpu.get("nvitop") else ""
        print(
            f"{name}: {cpu[name] * 1000:.2f} ms of processor a second{ratio}; resident "
            f"{start[name][1]:.1f} MiB, then {resident_mib(pid):.1f}, of which NVML {driver:.1f}"
        )


def main(build: str = "build", seconds: str = "12", interval: str = "1") -> None:
    command = str(Path(build) / "bin" / "accelscope")
    outside, inside = pty.openpty()
    termios.tcsetwinsize(inside, (40, 120))
    threading.Thread(target=drain, args=(outside,), daemon=True).start()
    env = os.environ | {"TERM": "xterm"}
    pace = ["--interval", interval]
    running = {
        "serve": subprocess.Popen(
            [command, "serve", "--port", "0", "--with-users", *pace], stdout=subprocess.PIPE
        ),
        "top": subprocess.Popen([command, "top", *pace], stdin=inside, stdout=inside, env=env),
    }
    try:
        if shutil.which("nvidia-smi"):
            peer = ["nvidia-smi", "-l", "1"]
            running["nvidia-smi"] = subprocess.Popen(peer, stdout=subprocess.DEVNULL)
        if shutil.which("nvidia-smi") and importlib.util.find_spec("nvitop"):
            peer = [sys.executable, "-m", "nvitop", "--monitor", "compact", *pace]
            running["nvitop"] = subprocess.Popen(peer, stdin=inside, stdout=inside, env=env)
        else:
            print("skipped the baseline, which needs an NVIDIA GPU and `pip install nvitop`")
        assert running["serve"].stdout is not None
        port = int(running["serve"].stdout.readline().strip(b"/\n").rsplit(b":", 1)[1])
        watch({name: process.pid for name, process in running.items()}, port, int(seconds))
        for name, process in running.items():
            if process.poll() is not None:
                sys.exit(f"{name} ended early, with status {process.returncode}")
        start = time.monotonic()
        with ThreadPoolExecutor(200) as pool:
            errors = list(pool.map(scrape, [port] * 2000)).count(False)
        print(f"200 clients, 2000 scrapes: {errors} errors in {time.monotonic() - start:.2f} s")
    finally:
        for process in running.values():
            process.terminate()
            process.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
