import json
import os
import subprocess
from contextlib import contextmanager

import pytest
from machines import CARD, GIB, MIG, amd_card, check_machine, intel_gpu, kfd_card, write_tree

# Long enough for a healthy fake on a loaded machine.
TIMEOUT = ("--timeout", "1")


def by_id(machine):
    return {device["id"]: device for device in machine["devices"]}


def why(device):
    return device["unknown"].get("memory.free_bytes", "")


@contextmanager
def watching(build_dir, machine):
    """Gives a function that skips samples until one passes a test, and the process id."""
    command = [build_dir / "bin/accelscope", "--watch", "0.01", "--json", *TIMEOUT, *machine.args]
    with subprocess.Popen(command, env=os.environ | machine.env, stdout=subprocess.PIPE) as process:

        def until(test):
            for _ in range(300):
                sample = json.loads(process.stdout.readline())
                if test(by_id(sample)):
                    return check_machine(sample)
            pytest.fail(f"never happened; the last sample is {sample}")

        try:
            yield until, process.pid
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"nvml.0.hang.nvmlDeviceGetMemoryInfo_v2": 1}, "timed out"),
        ({"nvml.0.hang.all": 1}, "timed out"),
        ({"nvml.0.fail.all": 15}, "device lost"),
        ({"nvml.0.fail.all": 4}, "no permission"),
        ({"nvml.0.free": 2**40}, "invalid"),
        ({"nvml.0.reserved": 2**63}, "invalid"),
        ({"nvml.0.total": 0}, "invalid"),
        ({"nvml.0.total": 2**64 - 1}, "invalid"),
    ],
)
def test_a_sick_gpu_says_why_and_the_other_answers(fake, fault, reason):
    devices = by_id(fake("nvml", {"nvml.count": 2} | fault).read("info", *TIMEOUT))
    assert why(devices["nvidia:0"]).startswith(reason)
    assert devices["nvidia:1"]["memory"]["free_bytes"] > 0


@pytest.mark.parametrize(
    ("fault", "sick", "reason"),
    [
        ({"ze.0.1.fail.zesMemoryGetState": 0x70000001}, "intel:0", "device lost"),
        ({"ze.0.1.free": 65 * GIB}, "intel:0", "invalid"),
        ({"ze.0.hang.zesDeviceEnumMemoryModules": 1}, "intel:0", "timed out"),
        ({"ascend.0.fail.dcmi_get_device_hbm_info": -8002}, "ascend:0", "no permission"),
        ({"ascend.0.used_mib": 70000}, "ascend:0", "invalid"),
    ],
)
def test_other_vendors_fall_sick_alone(fake, fault, sick, reason):
    values = {"ze.count": 2, "ascend.count": 2} | intel_gpu(0) | intel_gpu(1) | fault
    devices = by_id(fake("ze_driver dcmi", values).read("info", *TIMEOUT))
    assert why(devices[sick]).startswith(reason)
    assert [
        name for name in ("intel:0", "intel:1", "ascend:0", "ascend:1") if why(devices[name])
    ] == [sick]


def test_a_late_sensor_does_not_cost_the_memory_figures(fake):
    machine = fake("nvml", {"nvml.0.hang.nvmlDeviceGetPowerUsage": 1})
    gpu = by_id(machine.read("info", *TIMEOUT))["nvidia:0"]
    assert gpu["memory"]["free_bytes"] > 0
    assert gpu["unknown"]["power_watts"] == "timed out: the driver gave no answer within 1 s"


def test_a_hung_cuda_driver_does_not_hang_a_selector(fake):
    machine = fake("nvml cuda_order", {"nvml.count": 2, "nvml.0.id": 1, "cuda.hang.cuInit": 1})
    assert "select by id" in machine.run("-i", "cuda:0", "--timeout", "0.5", status=1).stderr


def test_nonsense_sensors_are_unknown(fake):
    gpu = fake("nvml", {"nvml.0.utilization": 101, "nvml.0.temperature": 511}).device("nvidia:0")
    assert (gpu["utilization_percent"], gpu["temperature_celsius"]) == (None, None)


def test_a_process_list_that_keeps_growing(fake):
    machine = fake("nvml", {"nvml.0.processes": 100, "nvml.0.grow": 500})
    assert len(machine.device("nvidia:0")["processes"]) == 100 + 2 * 500


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"nvml.fail.nvmlInit_v2": 18}, ["nvidia: failed", "version mismatch", "Reboot"]),
        ({"nvml.hang.nvmlInit_v2": 1}, ["nvidia: timed out", "--timeout"]),
        ({"nvml.count": 4_000_000_000}, ["nvidia: failed", "counts 4000000000"]),
    ],
)
def test_a_broken_driver_costs_only_its_back_end(fake, fault, words):
    report = fake("nvml dcmi opencl_gpu", fault).run("doctor", "--timeout", "0.5").stdout
    assert all(word in report for word in [*words, "ascend:0: Ascend 910B3: ok"]), report


def test_a_damaged_library_costs_only_its_back_end(fake, tmp_path):
    machine = fake("dcmi")
    (tmp_path / "libnvidia-ml.so.1").write_text("not a library")
    found = machine.read(
        "info", env={"LD_LIBRARY_PATH": f"{tmp_path}:{machine.env['LD_LIBRARY_PATH']}"}
    )
    assert "file too short" in found["backends"][0]["detail"]
    assert by_id(found)["ascend:0"]["memory"]["free_bytes"] == 64 * GIB


@pytest.mark.parametrize("fault", [{"nvml.0.hang.all": 1}, {"nvml.0.fail.all": 15}])
def test_a_watcher_recovers_without_piling_up_threads(fake, build_dir, fault):
    machine = fake("nvml", {"nvml.count": 2})
    with watching(build_dir, machine) as (until, pid):
        until(lambda devices: not why(devices["nvidia:0"]))
        machine.script({"nvml.count": 2} | fault)
        for _ in range(60):
            until(lambda devices: why(devices["nvidia:0"]) and not why(devices["nvidia:1"]))
        assert len(os.listdir(f"/proc/{pid}/task")) < 30
        machine.script({"nvml.count": 2})
        until(lambda devices: not why(devices["nvidia:0"]))


def test_a_watcher_finds_a_driver_that_starts_late_and_follows_mig(fake, build_dir):
    machine = fake("nvml", {"nvml.fail.nvmlInit_v2": 9})
    with watching(build_dir, machine) as (until, _):
        until(lambda devices: True)
        machine.script({})
        until(lambda devices: "nvidia:0" in devices and not why(devices["nvidia:0"]))
        machine.script(MIG)
        until(lambda devices: len(devices["nvidia:0"]["partitions"]) == 2)


def test_a_watcher_follows_an_amd_partition_change(tree, build_dir, tmp_path):
    size = {f"{CARD}/mem_info_vram_total": 192 * GIB}
    machine = tree(amd_card("1002:74A1") | size | kfd_card(1, 10, [0], dies=8))
    with watching(build_dir, machine) as (until, _):
        until(lambda devices: not devices["amd:0"]["partitions"])
        write_tree(tmp_path, kfd_card(1, 10, [0, 1], dies=4))
        write_tree(tmp_path, {f"{CARD}/current_compute_partition": "DPX"})
        until(lambda devices: len(devices["amd:0"]["partitions"]) == 2)


@pytest.mark.parametrize(
    "fault", [{"nvml.count": 3, "nvml.2.fail.all": 15}, {"nvml.count": 2, "nvml.2.fail.all": 15}]
)
def test_a_lost_device_keeps_its_id_uuid_and_address(fake, build_dir, fault):
    machine = fake("nvml", {"nvml.count": 3, "nvml.2.bus": 1})

    def names(devices):
        return {name: (one["uuid"], one["pci"], one["name"]) for name, one in devices.items()}

    before = names(by_id(machine.read()))
    with watching(build_dir, machine) as (until, _):
        until(lambda devices: True)
        machine.script(fault)
        for _ in range(10):
            until(lambda devices: "lost" in why(devices["nvidia:0"]) and names(devices) == before)
        machine.script({"nvml.count": 3, "nvml.2.bus": 1})
        until(lambda devices: not why(devices["nvidia:0"]))
