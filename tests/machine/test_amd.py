import os

import pytest
from machines import CARD, GIB, MIB, NODES, amd_card, drm_client, kfd_card, uevent

DAMAGE = ["", "\n", "N/A", "-1", "12 34", "1" * 30, b"\xff\xfe\x00", "9" * 70000]


def figures(device):
    keys = ("total_bytes", "used_bytes", "max_clock_mhz")
    sensors = ("utilization_percent", "temperature_celsius", "power_watts", "numa_node")
    return {key: device["memory"][key] for key in keys} | {key: device[key] for key in sensors}


WHOLE = {
    "total_bytes": 64 * GIB,
    "used_bytes": 4 * GIB,
    "max_clock_mhz": 1600,
    "utilization_percent": 12,
    "temperature_celsius": 38,
    "power_watts": 42.5,
    "numa_node": 1,
}


def test_sysfs_alone(tree):
    machine = tree(amd_card())
    gpu = machine.device("hip:0")
    assert figures(gpu) == WHOLE
    assert gpu["memory"]["peak_bytes_per_second"] == 1600 * 10**6 * 4096 * 2 // 8
    assert machine.run("pick").stdout == "ROCR_VISIBLE_DEVICES=GPU-00c0ffee00c0ffee\n"


def test_padding_is_ignored(tree):
    padded = {
        name: f" \t{value}".replace("\n", " \r\n") + " \n\0\0" for name, value in amd_card().items()
    }
    assert figures(tree(padded).device("amd:0")) == WHOLE


@pytest.mark.parametrize(
    ("file", "field"),
    [
        ("mem_info_vram_used", "used_bytes"),
        ("pp_dpm_mclk", "max_clock_mhz"),
        ("gpu_busy_percent", "utilization_percent"),
        ("hwmon/hwmon3/power1_average", "power_watts"),
    ],
)
def test_a_bad_file_costs_only_its_field(tree, tmp_path, file, field):
    card = amd_card("1002:FFFE")
    expected = WHOLE | {field: None}
    for content in DAMAGE:
        machine = tree(card | {f"{CARD}/{file}": content})
        assert figures(machine.device("amd:0")) == expected
    path = tmp_path / CARD / file
    for spoil in (os.unlink, os.mkfifo, os.unlink, os.mkdir):
        spoil(path)
        assert figures(machine.device("amd:0")) == expected


def test_single_files_stand_in_for_a_damaged_uevent(tree):
    ids = {f"{CARD}/uevent": "", f"{CARD}/vendor": "0x1002\n", f"{CARD}/device": "0x740f\n"}
    gpu = tree(amd_card() | ids).device("amd:0")
    assert (figures(gpu), gpu["chip"], gpu["pci"]) == (WHOLE, "mi210", None)


def test_the_mode_comes_from_dies_even_with_partitions_hidden(tree):
    gpu = tree(kfd_card(2, 10, [1, 3], dies=2)).device("0000:0a:00.0")
    assert (gpu["compute_partition"], gpu["dies"], gpu["compute_units"]) == ("QPX", 8, 304)
    assert (gpu["memory"]["total_bytes"], gpu["memory"]["used_bytes"]) == (192 * GIB, GIB)
    assert gpu["memory"]["peak_bytes_per_second"] == 5_324_800_000_000
    assert [part["id"] for part in gpu["partitions"]] == ["amd:0.1", "amd:0.3"]
    for part in gpu["partitions"]:
        assert (part["memory"]["total_bytes"], part["memory"]["used_bytes"]) == (48 * GIB, None)


def test_both_trees_make_one_device(tree):
    modes = {
        f"{CARD}/current_compute_partition": "CPX\n",
        f"{CARD}/current_memory_partition": "NPS4",
    }
    size = {f"{CARD}/mem_info_vram_total": 192 * GIB}
    (gpu,) = tree(amd_card("1002:74A1") | size | modes | kfd_card(2, 10, range(8))).devices()
    assert (gpu["compute_partition"], gpu["memory_partition"]) == ("CPX", "NPS4")
    assert (len(gpu["partitions"]), gpu["memory"]["used_bytes"]) == (8, 4 * GIB)


def test_a_virtual_function_keeps_its_function_number(tree):
    (gpu,) = tree(kfd_card(1, 10, [2], dies=8, device_id=0x74B5)).devices()
    assert (gpu["pci"], gpu["chip"], gpu["partitions"]) == ("0000:0a:00.2", "mi300x", [])


def test_visibility_variables(tree):
    machine = tree(kfd_card(1, 20, [0], dies=8, used=9 * GIB) | kfd_card(2, 10, [0, 1], dies=4))
    assert machine.ordinals("hip") == ["amd:1", "amd:0.0", "amd:0.1"]
    assert machine.ordinals("hip", ROCR_VISIBLE_DEVICES="2,0", HIP_VISIBLE_DEVICES="1") == ["amd:1"]
    assert machine.ordinals("rocm", ROCR_VISIBLE_DEVICES=f"GPU-{20:016x}") == ["amd:1"]
    assert machine.ordinals("hip", CUDA_VISIBLE_DEVICES="2") == ["amd:0.1"]
    assert machine.run("pick").stdout == "ROCR_VISIBLE_DEVICES=1,2\n"
    only_first = machine.run("pick", env={"ROCR_VISIBLE_DEVICES": "0"})
    assert only_first.stdout == f"ROCR_VISIBLE_DEVICES=GPU-{20:016x}\n"


def test_pick_warns_of_a_variable_that_would_filter_its_choice(tree):
    machine = tree(kfd_card(1, 20, [0], dies=8, used=GIB))
    assert machine.run("pick").stderr == ""
    warning = machine.run("pick", env={"HIP_VISIBLE_DEVICES": "0"}).stderr
    assert "unset HIP_VISIBLE_DEVICES" in warning


def test_each_fdinfo_client_counts_once(tree):
    def client(number, size):
        return (
            f"drm-pdev:\t0000:0a:00.0\ndrm-client-id:\t{number}\ndrm-memory-gtt:\t7 KiB\n"
            f"drm-total-vram:\t9999 MiB\ndrm-memory-vram:\t{size}\ndrm-resident-vram:\t{size}\n"
        )

    files = {
        "proc/7/comm": "train\n",
        "proc/7/fdinfo/3": client(1, "1024 MiB"),
        "proc/7/fdinfo/4": client(1, "1024 MiB"),
        "proc/7/fdinfo/5": client(2, "2048 KiB"),
        "proc/8/fdinfo/3": client(1, "1024 MiB"),
        "proc/9/fdinfo/0": "pos:\t0\n",
        "proc/10/fdinfo/3": client(3, "lots"),
    }
    processes = tree(amd_card() | files).device("amd:0")["processes"]
    assert [(p["pid"], p["name"], p["memory_bytes"]) for p in processes] == [
        (7, "train", GIB + 2 * MIB),
        (10, None, None),
    ]


def test_a_shared_id_is_told_apart_or_left_open(tree):
    gpu = tree({f"{CARD}/uevent": uevent("amdgpu", "1002:744C")}).device("amd:0")
    assert (gpu["chip"], gpu["arch"], gpu["memory"]["total_bytes"]) == (None, "gfx1100", None)
    assert tree({f"{CARD}/revision": "0xcc"}).device("amd:0")["chip"] == "rx7900xt"
    by_size = amd_card("1002:66A1") | {f"{CARD}/mem_info_vram_total": 32 * GIB - MIB}
    assert tree(by_size).device("amd:0")["chip"] == "mi50-32gb"


def test_links_and_numa_node_come_from_kfd(tree):
    links = {
        f"{NODES}/2/io_links/0/properties": "type 2\nnode_to 1\n",
        f"{NODES}/2/io_links/1/properties": "type 11\nnode_to 3\nmax_bandwidth 64000\n",
    }
    gpu = tree(kfd_card(2, 10, [0], 8) | kfd_card(3, 11, [0], 8) | links).device("amd:0")
    assert gpu["links"] == [{"peer": "amd:1", "type": "xgmi", "bytes_per_second": 64 * 10**9}]
    assert gpu["numa_node"] == 1


def test_an_xgmi_link_can_lead_to_the_cpu_or_to_a_hidden_gpu(tree):
    links = {
        f"{NODES}/1/properties": "cpu_cores_count 24\nsimd_count 0\n",
        f"{NODES}/2/io_links/0/properties": "type 11\nnode_to 7\n",
        f"{NODES}/2/io_links/1/properties": "type 11\nnode_to 1\n",
    }
    gpu = tree(kfd_card(2, 10, [0], 8) | links).device("amd:0")
    assert (gpu["numa_node"], gpu["links"]) == (1, [])


def test_kfds_placeholders_are_not_facts(tree):
    files = amd_card("1002:74A1") | kfd_card(2, 10, [0], 8)
    del files[f"{CARD}/pp_dpm_mclk"]
    bank = f"{NODES}/2/mem_banks/0/properties"
    files[bank] = files[bank].replace("1300", "100")
    files |= {f"{CARD}/numa_node": -1, f"{NODES}/2/io_links/0/properties": "type 2\nnode_to 0\n"}
    gpu = tree(files).device("amd:0")
    assert (gpu["numa_node"], gpu["memory"]["max_clock_mhz"]) == (None, 1300)
    assert gpu["sources"]["memory.max_clock_mhz"] == "catalog"


@pytest.mark.parametrize("vram", [{}, {"mem_info_vram_total": 0, "mem_info_vram_used": 0}])
def test_an_mi300a_has_the_hosts_memory(tree, vram):
    files = {f"{CARD}/{name}": value for name, value in vram.items()}
    files[f"{CARD}/uevent"] = uevent("amdgpu", "1002:74A0")
    files["proc/meminfo"] = "MemTotal: 4096 kB\nMemAvailable: 1024 kB\n"
    memory = tree(files | kfd_card(2, 10, [0], 6, 0x74A0, used=0)).device("amd:0")["memory"]
    assert (memory["unified"], memory["total_bytes"], memory["free_bytes"]) == (True, 4 * MIB, MIB)


def test_partitions_with_ids_of_their_own(tree):
    files = kfd_card(2, 10, [0, 1], dies=4)
    second = f"{NODES}/3/properties"
    files[second] = files[second].replace("unique_id 10", "unique_id 11")
    machine = tree(files)
    assert machine.device(f"GPU-{10:016x}")["id"] == "amd:0.0"
    assert machine.run("pick").stdout == f"ROCR_VISIBLE_DEVICES=GPU-{10:016x},GPU-{11:016x}\n"


def meminfo(total, available):
    return {"proc/meminfo": f"MemTotal: {total << 20} kB\nMemAvailable: {available << 20} kB\n"}


def test_an_apu_computes_in_its_larger_pool(tree):
    sizes = {
        "vram_total": 512 * MIB,
        "vram_used": MIB,
        "gtt_total": 110 * GIB,
        "gtt_used": 40 * GIB,
    }
    files = amd_card("1002:1586") | {f"{CARD}/mem_info_{k}": size for k, size in sizes.items()}
    files |= drm_client(5000, "server", 2 * MIB, keys="drm-memory-gtt:\t40960 MiB\n")

    def figures(more):
        gpu = tree(files | more).device("amd:0")
        memory = gpu["memory"]
        return memory["total_bytes"], memory["free_bytes"], gpu["processes"][0]["memory_bytes"]

    assert figures(meminfo(125, 80)) == (110 * GIB, 70 * GIB, 40 * GIB)
    assert figures(meminfo(125, 10)) == (110 * GIB, 10 * GIB, 40 * GIB)
    assert figures({f"{CARD}/mem_info_vram_total": 112 * GIB}) == (
        112 * GIB,
        112 * GIB - MIB,
        2 * MIB,
    )


def test_one_of_four_mi300as_has_only_its_own_bank(tree):
    sizes = {"vram_total": 0, "vram_used": 0, "gtt_total": 384 * GIB, "gtt_used": 90 * GIB}
    files = amd_card("1002:74A0") | {f"{CARD}/mem_info_{k}": size for k, size in sizes.items()}
    files |= kfd_card(1, 10, [0], 6, 0x74A0) | meminfo(500, 480)
    files[f"{NODES}/1/mem_banks/0/properties"] = f"heap_type 1\nsize_in_bytes {96 * GIB}\n"
    memory = tree(files).device("amd:0")["memory"]
    assert (memory["total_bytes"], memory["free_bytes"]) == (96 * GIB, 6 * GIB)


@pytest.mark.parametrize(
    ("variables", "indices"),
    [
        ({"HIP": ""}, []),
        ({"CUDA": ""}, []),
        ({"ROCR": ""}, []),
        ({"HIP": "", "CUDA": "1"}, []),
        ({"HIP": "1,1,0"}, [1, 0]),
        ({"ROCR": "1,1,0"}, [1]),
        ({"HIP": "1, 0"}, [1]),
        ({"ROCR": "1, 0"}, [1, 0]),
        ({"HIP": "01"}, []),
        ({"ROCR": "0x1,-1,0"}, [1]),
        ({"HIP": "GPU-0000"}, [0]),
        ({"ROCR": "GPU-0000"}, []),
        ({"ROCR": f"gpu-{11:016X}"}, [1]),
    ],
)
def test_hip_and_rocr_read_their_lists_differently(tree, variables, indices):
    machine = tree(kfd_card(1, 10, [0], 8) | kfd_card(2, 11, [0], 8))
    env = {f"{name}_VISIBLE_DEVICES": value for name, value in variables.items()}
    assert machine.ordinals("hip", **env) == [f"amd:{index}" for index in indices]
    if not indices:
        for text in (machine.refusal("hip:0", env), machine.run("pick", env=env, status=1).stderr):
            assert all(f"{name}={value}" in text for name, value in env.items())


def test_rocr_skips_a_node_whose_render_device_is_missing(tree):
    files = kfd_card(1, 10, [0], 8) | kfd_card(2, 11, [0], 8, used=100 * GIB)
    for node, minor in ((1, 128), (2, 136)):
        files[f"{NODES}/{node}/properties"] += f"drm_render_minor {minor}\n"
    machine = tree(files | {"dev/kfd": "", "dev/dri/renderD136": ""})
    assert machine.ordinals("hip") == ["amd:1"]
    assert machine.run("pick").stdout == f"ROCR_VISIBLE_DEVICES=GPU-{11:016x}\n"


def test_the_uuid_is_kfds(tree):
    assert (
        tree(amd_card("1002:74A1") | kfd_card(1, 10, [0], 8)).device("amd:0")["uuid"]
        == f"GPU-{10:016x}"
    )


def test_a_card_that_another_driver_has(tree):
    report = tree({f"{CARD}/uevent": uevent("radeon", "1002:6818")}).run("doctor").stdout
    assert "bound to radeon" in report and "load the amdgpu" not in report
