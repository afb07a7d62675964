"""Launch numbers and names, groups, filters, windows, tables and spans."""

import csv
import fcntl
import os
import pty
import struct
import subprocess
import termios

import pytest
from accelscope import trace as python_trace
from planted import KERNEL, US, kernel, span, specialised


def rows(group):
    return {(s["role"], s["name"]): (s["count"], s["total_ns"]) for s in group["scopes"]}


@pytest.fixture
def program(new_trace):
    """Two kernels with scopes, whose ids and place in the file are not in order of start."""
    trace = new_trace().source("device", "gpu").source("host", "threads")
    late = kernel(trace, 3, 5000, 1000, name="softmax")
    trace.run(("B", "max", 5100), ("signed", "n", 5200, 1), ("E", "max", 5400), block=4, **late)
    early = kernel(trace, 9, 1000, 2000)
    trace.scope("load", 1100, 1300, **early).scope("load", 1100, 1700, warp=1, **early)
    trace.scope("load", 1200, 1300, block=1, sm=1, **early)
    span(trace, "fill", 0, 500, launch=1, block=8)
    return trace.scope("step", 0, 6000, source=2, stream=2, block=77).close()


def test_a_launch_has_one_number_and_name_everywhere(program, summary, cli, perfetto):
    assert [(x["launch"], x["name"]) for x in summary(program)["launches"]] == [
        (0, KERNEL),
        (1, "softmax"),
    ]
    table = cli("trace", "export", program, "--format", "csv", "-o", "-").stdout
    (row,) = (row for row in csv.DictReader(table.splitlines()) if row["name"] == "max")
    assert (row["launch"], row["kernel"]) == ("1", "softmax")
    assert "launch 1 (softmax) block 4" in cli("trace", "tail", program).stdout
    assert "launch 1: softmax" in {item.name for item in perfetto(program).slices}
    loaded = python_trace.load(program)
    assert set(loaded.events.launch[loaded.named("max")]) == {1}
    assert set(loaded.events.launch[loaded.named("load")]) == {0}
    spans = python_trace.spans(program, kernel="softmax")
    assert sorted(zip(spans["name"], spans["launch"], spans["kernel"], strict=True)) == [
        ("max", 1, "softmax"),
        ("softmax", 1, "softmax"),
    ]


def test_a_launch_that_the_host_named(new_trace, summary, perfetto):
    trace = new_trace().source("host", "threads").run(("launch", "mine", 0, 5), source=1, stream=1)
    path = trace.scope("a", 10, 20, launch=8, flow=5).scope("a", 30, 40, launch=9).close()
    assert [launch["name"] for launch in summary(path)["launches"]] == ["mine", None]
    assert {"launch 0: mine", "launch 1"} <= {item.name for item in perfetto(path).slices}


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        (
            "kernel",
            {
                KERNEL: {KERNEL: 2000, "load": 900},
                "softmax": {"softmax": 1000, "max": 300},
                "fill": {"fill": 500},
            },
        ),
        (
            "stream",
            {
                "gpu, track 7": {KERNEL: 2000, "softmax": 1000},
                "gpu, track 8": {"fill": 500},
                "threads, thread 77": {"step": 6000},
            },
        ),
        ("launch", {f"launch 0: {KERNEL}": {"load": 900}, "launch 1: softmax": {"max": 300}}),
        ("block", {"block 0": {"load": 800}, "block 4": {"max": 300}, "block 1": {"load": 100}}),
        ("warp", {"warp 0": {"load": 300, "max": 300}, "warp 1": {"load": 600}}),
        ("role", {"(no role)": {"step": 6000, "load": 900, "max": 300}}),
        ("line", {}),
    ],
)
def test_groups(program, summary, cli, by, expected):
    groups = summary(program, "--by", by)["groups"]
    found = {g["key"]: {s["name"]: s["total_ns"] for s in g["scopes"]} for g in groups}
    assert list(found.items()) == list(expected.items())
    text = cli("trace", "summary", program, "--by", by).stdout
    assert (by.upper() if expected else "Nothing here belongs to a line") in text
    table = cli("trace", "summary", program, "--by", by, "--csv").stdout
    assert {row["key"] for row in csv.DictReader(table.splitlines())} == set(expected)


def test_filters_by_warp_and_kernel(program, summary):
    def kept(*args):
        found = summary(program, *args)
        return {row["name"]: row["total_ns"] for row in found["kernels"] + found["scopes"]}

    assert kept("--warp", 1) == {"load": 600}
    assert kept("--kernel", "gemm") == kept("--kernel", "*<float>*") == {KERNEL: 2000, "load": 900}
    assert kept("--kernel", "fill") == {"fill": 500}
    assert kept("--kernel", "soft*", "--warp", 0) == {"max": 300}


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--kernel", "gem"], 'no kernel matches "gem"; the kernels are "fill", "gemm", "softmax"'),
        (["--warp", "1", "--launch", "1"], "warp 1 recorded nothing in that launch"),
        (["--by", "thread"], "choose kernel, stream, launch, block, warp, role or line"),
    ],
)
def test_a_wrong_question_says_why(program, cli, args, message):
    assert message in cli("trace", "summary", program, *args, status=2).stderr


def test_shares_are_within_a_role(new_trace, summary):
    path = specialised(new_trace(), launches=2).close()
    consumer, producer = summary(path, "--by", "role")["groups"]
    assert rows(producer)["producer", "wait f.py:34"] == (4, 320 * US)
    for group, waiting in ((consumer, 0.1), (producer, 0.8)):
        shares = {scope["name"]: scope["share"] for scope in group["scopes"]}
        assert shares == pytest.approx(
            {"kernel": 0.1, "loop f.py:31": 0.9, "wait f.py:34": waiting}
        )
    assert summary(path)["roles"] == [consumer, producer]
    first, second, _ = summary(path, "--by", "warp")["groups"]
    assert (first["scopes"], second["scopes"][0]["role"]) == (producer["scopes"], "consumer")


def test_lines_have_source_time_and_waits_for_each_role(new_trace, summary, cli):
    path = specialised(new_trace()).close()
    lines = summary(path)["lines"]
    assert [(x["line"], x["site"], x["role"], x["total_ns"] / x["role_ns"]) for x in lines] == [
        (31, "loop", "consumer", 0.9),
        (31, "loop", "producer", 0.9),
        (34, "wait", "consumer", 0.1),
        (34, "wait", "producer", 0.8),
    ]
    text = cli("trace", "summary", path, "--by", "line").stdout
    assert [" ".join(line.replace("µ", "u").split()) for line in text.splitlines()[-2:]] == [
        "wait f.py:34 consumer 4 40.00 us 10.0% a = load(k)",
        "producer 2 160.00 us 80.0%",
    ]
    groups = python_trace.summarize(path, by="line").groups
    assert [group.key for group in groups] == ["loop f.py:31", "wait f.py:34"]


def test_other_lanes_are_listed_apart(new_trace, summary, cli):
    trace = new_trace().scope("only there", 0, 9, lane=5)
    for tile in range(512):
        trace.scope("tile", 10 * tile, 10 * tile + 5)
        if tile < 380:
            trace.scope("tile", 10 * tile, 10 * tile + 1, lane=1)
    result = summary(trace.close())
    assert {s["name"]: s["count"] for s in result["scopes"]} == {"tile": 512, "only there": 1}
    assert [(s["name"], s["count"]) for s in result["other_lanes"]] == [("tile", 380)]
    assert "OTHER LANES" in cli("trace", "summary", trace.path).stdout


@pytest.mark.parametrize("finish", [True, False])
def test_a_window_reads_only_its_launches_and_keeps_their_numbers(new_trace, summary, finish):
    """An unfinished trace has no index."""
    trace = new_trace()
    first_ends = trace.scope("early", 0, 90, launch=50).flush()
    trace.run(("B", "whole", 100), launch=7).flush()
    trace.scope("early", 20, 30, launch=50, warp=1).flush()
    trace.run(("I", "tick", 150), launch=7).flush()
    trace.run(("E", "whole", 200), launch=7).flush()
    trace.scope("late", 300, 400, launch=3).close(finish)
    window = ["--from", "140ns", "--to", "160ns"]
    result = summary(trace.path, *window)
    assert [(s["name"], s["total_ns"]) for s in result["scopes"]] == [("whole", 100)]
    assert ([x["launch"] for x in result["launches"]], result["cut"]) == ([1], 0)
    assert summary(trace.path, *window, "--scope", "late")["scopes"] == []
    trace.damage(first_ends - 1)
    assert bool(summary(trace.path, *window)["damage"]) != finish


def test_a_damaged_index_costs_only_time(new_trace, summary):
    trace = new_trace().scope("a", 50, 60, launch=1).scope("b", 0, 10, launch=2)
    index_starts = trace.flush()
    trace.close()
    trace.damage(index_starts + 90)
    result = summary(trace.path, "--launch", 1)
    assert (list(result["by_name"]), result["damage"][0]["offset"]) == (["a"], index_starts)


def on_terminal(command, columns):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    subprocess.run(command, stdout=theirs, env=os.environ | {"NO_COLOR": "1"}, check=True)
    text = os.read(ours, 1 << 16).decode()
    os.close(ours), os.close(theirs)
    return text.splitlines()


def test_names_are_whole_in_a_pipe_and_distinct_on_a_terminal(new_trace, cli, build_dir):
    names = [f"{'x' * 90}_{tile}_{'é' * 90}" for tile in (64, 128, 129)] + ["a::k", "b::k"]
    trace = new_trace().source("device", "gpu")
    for at, name in enumerate(names):
        span(trace, name, 10 * at, 9 - at)
    text = cli("trace", "summary", trace.close()).stdout
    assert [line.split()[0] for line in text.splitlines()[4:9]] == names
    lines = on_terminal([build_dir / "bin" / "accelscope", "trace", "summary", trace.path], 70)
    assert max(map(len, lines)) <= 70
    assert all(
        tile in line for tile, line in zip(("_64_", "_128_", "_129_"), lines[4:], strict=False)
    )


def test_spans_are_columns(program, new_trace):
    spans = python_trace.spans(program)
    table = [dict(zip(spans, row, strict=True)) for row in zip(*spans.values(), strict=True)]
    assert len(table) == 8
    assert next(row for row in table if row["warp"] == 1) == {
        "name": "load",
        "start_ns": 1100,
        "duration_ns": 600,
        "self_ns": 600,
        "depth": 0,
        "kind": "scope",
        "source": 0,
        "kernel": KERNEL,
        "launch": 0,
        "block": 0,
        "warp": 1,
        "lane": 0,
        "sm": 0,
        "role": "",
    }
    others = {row["name"]: (row["kind"], row["launch"]) for row in table if row["warp"] == -1}
    assert others == {
        KERNEL: ("kernel", 0),
        "softmax": ("kernel", 1),
        "fill": ("kernel", -1),
        "step": ("scope", -1),
    }
    assert list(python_trace.spans(program, names=["load"], from_ns=1500)["duration_ns"]) == [600]
    assert {len(column) for column in python_trace.spans(program, from_ns=10**6).values()} == {0}
    assert list(python_trace.spans(program, columns=["warp", "name"])) == ["warp", "name"]
    with pytest.raises(ValueError, match='no column "time"; choose from name, start_ns'):
        python_trace.spans(program, columns=["time"])
    roles = python_trace.spans(specialised(new_trace()).close(), block=0, names="kernel")
    assert list(roles["role"]) == ["producer", "consumer", "consumer"]


def test_spans_warn_of_what_they_lack(new_trace):
    path = new_trace().scope("a", 0, 5, dropped=3).close()
    with pytest.warns(UserWarning, match="3 events were dropped"):
        assert list(python_trace.spans(path)["name"]) == ["a"]


def test_spans_reach_parquet_through_each_library(program, tmp_path):
    pandas, polars, duckdb = map(pytest.importorskip, ("pandas", "polars", "duckdb"))
    spans = python_trace.spans(program)
    assert pandas.DataFrame(spans).groupby("name").duration_ns.sum()["load"] == 900
    assert duckdb.sql("select sum(duration_ns) from spans where name = 'load'").fetchall() == [
        (900,)
    ]
    polars.DataFrame(spans).write_parquet(tmp_path / "spans.parquet")
    query = f"select count(*) from '{tmp_path}/spans.parquet' where kernel = 'softmax'"
    assert duckdb.sql(query).fetchall() == [(2,)]


def test_an_unknown_extension_is_warned_of(program, cli, tmp_path):
    def warning(*args):
        return cli("trace", "export", program, "-o", *args).stderr

    assert "Perfetto's format" in warning(tmp_path / "a.parquet")
    assert warning(tmp_path / "a.pftrace") == warning(tmp_path / "a.txt", "--format", "csv") == ""


def test_a_fault_is_not_also_called_damage(new_trace, cli, summary, tmp_path):
    path = new_trace().scope("a", 0, 5).send("fault").close()
    cli("trace", "merge", path, "-o", tmp_path / "merged")
    for result in map(summary, (path, tmp_path / "merged")):
        assert (result["complete"], result["warnings"]) == (False, ["a kernel faulted"])
