"""What a program on the interpreted device starts with, and what it leaves."""

import json
from collections import Counter
from pathlib import Path

import accelscope
from accelscope.trace import EventKind

HERE = Path(__file__).parent
FOLDERS = [str(HERE.parent / name) for name in ("twins", "inject", "timeline")]
START = f"""import ctypes, os, sys, time
sys.path[:0] = {FOLDERS!r}
import interpreted_device as device
from interpreted_device import *
from stand_in_cuda import graph_of
"""


class Run:
    def __init__(self, cli, path, result):
        self.cli, self.path, self.stderr = cli, path, result.stderr
        *self.lines, last = result.stdout.splitlines()
        self.ran, total = last.split()
        self.total = int(total)

    def summary(self, *options):
        return json.loads(self.cli("trace", "summary", self.path, "--json", *options).stdout)

    def events(self, kind):
        trace = accelscope.trace.load(self.path)
        chosen = trace.events.kind == kind
        names = [trace.names[name] for name in trace.events.name[chosen]]
        return list(zip(names, trace.events.value[chosen].tolist(), strict=True))

    def scopes(self):
        return Counter(name for name, _ in self.events(EventKind.END))
