import json
import struct
import time

import pytest
from machines import CARD, GIB, MIG, Machine, amd_card, check_machine, intel_gpu, uevent


def judged(machine, *args, status):
    result = json.loads(machine.run("health", "--json", *args, status=status).stdout)
    check_machine(result)
    return result["devices"][0]


def gpu(values):
    return {f"nvml.0.{key}": value for key, value in values.items()}


def test_every_reading_of_a_healthy_gpu(fake):
    fields = {82: 45, 83: 5000, 138: 3, 139: 4, 161: 1, 162: 0, 163: 2, 230: 0}
    values = {f"field.{key}": value for key, value in fields.items()}
    machine = fake("nvml", gpu(values | {"links": 18, "corrected": 7, "earlier_errors": 2}))
    device = judged(machine, status=0)
    assert [device[f"{key}_mhz"] for key in ("clock", "max_clock", "memory_clock")] == [
        345,
        1980,
        3201,
    ]
    assert device["throttle_reasons"] == []
    expected = {
        "verdict": "healthy",
        "reasons": [],
        "recovery_action": "none",
        "power_limit_watts": 700,
        "energy_joules": 5,
        "memory_temperature_celsius": 45,
        "ecc_corrected": 7,
        "ecc_uncorrected": 0,
        "ecc_corrected_lifetime": 9,
        "ecc_uncorrected_lifetime": 2,
        "retired_pages": None,
        "memory_repair_pending": False,
        "pcie_generation": 5,
        "pcie_sent_bytes_per_second": 815 * 1024,
        "fabric_links_up": 18,
        "fabric_sent_bytes": 3072,
        "fabric_errors": 18 * 3,
    }
    assert {key: device["health"][key] for key in expected} == expected
    assert machine.run("health", "--strict").stdout.endswith("Healthy.\n")
    assert "Power limit        700.0 W" in machine.run("info", "--health").stdout


@pytest.mark.parametrize(
    ("values", "verdict", "reason"),
    [
        ({"throttle": 0x4}, "healthy", ""),
        ({"pcie_generation": 1}, "healthy", ""),
        ({"links": 12, "links_down": 12}, "healthy", ""),
        ({"remapped": 3}, "healthy", ""),
        ({"throttle": 0x20}, "warning", "thermal"),
        ({"pcie_width": 8}, "warning", "8 of 16 lanes"),
        ({"links": 18, "links_down": 2}, "warning", "2 of 18"),
        ({"throttle": 0x48}, "failing", "hardware thermal"),
        ({"throttle": 0x88}, "failing", "power brake"),
        ({"uncorrected": 1, "pcie_width": 8}, "failing", "1 uncorrected ECC error"),
        ({"remap_pending": 1}, "failing", "awaits repair"),
        ({"remap_failed": 1}, "failing", "could not be"),
        ({"fail.nvmlDeviceGetRemappedRows": 3, "field.31": 1}, "failing", "awaits repair"),
        ({"field.230": 2}, "failing", "reboot"),
        ({"fail.all": 15}, "failing", "device lost"),
        ({"fail.nvmlDeviceGetPowerUsage": 16}, "failing", "device lost"),
        ({"hang.nvmlDeviceGetTotalEccErrors": 1}, "failing", "timed out"),
        ({"fail.all": 4}, None, ""),
    ],
)
def test_verdicts(fake, values, verdict, reason):
    machine = fake("nvml", gpu(values))
    health = judged(machine, "--timeout", 1, status=int(verdict == "failing"))["health"]
    assert health["verdict"] == verdict
    assert reason in health["reasons"][0] if reason else not health["reasons"]
    machine.run("health", "--strict", "--timeout", 1, status=int(verdict != "healthy"))


def test_health_is_read_only_when_asked_for(fake):
    machine = fake("nvml", {"nvml.0.processes": 1})
    assert "health" not in machine.device("nvidia:0")
    slow = ("Ecc", "Pcie", "Field", "Event", "GetClockInfo", "ProcessUtilization")
    assert not [call for call in machine.calls() if any(word in call for word in slow)]


def test_a_missing_device_or_broken_driver_is_not_healthy(fake, tree):
    assert "1 of 2 expected" in fake("nvml").run("health", "--expect", 2, status=1).stdout
    broken = fake("nvml", {"nvml.fail.nvmlInit_v2": 18})
    assert "nvidia back end failed" in broken.run("health", status=1).stdout
    file = "sys/bus/pci/devices/a/uevent"
    assert (
        "no kernel driver" in tree({file: uevent("", "10DE:2335")}).run("health", status=1).stdout
    )
    assert "bound to vfio-pci" in tree({file: uevent("vfio-pci", "10DE:2335")}).run("health").stdout


def test_a_partition_has_the_health_of_its_device(fake):
    machine = fake("nvml", MIG | gpu({"uncorrected": 2}))
    assert judged(machine, "-i", "nvidia:0.2", status=1)["id"] == "nvidia:0.2"
    assert "nvidia:0.2: is failing (2 uncorrected" in machine.run("pick", status=1).stderr


def test_instances_that_answer_show_that_their_gpu_works(fake):
    assert judged(fake("nvml", MIG | gpu({"unprivileged": 1})), "--strict", status=0)["partitions"]


def test_a_snapshot_keeps_its_verdict(fake, cli, tmp_path):
    machine, file = fake("nvml", gpu({"uncorrected": 1, "throttle": 0x24})), tmp_path / "saved"
    machine.run("snapshot", "--health", "-o", file)
    assert cli("info", "--health", "--json", "--snapshot", file).stdout == file.read_text()
    assert "throttled: thermal" in cli("health", "--snapshot", file, status=1).stdout
    machine.run("snapshot", "-o", file)
    assert judged(Machine(cli, ["--snapshot", file]), status=0)["health"]["verdict"] is None


BOOT = int(time.time()) - 10_000
XID = "NVRM: Xid (PCI:0000:0a:00{}): {}, pid=7, name=a, words"


@pytest.mark.parametrize(
    ("priority", "age", "text", "kind", "verdict"),
    [
        (4, 600, XID.format("", 79), "xid", "failing"),
        (4, 600, XID.format(" GPU-I:05", 94), "xid", "warning"),
        (4, 600, XID.format("", 13), "xid", "healthy"),
        (4, 9000, XID.format("", 79), "xid", "healthy"),
        (12, 600, XID.format("", 79), None, "healthy"),
        (4, 600, XID.format("", 79).replace("0a", "0b"), None, "healthy"),
        (6, 600, "amdgpu 0000:0a:00.0: amdgpu: GPU reset(2) succeeded!", "reset", "warning"),
        (6, 600, "amdgpu 0000:0a:00.0: amdgpu: GPU reset(2) failed", "failed reset", "failing"),
        (6, 600, "xe 0000:0a:00.0: [drm] GT0: reset done", "reset", "warning"),
    ],
)
def test_the_kernels_log(tree, priority, age, text, kind, verdict):
    log = (
        "6,1,5,-;noise\n SUBSYSTEM=pci\n" * 900
        + f"{priority},9,{(10_000 - age) * 10**6},-;{text}\n"
    )
    machine = tree(amd_card() | {"dev/kmsg": log, "proc/stat": f"btime {BOOT}\n"})
    health = judged(machine, status=int(verdict == "failing"))["health"]
    events = [(event["kind"], event["unix_time_ms"]) for event in health["events"]]
    assert events == ([(kind, (BOOT + 10_000 - age) * 1000)] if kind else [])
    assert health["verdict"] == verdict


def test_a_flood_of_one_xid_does_not_hide_another(tree):
    log = "".join(f"4,9,{9900 * 10**6},-;{XID.format('', code)}\n" for code in [48] + [13] * 500)
    machine = tree(amd_card() | {"dev/kmsg": log, "proc/stat": f"btime {BOOT}\n"})
    health = judged(machine, status=1)["health"]
    assert (len(health["events"]), health["events"][0]["code"]) == (32, 48)


def metrics_table(version, size, fields):
    table = bytearray(b"\xff" * size)
    struct.pack_into("<HBB", table, 0, size, *version)
    for offset, (form, *values) in fields.items():
        struct.pack_into("<" + form, table, offset, *values)
    return {f"{CARD}/gpu_metrics": bytes(table)}


def test_amd(tree):
    files = {
        "hwmon/hwmon3/freq1_input": 1_700_000_000,
        "hwmon/hwmon3/power1_cap": 300_000_000,
        "pp_dpm_sclk": "0: 500Mhz\n1: 2100Mhz *\n",
        "ras/umc_err_count": "ue: 0\nce: 3\n",
        "ras/gfx_err_count": "ue: 0\nce: 1\n",
        "ras/xgmi_wafl_err_count": "ue: 1\nce: 1\n",
        "ras/gpu_vram_bad_pages": "",
        "max_link_speed": "32.0 GT/s PCIe\n",
        "max_link_width": 16,
        "aer_dev_correctable": "RxErr 2\nTOTAL_ERR_COR 2\n",
    }
    fields = {24: ("Q", 3 << 16), 44: ("5I", 0, 9, 0, 0, 0), 68: ("HH", 16, 160), 112: ("Q", 6)}
    fields |= {136: ("QQ", 1, 2), 200: ("Q", 4), 264: ("3H", 1, 1, 1)}
    table = metrics_table((1, 7), 2208, fields)
    device = judged(
        tree(amd_card() | table | {f"{CARD}/{k}": v for k, v in files.items()}), status=0
    )
    assert (device["clock_mhz"], device["max_clock_mhz"], device["throttle_reasons"]) == (
        1700,
        2100,
        [],
    )
    expected = {
        "power_limit_watts": 300,
        "energy_joules": 3,
        "ecc_corrected": 4,
        "retired_pages": 0,
        "pcie_generation": 4,
        "pcie_max_generation": 5,
        "pcie_replays": 6,
        "pcie_corrected_errors": 2,
        "pcie_fatal_errors": None,
        "fabric_links_up": 3,
        "fabric_received_bytes": 3072,
        "fabric_sent_bytes": 4096,
        "fabric_errors": 2,
        "events": None,
    }
    assert {key: device["health"][key] for key in expected} == expected
    pages = "0x00000001 : 0x00001000 : R\n0x00000002 : 0x00001000 : P\n"
    health = judged(tree({f"{CARD}/ras/gpu_vram_bad_pages": pages}), status=1)["health"]
    assert (health["retired_pages"], health["memory_repair_pending"]) == (1, True)


@pytest.mark.parametrize(
    ("version", "size", "celsius", "reasons"),
    [
        ((1, 3), 120, 105, ["power cap", "thermal"]),
        ((1, 3), 120, 40, ["power cap"]),
        ((1, 9), 120, 105, None),
        ((1, 3), 119, 105, None),
    ],
)
def test_amd_throttling(tree, version, size, celsius, reasons):
    table = metrics_table(version, 120, {6: ("H", celsius), 112: ("Q", 1 | 1 << 36)})
    machine = tree(amd_card() | {name: data[:size] for name, data in table.items()})
    assert judged(machine, status=0)["throttle_reasons"] == reasons


def test_captures(capture):
    vega = judged(capture("vega56"), status=0)["health"]
    assert (vega["pcie_generation"], vega["pcie_width"], vega["ecc_corrected"]) == (3, 16, None)
    assert judged(capture("strix-point"), status=0)["throttle_reasons"] == []
    arc = judged(capture("arc-b580"), status=0)["health"]
    assert (arc["verdict"], arc["pcie_width"]) == (None, None)


@pytest.mark.parametrize("library", ["ze_driver", "ze_new_loader"])
def test_intel(fake, library):
    device = judged(fake(library, intel_gpu() | {"ze.0.throttle": 1}), status=0)
    assert (device["clock_mhz"], device["memory_clock_mhz"]) == (900, None)
    assert device["throttle_reasons"] == ["power cap"]
    keys = ("power_limit_watts", "ecc_corrected", "pcie_replays", "pcie_sent_bytes_per_second")
    assert [device["health"][key] for key in keys] == [600, 2, 4, 10**6]
    for fault in ({"ze.0.reset": 1}, {"ze.0.uncorrected": 1}, {"ze.0.1.health": 4}):
        judged(fake(library, intel_gpu() | fault), status=1)
    health = judged(fake(library, intel_gpu() | {"ze.0.1.port": 3}), status=0)["health"]
    assert health["reasons"] == ["1 of 2 fabric links down"]


def test_ascend(fake):
    device = judged(fake("dcmi"), status=0)
    assert (device["clock_mhz"], device["max_clock_mhz"], device["throttle_reasons"]) == (
        800,
        1800,
        None,
    )
    assert (device["health"]["ecc_corrected"], device["health"]["retired_pages"]) == (3, 2)
    assert judged(fake("dcmi", {"ascend.0.alarm": 1}), status=0)["health"]["verdict"] == "warning"
    assert "0x80e01801" in fake("dcmi", {"ascend.0.alarm": 2}).run("health", status=1).stdout


@pytest.mark.parametrize(
    "fault",
    [
        {"uncorrected": 1},
        {"throttle": 0x20},
        {"utilization": 90},
        {"processes": 1},
        {"compute_mode": 2},
    ],
)
def test_pick_passes_over_the_freest_for_a_better_one(fake, fault):
    values = {"nvml.count": 2, "nvml.1.used": GIB}
    assert "GPU-abcd00" in fake("nvml", values).run("pick").stdout
    assert "GPU-abcd01" in fake("nvml", values | gpu(fault)).run("pick").stdout


def test_pick_takes_an_exclusive_gpu_only_while_it_is_free(fake):
    fake("nvml", gpu({"compute_mode": 3})).run("pick")
    taken = fake("nvml", gpu({"compute_mode": 3, "processes": 1}))
    assert "exclusive mode and taken" in taken.run("pick", status=1).stderr
