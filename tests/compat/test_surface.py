"""Nothing that a release offered has gone."""

import shutil
import subprocess
from pathlib import Path

import pytest
from surface import surface

HERE = Path(__file__).parent


def test_every_released_flag_route_metric_key_and_name_is_there(build_dir):
    now = surface(build_dir)
    releases = list(HERE.glob("released/*.txt"))
    assert releases
    for release in releases:
        assert set(release.read_text().splitlines()) - now == set(), release.name


@pytest.mark.parametrize(
    "flags",
    [
        ["-std=c++17", "-arch=sm_75"],
        ["-std=c++20", "-arch=sm_90a", "-DACCELSCOPE_INLINE_SLOW_PATH=1"],
        ["-std=c++20", "-DACCELSCOPE_DISABLE"],
    ],
)
def test_every_cuda_call_compiles(flags, tmp_path):
    nvcc = shutil.which("nvcc") or pytest.skip("nvcc is not installed")
    include, source = HERE.parents[1] / "include", HERE / "recording_calls.cu"
    subprocess.run(
        [nvcc, *flags, f"-I{include}", "-cubin", source, "-o", tmp_path / "k"], check=True
    )
    assert (b"by hand" in (tmp_path / "k").read_bytes()) != ("-DACCELSCOPE_DISABLE" in flags)


def test_every_triton_call_compiles(nvrtc):
    import triton
    from triton.backends.compiler import GPUTarget
    from triton_calls import every_call

    signature = {"data": "*fp32", "count": "i32", "timeline": "i64"}
    source = triton.compiler.ASTSource(every_call, signature)
    assert "%clock" in triton.compile(source, GPUTarget("cuda", 90, 32)).asm["ptx"]
