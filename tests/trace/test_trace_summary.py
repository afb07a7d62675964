import csv
import io
import math
import random
from pathlib import Path

import pytest


def totals(result):
    return {s["name"]: (s["count"], s["total_ns"], s["self_ns"]) for s in result["scopes"]}


def test_nested_scopes_across_runs(new_trace, summary):
    trace = new_trace().run(("B", "tile", 100), ("B", "load", 110))
    trace.scope("load", 0, 70, warp=1)
    trace.run(("E", "load", 180), ("I", "#7", 190), ("E", "tile", 300), last=True)
    result = summary(trace.close())
    assert totals(result) == {"tile": (1, 200, 130), "load": (2, 140, 140)}
    assert (result["events"], result["span_ns"], result["complete"]) == (7, 300, True)
    assert result["instants"] == [{"name": "#7", "kind": "instant", "count": 1}]
    assert result["warnings"] == []


def test_percentiles_are_within_the_stated_error(new_trace, summary):
    generator = random.Random(1)
    trace, expected = new_trace(), {"constant": [123_457] * 9}
    for scale in range(2, 40, 3):
        expected[f"s{scale}"] = sorted(generator.randrange(2**scale) for _ in range(300))
    for name, durations in expected.items():
        for block, duration in enumerate(durations):
            trace.scope(name, 0, duration, block=block)
    scopes = summary(trace.close())["by_name"]
    assert scopes["constant"]["p50_ns"] == scopes["constant"]["p99_ns"] == 123_457
    for name, durations in expected.items():
        for percent in (50, 99):
            exact = durations[math.ceil(len(durations) * percent / 100) - 1]
            assert scopes[name][f"p{percent}_ns"] == pytest.approx(exact, rel=0.008)


def test_a_stall_is_not_the_kernels_time(new_trace, summary, cli):
    trace = new_trace().run(("B", "a", 0), ("B", "b", 10), stall=(20, 1000), launch=9)
    trace.run(("E", "b", 1050), ("B", "c", 1060), ("E", "c", 1070), ("E", "a", 1100), launch=9)
    result = summary(trace.scope("c", 2000, 2010, launch=3).close())
    assert totals(result) == {"a": (1, 100, 50), "b": (1, 40, 40), "c": (2, 20, 20)}
    assert [(x["launch"], x["stalled"]) for x in result["launches"]] == [(0, True), (1, False)]
    assert "stalled" in cli("trace", "summary", trace.path).stdout


def test_nothing_is_paired_across_a_drop(new_trace, summary):
    trace = new_trace().run(("B", "a", 0), ("async_begin", "copy", 1, 5))
    trace.run(("E", "a", 500), ("async_end", "copy", 501, 5), dropped=4).scope("a", 600, 610)
    result = summary(
        trace.run(("async_begin", "copy", 700, 5), ("async_end", "copy", 720, 5)).close()
    )
    assert totals(result) == {"a": (1, 10, 10), "copy": (1, 20, 20)}
    assert (result["dropped"], result["cut"], result["unbalanced"]) == (4, 4, 0)


@pytest.mark.parametrize("into_block", [20, 100])
def test_nothing_is_paired_across_damage(new_trace, summary, into_block):
    trace = new_trace().run(("B", "a", 0), ("async_begin", "copy", 1))
    offset = trace.run(("B", "other", 0), stream=1, block=1).flush()
    trace.run(
        ("E", "a", 10), ("async_end", "copy", 11), ("async_begin", "copy", 19), ("B", "a", 20)
    )
    trace.flush()
    trace.run(("async_end", "copy", 29), ("E", "a", 30)).scope("a", 40, 45)
    trace.run(("E", "other", 99), stream=1, block=1).close()
    trace.damage(offset + into_block)
    result = summary(trace.path)
    assert totals(result) == {"a": (1, 5, 5), "other": (1, 99, 99)}
    assert not result["complete"]
    assert [damage["offset"] for damage in result["damage"]] == [offset]
    assert f"offset {offset}" in result["warnings"][0]


def test_unbalanced_scopes_are_reported_and_the_rest_kept(new_trace, summary, cli):
    events = [("E", "x", 0), ("B", "a", 1), ("B", "y", 2), ("E", "a", 9)]
    path = new_trace().run(*events, last=True).close()
    result = summary(path)
    assert (totals(result), result["unbalanced"]) == ({"a": (1, 8, 8)}, 2)
    assert '2 unbalanced scopes with only a begin or an end: "x", "y"' in (
        cli("trace", "summary", path).stderr
    )


def test_async_spans_pair_in_any_arrival_order(new_trace, summary):
    trace = new_trace().run(*[("async_end", "tma", t, 1) for t in (50, 170)], warp=1)
    trace.run(("async_begin", "tma", 0, 1), block=1)
    trace.run(*[("async_begin", "tma", t, 1) for t in (10, 100)])
    result = summary(trace.close())
    tma = result["by_name"]["tma"]
    assert (tma["async"], tma["min_ns"], tma["max_ns"], result["unbalanced"]) == (True, 40, 70, 1)


def test_counters_are_summed(new_trace, summary, cli):
    trace = new_trace().source("memory", "gpu memory")
    trace.run(("counter", "bytes", 0, 7), ("counter", "bytes", 1, -2))
    result = summary(trace.run(("gauge", "used", 0, 3 << 30), source=1).close())
    assert [(c["name"], c["sum"]) for c in result["counters"]] == [("bytes", 5)]
    assert result["gauges"][0]["max"] == 3 << 30
    assert " GiB" in cli("trace", "summary", trace.path).stdout


@pytest.fixture
def two_launches(new_trace):
    trace = new_trace().scope("mma", 5000, 5100, launch=1)
    trace.scope("load", 1000, 1600, launch=8, warp=1).scope("mma", 1400, 2000, launch=8)
    return trace.scope("load", 1500, 1700, launch=8, block=3, sm=2).close()


def test_filters(two_launches, summary):
    def kept(*args):
        return {s["name"]: s["total_ns"] for s in summary(two_launches, *args)["scopes"]}

    assert kept("--launch", 1) == {"mma": 100}
    assert kept("--block", 3) == {"load": 200}
    assert kept("--scope", "mma") == {"mma": 700}
    assert kept("--from", "0.8us", "--to", "900 ns") == {"mma": 600}


def test_blocks_tail_and_overlap(two_launches, summary):
    result = summary(two_launches, "--overlap", "load", "--overlap", "mma")
    blocks = [(b["launch"], b["block"], b["duration_ns"]) for b in result["slowest_blocks"]]
    assert blocks == [(0, 0, 1000), (0, 3, 200), (1, 0, 100)]
    assert (result["launches"][0]["sms"], result["launches"][0]["tail_idle_ns"]) == (2, 150)
    assert [result["overlap"][k] for k in ("first_ns", "second_ns", "both_ns")] == [800, 700, 200]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--launch", "2"], "launches 0 to 1"),
        (["--block", "9"], "block 9 recorded nothing"),
        (["--scope", "lod"], 'the names are "load", "mma"'),
        (["--from", "5"], "not a time such as"),
        (["--from", "2s", "--to", "1s"], "ends before it starts"),
        (["--overlap", "mma"], "between two scopes"),
    ],
)
def test_a_wrong_filter_says_why(two_launches, cli, args, message):
    assert message in cli("trace", "summary", two_launches, *args, status=2).stderr


def test_endless_ids_share_a_row(new_trace, summary):
    result = summary(new_trace().run(*[("I", f"#{i}", i) for i in range(3000)]).close())
    assert result["instants"][0] == {"name": "(other ids)", "kind": "instant", "count": 3000 - 1024}


def test_names_stay_text_and_simulation_shows(new_trace, summary, cli):
    name = '=cmd("\x1b[31m") ' + "x" * 200
    path = new_trace(simulated=True).scope(name, 0, 5).close()
    assert summary(path)["scopes"][0]["name"] == name
    assert summary(path)["simulated"]
    text = cli("trace", "summary", path).stdout
    assert "\x1b" not in text
    assert "gpu (simulated)" in text
    assert "x" * 200 in text
    (row,) = csv.DictReader(io.StringIO(cli("trace", "summary", path, "--csv").stdout))
    assert (row["name"][0], row["simulated"]) == ("'", "true")


def test_a_cut_trace_says_so(new_trace, summary):
    result = summary(new_trace().scope("a", 0, 5).close(finish=False))
    assert (result["events"], result["complete"]) == (2, False)
    assert "incomplete" in result["warnings"][0]


def test_what_is_no_trace_says_so(cli, tmp_path):
    (tmp_path / "notes").write_text("a few lines of text, long enough for a header")
    assert "not an accelscope trace" in cli("trace", "summary", tmp_path / "notes", status=2).stderr
    assert "a directory" in cli("trace", "summary", tmp_path, status=2).stderr
    assert "cannot be read" in cli("trace", "summary", tmp_path / "absent", status=2).stderr


def test_a_version_1_file_still_reads(summary):
    result = summary(Path(__file__).parent / "data" / "version1.ascope")
    expected = {"tile": (1, 99_010, 99_010), "copy": (1, 490, 490), "load": (2, 400, 400)}
    assert totals(result) == expected
    assert (result["events"], result["dropped"], result["complete"]) == (14, 2, True)
    assert (result["host"], result["counters"][0]["sum"], result["stall_ns"]) == (
        "example",
        64,
        1000,
    )


def test_the_slowest_of_very_many_blocks(new_trace, summary):
    trace = new_trace().run(("B", "work", 0), block=7, warp=1)
    for block in range(40_000):
        trace.scope("work", block, block + block % 1000, block=block, last=True)
    trace.run(("E", "work", 5000), block=7, warp=1)
    first, second, *_ = summary(trace.close())["slowest_blocks"]
    assert (first["block"], first["duration_ns"], second["duration_ns"]) == (7, 5000, 999)
