import itertools
import shutil
import subprocess

import pytest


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
