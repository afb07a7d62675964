import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from machines import GIB, MIG
from viewing import program, until


class Terminal:
    """`top` in a tmux server of its own, between two looks at the terminal's settings."""

    def __init__(self, socket, command, env):
        self.base = [program("tmux"), "-u", "-f", "/dev/null", "-S", socket]
        script = (
            f"trap : INT; before=$(stty -g); {shlex.join(map(str, command))}; echo status $?; "
            '[ "$before" = "$(stty -g)" ] && echo restored; read line'
        )
        start = [*self.base, "new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script]
        subprocess.run(start, env=os.environ | env | {"LC_ALL": "C.UTF-8"}, check=True)

    def tmux(self, *args):
        return subprocess.check_output([*self.base, *args], text=True).rstrip()

    def wait(self, pattern):
        return until(lambda: self.tmux("capture-pane", "-p"), re.compile(pattern, re.S).search)

    def pid(self):
        shell = self.tmux("display", "-p", "#{pane_pid}")
        for stat in Path("/proc").glob("[0-9]*/stat"):
            try:
                if stat.read_text().rsplit(")", 1)[1].split()[1] == shell:
                    return int(stat.parent.name)
            except OSError:
                continue
        pytest.fail("top is not running")


@pytest.fixture
def top(build_dir, tmp_path_factory):
    terminals = []

    def start(*args, env=None):
        command = [build_dir / "bin" / "accelscope", "top", "--interval", 0.02, *args]
        terminals.append(Terminal(tmp_path_factory.mktemp("t") / "s", command, env or {}))
        terminals[-1].wait("q quit")
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.tmux("kill-server")


def test_it_sorts_and_survives_resizing(top, snapshot):
    terminal = top("--snapshot", snapshot)
    assert r"\x1b[31m" in terminal.wait("█+░+ .* free of .* ▁▁▁.*7003.*7001.*7002")
    for key, order in (
        ("p", "7001.*7002.*7003"),
        ("p", "7003.*7002.*7001"),
        ("n", "7002.*7003.*7001"),
    ):
        terminal.tmux("send-keys", key)
        terminal.wait(order)
    for width, height in ((8, 2), (150, 40)):
        terminal.tmux("resize-window", "-x", str(width), "-y", str(height))
        terminal.wait(rf"\A([^\n]*\n){{{height - 1}}}q quit")
    terminal.wait("7002.*7003.*7001")


@pytest.mark.parametrize("way", ["q", "C-c", signal.SIGTERM])
def test_it_restores_the_terminal(top, way):
    terminal = top("-i", "sim:mi300x:cpx")
    terminal.wait("simulated.*cpx.7")
    if isinstance(way, str):
        terminal.tmux("send-keys", way)
    else:
        os.kill(terminal.pid(), way)
    terminal.wait("status 0\nrestored")
    assert terminal.tmux("display", "-p", "#{alternate_on} #{cursor_flag}") == "0 1"


def test_it_recovers_without_piling_up_threads(top, nvml):
    terminal = top("--timeout", 1, env=nvml.script({"nvml.count": 2}).env)
    nvml.script({"nvml.count": 2, "nvml.0.hang.all": 1})
    terminal.wait("timed out.*nvidia:1.*free of")
    samples = nvml.calls().count("nvmlDeviceGetMemoryInfo_v2")
    until(lambda: nvml.calls().count("nvmlDeviceGetMemoryInfo_v2") > samples + 40)
    assert len(os.listdir(f"/proc/{terminal.pid()}/task")) < 30
    nvml.script({"nvml.count": 2})
    terminal.wait("nvidia:0.*free of.*nvidia:1")


def test_it_prints_once_when_piped(cli, snapshot):
    text = cli("top", "--snapshot", snapshot).stdout
    assert text.count("PID") == 1 and "\x1b" not in text
    assert re.search(r"7003 +nvidia:0 .* 4.0 GiB +apple", text)


def test_eight_devices_fit_with_a_sick_one_in_colour(top, nvml):
    values = {"nvml.count": 8, "nvml.5.uncorrected": 2, "nvml.2.utilization": 100} | MIG
    for gpu in range(1, 8):
        values |= {
            f"nvml.{gpu}.{k}": v
            for k, v in [("processes", 1), ("pid", 9000 + gpu), ("process_bytes", GIB)]
        }
    terminal = top(env=nvml.script(values).env)
    screen = terminal.wait(
        "nvidia:2[^\n]*100% ███.*nvidia:5[^\n]*FAIL.*nvidia:7[^\n]*idle[^\n]*41C.*9007"
    )
    assert "2 uncorrected ECC errors" in screen and "0000:e5:00.0" in screen
    assert re.search(r"\x1b\[31m(\x1b\[\d+m)*nvidia:5", terminal.tmux("capture-pane", "-pe"))
    terminal.tmux("send-keys", "-l", "/9003q")
    terminal.wait("No process matches.*Filter: 9003q")
    terminal.tmux("send-keys", "BSpace", "Enter")
    assert set(re.findall(r"nvidia:\d", terminal.wait("9003 nvidia:3.*q quit"))) == {"nvidia:3"}
    terminal.tmux("send-keys", "Escape")
    terminal.wait("nvidia:7")
    terminal.tmux("send-keys", "h")
    terminal.wait("Keys.*States")
