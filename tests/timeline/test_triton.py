"""What can be checked of Triton and NVRTC with no GPU: the code that they compile."""

import shutil
import sys
from pathlib import Path

import pytest

triton = pytest.importorskip("triton")

import accelscope  # noqa: E402
import accelscope.triton as ascope  # noqa: E402
import triton.language as tl  # noqa: E402
from accelscope import _inline_ptx, _nvrtc  # noqa: E402
from triton.backends.compiler import GPUTarget  # noqa: E402
from triton.compiler import ASTSource, CompilationError  # noqa: E402

sys.path.insert(0, str(Path(__file__).parents[2] / "examples" / "triton"))
import kernels  # noqa: E402

MATMUL_TYPES = {"a": "*fp16", "b": "*fp16", "c": "*fp16", "n": "i32"}
RESERVED_LAPS = {"RESERVE": True, "LAPS": True}


@pytest.fixture(autouse=True)
def fresh_compiler(tmp_path, monkeypatch, nvrtc):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))


def build(kernel, on=True, capability=90, constants=None, **types):
    defaults = {param.name: param.default for param in kernel.params if param.is_constexpr}
    constants = defaults | (constants or {})
    if not on:
        constants["timeline"] = None
    signature = {**types, "timeline": "i64", **dict.fromkeys(constants, "constexpr")}
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(types))}
    source = ASTSource(kernel, signature, constants, aligned)
    return triton.compile(source, GPUTarget("cuda", capability, 32), {"num_warps": 8}).asm


def test_off_leaves_nothing_and_on_keeps_the_pipeline():
    off, on = (build(kernels.matmul, on, **MATMUL_TYPES) for on in (False, True))
    assert "inline_asm" not in off["ttir"]
    assert (
        build(kernels.matmul, False, constants=RESERVED_LAPS, **MATMUL_TYPES)["ptx"] == off["ptx"]
    )
    assert "clock64" in on["ptx"]
    for instruction in ("cp.async.cg", "wgmma.mma_async", "wgmma.wait_group.sync.aligned 1"):
        assert on["ptx"].count(instruction) == off["ptx"].count(instruction) > 0


def test_is_on_adds_a_copy_without_events_and_with_none_nothing():
    plain = build(kernels.matmul, **MATMUL_TYPES)["ptx"]
    off, on = (build(kernels.matmul_while_on, on, **MATMUL_TYPES)["ptx"] for on in (False, True))
    assert off.count("wgmma.mma_async") == plain.count("wgmma.mma_async")
    assert "bar.red" not in off
    assert on.count("wgmma.mma_async") == 2 * plain.count("wgmma.mma_async")
    assert on.count("clock64") == plain.count("clock64")


@pytest.mark.parametrize(("laps", "clock_reads"), [(False, 2), (True, 1)])
def test_reserve_leaves_only_the_stamps_in_the_loop(laps, clock_reads):
    def loop_with(reserve):
        ptx = build(kernels.matmul, constants={"RESERVE": reserve, "LAPS": laps}, **MATMUL_TYPES)
        first = ptx["ptx"].index("Inner Loop Header")
        return ptx["ptx"][first : ptx["ptx"].index("$L__BB", first)]

    assert "vote.sync" in loop_with(reserve=False)
    loop = loop_with(reserve=True)
    assert "wgmma.mma_async" in loop
    assert "vote.sync" not in loop
    assert loop.count("clock64") == clock_reads


@triton.jit
def lap_of_a_timeline(data, timeline):
    with ascope.record(timeline):
        ascope.lap(timeline)


def test_a_lap_needs_its_laps():
    with pytest.raises(CompilationError, match="lap takes what"):
        build(lap_of_a_timeline, data="*fp32")


def test_an_upgrade_is_not_served_from_the_cache_of_triton(tmp_path, monkeypatch):
    def cache_key():
        monkeypatch.delitem(vars(ascope._SOURCES), "cache_key", raising=False)  # As a new process.
        return triton.jit(kernels.attention.fn).cache_key

    before = cache_key()
    headers = shutil.copytree(accelscope.get_include(), tmp_path / "include")
    monkeypatch.setattr(_inline_ptx, "get_include", lambda: headers)
    assert cache_key() == before
    (headers / "accelscope" / "detail" / "protocol.hpp").write_text("// another version")
    assert cache_key() != before


@triton.jit
def room_as_timeline(data, timeline):
    with ascope.record(timeline):
        tl.store(data, ascope.is_on(ascope.reserve(timeline, 1)))


def test_a_room_is_no_timeline():
    with pytest.raises(CompilationError, match="not what reserve returns"):
        build(room_as_timeline, data="*fp32")


@triton.jit
def hostile_name(data, timeline):
    with ascope.record(timeline):
        ascope.value(timeline, '$0 "}; é\n', tl.load(data))


@triton.jit
def block_value(data, timeline):
    with ascope.record(timeline):
        ascope.count(timeline, "many", tl.arange(0, 4))


@triton.jit
def specialised(data, timeline):
    with ascope.record(timeline):
        for i in tl.range(100, warp_specialize=True):
            tl.store(data + i, i)


def test_warp_specialisation_is_refused():
    with pytest.raises(CompilationError, match="cannot record in a loop"):
        build(specialised, data="*fp32")


@pytest.mark.parametrize("capability", [80, 90, 100])
def test_any_name_compiles_for_any_gpu(capability):
    line = hostile_name.starting_line_number + 3
    words = _inline_ptx._name_words(f'$0 "}}; é\n (test_triton.py:{line})')
    assert ", ".join(map(str, words)) in build(hostile_name, True, capability, data="*fp32")["ptx"]


def test_a_block_of_values_is_refused():
    with pytest.raises(CompilationError, match="records scalars"):
        build(block_value, data="*fp32")


@pytest.mark.parametrize("standard", ["c++17", "c++20"])
def test_nvrtc_keeps_names_in_the_module(standard):
    source = """#include "accelscope/recorder.hpp"
        extern "C" __global__ void kernel(accelscope::Timeline timeline) {
          accelscope::Recorder(timeline).instant(ACCELSCOPE_NAME("abc"));
        }"""
    ptx = _nvrtc.compile_to_ptx(source, [f"-std={standard}", f"-I{accelscope.get_include()}"])
    digest = _inline_ptx._name_words("abc")[0].to_bytes(4, "little")
    assert ", ".join(map(str, [*digest, 3, 0, 0, 0, *b"abc"])) in ptx
