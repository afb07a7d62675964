import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def output(*command):
    return subprocess.check_output(command, text=True, timeout=120)


def test_the_python_program_of_version_0_1(tmp_path):
    output(sys.executable, ROOT / "tests/compat/compat.py", tmp_path / "trace.ascope")
    assert (tmp_path / "trace.ascope").is_file()


def test_the_c_library_exports_its_header_and_nothing_else(build_dir):
    header = "".join(path.read_text() for path in ROOT.glob("include/accelscope/*.h"))
    symbols = output("nm", "-D", "--defined-only", "-j", build_dir / "lib/libaccelscope_c.so")
    assert set(symbols.split()) == set(re.findall(r"\b(accelscope_\w+)\(", header))


def test_the_native_examples(build_dir):
    printed = output(build_dir / "bin/example_memory", "sim:mi300x")
    assert printed == "sim:mi300x: 192.0 of 192.0 GiB free (simulated)\n"
    printed = output(build_dir / "bin/example_worker", build_dir / "lib/libexample_task.so")
    assert printed.startswith("IN THE ORDER SENT\n")


def test_the_kv_cache_fills_the_smaller_device():
    lines = output(sys.executable, ROOT / "examples/kv_cache.py").splitlines()
    # 192 GiB, less a tenth, 7.5 of weights and 2 of activations, in slices of 1 MiB.
    assert lines[0].startswith(f"{int((192 * 0.9 - 9.5) * 1024)} blocks")
    assert lines[1] == "sim:mi300x: 172.8 GiB committed, 19.2 GiB free (simulated)"


def test_the_watch_example():
    assert "peak: " in output(sys.executable, ROOT / "examples/watch_memory.py")
