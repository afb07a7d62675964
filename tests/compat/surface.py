"""Lists what users can depend on: flags, routes, metrics, JSON keys and Python names.

Usage: surface.py BUILD > released/VERSION.txt
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

DATA = Path(__file__).parents[1] / "trace" / "data"
MACHINE = Path(__file__).parents[1] / "machine" / "data" / "snapshot-v1.json"
NVML = {"nvml.0.mig": 1, "nvml.0.0.total": 1 << 34, "nvml.1.utilization": 25}


def flags(run):
    """Bash's completion lists every command with its options."""
    for command, options in re.findall(
        r"'(accelscope[^']*) '\*\) options='(.*?)'", run("completion")
    ):
        yield f"command {command}"
        yield from (f"flag {command} {option}" for option in options.split())


def keys(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"key {path}.{key}"
            if key != "unknown":  # Its keys name what is missing, which may become known.
                yield from keys(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from keys(inner, f"{path}[]")


def json_keys(run, folder):
    trace, demo = DATA / "version1.ascope", folder / "demo.ascope"
    machine = ["--snapshot", MACHINE]
    for name, arguments in {
        "info": ["info", *machine],
        "info(sim)": ["info", "-i", "sim:mi300x"],
        "memory": ["memory", "--processes", *machine],
        "pick": ["pick", *machine],
        "chips": ["chips"],
        "chips(one)": ["chips", "mi300x"],
        "demo": ["demo", "-i", "host", "--size", 128, "-o", demo],
        "selftest": ["selftest", "-i", "host", "--events", 10],
        "summary": ["trace", "summary", trace],
        "diff": ["trace", "diff", trace, trace],
    }.items():
        yield from keys(json.loads(run(*arguments, "--json")), name)


def served(build, folder):
    script = folder / "script"
    script.write_text("".join(f"{key} {value}\n" for key, value in NVML.items()))
    fake = {"LD_LIBRARY_PATH": str(build / "lib/fakes/nvml"), "FAKE_DRIVER": str(script)}
    command = [build / "bin/accelscope", "serve", "--port", "0", DATA / "version1.ascope"]
    with subprocess.Popen(
        command, env=os.environ | fake, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = server.stdout.readline().split()[-1].rstrip("/")
            answers = {}
            for route in ("/", "/metrics", "/api/v1/system"):
                with urllib.request.urlopen(url + route, timeout=60) as answer:
                    answers[route] = answer.read().decode()
                yield f"route {route}"
        finally:
            server.terminate()
    yield from keys(json.loads(answers["/api/v1/system"])["devices"], "/api/v1/system.devices")
    for name, labels in re.findall(r"^(accelscope_\w+)(\{.*\})?", answers["/metrics"], re.M):
        yield f"metric {name}"
        yield from (f"label {name} {label}" for label in re.findall(r'(\w+)="', labels))


def python_names(build):
    sys.path.insert(0, str(build / "python"))
    import accelscope
    import accelscope.triton

    for module in (accelscope, accelscope.trace, accelscope.triton):
        for name in module.__all__:
            yield f"python {module.__name__}.{name}"
            if isinstance(member := getattr(module, name), type):
                public = (each for each in vars(member) if not each.startswith("_"))
                yield from (f"python {module.__name__}.{name}.{each}" for each in public)


def surface(build):
    def run(*arguments):
        return subprocess.check_output([build / "bin/accelscope", *map(str, arguments)], text=True)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return {*flags(run), *json_keys(run, folder), *served(build, folder), *python_names(build)}


if __name__ == "__main__":
    print("\n".join(sorted(surface(Path(sys.argv[1]).resolve()))))
