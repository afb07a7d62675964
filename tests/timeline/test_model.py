import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(shutil.which("spin") is None, reason="spin is not installed")


def check(folder, *flags):
    shutil.copy(Path(__file__).with_name("pool.pml"), folder)
    command = ["spin", *flags, "-run", "-O0", "pool.pml"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout


def test_the_pool_neither_loses_repeats_nor_deadlocks(tmp_path):
    report = check(tmp_path)
    assert "errors: 0" in report
    assert "invalid end states\t+" in report
    assert "too small" not in report


@pytest.mark.parametrize("flaw", ["NO_CREDIT_CHECK", "NO_CLEARING", "NO_WHOLE_CHUNK_CHECK"])
def test_the_model_fails_without_each_safeguard(tmp_path, flaw):
    assert "errors: 1" in check(tmp_path, f"-D{flaw}")
