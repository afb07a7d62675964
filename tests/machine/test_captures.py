import pytest
from machines import GIB, MIB


def test_mi308x(capture):
    cards = capture("mi308x-cpx").devices()
    assert len(cards) == 8
    assert len({card["pci"][:4] for card in cards}) == 2
    for card in cards:
        memory = card["memory"]
        assert (card["chip"], card["arch"], card["compute_partition"]) == (
            "mi308x",
            "gfx942",
            "CPX",
        )
        assert (memory["total_bytes"], memory["max_clock_mhz"]) == (192 * GIB - 16 * MIB, 1300)
        assert memory["bus_width_bits"] == 8192
        parts = [
            (p["dies"], p["compute_units"], p["memory"]["total_bytes"]) for p in card["partitions"]
        ]
        # The firmware keeps the top of the last share.
        assert parts == [(1, 20, 48 * GIB)] * 3 + [(1, 20, 48 * GIB - 16 * MIB)]
    assert (cards[0]["pci"], cards[0]["memory"]["used_bytes"]) == ("0000:0a:00.0", 2_907_979_776)


def test_mi210(capture):
    cards = capture("mi210").devices()
    facts = [(c["arch"], c["compute_units"], c["dies"], c["memory"]["free_bytes"]) for c in cards]
    assert facts == [("gfx90a", 104, 1, None)] * 8
    assert "no memory bank" in cards[0]["unknown"]["memory.free_bytes"]


def test_vega56(capture):
    memory = capture("vega56").device("amd:0")["memory"]
    assert (memory["total_bytes"], memory["used_bytes"]) == (8_573_157_376, 16_613_376)
    assert memory["max_clock_mhz"] == 920


def test_an_apu_shows_both_pools(capture):
    machine = capture("strix-point")
    memory = machine.device("amd:0")["memory"]
    assert [pool["total_bytes"] for pool in memory["modules"]] == [536_870_912, 16_441_004_032]
    assert (memory["total_bytes"], memory["unified"]) == (16_441_004_032, True)
    assert memory["modules"][0]["used_bytes"] == 514_580_480
    assert "15.3 GiB" in machine.run("memory").stdout


@pytest.mark.parametrize(
    ("name", "reason", "clock"),
    [
        ("rx7900xtx", "mem_info", 1249),
        ("arc-b580", "libze_loader", None),
        ("rtx4080", "libnvidia-ml", 11200),
    ],
)
def test_known_by_pci_id_alone(capture, name, reason, clock):
    (card,) = capture(name).devices()
    assert (card["chip"], card["memory"]["max_clock_mhz"]) == (name, clock)
    assert reason in card["unknown"]["memory.free_bytes"]
