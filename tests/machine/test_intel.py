import pytest
from machines import GIB, intel_gpu

TWO = {"ze.count": 2} | intel_gpu(0) | intel_gpu(1)


@pytest.fixture(params=["ze_driver", "ze_new_loader"])
def intel(request, fake):
    """Behind the system's real loader, and behind a stand-in for one with zesInit."""
    return lambda values: fake(request.param, values)


def test_several_modules(intel):
    gpu = intel(TWO).device("intel:1")
    memory = gpu["memory"]
    assert (memory["total_bytes"], memory["free_bytes"]) == (128 * GIB, 23 * GIB)
    assert (memory["max_clock_mhz"], memory["bus_width_bits"]) == (1200, 4096)
    assert memory["peak_bytes_per_second"] == 3 * 10**12
    assert [module["max_clock_mhz"] for module in memory["modules"]] == [1600, 1200]
    assert (gpu["utilization_percent"], gpu["temperature_celsius"], gpu["power_watts"]) == (
        25,
        51,
        150,
    )
    assert gpu["processes"][0]["memory_bytes"] == GIB


def test_free_leaves_out_system_modules_and_is_capped(intel):
    values = intel_gpu() | {"ze.0.1.system": 1}
    assert intel(values).device("intel:0")["memory"]["free_bytes"] == 10 * GIB
    values["ze.0.0.allocatable"] = 8 * GIB
    assert intel(values).device("intel:0")["memory"]["free_bytes"] == 8 * GIB


def test_no_module_is_not_zero_bytes(intel):
    assert intel({}).device("intel:0")["memory"]["free_bytes"] is None
    memory = intel({"ze.0.integrated": 1, "ze.0.id": 0xFFFE}).device("intel:0")["memory"]
    assert (memory["unified"], memory["modules"], memory["max_clock_mhz"]) == (True, [], None)
    assert memory["free_bytes"] > 0


def test_free_equal_to_total_is_a_lack_of_permission(intel):
    gpu = intel(intel_gpu() | {"ze.0.0.free": 64 * GIB, "ze.0.1.free": 64 * GIB}).device("intel:0")
    assert gpu["unknown"]["memory.free_bytes"].startswith("no permission")
    assert [module["free_bytes"] for module in gpu["memory"]["modules"]] == [None, None]
    assert gpu["memory"]["total_bytes"] == 128 * GIB


def test_the_physical_size_comes_before_the_deprecated_one(intel):
    values = intel_gpu() | {"ze.0.0.physical": 65 * GIB, "ze.0.1.physical": 65 * GIB}
    memory = intel(values).device("intel:0")["memory"]
    assert (memory["total_bytes"], memory["free_bytes"]) == (130 * GIB, 21 * GIB)
    hidden = intel(values | {"ze.0.0.free": 64 * GIB, "ze.0.1.free": 64 * GIB}).device("intel:0")
    assert hidden["unknown"]["memory.free_bytes"].startswith("no permission")


@pytest.mark.parametrize(
    ("hierarchy", "ordinals"), [({}, ["intel:0"]), ({"ze.flat": 1}, ["intel:0.0", "intel:0.1"])]
)
def test_tiles_are_partitions(intel, hierarchy, ordinals):
    machine = intel(intel_gpu(tiles=2) | hierarchy)
    gpu = machine.device("intel:0")
    assert (gpu["dies"], gpu["compute_units"], gpu["memory"]["free_bytes"]) == (2, 40, 21 * GIB)
    assert [tile["memory"]["free_bytes"] for tile in gpu["partitions"]] == [10 * GIB, 11 * GIB]
    assert machine.ordinals("ze") == ordinals
    assert machine.device(gpu["partitions"][1]["uuid"])["id"] == "intel:0.1"


def test_affinity_mask(intel):
    machine = intel(TWO)
    assert machine.run("pick").stdout == "ZE_AFFINITY_MASK=1\n"
    assert machine.device("xpu:0", {"ZE_AFFINITY_MASK": "1"})["pci"] == "0000:d1:00.0"
    assert machine.run("pick", env={"ZE_AFFINITY_MASK": "1"}).stdout == "ZE_AFFINITY_MASK=1\n"


def test_a_process_list_that_grows(intel):
    assert len(intel(intel_gpu() | {"ze.0.grow": 1}).device("intel:0")["processes"]) == 2


def test_a_failed_zesinit_never_casts_a_core_handle(fake):
    gpu = fake("ze_new_loader", intel_gpu() | {"ze.fail.zesInit": 0x78000001}).device("intel:0")
    assert "Sysman did not start" in gpu["unknown"]["memory.free_bytes"]
    assert gpu["memory"]["total_bytes"] == 128 * GIB


@pytest.mark.parametrize(("code", "reason"), [(0x70000006, "lost"), (0x70020000, "unsupported")])
def test_an_error_gives_its_reason(intel, code, reason):
    gpu = intel(intel_gpu() | {"ze.0.0.fail.zesMemoryGetState": code}).device("intel:0")
    assert reason in gpu["unknown"]["memory.free_bytes"].split(":")[0]


def test_a_masked_tile_keeps_its_own_memory(intel):
    machine = intel(intel_gpu(tiles=2) | {"ze.flat": 1})
    tile = machine.device("ze:0", {"ZE_AFFINITY_MASK": "1"})
    assert (tile["id"], tile["memory"]["free_bytes"]) == ("intel:0.1", 11 * GIB)


def test_a_mask_of_tiles_is_not_widened(intel):
    chosen = intel(intel_gpu(tiles=2)).run("pick", env={"ZE_AFFINITY_MASK": "0.0"})
    assert chosen.stdout == "ZE_AFFINITY_MASK=0.0\n"


def test_a_pointers_size_is_no_bus_width_and_tiles_give_the_utilisation(intel):
    values = {key: value for key, value in intel_gpu(tiles=2).items() if "width" not in key}
    gpu = intel(values).device("intel:0")
    assert (gpu["memory"]["bus_width_bits"], gpu["utilization_percent"]) == (8192, 12.5)
