"""The profiler's JSON as it is really written: whatever an import leaves out, it counts."""

import gzip
import json
import os
import random
import subprocess

import pytest

DATE = 1_700_000_000_000_000


def span(name, start, length, **more):
    return {"ph": "X", "name": name, "pid": 100, "tid": 100, "ts": start, "dur": length, **more}


def kernel(name, start, length, category="kernel"):
    return span(name, start, length, cat=category, pid=0, tid=7)


def text_of(events, **options):
    return json.dumps({"schemaVersion": 1, "traceEvents": events, "traceName": "x"}, **options)


@pytest.fixture
def load(cli, tmp_path):
    def run(content, name="trace"):
        content = text_of(content) if isinstance(content, list) else content
        source = tmp_path / f"{name}.json"
        source.write_bytes(content.encode() if isinstance(content, str) else content)
        cli("trace", "import", source, "-o", tmp_path / name)
        return tmp_path / name

    return run


def totals(result):
    return {scope["name"]: scope["total_ns"] for scope in result["scopes"]}


def test_a_kernel_does_not_hide_behind_its_operator(load, cli, summary):
    def run(length):
        events = [span("fused", DATE, 96), kernel("fused", DATE + 110, length)]
        events += [
            span("step", DATE - 10, 200),
            kernel("step", DATE + 110, 4, "gpu_user_annotation"),
        ]
        return load([*events, kernel("gemm", DATE + 150, 1)], f"took{length}")

    assert totals(summary(run(2))) == {
        "fused": 96_000,
        "fused (device)": 2000,
        "step": 200_000,
        "step (device)": 4000,
        "gemm": 1000,
    }
    cli("trace", "diff", run(2), run(4), "--threshold", 5, status=1)


def test_an_annotation_holds_a_kernel_of_the_same_times(load, summary):
    trace = load([kernel("gemm", 1, 4), kernel("step", 1, 4, "gpu_user_annotation")])
    assert {s["name"]: s["self_ns"] for s in summary(trace)["scopes"]} == {"gemm": 4000, "step": 0}


def test_addresses_in_names_do_not_crowd_out_a_kernel(load, summary):
    calls = [span(f"<built-in method to of Tensor object at {i:#x}>", i, 1) for i in range(9000)]
    result = summary(load([*calls, kernel("gemm", 0, 5)]))
    assert totals(result) == {"<built-in method to of Tensor object>": 9_000_000, "gemm": 5000}


def test_a_gate_does_not_pass_on_names_that_share_a_row(load, cli):
    def run(length):
        calls = [span(f"call {i}", i * 200, 100) for i in range(9000)]
        return load([*calls, span("gemm", 2_000_000, length)], f"took{length}")

    gate = ["trace", "diff", run(1000), run(3000), "--threshold", 5]
    assert "share a row" in cli(*gate, status=1).stderr
    assert "1 of 1 scopes grew" in cli(*gate, "--scope", "gemm", status=1).stderr


def test_levels_keep_their_fractions(load, cli, summary):
    levels = [{"load": 0.05, "bytes": 2**60}, {"load": 1, "bytes": 3}, {"load": 0.45}]
    trace = load([span("gpu", time, 0, ph="C", args=args) for time, args in enumerate(levels)])
    ranges = {gauge["name"]: (gauge["min"], gauge["max"]) for gauge in summary(trace)["gauges"]}
    assert ranges == {"gpu load": (0.05, 1), "gpu bytes": (3, 2**60)}
    assert "0.05" in cli("trace", "summary", trace).stdout
    assert ",0.45\n" in cli("trace", "export", trace, "--format", "csv", "-o", "-").stdout
    chrome = json.loads(cli("trace", "export", trace, "--format", "chrome", "-o", "-").stdout)
    values = {event["args"]["value"] for event in chrome["traceEvents"] if event["ph"] == "C"}
    assert values == {0.05, 1, 0.45, 3, 2**60}


def test_a_file_larger_than_memory_is_read(build_dir, summary, tmp_path):
    spaces = gzip.compress(b" " * 2**20)
    record = json.dumps(span("last", 1, 5)).encode()
    (tmp_path / "big.gz").write_bytes(
        gzip.compress(b'{"traceEvents":[') + spaces * 400 + gzip.compress(record + b"]}")
    )
    command = [build_dir / "bin/accelscope", "trace", "import", "big.gz", "-o", "big"]
    limited = ["sh", "-c", 'ulimit -v 262144; exec "$@"', "sh"]
    subprocess.run([*limited, *command], cwd=tmp_path, check=True)
    assert totals(summary(tmp_path / "big")) == {"last": 5000}


def test_what_is_left_out_is_counted(load, cli, summary):
    events = [span("launch", DATE, 6), kernel("gemm", DATE + 10, 90), kernel("gemm", 0, 0)]
    events += [kernel("gemm", 0, 0), span("odd", DATE, -1), span("open", DATE, 0, ph="B")]
    trace = load([*events, span("arrow", DATE, 0, ph="s"), span("object", DATE, 0, ph="N")])
    result = summary(trace)
    assert (result["span_ns"], result["events"], result["dropped"]) == (100_000, 4, 4)
    for count in ("2 records whose", "1 scopes that end", "1 unbal", "1 ends of", "1 records of"):
        assert f"left out {count}" in " ".join(result["warnings"])
    cli("trace", "diff", trace, trace, "--threshold", 5, status=1)


def test_async_scopes_pair_by_id_across_threads(load, summary):
    halves = [("e", 1, 920, 2), ("b", 1, 20, 1), ("b", 2, 30, 1), ("e", 2, 40, 1)]
    events = [span("AllReduce", ts, 0, ph=ph, id=key, tid=tid) for ph, key, ts, tid in halves]
    (scope,) = summary(load(events))["scopes"]
    assert (scope["async"], scope["min_ns"], scope["max_ns"]) == (True, 10_000, 900_000)


@pytest.mark.parametrize(
    "name", ['block "one"', 'a " b', "back\\", 'x"}, "y', 'x"} y', "two\nlines"]
)
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("place", range(3))
def test_a_name_that_breaks_its_record_spares_the_others(load, summary, name, indent, place):
    events = [span("good", 1, 5), span("good", 10, 5)]
    events.insert(place, span("NAME", 7, 1, args={"dims": [[1], {"a": 2}, {"b": 3}, 4]}))
    text = text_of(events, indent=indent)
    line = text[: text.index("NAME")].count("\n") + 1
    result = summary(load(text.replace("NAME", name)))
    assert (totals(result), result["dropped"]) == ({"good": 10_000}, 1)
    assert result["warnings"][0].endswith(f"at line {line}")


def test_files_as_tools_save_them(load, cli, summary):
    text = text_of([span("café \x1b[31m", 1, 5)], ensure_ascii=False)
    members = gzip.compress(text[:20].encode()) + gzip.compress(text[20:].encode())
    for content in (members, text.encode("utf-8-sig"), text.encode("utf-16")):
        assert totals(summary(load(content))) == {"café \x1b[31m": 5000}
    latin = load(text.encode("latin-1"))
    assert "caf\ufffd \\x1b[31m,1," in cli("trace", "summary", latin, "--csv").stdout


def test_another_format_is_told_which_are_read(cli, tmp_path):
    (tmp_path / "other.pb").write_bytes(b"\n)\x12\r/device:GPU:0\x1a\x18\x12\tStream #7\x08\x01")
    error = cli("trace", "import", tmp_path / "other.pb", "-o", tmp_path / "x", status=2).stderr
    assert "torch.profiler" in error and "--layout" not in error


def test_more_records_than_memory_holds_are_sorted_from_a_pipe(build_dir, summary, tmp_path):
    command = [build_dir / "bin/accelscope", "trace", "import", "/dev/stdin", "-o", tmp_path / "x"]
    order = random.Random(1).sample(range(600_000), 600_000)
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True, encoding="utf-8") as process:
        process.stdin.write("[")
        for name, start, length in (("é€", 1, 2), ("outer", 0, 5)):
            process.stdin.writelines(
                f'{{"ph":"X","name":"{name}","ts":{i * 10 + start},"dur":{length}}},' for i in order
            )
        process.stdin.write(" " * 2**23 + "{}]")
    assert process.returncode == os.EX_OK
    scopes = summary(tmp_path / "x")["scopes"]
    assert [(s["name"], s["count"], s["self_ns"]) for s in scopes] == [
        ("outer", 600_000, 1_800_000_000),
        ("é€", 600_000, 1_200_000_000),
    ]
