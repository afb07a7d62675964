"""Twins on a real NVIDIA GPU. Each program prints a digest of its results."""

import json
import subprocess
import sys
import textwrap
from collections import Counter
from pathlib import Path

import pytest
from real_gpu import needs, needs_gpu

pytestmark = needs_gpu

HERE = Path(__file__).parent
DIGEST = "import hashlib\ndef show(array): print(hashlib.sha256(array.tobytes()).hexdigest())\n"

COMPILED = """
    import torch
    from torch.nn.attention.flex_attention import flex_attention
    torch.manual_seed(0)
    x = torch.randn(2, 4, 1024, 64, device="cuda", dtype=torch.float16)
    def attend(x):
        out = flex_attention(x, x, x).float().softmax(-1)
        return out * out.view(256, 2048).square().sum(-1).view(2, 4, 32, 1).repeat(1, 1, 32, 1)
    step = torch.compile(attend, mode={mode!r})
    for _ in range(8):
        show(step(x).cpu().numpy())
"""
MULTIPLY = """
    import sys, torch, triton
    sys.path.insert(0, {folder!r})
    from triton_kernels import multiply
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.uint8, device="cuda"))
    torch.manual_seed(0)
    a, b, c = (torch.randn(1024, 1024, device="cuda", dtype=torch.float16) for _ in range(3))
    for _ in range(5):
        multiply[(8, 8)](a, b, c, 1024, {specialised})
        show(c.cpu().numpy())
"""
ODD_BLOCKS = """
    import cupy
    module = cupy.RawModule(path={cubin!r})
    cupy.ndarray(1, "float32", module.get_global("scale"))[:] = 3
    data = cupy.arange(4096, dtype="float32") % 7
    for _ in range(5):
        module.get_function("nested")((1,), (100,), (data, 4, 100))
        module.get_function("spins")((1,), (70,), (data * 0, 9))
        module.get_function("with_variables")((1,), (1,), (data,))
        show(data.get())
"""
FROM_NVRTC = """
    import cupy
    kernel = cupy.RawKernel(open({source!r}).read(), "nested", options=("-lineinfo", "-std=c++17"))
    data = cupy.arange(4096, dtype="float32") % 7
    for _ in range(5):
        kernel((1,), (100,), (data, 4, 100))
        show(data.get())
"""
FROM_NUMBA = """
    import sys, numpy
    sys.path.insert(0, {folder!r})
    from numba_kernels import TILE, cuda, tiled
    kernel = cuda.jit(lineinfo=True, lto={lto})(tiled)
    a, b, c = map(cuda.to_device, numpy.random.default_rng(0).random((3, 256, 256), "float32"))
    for _ in range(5):
        kernel[(256 // TILE,) * 2, (TILE, TILE)](a, b, c)
        show(c.copy_to_host())
"""
PARTITIONS = """
    import sys, torch
    sys.path.insert(0, {folder!r})
    from triton_kernels import partitions
    data = torch.arange(256, device="cuda", dtype=torch.float32)
    for _ in range(5):
        partitions[(1,)](data, 9)
        show(data.cpu().numpy())
"""
# The sanitizer and `record` cannot both have CUPTI, so this loads the twins by itself.
WITHOUT_THE_LAUNCHER = """
import sys, accelscope, cupy
module = cupy.RawModule(path=sys.argv[1])
data = cupy.arange(4096, dtype="float32") % 7
with accelscope.Session(sys.argv[2]) as session:
    cupy.ndarray(1, "uint64", module.get_global("accelscope_links"))[:] = session.timeline()
    module.get_function("nested")((1,), (100,), (data, 4, 100))
    module.get_function("spins")((1,), (70,), (data * 0, 9))
"""


def line_of(comment):
    lines = (HERE / "launches.cu").read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if line.endswith(comment)]
    return number


@pytest.fixture
def compare_command(cli, tmp_path):
    """Runs a program bare and with twins, and gives the summary."""

    def run(*command, sites="loops,waits"):
        trace = tmp_path / "run.ascope"
        bare = subprocess.check_output(command, text=True)
        options = ("-o", trace, "--inside", "--sites", sites)
        assert cli("record", *options, "--", *command, timeout=300).stdout == bare
        summary = json.loads(cli("trace", "summary", trace, "--json").stdout)
        assert summary["dropped"] == 0
        return summary

    return run


@pytest.fixture
def compare(compare_command, tmp_path):
    """The same for Python, and gives the names of the scopes, and the warnings."""

    def run(text):
        (tmp_path / "program.py").write_text(DIGEST + textwrap.dedent(text))
        summary = compare_command(sys.executable, tmp_path / "program.py")
        return {scope["name"] for scope in summary["scopes"]} | set(summary["warnings"])

    return run


@needs("torch")
@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_what_torch_compile_makes(compare, mode):
    told = compare(COMPILED.format(mode=mode))
    assert "kernel" in told and not any("not seen inside triton" in text for text in told)
    assert any(text.startswith("loop ") for text in told), told


@needs("torch")
@pytest.mark.parametrize("specialised", [False, True])
def test_a_triton_multiply(compare, specialised):
    names = compare(MULTIPLY.format(folder=str(HERE), specialised=specialised))
    assert any(name.startswith("loop triton_kernels.py:") for name in names)


@needs("cupy")
def test_partial_warps_and_variables(compare, nvcc):
    cubin = nvcc(HERE / "kernels.cu", "-arch=native", "-cubin", "-lineinfo")
    assert "loop kernels.cu:11" in compare(ODD_BLOCKS.format(cubin=str(cubin)))


@needs("cupy")
def test_a_kernel_from_nvrtc(compare):
    names = compare(FROM_NVRTC.format(source=str(HERE / "kernels.cu")))
    assert any(name.startswith("loop ") and name.endswith(":11") for name in names), names


@needs("numba_cuda")
@pytest.mark.parametrize("lto", [True, False])
def test_a_kernel_from_numba(compare, lto):
    names = compare(FROM_NUMBA.format(folder=str(HERE), lto=lto))
    assert any(name.startswith("loop numba_kernels.py:") for name in names), names


@needs("torch")
def test_gluon_partitions(compare):
    names = compare(PARTITIONS.format(folder=str(HERE)))
    assert any(name.startswith("loop triton_kernels.py:") for name in names)


@needs("cupy")
def test_every_warp_is_kept_of_more_launches_than_the_sheets_hold(cli, tmp_path):
    text = """import cupy
source = 'extern "C" __global__ void bump(int* data) { atomicAdd(data + blockIdx.x % 1024, 1); }'
bump, data = cupy.RawKernel(source, "bump", options=("-lineinfo",)), cupy.zeros(1024, "int32")
for _ in range(12):
    bump((1 << 14, 8, 2), (40, 2), (data,))
print(data.get().sum())"""
    options = (
        "-o",
        trace := tmp_path / "run.ascope",
        "--inside=bump",
        "--every=1",
        "--launches=99",
    )
    assert cli("record", *options, "--", sys.executable, "-c", text).stdout == f"{12 * 80 << 18}\n"
    summary = json.loads(cli("trace", "summary", trace, "--json").stdout)
    assert [(each["name"], each["events"]) for each in summary["launches"]] == [
        ("bump", 6 << 18)
    ] * 11
    assert (summary["dropped"], summary["warnings"]) == (0, [])


@pytest.mark.parametrize("sites", ["loops,waits", "waits"])
def test_each_way_to_launch_runs_a_twin(compare_command, launches, sites):
    summary = compare_command(launches, sites=sites)
    assert not [warning for warning in summary["warnings"] if "not seen inside" in warning]
    recorded = Counter(launch["name"] for launch in summary["launches"] if launch["events"])
    assert recorded == {kernel["name"]: 3 for kernel in summary["kernels"]} and len(recorded) == 6


def test_a_planted_wait_has_its_share_on_its_line_and_role(compare_command, launches):
    lines = compare_command(launches, sites="waits")["lines"]
    shares = {(line["role"], line["line"]): line["total_ns"] / line["role_ns"] for line in lines}
    assert shares["producer", line_of("The producer waits.")] == pytest.approx(0.25, abs=0.05)
    assert shares["worker", line_of("The worker waits.")] == pytest.approx(0.75, abs=0.05)


def test_a_hung_kernel_shows_the_line_of_each_warp(expect_hang_at, launches):
    sites = [f"wait launches.cu:{line_of(who + ' hangs.')}" for who in ("One", "The other")]
    assert expect_hang_at([launches, "hang"], *sites) == 0


@needs("cupy")
@pytest.mark.parametrize("tool", ["memcheck", "synccheck"])
def test_the_sanitizer_finds_no_fault_in_twins(cli, nvcc, toolkit, tmp_path, tool):
    twins, trace = tmp_path / "twins.ptx", tmp_path / "run.ascope"
    original = nvcc(HERE / "kernels.cu", "-arch=native", "-ptx", "-lineinfo")
    cli("instrument", original, "--sites", "loops,waits", "-o", twins)
    sanitizer = [toolkit("compute-sanitizer"), "--error-exitcode", "9", "--tool", tool]
    program = [sys.executable, "-c", WITHOUT_THE_LAUNCHER, twins, trace]
    subprocess.run([*sanitizer, *program], check=True, timeout=120)
    scopes = json.loads(cli("trace", "summary", trace, "--json").stdout)["scopes"]
    assert {scope["name"]: scope["count"] for scope in scopes}["kernel"] == 4 + 3
