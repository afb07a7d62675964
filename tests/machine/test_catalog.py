import json

import pytest
from machines import GIB, uevent

NEW = """\
vendor: acme
chips:
  - chip: rocket
    name: Acme Rocket
    pci: {physical: ["abcd:0001"]}
    dies: 4
    memory: {size: 20GiB}
    compute_partitions: {SPX: 1, CPX: 4}
"""
SAVED_FORMS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "upper case": lambda text: text.upper().replace("ACME ROCKET", "Acme Rocket").encode(),
    "markers": lambda text: f"---\n{text}...\n".encode(),
}


@pytest.fixture
def save(tmp_path):
    def write(content):
        path = tmp_path / "chips.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def chips(cli, *args, env=None):
    return json.loads(cli("chips", *args, "--json", env=env).stdout)["chips"]


def test_the_built_in_catalog(cli):
    assert cli("chips", "check").stdout.count("no problems") == 5
    listed = chips(cli)
    assert len({chip["chip"] for chip in listed}) == len(listed) >= 60
    ids = [one for chip in listed for one in chip["physical_ids"] + chip["virtual_ids"]]
    assert len(ids) == len(set(ids))
    for chip in listed:
        assert chip["sources"], chip["chip"]
        assert all(" " in source or "/" in source for source in chip["sources"]), chip["chip"]
    for args in ([], ["mi300x", "--partition", "cpx"]):
        assert max(map(len, cli("chips", *args).stdout.splitlines())) <= 80


def test_a_partition(cli):
    (chip,) = chips(cli, "MI300x", "--partition", "cpx")
    assert (chip["dies"], chip["partitions"], chip["dies_per_partition"]) == (8, 8, 1)
    assert "SPX, TPX, CPX" in cli("chips", "mi300a", "--partition", "dpx", status=2).stderr
    assert 'did you mean "mi300x"' in cli("chips", "mi3000x", status=2).stderr


def test_a_mode_alone_lists_the_chips_that_have_it(cli):
    assert [chip["chip"] for chip in chips(cli, "--partition", "tpx")] == ["mi300a"]


def test_a_new_chip_needs_yaml_alone(tree, save):
    machine = tree({"sys/bus/pci/devices/a/uevent": uevent("", "ABCD:0001", pci_class="120000")})
    (device,) = machine.devices("--catalog", save(NEW))
    assert (device["name"], device["memory"]["total_bytes"]) == ("Acme Rocket", 20 * GIB)


def test_an_override_changes_only_what_it_names(cli, save):
    env = {"ACCELSCOPE_CATALOG": str(save("chips: [{chip: H200, memory: {size: 1 tb}}]"))}
    (chip,) = chips(cli, "h200", env=env)
    assert (chip["memory"]["size_bytes"], chip["memory"]["type"]) == (1024 * GIB, "HBM3e")
    assert len(chips(cli, env=env)) == len(chips(cli))


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_forms(cli, save, form):
    clean = chips(cli, "rocket", "--catalog", save(NEW))
    assert chips(cli, "rocket", "--catalog", save(SAVED_FORMS[form](NEW))) == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("physical", "virutal", ':5: unknown key "virutal" (did you mean "virtual"?)'),
        ("CPX: 4", "CPX: 8", ':8: "CPX": 8 partitions do not divide the 4 dies'),
        ("dies: 4", "tflops: {bf61: 9}", ':6: unknown data type "bf61"'),
        ("size: 20GiB", "measured: {total: 1GiB, reserved: 2GiB}", ':7: "measured" must be'),
        ("dies: 4", "dies: four", ':6: "dies" must be a whole number'),
        ("dies: 4", "dies: 4\n    Dies: 4", ':7: duplicate key "Dies"'),
        ("20GiB", "20", ':7: "size" must be a size with its unit'),
        ('0001"]', '0001"], virtual: "ABCD:0001"', ":5: duplicate PCI id abcd:0001"),
        ("4}\n", "4}\n  - chip: Rocket\n", ':9: duplicate chip "rocket" (first on line 3)'),
        (
            "4}\n",
            "4}\n    memory_partitions: {NPS4: {partitions: 4, with: [SPX]}}",
            ':9: "NPS4" with "SPX" is an illegal pair',
        ),
        ("4}\n", "4}\n    memory_partitions: {NPS1: {with: [QPX]}}", "has no such compute mode"),
        (
            "size: 20GiB",
            "clock_mhz: 1300, bus_width_bits: 8192, transfers_per_clock: 2, bandwidth_gb_s: 5300",
            ':7: "bandwidth_gb_s" is 5300, but 1300 MHz x 8192 bits x 2 gives 2662.4',
        ),
        ("vendor: acme", "schema: 2\nvendor: acme", ':1: "schema" 2 is newer'),
        ("vendor: acme", "", ':3: missing key "vendor"'),
        ("{size", "[size", "chips.yaml:7:"),
        (NEW, "", ":1: "),
        ("    dies", "\tdies", "indent with spaces, not tabs"),
    ],
)
def test_a_problem_is_named_with_its_line(cli, save, old, new, message):
    path = save(NEW.replace(old, new))
    for command in (["chips", "check", path], ["info", "--catalog", path]):
        result = cli(*command, status=2)
        assert f"{path}:" in result.stderr
        assert message in result.stderr
        assert result.stdout == ""


LIMITS = {
    "size": "#" * (2 << 20),
    "nesting": "chips: " + "[" * 100 + "]" * 100,
    "brackets": "[" * 1_000_000,
    "aliases": "a0: &a0 [x, x]\n"
    + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
}


@pytest.mark.parametrize("limit", LIMITS)
def test_limits(cli, save, limit):
    assert "the limit of" in cli("chips", "check", save(LIMITS[limit]), status=2).stderr


EIGHT = {"spx": 8, "dpx": 4, "qpx": 2, "cpx": 1}
SIX = {"spx": 6, "tpx": 2, "cpx": 1}
FOUR = {"spx": 4, "dpx": 2, "cpx": 1}


@pytest.mark.parametrize(
    ("name", "device_id", "arch", "dies"),
    [
        ("mi100", 0x738C, "gfx908", {}),
        ("mi210", 0x740F, "gfx90a", {}),
        ("mi250", 0x740C, "gfx90a", {}),
        ("mi250x", 0x7408, "gfx90a", {}),
        ("mi300a_a0", None, None, SIX),
        ("mi300x_a0", None, None, EIGHT),
        ("mi300a_a1", 0x74A0, "gfx942", SIX),
        ("mi300x_a1", 0x74A1, "gfx942", EIGHT),
        ("mi300xhf", 0x74A9, "gfx942", EIGHT),
        ("mi308x", 0x74A2, "gfx942", FOUR),
        ("mi308xhf", 0x74A8, "gfx942", FOUR),
        ("mi325x", 0x74A5, "gfx942", EIGHT),
        ("mi350", 0x75A0, "gfx950", EIGHT),
        ("mi355", 0x75A3, "gfx950", EIGHT),
        ("mi358", 0x75A2, "gfx950", EIGHT),
        ("mi350p", 0x75A8, None, FOUR),
        ("rdna35_point_1", 0x150E, "gfx1150", {}),
        ("rdna35_halo", 0x1586, "gfx1151", {}),
        ("rdna35_point_2", 0x1114, "gfx1152", {}),
    ],
)
def test_amds_own_names(cli, name, device_id, arch, dies):
    (chip,) = chips(cli, name)
    assert {
        m["name"].lower(): chip["dies"] // m["partitions"] for m in chip["compute_modes"]
    } == dies
    if device_id is None:
        assert name in chip["note"]
    else:
        assert f"1002:{device_id:x}" in chip["physical_ids"] + chip["shared_ids"]
        assert chip["arch"] == arch and (arch or "target" in chip["note"])


def test_filtering_and_sorting(cli):
    large = chips(cli, "--min-memory", "140 GiB", "--sort", "memory")
    sizes = [chip["memory"]["size_bytes"] for chip in large]
    assert sizes == sorted(sizes, reverse=True) and min(sizes) == 141 * GIB
    found = chips(
        cli,
        "nvidia",
        "--where",
        "bf16 >= 989",
        "--where",
        "bandwidth=4.8TB/s",
        "--where",
        "power<701W",
    )
    assert [chip["chip"] for chip in found] == ["h200"]
    assert "TFLOPS" in cli("chips", "--sort", "FP8").stdout
    assert cli("chips", "--where", "dies>999").stdout == "No chip matches.\n"
    for condition, words in [
        ("memroy>1G", "did you mean"),
        ("memory>140", "its unit"),
        ("power", "not a condition"),
        ("power>1GiB", "number of W"),
    ]:
        assert words in cli("chips", "--where", condition, status=2).stderr


def test_comparing(cli):
    rows = [line.split() for line in cli("chips", "h200", "mi300x").stdout.splitlines()]
    assert rows[0] == ["h200", "mi300x"]
    assert ["bf16", "TFLOPS", "989", "1300"] in rows
    assert ["Stacks", "-", "8"] in rows
