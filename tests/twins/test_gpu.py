"""Twins on a real NVIDIA GPU. Each program prints a digest of its results."""

import json
import subprocess
import sys
import textwrap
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
    step = torch.compile(lambda x: flex_attention(x, x, x).float().softmax(-1), mode={mode!r})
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


@pytest.fixture
def compare(cli, tmp_path, monkeypatch):
    """Runs a program bare and with twins, and gives the names of the scopes."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def run(text):
        (tmp_path / "program.py").write_text(DIGEST + textwrap.dedent(text))
        command, trace = [sys.executable, tmp_path / "program.py"], tmp_path / "run.ascope"
        bare = subprocess.check_output(command, text=True)
        options = ("-o", trace, "--inside", "--sites", "loops,waits")
        assert cli("record", *options, "--", *command, timeout=300).stdout == bare
        summary = json.loads(cli("trace", "summary", trace, "--json").stdout)
        assert summary["dropped"] == 0
        return {scope["name"] for scope in summary["scopes"]}

    return run


@needs("torch")
@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_what_torch_compile_makes(compare, mode):
    assert any(name.startswith("loop ") for name in compare(COMPILED.format(mode=mode)))


@needs("torch")
@pytest.mark.parametrize("specialised", [False, True])
def test_a_triton_multiply(compare, specialised):
    names = compare(MULTIPLY.format(folder=str(HERE), specialised=specialised))
    assert any(name.startswith("loop triton_kernels.py:") for name in names)


@needs("cupy")
def test_partial_warps_and_variables(compare, nvcc):
    cubin = nvcc(HERE / "kernels.cu", "-arch=native", "-cubin", "-lineinfo")
    assert "loop kernels.cu:11" in compare(ODD_BLOCKS.format(cubin=str(cubin)))
