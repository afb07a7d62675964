"""`record --inside` on the stand-in driver, whose device interprets the twins."""

import json
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from accelscope.trace import EventKind
from interpreted_run import Run

HERE = Path(__file__).parent
FIVE_LAUNCHES = "launch(load()[1], 5)"


def test_a_few_launches_after_the_first_record_each_turn_of_each_loop(record):
    run = record(FIVE_LAUNCHES, "--inside", "--calls")
    assert (run.ran, run.total) == ("ottto", 5 * 6)
    assert run.scopes() == {"kernel": 3, "loop steps.txt:2": 3 * 3, "loop steps.txt:3": 3 * 6}
    summary = run.summary()
    assert summary["dropped"] == 0 and "warning" not in run.stderr
    # The session's own copies and its clock are no work of the program's.
    assert {kernel["name"] for kernel in summary["kernels"]} == {"steps"}
    assert sum(kernel["count"] for kernel in summary["kernels"]) == 5
    assert summary["copies"] == []
    assert not [name for name, _ in run.events(EventKind.SPAN) if name.startswith("cuMem")]


@pytest.mark.parametrize(
    "ending",
    [
        "not.pred %more, %more; @!%more bra columns;",
        "@!%more bra done; bra.uni columns; done:",
        "not.pred %more, %more; @%more bra done; bra.uni columns; done:",
        "@!%more bra done; mov.pred %more, %more; bra columns; done:",
    ],
)
def test_each_way_to_end_a_turn_records_the_same(record, ending):
    image = f"PTX.replace(b'@%more bra columns;', {ending.encode()})"
    run = record(f"launch(load(image={image})[1], 2)", "--inside")
    assert (run.ran, run.total) == ("ot", 2 * 6)
    assert run.scopes() == {"kernel": 1, "loop steps.txt:2": 3, "loop steps.txt:3": 6}
    assert len(run.events(EventKind.BEGIN)) == 10


def test_ptx_from_a_newer_toolkit_than_the_driver_gets_a_twin(record):
    run = record(
        "launch(load(image=PTX.replace(b'version 8.0', b'version 12.1'))[1], 2)", "--inside"
    )
    assert run.ran == "ot" and "warning" not in run.stderr


def test_a_planted_wait_is_found_on_its_line(record):
    run = record(FIVE_LAUNCHES, "--inside=st*", "--sites", "waits", "--launches", 1)
    ((name, waited),) = run.events(EventKind.COUNTER)
    assert name == "wait steps.txt:5"
    assert waited == pytest.approx(3 * 20_000, rel=0.01)
    text = run.cli("trace", "export", run.path, "--format", "chrome", "-o", "-").stdout
    assert '"twin":"waits"' in text.replace(" ", "")


def test_the_summary_prints_the_source_under_the_kernels_name(record):
    text = """
        launch(load("with_variables")[1])
        launch(load("slow", PTX.replace(b"entry steps", b"entry slow"))[1])
        call("cuStreamSynchronize", 0)
        """
    run = record(text, "--inside=slow", "--sites", "loops,waits", "--warm-up", 0)
    lines = run.cli("trace", "summary", run.path, "--by", "line").stdout
    assert "Inside slow:" in lines
    assert re.search(r"wait steps.txt:5 .* 99\.\d%  barrier\(\)", lines)


def test_each_making_is_a_gap_although_no_work_has_been_collected_yet(record):
    text = """
        launch(load()[1], 2)
        launch(load("slow", PTX.replace(b"entry steps", b"entry slow"))[1], 2)
        call("cuStreamSynchronize", 0)
        """
    spans = Counter(name for name, _ in record(text, "--inside").events(EventKind.SPAN))
    assert spans["held up: accelscope made a twin"] == 2


@pytest.mark.parametrize(
    ("options", "ran"),
    [
        (["--inside=other*"], "ooooo"),
        (["--inside", "--warm-up", 0, "--launches", 2], "ttooo"),
        (["--inside", "--every", 2], "ototo"),
        (["--inside", "--signal", "USR1"], "ooooo"),
        ([], "ooooo"),
    ],
)
def test_only_chosen_launches_run_the_twin(record, options, ran):
    run = record(FIVE_LAUNCHES, *options)
    assert (run.ran, run.total) == (ran, 30)


@pytest.mark.parametrize("pattern", ["steps", "ste?s", "steps(int)"])
def test_a_numba_kernel_is_chosen_and_shown_by_its_python_name(record, pattern):
    name = "_ZN8__main__5stepsB2v1B7cw51_3dEi"
    image = f"PTX.replace(b'entry steps', b'entry {name}')"
    text = f"launch(load({name!r}, {image})[1], 2), call('cuStreamSynchronize', 0)"
    run = record(text, f"--inside={pattern}")
    assert run.ran == "ot"
    assert [kernel["count"] for kernel in run.summary("--kernel", pattern)["kernels"]] == [2]
    assert "\nsteps(int) " in run.cli("trace", "summary", run.path).stdout


def test_every_way_to_load_and_launch(record, tmp_path):
    run = record(
        f"""
        launch(load()[1], 2, form="cuLaunchKernelEx")
        launch(load()[1], 2, form="cuLaunchCooperativeKernel")
        library = make("cuLibraryLoadData", PTX, 0, 0, 0, 0, 0, 0)
        kernel = make("cuLibraryGetKernel", library, b"steps")
        launch(kernel, 2)
        launch(make("cuKernelGetFunction", kernel))
        path = {bytes(tmp_path / "k.ptx")!r}
        open(path, "wb").write(PTX)
        module = make("cuModuleLoad", path)
        os.remove(path)
        launch(make("cuModuleGetFunction", module, b"steps"), 2)
        """,
        "--inside",
    )
    assert (run.ran, run.total) == ("ot" + "ot" + "ott" + "ot", 9 * 6)


def test_a_twin_shares_its_originals_variables(record):
    run = record(
        """
        module, function = load("with_variables")
        variable(module, "calls").value = 40
        for variable(module, "scale").value in (5, 7):
            launch(function)
            print(data.value, variable(module, "calls").value)
        """,
        *("--inside", "--warm-up", 0),
    )
    assert (run.ran, run.lines) == ("ss", ["5 41", "7 42"])


def test_a_twin_follows_its_originals_attributes(record):
    run = record(
        """
        function = load()[1]
        launch(function, 2)
        call("cuFuncSetAttribute", function, 8, 100_000)
        launch(function, shared=100_000)
        """,
        "--inside",
    )
    assert run.ran == "ott" and "warning" not in run.stderr


def test_a_launch_that_is_captured_keeps_the_original(record):
    run = record(
        """
        ctypes.c_int64.in_dll(driver, "stand_in_capturing").value = 9
        function = load()[1]
        launch(function, 3, stream=9)
        launch(function, 2)
        """,
        "--inside",
    )
    assert run.ran == "ooo" + "ot"


def test_a_handle_of_a_module_that_has_gone_gets_no_twin(record):
    run = record(
        """
        module, function = load()
        launch(function, 2)
        call("cuModuleUnload", module)
        launch(function, 2)
        """,
        "--inside",
    )
    assert run.ran == "ot" + "oo"


@pytest.mark.parametrize(
    ("fault", "text", "ran", "message"),
    [
        ("SPILLS", "accelscope_sum0", "ottto", 'sites "loops" only, since with "loops,waits" its'),
        ("SPILLS", "accelscope_links", "ottto", "may be slowed, since its twin spills registers"),
        ("SPILLS", "accelscope_now", "ottto", "may be slowed, since its twin spills registers"),
        ("CROWDS", "accelscope_links", "ooooo", "steps: an SM would hold fewer blocks of its twin"),
        ("FAILS", "accelscope_links", "ooooo", "steps: the driver refused to launch its twin"),
    ],
)
def test_a_twin_that_would_disturb_has_fewer_sites_or_does_not_run(
    record, fault, text, ran, message
):
    run = record(
        FIVE_LAUNCHES, "--inside", "--sites", "loops,waits", env={f"STAND_IN_{fault}": text}
    )
    assert (run.ran, run.total) == (ran, 30)
    assert message in run.stderr


def test_a_kernel_without_ptx_is_listed_with_the_way_out(record, nvcc, tmp_path):
    cubin = nvcc(HERE / "tiny.cu", "-cubin", "-arch=sm_90")
    run = record(f"launch(load('tiny', open({str(cubin)!r}, 'rb').read())[1], 3)", "--inside")
    assert run.ran == "ooo"
    assert run.stderr.count("not seen inside tiny: it comes as machine code alone") == 1
    assert any("-lineinfo" in warning for warning in run.summary()["warnings"])


@pytest.mark.parametrize(
    ("option", "value", "ran"), [(7, 0, "oo"), (7, 4, "ot"), (11, 1, "oo"), (11, 0, "ot")]
)
def test_code_that_the_driver_optimised_less_gets_no_twin(record, option, value, ran):
    run = record(
        f"""
        options = (ctypes.c_int * 2)(12, {option}), (ctypes.c_int64 * 2)(0, {value})
        module = make("cuModuleLoadDataEx", PTX, 2, *options)
        launch(make("cuModuleGetFunction", module, b"steps"), 2)
        library = make("cuLibraryLoadData", PTX, *options, 2, 0, 0, 0)
        launch(make("cuLibraryGetKernel", library, b"steps"), 2)
        """,
        "--inside",
    )
    assert run.ran == ran * 2
    assert ("with less optimisation" in run.stderr) == (ran == "oo")


def test_a_kernel_is_looked_for_in_each_file_that_was_linked(record, link, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.cu").write_text(
            "template <int> __global__ void both() {}\n"
            f'void* use_{name} = (void*)both<0>; extern "C" __global__ void {name}() {{}}\n'
        )
    image = f"open({str(link(tmp_path / 'a.cu', tmp_path / 'b.cu'))!r}, 'rb').read()"
    text = f"for name in 'a', 'b', '_Z4bothILi0EEvv', 'c': launch(load(name, {image})[1], 2)"
    run = record(text, "--inside")
    assert run.ran == "os" + "os" + "oo" + "oo"
    assert "both<0>(): it is in several of the files" in run.stderr
    assert "inside c: its module's PTX does not hold it" in run.stderr


def cached(tmp_path):
    return sorted((tmp_path / "cache/accelscope/twins").glob("*.twin"))


def test_a_twin_is_written_once_for_each_image_and_choice(record, tmp_path):
    source = tmp_path / "steps.txt"
    source.write_text("\nfirst\n")
    image = f"PTX.replace(bytes(HERE), {bytes(tmp_path)!r})"

    def line_shown(image, *options):
        run = record(f"launch(load(image={image})[1], 2)", "--inside", *options)
        assert (run.ran, run.total) == ("ot", 12)
        return {line["source"] for line in run.summary()["lines"] if line["line"] == 2}

    assert line_shown(image) == {"first"}
    source.write_text("\nsecond\n")  # Only the pass reads it.
    assert line_shown(image) == {"first"}
    assert line_shown(image + " + b' '") == {"second"}
    assert line_shown(image, "--sites", "loops,waits") == {"second"}
    assert len(cached(tmp_path)) == 3


def test_a_twin_from_the_cache_shares_its_originals_variables(record):
    for _ in range(2):
        test_a_twin_shares_its_originals_variables(record)


@pytest.mark.parametrize(
    "damage",
    [
        lambda kept: b"",
        lambda kept: kept[:-100],
        lambda kept: kept.replace(b"bra rows", b"bra columns"),
    ],
    ids=["emptied", "cut", "changed"],
)
def test_a_damaged_twin_in_the_cache_is_written_again(record, tmp_path, damage):
    record(FIVE_LAUNCHES, "--inside")
    (path,) = cached(tmp_path)
    whole = path.read_bytes()
    assert damage(whole) != whole
    path.write_bytes(damage(whole))
    run = record(FIVE_LAUNCHES, "--inside")
    assert (run.ran, run.total, path.read_bytes()) == ("ottto", 30, whole)


def test_the_cache_drops_its_oldest_twins_when_it_is_full(record, tmp_path):
    folder = tmp_path / "cache/accelscope/twins"
    folder.mkdir(parents=True)
    for age, name in enumerate(["newer.twin", "older.twin", "not ours"]):
        (folder / name).touch()
        os.truncate(folder / name, 200 << 20)
        os.utime(folder / name, (0, 1000 - age))
    record(FIVE_LAUNCHES, "--inside")
    names = {path.name for path in folder.iterdir()}
    assert len(names) == 3 and {"newer.twin", "not ours"} < names


def test_twins_run_where_no_cache_can_be_written(record, tmp_path):
    (tmp_path / "cache").touch()
    run = record(FIVE_LAUNCHES, "--inside")
    assert run.ran == "ottto" and "warning" not in run.stderr


def test_a_warning_outlasts_the_log_that_the_drivers_cache_does_not_keep(record):
    for planted in {"STAND_IN_SERIALISES": "accelscope_sum0"}, None:
        run = record(FIVE_LAUNCHES, "--inside", "--sites", "loops,waits", env=planted)
        assert run.ran == "ottto"
        assert 'only, since with "loops,waits" its twin\'s wgmma is serialised' in run.stderr


GRAPH = """
function = load()[1]
graph = graph_of(function, function, argument=ctypes.addressof(data))
executable = make("cuGraphInstantiateWithFlags", graph, 0)
call("cuGraphDestroy", graph)
def replay(count, stream=0):
    for _ in range(count):
        assert call("cuGraphLaunch", executable, stream) == 0
"""


def test_a_graph_runs_its_twins_in_chosen_replays(record):
    run = record(GRAPH + "replay(5)", "--inside")
    assert (run.ran, run.total) == ("oo" + "tt" * 3 + "oo", 60)
    assert run.scopes()["kernel"] == 6


def test_a_graph_that_is_updated_goes_back_to_its_own_kernels(record):
    shorter = "graph_of(function, argument=ctypes.addressof(data))"
    update = f'call("cuGraphExecUpdate_v2", executable, {shorter}, 0)'
    run = record(f"{GRAPH}replay(2)\n{update}\nreplay(2)", "--inside")
    assert run.ran == "oo" + "tt" + "o" + "o"
    assert "its graph was updated" in run.stderr


def test_a_graph_on_a_second_stream_waits_for_its_twins(record):
    waits = 'print(ctypes.c_int.in_dll(driver, "stand_in_event_waits").value)'
    run = record(f"{GRAPH}replay(2)\nreplay(2, stream=5)\n{waits}", "--inside")
    assert (run.ran, run.lines) == ("oo" + "tt" + "oo" + "oo", ["1"])


def test_the_pool_is_in_the_ledger_as_the_profilers(record):
    run = record(FIVE_LAUNCHES, "--inside")
    (ledger,) = json.loads(run.cli("trace", "memory", run.path, "--json").stdout)["devices"]
    assert ledger["unexplained_bytes"] == 0
    (ours,) = [owner for owner in ledger["owners"] if owner["library"] == "accelscope"]
    assert ours["kind"] == "profiler" and ours["bytes"] > 8 << 20


def test_a_hung_kernel_shows_its_line(expect_hang_at, program):
    text = "device.stop_at = 'bar.sync 0;'; launch(load()[1]); print(flush=True); input()"
    assert expect_hang_at(program(text), "wait steps.txt:5") == 0


def test_python_records_inside_twice(cli, program, tmp_path):
    text = """
        import types, accelscope
        class CompiledKernel:
            name, kernel, function = "steps", PTX, load()[1]
        compiler = types.SimpleNamespace(CompiledKernel=CompiledKernel)
        sys.modules["triton.compiler.compiler"] = compiler
        known, unknown = CompiledKernel(), load()[1]
        for name, sites in ("first", "blocks"), ("run", "loops"):
            with accelscope.record(f"{name}.ascope", inside=True, sites=sites, launches=1):
                launch(known.function, 3)
                launch(unknown, 2)
            launch(known.function)
        """
    result = subprocess.run(program(text), cwd=tmp_path, capture_output=True, text=True, check=True)
    run = Run(cli, tmp_path / "run.ascope", result)
    assert run.ran == "oso" + "oo" + "o" + "oto" + "oo" + "o"
    assert "its loading was not seen" in run.stderr
    assert run.scopes() == {"kernel": 1, "loop steps.txt:2": 3, "loop steps.txt:3": 6}


def test_python_chooses_every_nth_launch(cli, program, tmp_path):
    text = """
        import accelscope
        with accelscope.record("run.ascope", inside=True, every=2):
            launch(load()[1], 9)
        """
    result = subprocess.run(program(text), cwd=tmp_path, capture_output=True, text=True, check=True)
    assert Run(cli, tmp_path / "run.ascope", result).ran == "o" + "to" * 4


def test_python_finds_what_torch_compile_loaded_before(cli, program, tmp_path):
    text = """
        import pathlib, types, accelscope
        class StaticTritonCompileResult:
            compile_meta = {"device": 0}
            def __init__(self, key):
                self.kernel = types.SimpleNamespace(name="steps", hash=key, function=load()[1])
        sys.modules["torch._inductor.runtime.triton_heuristics"] = types.SimpleNamespace(
            StaticTritonCompileResult=StaticTritonCompileResult,
            triton_cache_dir="cache{}".format,
            triton_hash_to_path_key=str.upper,
        )
        os.makedirs("cache0/KEPT")
        pathlib.Path("cache0/KEPT/steps.cubin").write_bytes(PTX)
        results = [StaticTritonCompileResult(key) for key in ("kept", "deleted")]
        with accelscope.record("run.ascope", inside=True, launches=1):
            for result in results:
                launch(result.kernel.function, 2)
        """
    result = subprocess.run(program(text), cwd=tmp_path, capture_output=True, text=True, check=True)
    assert Run(cli, tmp_path / "run.ascope", result).ran == "ot" + "oo"


def test_a_loop_that_could_change_a_result_is_left_out_with_a_warning(record):
    text = """
        crossing = b"add.f32 %x, %x, %y; mul.f32 %y, %x, %x;"
        image = PTX.replace(b"  .reg .pred", b"  .reg .f32 %x, %y;\\n  .reg .pred")
        launch(load(image=image.replace(b"bar.sync 0;", crossing))[1], 2)
        """
    run = record(text, "--inside")
    assert run.ran == "os" and run.scopes() == {"kernel": 1}
    assert "leaves out loop steps.txt:2, loop steps.txt:3, since" in run.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--sites", "waits"], "add `inside`"), (["--inside", "--sites", "all"], '"all" is none of')],
)
def test_bad_options_are_refused_before_the_program_runs(cli, tmp_path, options, message):
    result = cli("record", "-o", tmp_path / "t.ascope", *options, "--", "true", status=2)
    assert message in result.stderr and list(tmp_path.iterdir()) == []
