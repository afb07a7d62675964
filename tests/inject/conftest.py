import csv
import io
import json
import subprocess
import sys
import textwrap
from collections import Counter
from functools import cached_property
from pathlib import Path

import pytest

HERE = Path(__file__).parent


class Recorded:
    """A finished `record`, and its trace."""

    def __init__(self, cli, path, result):
        self.cli, self.path, self.stdout, self.stderr = cli, path, result.stdout, result.stderr

    @cached_property
    def summary(self):
        return json.loads(self.cli("trace", "summary", self.path, "--json").stdout)

    @cached_property
    def rows(self):
        text = self.cli("trace", "export", self.path, "--format", "csv", "-o", "-").stdout
        return list(csv.DictReader(io.StringIO(text)))

    def counts(self, table="kernels"):
        return {row["name"]: row["count"] for row in self.summary[table]}

    def memory(self, *options):
        """The ledger of its only device, with MiB by kind in "kinds"."""
        text = self.cli("trace", "memory", self.path, "--json", *options).stdout
        (ledger,) = json.loads(text)["devices"]
        ledger["kinds"] = Counter()
        for owner in ledger["owners"]:
            ledger["kinds"][owner["kind"]] += owner["bytes"] / 2**20
        return ledger


@pytest.fixture
def program(tmp_path):
    """Writes a Python program that can import `stand_in_cuda` and `small_opencl`."""

    def write(text):
        path = tmp_path / "program.py"
        start = f"import os, signal, sys, time; sys.path.insert(0, {str(HERE)!r})\n"
        path.write_text(start + textwrap.dedent(text))
        return path

    return write


@pytest.fixture
def record(cli, program, tmp_path):
    """Records such a program. With `launcher=False` it must write `run.ascope` itself."""

    def run(text, *options, status=0, launcher=True, python=sys.executable):
        path, command = tmp_path / "run.ascope", [python, program(text)]
        if launcher:
            return Recorded(
                cli, path, cli("record", "-o", path, *options, "--", *command, status=status)
            )
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert result.returncode == status, result.stderr
        return Recorded(cli, path, result)

    return run


@pytest.fixture(scope="session")
def opencl():
    probe = subprocess.run(
        [sys.executable, "-c", "import small_opencl as cl; cl.Queue()"],
        cwd=HERE,
        capture_output=True,
    )
    if probe.returncode != 0:
        pytest.skip("needs an OpenCL device, such as PoCL's")
