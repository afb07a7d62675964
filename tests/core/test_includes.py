import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check_includes.py"


def check(*root):
    return subprocess.run([sys.executable, SCRIPT, *root], capture_output=True, text=True)


def test_includes_flow_one_way():
    result = check()
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("chain", "message"),
    [
        (["src/trace/a.cpp", "src/views/b.hpp"], "trace may not use views"),
        (["src/core/a.cpp", "include/accelscope/system.hpp"], "core may not use system"),
        (["include/accelscope/trace.hpp", "src/trace/a.hpp"], "cannot use a private one"),
        (["src/backends/amd/a.cpp", "src/backends/intel/b.hpp"], "another vendor's"),
        (["src/views/a.cpp", "src/system/b.hpp", "src/drivers/c.hpp"], "can call a driver"),
    ],
)
def test_a_planted_violation_is_named(tmp_path, chain, message):
    for file, header in zip(chain, [*chain[1:], "/vector"], strict=True):
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text(f'#include "{header.split("/", 1)[1]}"\n')
    result = check(tmp_path)
    assert result.returncode == 1
    assert chain[0] in result.stderr and message in result.stderr
