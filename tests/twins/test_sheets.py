"""Twins with few events, whose warps each fill a row of a sheet in place of a log."""

import csv
import itertools
import signal
from collections import Counter
from pathlib import Path

import accelscope
import pytest
import triton_kernels
from accelscope.trace import EventKind

HERE = Path(__file__).parent
WAITS = ("--inside", "--sites", "waits", "--warm-up", 0)


def rows_of(run):
    text = run.cli("trace", "export", run.path, "--format", "csv", "-o", "-").stdout
    return list(csv.DictReader(text.splitlines()))


@pytest.mark.parametrize(
    ("form", "header"),
    [
        ("cuLaunchKernel", "/* .reqntid 32 */"),
        ("cuLaunchKernelEx", ".reqntid 16, /* y */ 3,2"),
        ("cuLaunchCooperativeKernel", ".reqntid 020, 3, 2"),
    ],
)
def test_each_warp_of_each_block_has_its_own_row(record, form, header):
    text = f"""
        device.grid_shape, device.block_shape = (3, 2, 2), (16, 3, 2)
        image = PTX.replace(b"u64 data) ", b"u64 data) {header} ")
        launch(load(image=image)[1], 2, form={form!r})
        call("cuStreamSynchronize", 0)
        """
    run = record(text, *WAITS)
    assert run.ran == "ss" and "warning" not in run.stderr
    scopes = [row for row in rows_of(run) if row["name"] == "kernel"]
    places = Counter((int(row["block"]), int(row["warp"]), int(row["sm"])) for row in scopes)
    assert places == {(b, w, b): 2 for b, w in itertools.product(range(12), range(3))}
    assert all(int(row["duration_ns"]) == pytest.approx(60_000, rel=0.01) for row in scopes)
    waits = run.events(EventKind.COUNTER)
    assert waits == [("wait steps.txt:5", pytest.approx(60_000, rel=0.01))] * 72
    assert {int(row["launch"]) for row in scopes} == {0, 1} and run.summary()["dropped"] == 0


def test_a_launch_is_tied_to_its_kernel(record):
    image = "PTX.replace(b'entry steps', b'entry slow')"
    run = record(f"launch(load('slow', {image})[1]), call('cuStreamSynchronize', 0)", *WAITS)
    assert [launch["name"] for launch in run.summary()["launches"]] == ["slow"]


@pytest.mark.parametrize("header", ["", ".reqntid 32"], ids=["may diverge", "whole warps"])
def test_each_of_many_waits_has_its_own_sum(record, header):
    waits = "".join(f"\n.loc 1 {100 + n} 1\n" + "bar.sync 0;" * (n % 3 + 1) for n in range(40))
    skipped = "@!%more bra past;\n.loc 1 99 1\nbar.sync 0; past:"
    text = f"""
        image = PTX.replace(b"st.global.u64 [%data], %sum;", {(skipped + waits).encode()})
        launch(load(image=image.replace(b"u64 data) ", b"u64 data) {header} "))[1])
        """
    run = record(text, *WAITS)
    expected = {f"wait steps.txt:{100 + n}": n % 3 + 1 for n in range(40)} | {"wait steps.txt:5": 3}
    assert run.ran == "s"
    assert {name: round(ns / 20_000) for name, ns in run.events(EventKind.COUNTER)} == expected


def test_the_shortest_wait_counts(record):
    run = record(
        "device.BARRIER_NS = 6; launch(load(image=PTX.replace(b'%row, 3', b'%row, 1'))[1])", *WAITS
    )
    assert run.events(EventKind.COUNTER) == [("wait steps.txt:5", 16)]


def test_more_waits_than_a_row_holds_go_to_a_log(record):
    waits = "".join(f"\n.loc 1 {100 + n} 1\nbar.sync 0;" for n in range(120)).encode()
    run = record(f"launch(load(image=PTX.replace(b'ret;', {waits} + b'ret;'))[1])", *WAITS)
    assert run.ran == "t" and len(run.events(EventKind.COUNTER)) == 121


def test_each_warp_takes_its_own_role(record):
    image = b""".version 8.0\n.target sm_90a\n.address_size 64
        .visible .entry steps(.param .u64 data) .maxnreg 40 {
          .reg .b32 %thread; .reg .pred %first, %never;
          mov.u32 %thread, %tid.x; setp.lt.u32 %first, %thread, 32; setp.eq.u32 %never, %thread, 99;
          @%first bra one;
          @%never setmaxnreg.dec.sync.aligned.u32 24;
        other: bar.sync 0; @%never bra other; ret;
        one: bar.sync 0; bar.sync 0; @%never bra one; ret;
        }"""
    text = f"device.block_shape = 96, 1, 1; launch(load(image={image})[1])"
    run = record(text, "--inside", "--sites", "blocks", "--warm-up", 0)
    assert run.ran == "s"
    assert Counter(name for name, _ in run.events(EventKind.ROLE)) == {"worker": 2, "worker 2": 1}


@pytest.mark.parametrize(
    "parameters", ["", "( )", "(/* a, b */ .param .u64 data // one, (only\n)"], ids=repr
)
def test_the_sheet_comes_after_any_parameters(record, parameters):
    start = ".version 8.0\n.target sm_90a\n.address_size 64\n.visible .entry steps"
    run = record(f"launch(load(image={(start + parameters + '{ ret; }').encode()})[1])", *WAITS)
    assert (run.ran, run.scopes()) == ("s", {"kernel": 1})


def test_parameters_that_leave_no_room_for_a_sheet(record):
    text = """
        device.arguments = (ctypes.c_void_p * 2)(*arguments, *arguments)
        image = PTX.replace(b"u64 data)", b"u64 data, .param .align 8 .b8 rest[4344])")
        launch(load(image=image)[1])
        """
    run = record(text, *WAITS)
    assert (run.ran, run.total) == ("t", 6) and "warning" not in run.stderr


def test_arguments_in_one_buffer_take_no_sheet(record):
    text = """
        shape, extra = (1, 1, 1, 32, 1, 1, 0), (ctypes.c_void_p * 1)()
        call("cuLaunchKernel", load()[1], *shape, 0, arguments, extra)
        """
    run = record(text, *WAITS)
    assert (run.ran, run.scopes()) == ("t", {"kernel": 1})


@pytest.mark.parametrize("option", ["--warps=1", "--blocks=0:2", "--flush-each-event"])
def test_a_choice_of_warps_or_a_hunt_for_a_hang_takes_logs(record, option):
    run = record("launch(load()[1])", *WAITS, option)
    assert (run.ran, run.scopes()["kernel"]) == ("t", 1)


def test_a_graph_takes_logs_while_the_same_kernel_alone_takes_a_sheet(record):
    text = """
        function = load()[1]
        graph = graph_of(function, argument=ctypes.addressof(data))
        call("cuGraphLaunch", make("cuGraphInstantiateWithFlags", graph, 0), 0)
        launch(function)
        """
    run = record(text, *WAITS)
    assert (run.ran, run.total, run.scopes()) == ("ts", 12, {"kernel": 2})


def test_a_sheet_serves_again_once_it_is_read_or_its_launch_is_refused(record):
    text = """
        function = load("with_variables")[1]
        for each, blocks in (function, 40), (load()[1], 40), (function, 30), (function, 40):
            device.grid_shape = blocks, 1, 1
            launch(each), time.sleep(0.5)
        print(len(set(sheets)))
        """
    run = record(text, *WAITS, env={"STAND_IN_FAILS": "accelscope_sum0"})
    assert (run.ran, run.lines, run.scopes()) == ("soss", ["1"], {"kernel": 110})


def test_sheets_do_not_overlap_and_launches_that_find_no_room_take_logs(record):
    text = """
        function, device.queued = load("with_variables")[1], []
        sizes = [1 << 30] + [1 << power for power in range(17, -1, -1) for _ in range(2)]
        for size in sizes:
            device.grid_shape = size, 1, 1
            launch(function)
        device.queued[-1]()
        lent = sorted((at - 8, at + 32 * size) for at, size in zip(sheets, sizes) if at)
        print(all(end <= start for (_, end), (start, _) in zip(lent, lent[1:])))
        """
    run = record(text, *WAITS, "--launches", 100)
    assert run.ran[0] == run.ran[-1] == "t" and run.ran.count("s") > 3
    assert (run.lines, run.scopes()) == (["True"], {"kernel": 1})


def test_a_warp_that_is_seen_running_is_counted_once(record):
    text = """
        device.stop_at, device.queued = "st.global.u64 [%data], %sum;", []
        launch(load()[1])
        (paused,) = device.queued.pop()()
        time.sleep(0.3), list(paused)
        """
    run = record(text, *WAITS)
    assert len(run.events(EventKind.BEGIN)) == len(run.events(EventKind.COUNTER)) == 1
    assert run.scopes() == {"kernel": 1}


def test_a_kill_during_a_hang_keeps_the_warps_that_began(cli, program, tmp_path):
    text = f"""
        device.stop_at, device.grid_shape = "bar.sync 0;", (5, 1, 1)
        launch(load()[1]), time.sleep(1), os.kill(os.getpid(), {signal.SIGKILL:d})
        """
    path = tmp_path / "run.ascope"
    cli("record", "-o", path, *WAITS, "--", *program(text), status=-signal.SIGKILL)
    kinds = accelscope.trace.load(path).events.kind
    assert ((kinds == EventKind.BEGIN).sum(), (kinds == EventKind.END).sum()) == (5, 0)


def test_what_compilers_make_is_assembled_with_a_sheet(record, nvcc, tmp_path):
    images = {"nested": nvcc(HERE / "kernels.cu", "-arch=sm_90", "-cubin", "-lineinfo")}
    for name, built in {
        "multiply": triton_kernels.build_multiply(True),
        "partitions": triton_kernels.build_partitions(),
    }.items():
        (images.setdefault(name, tmp_path / name)).write_bytes(built["cubin"])
    text = f"""
        device.arguments, device.queued = (ctypes.c_void_p * 8)(*[*arguments] * 8), []
        for name, path in {[(name, str(path)) for name, path in images.items()]}:
            launch(load(name, open(path, "rb").read())[1])
        """
    run = record(text, *WAITS)
    assert run.ran == "sss" and run.summary()["warnings"] == []
