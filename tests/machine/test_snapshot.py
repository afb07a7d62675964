import json
from pathlib import Path

import pytest
from machines import GIB, amd_card, drm_client, owned_by

SAMPLE = Path(__file__).parent / "data" / "snapshot-v1.json"


def upper_keys(value):
    if isinstance(value, dict):
        return {key.upper(): upper_keys(child) for key, child in value.items()}
    return [upper_keys(item) for item in value] if isinstance(value, list) else value


def test_version_1_replays_in_every_view(cli):
    def run(*args):
        return cli(*args, "--snapshot", SAMPLE).stdout

    (gpu,) = json.loads(run("info", "--json", "-i", "cuda:0"))["devices"]
    assert (gpu["memory"]["used_bytes"], gpu["sources"]["compute_units"]) == (3 * GIB, "catalog")
    assert "4194400" in run("memory", "--processes")
    assert "nvidia: ok" in run("doctor")
    assert run("pick").startswith("CUDA_VISIBLE_DEVICES=GPU-abcd")


@pytest.mark.parametrize("form", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_saved_forms(cli, tmp_path, form):
    text = json.dumps(upper_keys(json.loads(SAMPLE.read_text())), indent=1)
    (tmp_path / "saved").write_bytes(text.replace("\n", "\r\n\r\n").encode(form))
    assert (
        cli("info", "--snapshot", tmp_path / "saved").stdout
        == cli("info", "--snapshot", SAMPLE).stdout
    )


def test_users_and_command_lines_only_when_asked(tree, tmp_path):
    files = {
        "proc/7/cmdline": "python\0--token=secret\0",
        "proc/7/status": "Name:\tpython\nUid:\t54321\t54321\n",
        "proc/7/fdinfo/3": "drm-pdev:\t0000:0a:00.0\ndrm-memory-vram:\t1 MiB\n",
    }
    machine = tree(amd_card() | files)
    full = machine.run("snapshot", "-o", "-", "--with-users").stdout
    (process,) = json.loads(full)["devices"][0]["processes"]
    assert (process["user"], process["command"]) == ("54321", "python --token=secret")
    (tmp_path / "full").write_text(full)
    again = machine.cli("snapshot", "-o", "-", "--snapshot", tmp_path / "full").stdout
    for text in (machine.run("snapshot", "-o", "-").stdout, again):
        assert not any(private in text for private in ("secret", '"54321"', str(tmp_path)))


def test_the_output_is_never_the_input_and_survives_a_failure(cli, tmp_path):
    file = tmp_path / "machine.json"
    file.write_text(SAMPLE.read_text())
    cli("snapshot", "--snapshot", file, "-o", file, status=2)
    cli("snapshot", "-i", "nothing", "-o", file, status=2)
    cli("snapshot", "-o", tmp_path / "missing" / "file", status=2)
    assert file.read_text() == SAMPLE.read_text()
    assert list(tmp_path.iterdir()) == [file]


BAD = {
    "is not a snapshot, or is cut short": lambda text: text[:500],
    'needs "schema"': lambda text: "[]",
    "schema 2, which is newer": lambda text: text.replace('"schema": 1', '"schema": 2'),
    '"devices.0.memory.used_bytes" must be a whole': lambda text: text.replace(str(3 * GIB), "-1"),
    "an id that no other has": lambda text: text.replace('"id": "nvidia:0"', '"id": ""'),
    "limit of 32 levels of nesting": lambda text: "[" * 100_000,
    "more than the limit of 500000 values": lambda text: "[" + "0," * 2_000_000 + "0]",
    "limit of 20000 keys in one object": lambda text: "{" + '"a":0,' * 20_001,
    "line ends and tabs after byte 4": lambda text: '{"a":' + "\n" * 500_001 + "x",
    "limit of 1048576 bytes in one value": lambda text: "[" + "1" * (2 << 20),
    "larger than the limit": lambda text: " " * (17 << 20),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_snapshot_names_the_cause(cli, tmp_path, message):
    (tmp_path / "bad").write_text(BAD[message](SAMPLE.read_text()))
    error = cli("memory", "--snapshot", tmp_path / "bad", status=2).stderr
    assert f"{tmp_path}/bad: " in error
    assert message in error


def test_nonsense_in_a_snapshot_is_not_shown_as_fact(cli, tmp_path):
    machine = json.loads(SAMPLE.read_text())
    machine["devices"][0]["memory"]["free_bytes"] = 2**50
    (tmp_path / "edited").write_text(json.dumps(machine))
    assert "free is unknown (invalid" in cli("--snapshot", tmp_path / "edited").stdout


def test_two_thousand_processes_with_owners_replay(tree, cli, tmp_path):
    uid = "a" * 32
    files = amd_card() | {f"var/log/pods/space_pod_{uid}/log": ""}
    for pid in range(1, 2001):
        files |= drm_client(pid, "a", 1024, keys="drm-engine-gfx:\t5 ns\n")
        files |= owned_by(pid, 1000, f"0::/kubepods/pod{uid}/{'b' * 64}")
    file = tmp_path / "saved"
    tree(files).run("snapshot", "--with-users", "--timeout", 60, "-o", file)
    assert cli("info", "--with-users", "--json", "--snapshot", file).stdout == file.read_text()
