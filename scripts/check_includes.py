#!/usr/bin/env python3
"""Checks that includes follow the one-way flow of docs/architecture.md.

Usage: check_includes.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# What each folder of src/ may include, beside itself and core. A folder comes after all of those.
USES = {
    "core": "",
    "drivers": "",
    "catalog": "",
    "backends": "drivers catalog",
    "system": "drivers catalog backends",
    "bandwidth": "drivers system",
    "ptx": "",
    "trace": "",
    "recording": "drivers system ptx trace",
    "stacks": "",
    "inject": "drivers trace recording stacks",
    "twins": "drivers ptx trace recording stacks inject",
    "launcher": "system ptx trace recording stacks inject",
    "worker": "drivers system launcher",
    "worker_main": "worker",
    "workloads": "drivers recording trace",
    "views": "catalog system bandwidth trace",
    "report": "catalog system trace views",
    "c_api": "system worker recording views",
    "cli": "catalog system bandwidth ptx trace recording stacks launcher workloads views report",
    "live": "system views report cli",
}
# The folder that a public header belongs to, by the first word of its name. The rest are values.
OWNERS = {
    "system": "system device",
    "worker": "worker future task",
    "trace": "trace",
    "recording": "timeline session opencl recorder",
    "c_api": "accelscope",
}
# Views get plain values: not even through other headers may they reach what can call a driver.
VIEWS = {"views", "report"}
DRIVING = re.compile(r"src/(drivers|backends)/|include/accelscope/(system|device|session|worker)\.")
# Any back end may use these. Only the registry knows the vendors.
COMMON_BACKENDS = {"linux", "pci"}

Includes = dict[str, list[str]]


def folder_of(file: str) -> str:
    parts = file.split("/")
    if parts[0] == "src":
        return parts[1]
    if parts[2] == "opencl.h":
        return "c_api"
    word = re.split(r"[._]", parts[2])[0]
    return next((owner for owner, words in OWNERS.items() if word in words.split()), "core")


def vendor_of(file: str) -> str | None:
    found = re.match(r"src/backends/(\w+)/", file)
    return found[1] if found and found[1] not in COMMON_BACKENDS else None


def read_includes(root: Path) -> Includes:
    includes = {}
    for path in sorted([*root.glob("src/*/**/*"), *root.glob("include/**/*")]):
        if path.suffix not in (".h", ".hpp", ".cpp", ".cu", ".cuh"):
            continue
        names = re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.MULTILINE)
        bases = (path.parent, root / "src", root / "include")
        includes[str(path.relative_to(root))] = [
            str((base / name).resolve().relative_to(root))
            for name in names
            for base in bases
            if (base / name).is_file()
        ]
    return includes


def objection(file: str, header: str) -> str | None:
    folder, other = folder_of(file), folder_of(header)
    if file.startswith("include/") and header.startswith("src/"):
        return "a public header cannot use a private one"
    if file == "include/accelscope/accelscope.hpp":  # It gathers all the others.
        return None
    if other not in (folder, "core", *USES.get(folder, "").split()):
        return f"{folder} may not use {other}"
    knows_vendors = folder != "backends" or file.endswith("/registry.cpp")
    if not knows_vendors and vendor_of(header) not in (None, vendor_of(file)):
        return "a back end may not use another vendor's"
    return None


def path_to_driver(file: str, includes: Includes, seen: set[str]) -> list[str]:
    if DRIVING.match(file):
        return [file]
    seen.add(file)
    for header in includes.get(file, []):
        if header not in seen and (path := path_to_driver(header, includes, seen)):
            return [file, *path]
    return []


def problems(includes: Includes) -> Iterator[str]:
    for place, (folder, used) in enumerate(USES.items()):
        if not set(used.split()) <= set(list(USES)[:place]):
            yield f"USES: {folder} comes before a folder that it uses"
    for file, headers in includes.items():
        for header in headers:
            if why := objection(file, header):
                yield f"{file}: includes {header}, but {why}"
        if folder_of(file) in VIEWS and (path := path_to_driver(file, includes, set())):
            yield f"{' -> '.join(path)}: a view must not reach what can call a driver"


if __name__ == "__main__":
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent
    sys.exit("\n".join(problems(read_includes(root.resolve()))) or 0)
