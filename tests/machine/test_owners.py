import csv

import pytest
from machines import CARD, GIB, NODES, amd_card, drm_client, kfd_card, owned_by

ID = "0123456789abcdef" * 4
UID = "12345678-90ab-cdef-1234-567890abcdef"
SLICE = f"kubepods-burstable-pod{UID.replace('-', '_')}.slice"
KEYS = ("job", "container", "pod_uid")
JOB = "0::/system.slice/slurmstepd.scope/job_4711/step_0/user/task_0"


def only_process(machine):
    (process,) = machine.read("info", "--with-users")["devices"][0]["processes"]
    return process


@pytest.mark.parametrize(
    ("cgroup", "expected"),
    [
        (JOB, ("4711", None, None)),
        ("5:cpu:/\n4:memory:/slurm_n1/uid_1000/job_12/step_batch\n0::/", ("12", None, None)),
        ("0::/system.slice/slurmstepd.scope/s8FXM671P7DM00/step_0", ("s8FXM671P7DM00", None, None)),
        ("0::/system.slice/slurmstepd.scope/system", (None, None, None)),
        ("0::/user.slice/job_12/podcast", (None, None, None)),
        (f"3:memory:/docker/{ID}", (None, ID, None)),
        (f"0::/system.slice/docker-{ID}.scope", (None, ID, None)),
        (f"0::/machine.slice/libpod-{ID}.scope/container", (None, ID, None)),
        (f"0::/machine.slice/libpod-conmon-{ID}.scope", (None, None, None)),
        ("0::/lxc.payload.box/init.scope", (None, "box", None)),
        (f"3:cpu,cpuacct:/kubepods/besteffort/pod{UID}/{ID}", (None, ID, UID)),
        (f"0::/kubepods.slice/{SLICE}/cri-containerd-{ID}.scope", (None, ID, UID)),
        (f"0::/../../{SLICE}/crio-{ID}.scope", (None, ID, UID)),
        (f"0::/system.slice/containerd.service/{SLICE}:cri-containerd:{ID}", (None, ID, UID)),
        (f"{JOB}/libpod-{ID}.scope", ("4711", ID, None)),
    ],
)
def test_control_groups(tree, cgroup, expected):
    process = only_process(tree(amd_card() | drm_client(7, "a", GIB) | owned_by(7, 1000, cgroup)))
    assert tuple(process[key] for key in KEYS) == expected


@pytest.mark.parametrize(
    ("log", "names"),
    [
        (f"pods/research_train-0_{UID}/main/0.log", ("train-0", "research")),
        (f"containers/train-0_research_main-{ID}.log", ("train-0", "research")),
        ("pods/research_other_1234/main/0.log", (None, None)),
    ],
)
def test_a_pod_is_named_where_the_node_tells(tree, log, names):
    files = drm_client(7, "a", GIB) | owned_by(7, 1000, f"0::/kubepods/pod{UID}/{ID}")
    process = only_process(tree(amd_card() | files | {f"var/log/{log}": ""}))
    assert (process["pod"], process["namespace"]) == names


def test_owners_show_only_when_asked(tree):
    files = (
        drm_client(7, "a", GIB) | owned_by(7, 1000, JOB) | {"etc/passwd": "u1000:x:1000:1::/:\n"}
    )
    machine = tree(amd_card() | files | {f"{CARD}/gpu_busy_percent": 0})
    for command in ("memory", "info"):
        text = machine.run(command, "--with-users").stdout
        assert all(word in text for word in ("u1000", "job 4711", "held but idle")), text
    (row,) = csv.DictReader(machine.run("memory", "--with-users", "--csv").stdout.splitlines())
    assert (row["user"], row["job"], row["pod"]) == ("u1000", "4711", "")
    for command in (["info"], ["info", "--json"], ["memory", "--processes", "--csv"]):
        assert "u1000" not in machine.run(*command).stdout


def test_a_descriptor_belongs_to_the_process_that_uses_it(tree):
    files = amd_card()
    for pid, name in [(1, "systemd"), (800, "systemd-logind"), (2100, "shell"), (2200, "child")]:
        files |= drm_client(pid, name, GIB, client=12)
    assert [process["pid"] for process in tree(files).device("amd:0")["processes"]] == [2100]


def test_hidden_processes_are_unknown_unless_kfd_tells(tree):
    files = amd_card("1002:74A1") | kfd_card(1, 10, [0], 8) | {"proc/123/comm": "python"}
    gpu = tree(files).device("amd:0")
    assert (gpu["processes"], gpu["memory"]["unattributed_bytes"]) == (None, None)
    assert gpu["unknown"]["processes"].startswith("no permission")
    kfd = {f"{NODES}/1/gpu_id": 77, "sys/class/kfd/kfd/proc/123/vram_77": 3 * GIB}
    gpu = tree(kfd | {"sys/class/kfd/kfd/proc/124/vram_77": 0}).device("amd:0")
    assert gpu["processes"] == [{"pid": 123, "name": "python", "memory_bytes": 3 * GIB}]
    assert gpu["memory"]["unattributed_bytes"] is None


def test_a_sum_over_a_process_of_unknown_size_is_unknown(fake):
    values = {"nvml.0.processes": 1, "nvml.0.process_bytes": 2**64 - 1, "nvml.0.used": GIB}
    assert fake("nvml", values).device("nvidia:0")["memory"]["unattributed_bytes"] is None


def test_utilisation_for_each_process(fake):
    def shares(values):
        machine = fake("nvml", {"nvml.0.processes": 2} | values)
        (gpu,) = machine.read("info", "--with-users")["devices"]
        return [process["utilization_percent"] for process in gpu["processes"]], gpu["held_idle"]

    assert shares({"nvml.0.utilization": 60}) == ([60, 0], False)
    assert shares({}) == ([0, 0], True)
    assert shares({"nvml.0.fail.nvmlDeviceGetProcessUtilization": 3}) == ([None, None], True)


def test_an_engine_that_stands_still_is_idle_and_none_is_unknown(tree):
    files = drm_client(7, "a", GIB, keys="drm-engine-gfx:\t5 ns\n") | drm_client(8, "b", GIB)
    (gpu,) = tree(amd_card() | files).read("info", "--with-users")["devices"]
    assert [process["utilization_percent"] for process in gpu["processes"]] == [0, None]
