import csv
import json
import os
import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import accelscope
import numpy as np
import pytest
from accelscope import errors, trace


def run_python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


def test_a_query_imports_nothing_else():
    code = """import sys
before = set(sys.modules)
import accelscope
accelscope.device("host").memory_info()
print(sorted(set(sys.modules) - before - set(sys.builtin_module_names)))"""
    assert run_python(code) == "['accelscope', 'accelscope._core']"


def test_the_stubs_match_the_extension(tmp_path):
    stubgen = [sys.executable, "-m", "nanobind.stubgen", "-q", "-m", "accelscope._core"]
    subprocess.run([*stubgen, "-o", tmp_path / "new.pyi"], check=True)
    kept = Path(accelscope.__file__).with_name("_core.pyi").read_text()
    assert kept == (tmp_path / "new.pyi").read_text(), "build the target python_stubs"


def test_every_public_name_exists():
    assert all(hasattr(accelscope, name) for name in accelscope.__all__)
    assert not hasattr(accelscope, "no_such_name")
    assert Path(accelscope.get_include(), "accelscope/recorder.hpp").is_file()


def test_memory_info_unpacks_and_pickles():
    info = accelscope.device("sim:mi300x").memory_info()
    free, total = info
    assert free == total == info[-1] == 192 << 30
    assert info.simulated
    assert pickle.loads(pickle.dumps(info)) == info
    assert not accelscope.device("host").memory_info().simulated


def test_unknown_values_are_none_with_a_reason(cli):
    info = accelscope.device("sim:mi300x:cpx").info()
    assert info.temperature_celsius is None
    assert "unsupported" in info.unknown["temperature_celsius"]
    assert info.memory.sources["total_bytes"] == "simulated"
    assert [part.dies for part in info.partitions] == [1] * 8
    printed = json.loads(cli("info", "-i", "sim:mi300x:cpx", "--json").stdout)["devices"][0]
    assert json.loads(info.to_json())["memory"] == printed["memory"]


def test_a_snapshot_replays(tmp_path):
    (tmp_path / "m.json").write_text(accelscope.System.current().read(["sim:mi300x"]).to_json())
    replayed = accelscope.System.from_snapshot(tmp_path / "m.json")
    assert replayed.devices() == [accelscope.device("sim:mi300x")]


def test_errors_have_their_own_types():
    with pytest.raises(ValueError, match="nonsense") as raised:
        accelscope.device("nonsense")
    assert isinstance(raised.value, errors.BadInputError)
    with pytest.raises(TypeError):
        accelscope.device(1.5)


@pytest.mark.parametrize(
    ("kind", "index", "hip", "started", "selector"),
    [
        ("cuda", 1, None, False, "cuda:1"),
        ("cuda", None, None, False, "cuda:0"),
        ("cuda", None, None, True, "cuda:3"),
        ("cuda", 2, "6.2", False, "hip:2"),
        ("xpu", None, None, False, "xpu:0"),
    ],
)
def test_torch_devices_become_selectors(monkeypatch, tmp_path, kind, index, hip, started, selector):
    cuda = SimpleNamespace(is_initialized=lambda: started, current_device=lambda: 3)
    torch = SimpleNamespace(cuda=cuda, version=SimpleNamespace(hip=hip))
    monkeypatch.setitem(sys.modules, "torch", torch)
    with pytest.raises(errors.BadInputError, match=selector):
        accelscope.System(root=tmp_path).device(SimpleNamespace(type=kind, index=index))
    assert accelscope.device(SimpleNamespace(type="cpu", index=None)).id == "host"


def test_chips():
    assert accelscope.total_dies("mi300x", "cpx") == 1
    assert {chip.vendor for chip in accelscope.chips("amd")} == {"amd"}
    assert accelscope.Catalog().find("MI300X").memory.size_bytes == 192 << 30
    assert accelscope.Catalog().find("nothing") is None


def test_a_session_records_host_events(tmp_path):
    path = tmp_path / "host.ascope"
    with accelscope.Session(path, device="host", timeout=1.5) as session:
        assert session.timeline() > 0
        for _ in range(3):
            with session.scope("step"):
                session.instant("é")
    loaded = trace.load(path)
    assert loaded.info.complete
    assert loaded.info.pid == os.getpid()
    assert loaded.events.kind[loaded.named("step")].tolist() == [0, 1] * 3
    assert loaded.named("é").sum() == 3
    summary = trace.summarize(path)
    assert [(scope.name, scope.count) for scope in summary.scopes] == [("step", 3)]
    assert [change.percent for change in trace.diff(summary, summary)] == [0]
    (tmp_path / "copy.ascope").write_bytes(path.read_bytes())
    trace.merge([path, tmp_path / "copy.ascope"], tmp_path / "both.ascope")
    assert trace.summarize(tmp_path / "both.ascope").events == 2 * summary.events
    with pytest.raises(errors.BadInputError, match="timeout"):
        accelscope.Session(device="host", timeout=float("nan"))


def test_arrays_hold_what_the_export_holds(cli, tmp_path):
    path = tmp_path / "numbered.ascope"
    cli("selftest", "-i", "host", "--events", 200_000, "-o", path)
    times = trace.load(path).events.time_ns  # It outlives its Trace.
    chunks = list(trace.read_chunks(path, events=1))
    assert len(chunks) > 1
    assert np.array_equal(np.concatenate([chunk.events.time_ns for chunk in chunks]), times)
    assert len(times) == trace.summarize(path).events == 200_000
    trace.export(path, tmp_path / "out.csv", "CSV")
    with open(tmp_path / "out.csv") as file:
        assert sum(1 for _ in csv.DictReader(file)) >= 100_000
    with pytest.raises(errors.BadInputError, match="perfetto, chrome"):
        trace.export(path, tmp_path / "out", "pdf")


def test_health_and_arithmetic():
    chip = accelscope.device("sim:h200")
    assert chip.info().health.verdict is None
    health = chip.info(health=True).health
    assert (health.verdict, health.sources["verdict"], health.reasons) == (
        "healthy",
        "simulated",
        [],
    )
    assert health.unknown["ecc_corrected"].startswith("unsupported")
    peaks = {
        peak.type: peak.operations_per_second for peak in accelscope.chips("h200")[0].arithmetic
    }
    assert peaks["bf16"] == 989 * 10**12
