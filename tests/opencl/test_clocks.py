"""The OpenCL recorder on targets that no test machine has. It is only compiled."""

import shutil
import subprocess
from pathlib import Path

import pytest

INCLUDE = Path(__file__).resolve().parents[2] / "include"
CLANG = next(filter(None, (shutil.which(f"clang-{n}") for n in range(30, 21, -1))), None)
pytestmark = pytest.mark.skipif(CLANG is None, reason="clang 22 or later is not installed")

KERNEL = """
#include "accelscope/recorder.cl"
_Static_assert(ACCELSCOPE_CLOCK == EXPECTED, "another clock was chosen");
kernel void work(ACCELSCOPE_TIMELINE) {
  ACCELSCOPE_OPEN(recorder);
  accelscope_begin(&recorder, 1);
  accelscope_end(&recorder, 1);
  accelscope_close(&recorder);
}
"""
AMD = ["--target=amdgcn-amd-amdhsa", "-nogpulib"]
SPIR = ["--target=spir64", "-emit-llvm"]


@pytest.mark.parametrize(
    ("standard", "target", "clock", "reading"),
    [
        ("CL1.2", [*AMD, "-mcpu=gfx90a"], 3, "s_memrealtime"),
        ("CL2.0", [*AMD, "-mcpu=gfx942"], 3, "s_memrealtime"),
        ("CL2.0", [*AMD, "-mcpu=gfx1030"], 3, "s_memrealtime"),
        ("CL2.0", [*AMD, "-mcpu=gfx1100"], 3, "MSG_RTN_GET_REALTIME"),
        ("CL2.0", [*AMD, "-mcpu=gfx1201"], 3, "MSG_RTN_GET_REALTIME"),
        ("CL2.0", SPIR, 2, "clock_read_device"),
        ("CL3.0", SPIR, 2, "clock_read_device"),
    ],
)
def test_each_clock_compiles(standard, target, clock, reading):
    flags = [f"-cl-std={standard}", f"-I{INCLUDE}", f"-DEXPECTED={clock}", "-Wall", "-Werror", "-S"]
    result = subprocess.run(
        [CLANG, *flags, *target, "-O0", "-o", "-", "-x", "cl", "-"],
        input=KERNEL,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert reading in result.stdout
