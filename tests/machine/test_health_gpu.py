"""Each health reading of a real NVIDIA GPU, beside `nvidia-smi -q`."""

import shutil
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest

PCIE = "pci/pci_gpu_link_info/"
ECC = ("sram_{0}", "sram_{0}_parity", "sram_{0}_secded", "dram_{0}")
# Our key, the paths whose numbers add up to it, and how far it may move between the two looks.
NUMBERS = [
    ("clock_mhz", ["clocks/sm_clock"], 2000),
    ("max_clock_mhz", ["max_clocks/sm_clock"], 0),
    ("memory_clock_mhz", ["clocks/mem_clock"], 0),
    ("power_limit_watts", ["gpu_power_readings/current_power_limit"], 0),
    ("memory_temperature_celsius", ["temperature/memory_temp"], 3),
    ("memory_utilization_percent", ["utilization/memory_util"], 5),
    ("encoder_utilization_percent", ["utilization/encoder_util"], 5),
    ("decoder_utilization_percent", ["utilization/decoder_util"], 5),
    ("remapped_rows_corrected", ["remapped_rows/remapped_row_corr"], 0),
    ("remapped_rows_uncorrected", ["remapped_rows/remapped_row_unc"], 0),
    ("retired_pages", ["retired_pages/*/retired_count"], 0),
    ("pcie_generation", [PCIE + "pcie_gen/current_link_gen"], 0),
    ("pcie_max_generation", [PCIE + "pcie_gen/max_link_gen"], 0),
    ("pcie_width", [PCIE + "link_widths/current_link_width"], 0),
    ("pcie_max_width", [PCIE + "link_widths/max_link_width"], 0),
    ("pcie_replays", ["pci/replay_counter"], 0),
    *(
        (f"ecc_{kind}ed{span}", [f"ecc_errors/{since}/{p.format(kind + 'able')}" for p in ECC], 0)
        for kind in ("correct", "uncorrect")
        for span, since in (("", "volatile"), ("_lifetime", "aggregate"))
    ),
]


def test_health_agrees_with_nvidia_smi(live):
    if not shutil.which("nvidia-smi"):
        pytest.skip("there is no nvidia-smi")
    device = live.read("info", "--health", "-i", "nvidia:0")["devices"][0]
    ours = device | device["health"]
    ask = ["nvidia-smi", "-i", device["uuid"]]
    report = ElementTree.fromstring(subprocess.check_output([*ask, "-q", "-x"]))
    gpu = report.find("gpu")
    for key, paths, slack in NUMBERS:
        texts = [node.text for path in paths for node in gpu.findall(path) if node.text != "N/A"]
        theirs = sum(float(text.split()[0].rstrip("x")) for text in texts) if texts else None
        print(key, ours[key], theirs)
        assert ours[key] == (None if theirs is None else pytest.approx(theirs, abs=slack)), key
    for key, tag in (("memory_repair_pending", "pending"), ("memory_repair_failed", "failure")):
        if text := gpu.findtext(f"remapped_rows/remapped_row_{tag}"):
            assert ours[key] == (text == "Yes")
    active = [n.tag for n in gpu.find("clocks_event_reasons") if n.text == "Active"]
    assert bool(ours["throttle_reasons"]) == any("idle" not in tag for tag in active)
    assert ours["recovery_action"] == gpu.findtext("gpu_recovery_action").lower()
    assert ours["driver_version"] == report.findtext("driver_version")
    links = subprocess.check_output([*ask[:1], "nvlink", "-s", *ask[1:]], text=True)
    assert (ours["fabric_links_up"] or 0) == links.count("GB/s")
