import gzip
import json
import struct
from pathlib import Path

import pytest

NAMES = {
    "events": [
        {"id": 7001, "name": "conv", "start": True},
        {"id": 5002, "name": "conv", "start": False},
    ]
}
# Three scopes of 100, 200 and 300 cycles, and an id with no name.
RECORDS = [
    (7001, 1000),
    (5002, 1100),
    (7001, 2000),
    (5002, 2200),
    (99, 2500),
    (7001, 3000),
    (5002, 3300),
]
DATA = Path(__file__).parent / "data"
PROFILE = (DATA / "aie_profile.csv").read_text()
DEBUG = (DATA / "aie_debug.csv").read_text()


def timeline(records, minor=1, **header):
    header = {"schema_version": {"major": 1, "minor": minor}, "clock_freq_MHz": 1000, **header}
    return json.dumps(
        {"header": header, "record_timer_ts": [{"id": i, "cycle": c} for i, c in records]}
    )


def raw(layout, records, size=0):
    words = [len(records)] if layout == "counted" else []
    for number, cycle in records:
        words += (
            [number, cycle >> 32, cycle % 2**32] if layout == "triples" else [number, cycle % 2**32]
        )
    return struct.pack(f"<{len(words)}I", *words).ljust(size, b"\0")


def later(cycles):
    return [(number, cycle + cycles) for number, cycle in RECORDS]


@pytest.fixture
def output(tmp_path):
    return tmp_path / "imported.ascope"


@pytest.fixture
def load(cli, summary, tmp_path, output):
    """Imports the contents, and gives the summary or, with a status, the error."""

    def run(*contents, args=(), names=NAMES, status=0):
        paths = [tmp_path / f"input{i}" for i in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        if names:
            (tmp_path / "names.json").write_text(json.dumps(names))
            args = [*args, "--names", tmp_path / "names.json"]
        result = cli("trace", "import", *paths, "-o", output, *args, status=status)
        return result.stderr if status else summary(output)

    return run


def conv(result):
    scope = result["by_name"]["conv"]
    return scope["count"], scope["total_ns"], result["span_ns"]


@pytest.mark.parametrize("start", [0, 2**32 - 2100])
@pytest.mark.parametrize("turn", [0, 3])
@pytest.mark.parametrize("form", ["1.0", "1.1", "counted", "pairs", "triples"])
def test_timers_and_buffers_that_wrap(load, form, turn, start):
    records = later(start)[turn:] + later(start)[:turn]
    if form == "1.0":
        result = load(timeline([(i, cycle % 2**32) for i, cycle in records], minor=0))
    else:
        result = load(timeline(records) if form == "1.1" else raw(form, records))
    assert conv(result) == (3, 600, 2300)
    assert result["instants"] == [{"name": "#99", "kind": "instant", "count": 1}]
    assert ["overwritten" in warning for warning in result["warnings"]] == [True] * (turn != 0)


@pytest.mark.parametrize("layout", ["counted", "pairs", "triples"])
@pytest.mark.parametrize("cleared", [True, False])
def test_successive_syncs(load, layout, cleared):
    records = later(2**32 - 2100)
    syncs = records[:3], records[3 if cleared else 0 :]
    result = load(*(raw(layout, sync, 4096) for sync in syncs))
    assert (conv(result), result["events"], result["warnings"]) == ((3, 600, 2300), 7, [])


def test_nothing_is_paired_across_overwritten_records(load):
    syncs = RECORDS[:1], [(5002, 3300), (5002, 2200), (7001, 3000)]
    result = load(*(raw("triples", sync) for sync in syncs), args=["--layout", "triples"])
    assert (conv(result)[:2], result["unbalanced"]) == ((1, 300), 2)


@pytest.mark.parametrize("args", [[], ["--segments", 2]])
def test_segments_are_tracks(load, args):
    content = raw("triples", RECORDS, 256) + raw("triples", later(50), 256)
    assert conv(load(content, args=args)) == (6, 1200, 2350)


def test_contexts_clock_rates_and_frames(load):
    assert conv(load(timeline(RECORDS), timeline(later(50)))) == (6, 1200, 2350)
    assert conv(load(timeline(RECORDS, clock_freq_MHz=500))) == (3, 1200, 4600)
    assert conv(load(raw("pairs", RECORDS), args=["--clock-mhz", 2000])) == (3, 300, 1150)
    framed = timeline([(10485760, 5), *RECORDS, (11534336, 4005)])
    assert load(framed, args=["--frames"])["by_name"]["frame"]["self_ns"] == 3400


@pytest.mark.parametrize("entry", ["[ ]", '[""]', "[{}]", '[{"": }]', ""])
def test_an_empty_list(load, entry):
    result = load(f'{{"header": {{}}, "record_timer_ts": {entry}\n}}\n')
    assert result["events"] == 0
    assert "holds no records" in result["warnings"][0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_as_people_save_them(load, encoding):
    text = "\r\n" + timeline(RECORDS).upper().replace(", ", ",\r\n")
    assert conv(load(text.encode(encoding))) == (3, 600, 2300)


@pytest.mark.parametrize(
    ("content", "args", "message"),
    [
        (struct.pack("<6I", 1, 2, 3, 3, 2, 4), ["--layout", "svg"], "counted, pairs or triples"),
        (struct.pack("<3I", 1, 0, 500), [], "ambiguous"),
        (raw("counted", RECORDS)[:-8], ["--layout", "counted"], "count at byte 0 is 7"),
        (raw("pairs", RECORDS)[:-3], ["--layout", "pairs"], "record at byte 48 is cut"),
        (raw("triples", RECORDS)[:-2], [], "record at byte 72 is cut"),
        (timeline(RECORDS)[:-9], [], "not valid JSON at byte"),
        (timeline([(1, -4)]), [], 'entry 1: cycle "-4"'),
        (timeline(RECORDS, clock_freq_MHz=0), [], "give --clock-mhz"),
        (timeline(RECORDS).replace('"major": 1', '"major": 2'), [], "schema version 2"),
        ('{"a":' * 100_000, [], "limit of 64"),
        ('[{"name":"' + "x" * 2**22 + '"}]', [], "limit of 4 MiB"),
        (gzip.compress(b"{}")[:-4] + b"\xff" * 4, [], "gzip data is cut or broken"),
        (PROFILE[:-12], [], "line 16: has 5 cells"),
        ("some notes", [], "is not XRT's"),
        ("", [], "is empty"),
    ],
    ids=range(15),
)
def test_bad_input_says_why_and_writes_nothing(load, output, content, args, message):
    assert message in load(content, args=args, status=2)
    assert not output.exists()


def test_xrt_export_gives_the_ids_back(load, cli, output):
    records = [*RECORDS, (2**32 - 1, 4000)]
    load(timeline(records))
    text = cli("trace", "export", output, "--format", "xrt", "-o", "-").stdout
    assert [(r["id"], r["cycle"]) for r in json.loads(text)["record_timer_ts"]] == records


def test_our_own_scopes_survive_xrt_and_chrome(load, cli, new_trace):
    trace = new_trace(simulated=True).scope("conv", 0, 100).scope("conv", 50, 400, warp=1).close()
    for form in ("xrt", "chrome"):
        result = load(cli("trace", "export", trace, "--format", form, "-o", "-").stdout, names=None)
        assert (conv(result), result["simulated"]) == ((2, 450, 400), True)
        assert result["by_name"]["conv"]["max_ns"] == 350


def test_aie_profile_becomes_counters(load):
    result = load(PROFILE, names=None)
    assert {counter["name"]: counter["sum"] for counter in result["counters"]} == {
        "tile(3,0) events 28-28": 2**32 + 704,
        "tile(4,0) events 22-22 payload 2": 9,
    }
    assert (result["span_ns"], result["sources"][0]["name"]) == (1_250_000, "board (AIE Profile)")


def test_aie_debug_becomes_values(load, cli, output):
    load(DEBUG, names=None)
    lines = cli("trace", "tail", output).stdout.splitlines()
    assert [line.split("registers: ")[1] for line in lines] == [
        "tile(1,2) cm_core_status = 0x201",
        "tile(1,2) cm_core_status.Enable = 1",
    ]


def test_every_phase_of_a_chrome_trace(load):
    result = load((DATA / "torch.json").read_text(), names=None)
    assert {s["name"]: s["total_ns"] for s in result["scopes"]} == {"step": 39_000, "gemm": 20_000}
    assert (result["instants"][0]["name"], result["gauges"][0]["max"]) == ("mark", 4)


def test_torch_kernels_show_beside_ours(load, cli, output, new_trace, perfetto, tmp_path):
    base = 1_790_000_000_000_000_000
    kernels = [("gemm", 5_000_000_000.001, 10), ("ncclAllReduce", 5_000_000_008, 4.5)]
    events = [{"ph": "X", "name": n, "pid": 0, "tid": 7, "ts": t, "dur": d} for n, t, d in kernels]
    for name, key, text in (
        ("process_name", "name", "python"),
        ("process_labels", "labels", "GPU 0"),
        ("thread_name", "name", "stream 7 "),
    ):
        events.append({"ph": "M", "name": name, "pid": 0, "tid": 7, "args": {key: text}})
    profile = {"traceEvents": events, "baseTimeNanoseconds": base, "distributedInfo": {"rank": 1}}
    load(gzip.compress(json.dumps(profile).encode()), names=None)
    ours = new_trace(origin=("a", base + 5 * 10**12, 400)).scope("tile", 400, 900).close()
    cli("trace", "merge", ours, output, "-o", tmp_path / "all")
    result = perfetto(tmp_path / "all")
    assert result.spans == [("tile", 0, 500), ("gemm", 1, 10_001), ("ncclAllReduce", 8000, 12_500)]
    assert result.slices[-1].row == ("rank 1 python GPU 0 [imported.ascope]", "stream 7")


def test_the_captured_npu_timeline(captures, cli, summary, output):
    source = captures / "npu-timeline" / "record_timer_ts.json"
    names = source.with_name("dpu_timestamp_info.json")
    warning = cli("trace", "import", source, "--names", names, "-o", output).stderr
    assert "wrapped at record 8216" in warning
    result = summary(output)
    scopes = result["scopes"]
    assert (result["events"], result["span_ns"]) == (16_384, 1_192_533_484)
    assert (sum(scope["count"] for scope in scopes), len(scopes)) == (7_524, 113)
    longest = [scopes[0][key] for key in ("name", "count", "total_ns")]
    assert longest == ["subgraph_(images)_upload_0", 66, 144_822_718]
    records = json.loads(source.read_text())["record_timer_ts"]
    exported = json.loads(cli("trace", "export", output, "--format", "xrt", "-o", "-").stdout)
    assert exported["record_timer_ts"] == records[8216:] + records[:8216]


def test_a_name_without_its_end_is_reported(load):
    result = load(timeline(RECORDS), names={"events": NAMES["events"][:1]})
    assert '"conv" only a start or an end' in result["warnings"][0]
