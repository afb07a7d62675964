import json
from pathlib import Path

import pytest
from machines import GIB, MIB, uevent

MEMINFO = {"proc/meminfo": "MemTotal: 16777216 kB\nMemFree: 1024 kB\nMemAvailable:  8388608 kB\n"}


def free_and_total(device):
    return device["memory"]["free_bytes"], device["memory"]["total_bytes"]


def test_ascend(fake):
    values = {"ascend.count": 2, "ascend.0.used_mib": 1024, "ascend.0.process_bytes": 5 * MIB}
    values |= {"ascend.1.ddr": 1, "ascend.1.name": "310P3", "ascend.1.total_mib": 21527}
    machine = fake("dcmi acl", values)
    npu = machine.device("ascend:0")
    assert (free_and_total(npu), npu["chip"]) == ((63 * GIB, 64 * GIB), "ascend910b3")
    assert (npu["memory"]["max_clock_mhz"], npu["power_watts"]) == (1600, 93.5)
    assert (npu["utilization_percent"], npu["processes"][0]["memory_bytes"]) == (37, 5 * MIB)
    assert free_and_total(machine.device("ascend:1")) == (21527 * MIB, 21527 * MIB)
    assert machine.ordinals("npu", ASCEND_RT_VISIBLE_DEVICES="1") == ["ascend:1"]
    assert machine.run("pick", "-n", 2).stdout == "ASCEND_RT_VISIBLE_DEVICES=0,1\n"
    assert not [call for call in machine.calls() if call.startswith("acl")]


def test_a_310p_has_its_cards_power_unless_it_shares_the_card(fake):
    values = {"ascend.0.ddr": 1, "ascend.0.name": "310P3", "ascend.0.total_mib": 21527}
    assert fake("dcmi", values).device("ascend:0")["power_watts"] == 42.5
    second = fake("dcmi", values | {"ascend.0.chips": 2}).device("ascend:1")
    assert second["power_watts"] is None
    assert "whole card" in second["unknown"]["power_watts"]


def test_acl_sees_nothing_in_a_list_that_does_not_ascend(fake):
    machine = fake("dcmi", {"ascend.count": 3})
    assert machine.ordinals("npu", ASCEND_RT_VISIBLE_DEVICES="0,2") == ["ascend:0", "ascend:2"]
    assert machine.ordinals("npu", ASCEND_RT_VISIBLE_DEVICES="2,0") == []


def test_an_xdna_heap_is_counted_once(tree):
    sizes = {"heap": "48 MiB", "internal": "66 MiB", "external": "1024 KiB"}
    own = "".join(f"amdxdna_accel_driver-{key}-alloc:\t{size}\n" for key, size in sizes.items())
    files = {
        "sys/class/accel/accel0/device/uevent": uevent("amdxdna", "1022:17F0", pci_class="118000"),
        "proc/5/fdinfo/3": f"drm-pdev:\t0000:0a:00.0\n{own}drm-total-memory:\t115 MiB\n",
    }
    assert tree(files | MEMINFO).device("xdna:0")["processes"][0]["memory_bytes"] == 67 * MIB


def test_an_xdna_npu_shares_available_memory(tree):
    folder = "sys/class/accel/accel0/device"
    files = {
        f"{folder}/uevent": uevent("amdxdna", "1022:17F0", pci_class="118000"),
        f"{folder}/revision": "0x11\n",
        "proc/5/fdinfo/3": "drm-pdev:\t0000:0a:00.0\ndrm-total-memory:\t64 MiB\n",
    }
    npu = tree(files | MEMINFO).device("xdna:0")
    assert (npu["chip"], npu["memory"]["unified"]) == ("npu5", True)
    assert free_and_total(npu) == (8 * GIB, 16 * GIB)
    assert npu["processes"][0]["memory_bytes"] == 64 * MIB


def test_other_accelerators_are_listed_with_the_reason(tree):
    bus = {
        "0000:01:00.0": ("habanalabs", "1DA3:1000", "120000"),
        "0000:02:00.0": ("ast", "1A03:2000", "30000"),
        "0000:03:00.0": ("nvme", "144D:A808", "10802"),
        "0000:04:00.0": ("vfio-pci", "10DE:2330", "30200"),
    }
    files = {
        f"sys/bus/pci/devices/{slot}/uevent": uevent(driver, pci_id, slot, kind)
        for slot, (driver, pci_id, kind) in bus.items()
    }
    gpu, other = tree(files).devices()
    assert (gpu["id"], gpu["chip"], other["id"]) == ("nvidia:0", "h100", "pci:0")
    assert "vfio-pci" in gpu["unknown"]["memory.free_bytes"]
    assert "no back end" in other["unknown"]["memory.free_bytes"]
    assert ("Gaudi" if Path("/usr/share/misc/pci.ids").exists() else "1da3:1000") in other["name"]


@pytest.mark.parametrize(
    ("membership", "folder", "limit", "current", "cache"),
    [
        ("0::/a/b", "a", "max", "current", "inactive_file"),
        (
            "4:memory:/a/b\n0::/",
            "memory",
            "limit_in_bytes",
            "usage_in_bytes",
            "total_inactive_file",
        ),
    ],
)
def test_the_host_keeps_to_its_cgroup(tree, membership, folder, limit, current, cache):
    stem = f"sys/fs/cgroup/{folder}/memory."
    files = MEMINFO | {"proc/self/cgroup": membership, stem + limit: "max"}
    assert free_and_total(tree(files).device("host")) == (8 * GIB, 16 * GIB)
    files |= {stem + limit: 4 * GIB, stem + current: 3 * GIB, stem + "stat": f"{cache} {GIB}\n"}
    assert free_and_total(tree(files).device("host")) == (2 * GIB, 4 * GIB)


def test_numa_nodes(tree):
    folder = "sys/devices/system/node/node1"
    files = {f"{folder}/meminfo": "\nNode 1 MemTotal:  1048576 kB\n", f"{folder}/cpulist": "4-7\n"}
    (node,) = tree(files).read()["numa_nodes"]
    assert (node["index"], node["cpus"], node["total_bytes"]) == (1, "4-7", GIB)


def test_opencl_merges_with_the_native_device(fake):
    machine = fake(
        "nvml opencl_gpu", {"opencl.count": 2, "opencl.0.bus": 0xF7, "opencl.1.bus": 0xE0}
    )
    assert machine.ordinals("opencl") == ["opencl:0", "nvidia:0"]
    assert free_and_total(machine.device("opencl:0")) == (None, GIB)
    ids = [device["id"] for device in machine.devices("--all")]
    assert (ids.count("nvidia:0"), ids[-2:]) == (1, ["opencl:0", "host"])


def test_opencl_is_loaded_only_when_asked_for(fake):
    machine = fake("nvml opencl_gpu")
    machine.devices()
    assert "clGetPlatformIDs" not in machine.calls()


@pytest.mark.parametrize("selector", ["host", "opencl:0"])
def test_bench(live, selector):
    if selector != "host" and not live.ordinals("opencl"):
        pytest.skip("no OpenCL device (pocl-opencl-icd)")
    (result,) = json.loads(live.run("bench", "-i", selector, "--size", "4M", "--json").stdout)[
        "devices"
    ]
    assert (result["runtime"], result["buffer_bytes"]) == (selector.split(":")[0], 4 * MIB)
    assert all(0 < result["bytes_per_second"][test] < 1e14 for test in ("read", "write", "copy"))


def test_bench_refuses_what_it_cannot_measure(live):
    assert "simulated" in live.run("bench", "-i", "sim:h100", status=1).stderr
    assert "needs two buffers" in live.run("bench", "-i", "host", "--size", "1P", status=1).stderr


@pytest.mark.parametrize("chip", ["mi350x", "mi355x"])
def test_gfx950_pairs_nps2_with_its_finer_modes(live, chip):
    for mode, count in (("qpx", 4), ("cpx", 8)):
        assert len(live.device(f"sim:{chip}:{mode}:nps2")["partitions"]) == count


def test_mi325x_has_its_published_peak(live):
    assert live.device("sim:mi325x")["memory"]["peak_bytes_per_second"] == 6 * 10**12


def test_sim_in_a_mode(live):
    chip = live.device("SIM:MI300X:qpx:nps4")
    assert (chip["id"], chip["compute_partition"]) == ("sim:mi300x:qpx:nps4", "QPX")
    assert [(p["dies"], *free_and_total(p)) for p in chip["partitions"]] == [
        (2, 48 * GIB, 48 * GIB)
    ] * 4
    assert live.device("sim:h100:1g.10gb.6")["memory"]["total_bytes"] == 10 * GIB
    assert "SPX, DPX, QPX, CPX" in live.refusal("sim:mi300x:tpx")
    assert "it has NPS1" in live.refusal("sim:mi300x:spx:nps4")
    for command in (["memory"], ["info"], ["doctor"], ["memory", "--csv"]):
        assert "simulated" in live.run(*command, "-i", "sim:t4").stdout


@pytest.mark.parametrize("key", ["active_file", "slab_reclaimable"])
def test_a_cgroups_cache_counts_as_free(tree, key):
    files = {"max": 4 * GIB, "current": 4 * GIB, "stat": f"inactive_file 0\n{key} {3 * GIB}\n"}
    machine = tree(MEMINFO | {f"sys/fs/cgroup/memory.{k}": v for k, v in files.items()})
    assert free_and_total(machine.device("host")) == (3 * GIB, 4 * GIB)


def test_a_gpus_numa_node_is_not_the_hosts_memory(tree):
    node = "sys/devices/system/node/node1"
    files = {
        f"{node}/cpulist": "\n",
        f"{node}/meminfo": "Node 1 MemTotal: 6291456 kB\nNode 1 MemFree: 1048576 kB\n",
    }
    assert free_and_total(tree(MEMINFO | files).device("host")) == (8 * GIB, 16 * GIB)
    status = {
        "proc/driver/nvidia/gpus/0009:01:00.0/numa_status": "Node:      1\nStatus:    online\n"
    }
    assert free_and_total(tree(status).device("host")) == (7 * GIB, 10 * GIB)


def test_dcmi_may_list_any_number_of_processes(fake):
    machine = fake("dcmi", {"ascend.0.processes": 5000, "ascend.0.process_bytes": 1})
    assert len(machine.device("ascend:0")["processes"]) == 5000


def test_a_simulated_chip_holds_back_the_real_ones_reserve(live, fake):
    keys = ("total_bytes", "free_bytes", "reserved_bytes")
    real, simulated = fake("nvml").device("nvidia:0"), live.device("sim:h200")
    assert [simulated["memory"][key] for key in keys] == [real["memory"][key] for key in keys]
