import itertools
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest
from interpreted_run import START, Run


@pytest.fixture(scope="session")
def toolkit():
    def tool(name):
        path = shutil.which(name) or shutil.which(f"/usr/local/cuda/bin/{name}")
        return path or pytest.skip(f"{name} is not installed")

    return tool


@pytest.fixture(scope="session")
def nvcc(toolkit, tmp_path_factory):
    """Compiles a file, and gives the result's path."""
    folder, numbers = tmp_path_factory.mktemp("nvcc"), itertools.count()

    def run(source, *options):
        output = folder / f"image{next(numbers)}"
        subprocess.run([toolkit("nvcc"), *options, source, "-o", output], check=True)
        return output

    return run


@pytest.fixture(scope="session")
def link(nvcc):
    """Compiles each file apart, with line information, and gives the linked cubin's path."""

    def run(*sources):
        objects = [nvcc(source, "-arch=sm_90", "-dc", "-lineinfo") for source in sources]
        objects = [each.rename(each.with_suffix(".o")) for each in objects]
        return nvcc(*objects, "-arch=sm_90", "-dlink", "-cubin")

    return run


@pytest.fixture(scope="session")
def launches(nvcc):
    """The program of launches.cu, with the CUDA runtime linked into it."""
    return nvcc(Path(__file__).with_name("launches.cu"), "-arch=sm_90", "-lineinfo")


@pytest.fixture
def expect_hang_at(build_dir, cli, tmp_path):
    """For a program that prints a line once it hangs, and goes on when it reads one.

    Waits until `trace tail --where` names all the sites, and gives the exit status.
    """

    def run(program, *sites):
        options = ["-o", tmp_path / "hung.ascope", "--inside", "--flush-each-event"]
        command = [build_dir / "bin/accelscope", "record", *options, "--", *program]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as running:
            running.stdout.readline()
            (part,) = [p for p in tmp_path.glob("*.parts/*.ascope") if p.name.count("-") == 1]
            deadline = time.monotonic() + 20
            for site in sites:
                while site not in (where := cli("trace", "tail", part, "--where").stdout):
                    assert time.monotonic() < deadline, where
            assert all(site in where for site in sites), where
            running.communicate(b"\n")
        return running.returncode

    return run


@pytest.fixture
def program(stand_ins, monkeypatch, tmp_path):
    """Writes one for the interpreted device, with a cache of its own."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def write(text):
        path = tmp_path / "program.py"
        path.write_text(f"{START}{textwrap.dedent(text)}\nreport()\n")
        return [sys.executable, path]

    return write


@pytest.fixture
def record(cli, program, tmp_path):
    def run(text, *options, env=None):
        path = tmp_path / "run.ascope"
        return Run(cli, path, cli("record", "-o", path, *options, "--", *program(text), env=env))

    return run
