"""The ledger on a real OpenCL driver, and the answers that it gives."""

import json
import re
import shutil
import subprocess

import pytest
from accelscope import trace

pytestmark = pytest.mark.usefixtures("opencl")

MIB = 1 << 20
START = """
    import small_opencl as cl
    queue, MIB = cl.Queue(), 1 << 20"""
TRAINING = """
    def load():
        return queue.buffer(40 * MIB)
    def forward():
        return queue.buffer(30 * MIB)
    def log():
        return queue.buffer(MIB)
    load(), queue.buffer(3 * MIB, flags=1 | 16)
    for step in range(int(os.environ.get("STEPS", 10))):
        time.sleep(0.05)
        cl.api.clReleaseMemObject(forward()), log()
    forward()"""


def test_the_peak_the_end_and_a_leak(record, cli):
    run = record(START + TRAINING)
    peak = run.memory()
    assert (peak["kinds"], peak["unexplained_bytes"]) == ({"allocation": 80}, None)
    assert [(o["kind"], o["bytes"]) for o in peak["apart"]] == [("pinned host", 3 * MIB)]
    assert [(s["bytes"] // MIB, s["count"]) for s in peak["stacks"]] == [(40, 1), (30, 1), (10, 10)]
    # The last step's buffer is larger than the leak, but has not lasted.
    since = peak["at_ns"] - 400_000_000
    text = cli("trace", "memory", run.path, "--since", f"{since}ns").stdout
    assert re.findall(r"^ +(log|forward|load) \(", text, re.M) == ["log", "forward"]
    (ledger,) = trace.explain_memory(run.path, "end", since_ns=since)
    assert 0 < ledger.stacks[0].count < 10 and ledger.stacks[1].bytes == 30 * MIB
    assert sum(row["name"] == "release" and bool(row["stack"]) for row in run.rows) == 10


def test_a_higher_peak_fails_a_job(record, cli, tmp_path, monkeypatch):
    before = record(START + TRAINING).path.rename(tmp_path / "before.ascope")
    monkeypatch.setenv("STEPS", "14")
    after = record(START + TRAINING).path
    result = cli("trace", "diff", before, after, "--json", "--memory-threshold", "4", status=1)
    (peak,) = json.loads(result.stdout)["peaks"]
    assert (peak["before_bytes"], peak["after_bytes"]) == (80 * MIB, 84 * MIB)
    assert "+4.0 MiB" in cli("trace", "diff", before, after, "--memory-threshold", "6").stdout


def test_record_tells_of_a_failure(record):
    run = record(START + "; queue.buffer(8 * MIB); queue.buffer(1 << 50)", status=1)
    assert "asked for 1.0 PiB" in run.stderr and "8.0 MiB" in run.stderr


def test_a_program_asks_through_python_and_c(record, build_dir):
    text = f"""
    import accelscope, ctypes
    assert accelscope.memory_ledger() == []{START}
    queue.buffer(5 * MIB)
    text = ctypes.c_char_p()
    ctypes.CDLL("{build_dir}/lib/libaccelscope_c.so").accelscope_memory_ledger(ctypes.byref(text))
    print(accelscope.memory_ledger()[0].bytes, text.value.decode())"""
    size, text = record(text, launcher=False).stdout.split(" ", 1)
    assert int(size) == json.loads(text)["devices"][0]["bytes"] == 5 * MIB


def test_a_worker_keeps_one():
    import accelscope

    with accelscope.Worker(["opencl:0"], memory_ledger=True) as worker:
        buffer = worker.malloc(6 * MIB)
        (ledger,) = worker.memory_ledger()
        assert ledger.bytes == worker.committed_device_memory() >= buffer.size
        assert not ledger.began_late


def test_a_worker_keeps_one_for_c(record, build_dir):
    text = f"""
    from ctypes import *
    api, worker, text = CDLL("{build_dir}/lib/libaccelscope_c.so"), c_void_p(), c_char_p()
    devices, forever = (c_char_p * 1)(b"opencl:0"), c_int64(-1)
    options = (c_int64 * 7)(56, addressof(devices), 1, 0, 0, 0, 1)
    assert api.accelscope_worker_create(options, byref(worker)) == 0
    assert api.accelscope_worker_start(worker) == 0
    assert api.accelscope_worker_malloc(worker, 0, c_uint64(1 << 21), (c_int64 * 4)()) == 0
    assert api.accelscope_worker_memory_ledger(worker, 0, forever, byref(text)) == 0
    print(text.value.decode()), api.accelscope_worker_release(worker)"""
    assert json.loads(record(text, launcher=False).stdout)["devices"][0]["bytes"] == 2 * MIB


@pytest.mark.skipif(shutil.which("go") is None, reason="needs Go's pprof")
def test_pprof_reads_the_export(record, cli, tmp_path):
    profile = tmp_path / "memory.pb"
    cli("trace", "export", record(START + TRAINING).path, "--format", "pprof", "-o", profile)
    command = ["go", "tool", "pprof", "-top", "-cum", "-lines", "-unit=B", profile]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert f"of {80 * MIB}B total" in text
    assert re.search(rf" {10 * MIB}B +12.50% +log \S*program.py:10\n", text)
