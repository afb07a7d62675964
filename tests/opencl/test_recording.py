import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import accelscope
import pytest
from accelscope import errors, trace

cl = pytest.importorskip("pyopencl")
pytestmark = pytest.mark.filterwarnings("error::pyopencl.CompilerWarning")

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
EARLY_RETURN = """
kernel void reduce(ACCELSCOPE_TIMELINE) {
  ACCELSCOPE_OPEN(recorder);
  accelscope_begin(&recorder, ACCELSCOPE_NAME("barrier"));
  barrier(CLK_LOCAL_MEM_FENCE);
  accelscope_end(&recorder, ACCELSCOPE_NAME("barrier"));
  if (get_group_id(0) % 2) return;
  accelscope_close(&recorder);
}"""


@pytest.fixture(scope="module")
def queue():
    try:
        return cl.CommandQueue(cl.create_some_context(interactive=False))
    except cl.Error:
        pytest.skip("needs an OpenCL device, such as PoCL's")


@pytest.fixture
def reduction(queue, tmp_path):
    """Three launches of 64 groups of four warps, and one that is paused."""
    with accelscope.OpenClSession(queue, tmp_path / "t") as session:
        program = cl.Program(queue.context, session.prepare(EARLY_RETURN))
        kernel = program.build(session.build_options).reduce
        for launch in range(4):
            session.pause() if launch == 1 else session.resume()
            session.bind(kernel, 0, "reduce")
            cl.enqueue_nd_range_kernel(queue, kernel, (64 * 128,), (128,))
    return tmp_path / "t"


def test_a_work_item_that_returns_early_keeps_its_events(reduction):
    summary = trace.summarize(reduction)
    assert [(scope.name, scope.count) for scope in summary.scopes] == [("barrier", 3 * 64 * 4)]
    assert (summary.dropped, summary.unbalanced) == (0, 0)


def test_a_barrier_is_warned_of_on_a_cpu(queue, reduction):
    warned = any("work-items in turn" in text for text in trace.summarize(reduction).info.warnings)
    assert warned == bool(queue.device.type & cl.device_type.CPU)


def test_the_sm_is_unknown(cli, reduction):
    summary = json.loads(cli("trace", "summary", reduction, "--json").stdout)
    assert {block["sm"] for block in summary["slowest_blocks"]} == {None}
    assert {launch["sms"] for launch in summary["launches"]} == {None}
    table = cli("trace", "export", reduction, "--format", "csv", "-o", "-").stdout
    assert {row["sm"] for row in csv.DictReader(io.StringIO(table))} == {""}
    assert "SM 0" not in cli("trace", "export", reduction, "--format", "chrome", "-o", "-").stdout


def test_mistakes_are_named(queue):
    with pytest.raises(TypeError, match="PyOpenCL"):
        accelscope.OpenClSession("queue")
    with pytest.raises(TypeError, match="CommandQueue"):
        accelscope.OpenClSession(queue.context)
    with pytest.raises(errors.BadInputError, match="buffer_bytes"):
        accelscope.OpenClSession(queue, buffer_bytes=5000)


@pytest.mark.parametrize("language", ["C", "Python"])
def test_the_examples(queue, build_dir, tmp_path, language):
    python = [sys.executable, EXAMPLES / "opencl_scopes.py"]
    command = python if language == "Python" else [build_dir / "bin/example_opencl"]
    subprocess.run([*command, tmp_path / "t"], check=True, timeout=120)
    summary = trace.summarize(tmp_path / "t")
    assert [(scope.name, scope.count) for scope in summary.scopes] == [("decay", 128)]
    assert summary.scopes[0].total_ns > 0
    assert summary.info.warnings == []
