import json
import os

import pytest
from machines import GIB, MIB, MIG, SHARED_MIG

TOTAL, RESERVED = 150754820096, 644939776
NO_MEMORY = {"nvml.0.fail.nvmlDeviceGetMemoryInfo_v2": 3, "nvml.0.fail.nvmlDeviceGetMemoryInfo": 3}


def uuid(gpu, instance=None):
    kind, part = ("GPU", 0) if instance is None else ("MIG", instance + 1)
    return f"{kind}-abcd{gpu:02x}{part:02x}-0000-0000-0000-000000000000"


def test_h200(fake):
    gpu = fake("nvml", {"nvml.0.used": GIB}).device("nvidia:0")
    memory = gpu["memory"]
    assert (memory["total_bytes"], memory["reserved_bytes"]) == (TOTAL, RESERVED)
    assert (memory["used_bytes"], memory["free_bytes"]) == (GIB, TOTAL - RESERVED - GIB)
    assert (memory["max_clock_mhz"], memory["bus_width_bits"]) == (3201, 6016)
    assert memory["peak_bytes_per_second"] == 3201 * 10**6 * 6016 * 2 // 8
    assert (gpu["chip"], gpu["arch"], gpu["pci"]) == ("h200", "sm_90", "0000:e0:00.0")
    assert (gpu["temperature_celsius"], gpu["power_watts"]) == (41, pytest.approx(135.03))
    assert gpu["sources"]["memory.total_bytes"] == "driver"
    assert (gpu["compute_units"], gpu["sources"]["compute_units"]) == (132, "catalog")


def test_memory_asks_only_for_what_it_prints(fake):
    machine = fake("nvml cuda_order")
    log = machine.run("memory", "-v", "-i", "cuda:0").stderr
    assert f"nvidia:0 reserved_bytes = {RESERVED} (driver, nvidia back end)" in log
    assert "parsing the built-in" not in log
    assert "pci.ids" not in log
    for slow in ("Clock", "BusWidth", "Processes", "Power", "cuInit"):
        assert not [call for call in machine.calls() if slow in call]


def test_watching_reads_fixed_values_once(fake):
    machine = fake("nvml")
    machine.run("memory", "--modules", "--watch", "0.001", "--count", "3")
    assert machine.calls().count("nvmlDeviceGetMaxClockInfo") == 1
    assert machine.calls().count("nvmlDeviceGetMemoryInfo_v2") == 3


def test_an_old_driver_loses_only_its_missing_fields(fake):
    values = {"nvml.0.id": 0xFFFE, "nvml.0.name": "Unlisted", "nvml.0.processes": 1}
    gpu = fake("old_nvml", values).device("nvidia:0")
    assert (gpu["memory"]["used_bytes"], gpu["memory"]["reserved_bytes"]) == (RESERVED, None)
    assert "lacks the function" in gpu["unknown"]["memory.bus_width_bits"]
    assert (gpu["memory"]["max_clock_mhz"], len(gpu["processes"])) == (3201, 1)


@pytest.mark.parametrize(("pci", "name"), [(0x2E12, "Unlisted"), (0xFFFE, "NVIDIA GB10")])
def test_a_unified_part_has_the_hosts_available_memory(fake, pci, name):
    gpu = fake("nvml", {"nvml.0.id": pci, "nvml.0.name": name, **NO_MEMORY}).device("nvidia:0")
    with open("/proc/meminfo") as lines:
        host = {line.split(":")[0]: int(line.split()[1]) * 1024 for line in lines}
    assert gpu["memory"]["unified"]
    assert gpu["memory"]["total_bytes"] == host["MemTotal"]
    assert 0 < gpu["memory"]["free_bytes"] < host["MemTotal"]


def test_the_same_error_on_a_discrete_card_is_unknown(fake):
    memory = fake("nvml", NO_MEMORY).device("nvidia:0")["memory"]
    assert (memory["free_bytes"], memory["unified"]) == (None, False)


def test_processes_are_counted_once_and_the_rest_is_unattributed(fake):
    values = {
        "processes": 2,
        "graphics_processes": 1,
        "process_bytes": GIB,
        "used": 2 * GIB + 9 * MIB,
    }
    machine = fake("nvml", {f"nvml.0.{key}": value for key, value in values.items()})
    gpu = machine.device("nvidia:0")
    assert [process["memory_bytes"] for process in gpu["processes"]] == [GIB, GIB]
    assert gpu["memory"]["unattributed_bytes"] == 9 * MIB
    assert "(unattributed)" in machine.run("memory", "--processes").stdout


def test_a_process_of_unknown_size_is_not_zero(fake):
    machine = fake("nvml", {"nvml.0.processes": 1, "nvml.0.process_bytes": 2**64 - 1})
    assert machine.device("nvidia:0")["processes"][0]["memory_bytes"] is None


def test_a_process_is_named_only_outside_a_container(fake):
    machine = fake("nvml", {"nvml.0.processes": 1, "nvml.0.pid": os.getpid()})
    name = machine.device("nvidia:0")["processes"][0]["name"]
    assert (name is not None) == (os.readlink("/proc/self/ns/pid") == "pid:[4026531836]")


def test_mig_instances_are_partitions(fake):
    machine = fake("nvml", MIG)
    gpu = machine.device("nvidia:0")
    assert gpu["compute_partition"] == "MIG"
    parts = [(p["id"], p["compute_units"], p["memory"]["free_bytes"]) for p in gpu["partitions"]]
    assert parts == [("nvidia:0.0", 60, 10 * GIB), ("nvidia:0.2", 16, 16 * GIB)]
    assert machine.ordinals("cuda", CUDA_VISIBLE_DEVICES=uuid(0, 2)) == ["nvidia:0.2"]
    assert machine.run("pick").stdout == f"CUDA_VISIBLE_DEVICES={uuid(0, 2)}\n"


def test_compute_instances_that_share_memory_count_once(fake, cli, tmp_path):
    machine = fake("nvml", SHARED_MIG)
    pools = [part["memory"].get("shared_pool") for part in machine.device("nvidia:0")["partitions"]]
    assert pools == ["nvidia:0.0", "nvidia:0.0", None]
    assert "nvidia:0.1: the same memory as nvidia:0.0" in machine.run("memory").stdout
    assert machine.run("pick", "-n2").stdout.endswith(f"={uuid(0, 2)},{uuid(0, 0)}\n")
    second = machine.run("pick", env={"CUDA_VISIBLE_DEVICES": uuid(0, 1)})
    assert second.stdout.endswith(f"={uuid(0, 1)}\n")
    machine.run("snapshot", "-o", tmp_path / "saved")
    refusal = cli("pick", "-n3", "--snapshot", tmp_path / "saved", status=1).stderr
    assert "nvidia:0.1: shares its memory" in refusal


def test_ids_follow_pci_order_and_links_name_them(fake):
    machine = fake("nvml", {"nvml.count": 2, "nvml.0.bus": 0xEE, "nvml.0.nvlink": 1})
    gpu = machine.device("nvidia:1")
    assert gpu["uuid"] == uuid(0)
    assert [(link["peer"], link["type"]) for link in gpu["links"]] == [("nvidia:0", "nvlink")]


@pytest.mark.parametrize(
    ("visible", "indices"),
    [
        ("2,0", [2, 0]),
        ("", []),
        ("-1", []),
        ("1,7,2", [1]),
        ("0,x,1", [0]),
        ("1,1", []),
        ("GPU-abcd02, 0", [2, 0]),
        ("GPU-abcd", []),
    ],
)
def test_cuda_visible_devices(fake, visible, indices):
    machine = fake("nvml", {"nvml.count": 3})
    assert machine.ordinals("cuda", CUDA_VISIBLE_DEVICES=visible) == [
        f"nvidia:{i}" for i in indices
    ]


def test_cuda_is_asked_only_when_unlike_gpus_make_its_order_unclear(fake):
    values = {"nvml.count": 2, "nvml.0.id": 0x1EB8, "cuda.count": 2, "cuda.0.gpu": 1}
    machine = fake("nvml cuda_order", values)
    assert machine.ordinals("cuda", CUDA_DEVICE_ORDER="PCI_BUS_ID") == ["nvidia:0", "nvidia:1"]
    assert machine.ordinals("cuda", CUDA_VISIBLE_DEVICES=uuid(0)) == ["nvidia:0"]
    assert "cuInit" not in machine.calls()
    assert machine.ordinals("cuda") == ["nvidia:1", "nvidia:0"]


@pytest.mark.parametrize(
    "selector", ["NVIDIA:1", "GPU-ABCD01", "abcd01", uuid(1), "e1:00.0", "00000000:E1:00.0", "1"]
)
def test_selectors(fake, selector):
    assert fake("nvml", {"nvml.count": 2}).device(selector)["id"] == "nvidia:1"


def test_a_bad_selector_lists_the_valid_ones(fake):
    machine = fake("nvml", {"nvml.count": 2})
    for selector in ("nvidia:2", "", "cuda:x", "cuda:-1"):
        assert "valid: nvidia:0, nvidia:1" in machine.refusal(selector)
    assert "starts the UUIDs of nvidia:0, nvidia:1" in machine.refusal("GPU-abcd")


def test_pick_takes_the_freest_visible(fake):
    machine = fake("nvml", {"nvml.count": 3, "nvml.0.used": 130 * GIB, "nvml.1.used": GIB})
    assert machine.run("pick", "-n", 2).stdout == f"CUDA_VISIBLE_DEVICES={uuid(2)},{uuid(1)}\n"
    choice = json.loads(machine.run("pick", "--json", env={"CUDA_VISIBLE_DEVICES": "0,1"}).stdout)
    assert (choice["value"], choice["devices"][0]["id"]) == (uuid(1), "nvidia:1")


@pytest.mark.parametrize("size", ["20G", "20 GiB", "20gb", "20480m"])
def test_pick_says_who_holds_the_memory(fake, size):
    values = {"nvml.0.used": 130 * GIB, "nvml.0.processes": 1, "nvml.0.process_bytes": 64 * GIB}
    result = fake("nvml", values).run("pick", "--min-free", size, status=1)
    assert (
        "nvidia:0: needs 20.0 GiB but 9.8 GiB is free; process 4194400 holds 64.0 GiB"
        in result.stderr
    )
    assert result.stdout == ""


@pytest.mark.parametrize("protected", [0, 2**64 - 1, 2 * MIB])
@pytest.mark.parametrize("count", [1, 2, 3, 64, 2000])
def test_early_r535_drivers_write_longer_entries(fake, count, protected):
    values = {
        "processes": count,
        "pid": 41001,
        "process_bytes": 600 * MIB,
        "protected_bytes": protected,
    }
    gpu = fake("nvml", {f"nvml.0.{key}": value for key, value in values.items()}).device("nvidia:0")
    found = [(process["pid"], process["memory_bytes"]) for process in gpu["processes"]]
    assert found == [(41001 + i, 600 * MIB) for i in range(count)]


@pytest.mark.parametrize("name", ["Orin (nvgpu)", "Unlisted (nvgpu)", "NVIDIA Thor"])
def test_a_jetson_is_unified(fake, name):
    values = {"nvml.0.name": name, "nvml.0.fail.nvmlDeviceGetPciInfo_v3": 3, **NO_MEMORY}
    memory = fake("nvml", values).device("nvidia:0")["memory"]
    assert memory["unified"] and memory["free_bytes"] > 0


def test_a_garbled_name_gives_way_to_the_catalogs(fake):
    machine = fake("nvml")
    machine.path.write_bytes(b"nvml.0.name \xf8\x95\xa0\x81\x8e\n")
    assert machine.read("memory")["devices"][0]["name"] == "NVIDIA H200"


def test_a_process_sees_several_mig_instances_only_since_r570(fake):
    values = SHARED_MIG | {"nvml.count": 2, "nvml.1.used": 139 * GIB}
    assert fake("nvml", values).ordinals("cuda") == ["nvidia:0.0", "nvidia:0.2", "nvidia:1"]
    old = fake("nvml", values | {"nvml.version": "565.57.01"})
    assert old.ordinals("cuda") == ["nvidia:0.0"]
    assert old.run("pick").stdout.endswith(f"={uuid(0, 2)}\n")
    assert "before driver 570" in old.run("pick", "-n2", status=1).stderr


def test_the_older_name_of_a_mig_instance(fake):
    machine = fake("nvml", MIG | {"nvml.0.2.gpu_instance": 8})
    assert machine.ordinals("cuda", CUDA_VISIBLE_DEVICES=f"MIG-{uuid(0)}/8/0") == ["nvidia:0.2"]
    assert machine.ordinals("cuda", CUDA_VISIBLE_DEVICES=f"MIG-{uuid(0)}/9/0") == []
