"""What can be checked of Triton and NVRTC with no GPU: the code that they compile."""

import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pytest

triton = pytest.importorskip("triton")

import accelscope  # noqa: E402
import accelscope.triton as ascope  # noqa: E402
import partitions  # noqa: E402
import triton.language as tl  # noqa: E402
from accelscope import _nvrtc, _triton_backend  # noqa: E402
from machine_code import arithmetic_in  # noqa: E402
from triton.backends.compiler import GPUTarget  # noqa: E402
from triton.compiler import ASTSource, CompilationError  # noqa: E402
from triton.experimental.gluon._runtime import GluonASTSource  # noqa: E402

sys.path.insert(0, str(Path(__file__).parents[2] / "examples" / "triton"))
import kernels  # noqa: E402

MATMUL_TYPES = {"a": "*fp16", "b": "*fp16", "c": "*fp16", "n": "i32"}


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
    assert "clock64" in on["ptx"]
    for instruction in ("cp.async.cg", "wgmma.mma_async", "wgmma.wait_group.sync.aligned 1"):
        # One copy is for blocks that do not record.
        assert on["ptx"].count(instruction) == 2 * off["ptx"].count(instruction) > 0


def test_a_matrix_multiply_gains_few_registers_and_no_local_memory(tmp_path):
    def usage(on):
        built = build(kernels.matmul, on, **MATMUL_TYPES)
        assert ("%clock64" in built["ptx"]) == on
        (tmp_path / "k.cubin").write_bytes(built["cubin"])
        command = [triton.knobs.nvidia.cuobjdump.path, "-res-usage", tmp_path / "k.cubin"]
        found = re.search(r"REG:(\d+) STACK:(\d+)", subprocess.check_output(command, text=True))
        return int(found[1]), int(found[2])

    (bare, _), (registers, stack) = usage(False), usage(True)
    assert registers <= bare + 10
    assert stack == 0


@pytest.mark.parametrize("kernel", [partitions.around, partitions.inside])
def test_gluon_partitions_compile_with_24_registers(kernel):
    source = GluonASTSource(kernel, {"data": "*fp32", "steps": "i32", "timeline": "i64"})
    ptx = triton.compile(source, GPUTarget("cuda", 90, 32), {"maxnreg": 128}).asm["ptx"]
    # Every partition's warps open their track before they part.
    recorded = ptx[ptx.index("accelscope_recorded:") :]
    assert recorded.index("%globaltimer") < recorded.index("setmaxnreg")


@triton.jit
def names_what_record_gives(data, timeline):
    with ascope.record(timeline) as given:
        tl.store(data, 0.0)
        with ascope.scope(given, "store"):
            tl.store(data + 1, 1.0)


def test_what_record_gives_is_the_timeline():
    off, on = (build(names_what_record_gives, on, data="*fp32")["ttir"] for on in (False, True))
    assert (off.count("accelscope.event"), on.count("accelscope.event")) == (0, 2)


@triton.jit
def divides_then_adds(data, timeline):
    at = data + tl.arange(0, 256)
    with ascope.record(timeline):
        with ascope.scope(timeline, "divide"):
            quotient = tl.load(at) / tl.load(at + 256)
        with ascope.scope(timeline, "add"):
            tl.store(at, quotient + tl.load(at + 512))


def test_a_scope_does_not_keep_a_quotient_from_fusing_with_its_add(capfd):
    off, on = (build(divides_then_adds, on, data="*fp32")["cubin"] for on in (False, True))
    bare = arithmetic_in(off)
    assert bare["FFMA"] > 0 and arithmetic_in(on) == bare + bare
    assert capfd.readouterr().err == ""


@triton.jit
def adds_the_last_turns_product(data, turns, timeline):
    at = data + tl.arange(0, 256)
    total, product = tl.load(at), tl.load(at + 1)
    with ascope.record(timeline):
        for turn in range(turns):
            with ascope.scope(timeline, "turn"):
                total += product
                product = tl.load(at + 256 * turn) * 3.0
    tl.store(at, total)


@triton.jit
def records_a_quotient(data, turns, timeline):
    with ascope.record(timeline):
        quotient = tl.load(data) / turns
        ascope.value(timeline, "quotient", quotient)
        tl.store(data, quotient + tl.load(data + 1))


@pytest.mark.parametrize("kernel", [adds_the_last_turns_product, records_a_quotient])
def test_an_event_that_may_change_a_last_bit_is_warned_of(capfd, kernel):
    build(kernel, data="*fp32", turns="i32")
    assert f"{kernel.__name__}: an event records a product or" in capfd.readouterr().err


@triton.jit
def hunts_nans(data, timeline):
    with ascope.record(timeline):
        values = tl.load(data + tl.arange(0, 1024))
        ascope.value_if(timeline, "values", values, values != values)


def test_a_hunt_for_nans_looks_at_each_element_without_a_barrier():
    ptx = build(hunts_nans, data="*fp32")["ptx"]
    assert ptx.count("@is_first mov") == 1024 // 256
    assert "bar.sync" not in ptx
    assert "ld.global" not in build(hunts_nans, on=False, data="*fp32")["ptx"]


@triton.jit
def without_record(data, timeline):
    ascope.instant(timeline, "alone")


def test_events_need_a_record():
    with pytest.raises(accelscope.errors.BadInputError, match="inside `with record"):
        build(without_record, data="*fp32")


def test_the_imports_that_torch_compile_writes_give_our_names():
    for symbol in (ascope, ascope.scope, ascope.instant):
        assert symbol.__module__.startswith("triton")
        names = {}
        exec(f"from {symbol.__module__} import {symbol.__name__} as alias", names)
        assert names["alias"] is symbol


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
    monkeypatch.setattr(_triton_backend, "get_include", lambda: headers)
    assert cache_key() == before
    (headers / "accelscope" / "detail" / "protocol.hpp").write_text("// another version")
    assert cache_key() != before


@triton.jit
def hostile_name(data, timeline):
    with ascope.record(timeline):
        ascope.value(timeline, '$0 "}; é\n', tl.load(data))


@triton.jit
def block_value(data, timeline):
    with ascope.record(timeline):
        ascope.count(timeline, "many", tl.arange(0, 4))


@triton.jit
def specialised_steps(a, b, row, n, timeline):
    total = tl.zeros((128, 128), tl.float32)
    for k in tl.range(0, n, 64, warp_specialize=True):
        with ascope.scope(timeline, "step"):
            total = tl.dot(a.load([row, k]), b.load([0, k]).T, total)
    return total


@triton.jit
def specialised(x, y, z, n, timeline):
    with ascope.record(timeline):
        a = tl.make_tensor_descriptor(x, [n, n], [n, 1], [128, 64])
        b = tl.make_tensor_descriptor(y, [n, n], [n, 1], [128, 64])
        c = tl.make_tensor_descriptor(z, [n, n], [n, 1], [128, 128])
        row = tl.program_id(0) * 128
        c.store([row, 0], specialised_steps(a, b, row, n, timeline).to(tl.float16))


def test_a_scope_that_the_compiler_removes_is_an_error():
    signature = {**dict.fromkeys("xyz", "*fp16"), "n": "i32", "timeline": "i64"}
    options = {"num_warps": 4, "num_stages": 2}
    try:
        built = triton.compile(
            ASTSource(specialised, signature), GPUTarget("cuda", 90, 32), options
        )
    except TypeError as error:
        assert "Triton removed 'step'" in str(error)
    else:  # A release that keeps it.
        assert str(int.from_bytes(b"step", "little")) in built.asm["ptx"]


@pytest.mark.parametrize("capability", [80, 90, 100])
def test_any_name_compiles_for_any_gpu(capability):
    line = hostile_name.starting_line_number + 3
    text = f'$0 "}}; é\n (test_triton.py:{line})\0'.encode()
    words = struct.unpack_from(f"<{len(text) // 4}I", text)
    ptx = build(hostile_name, True, capability, data="*fp32")["ptx"]
    assert ", ".join(map(str, [len(text), *words])) in ptx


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
    assert ", ".join(map(str, [3, 0, 0, 0, *b"abc"])) in ptx
