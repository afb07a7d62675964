"""Made-up machines, and the rules that every machine's description must keep."""

import json
import os
import tarfile

GIB = 1 << 30
MIB = 1 << 20
NODES = "sys/class/kfd/kfd/topology/nodes"
CARD = "sys/class/drm/card0/device"
REASONS = ("unsupported", "no permission", "device lost", "timed out", "invalid")
SOURCES = ("driver", "derived", "catalog", "simulated")
NEVER_ZERO = ("total_bytes", "max_clock_mhz", "bus_width_bits", "peak_bytes_per_second", "dies")


class Machine:
    """Runs the command on one machine. Each JSON answer is checked for conformance."""

    def __init__(self, cli, args=(), env=None):
        self.cli, self.args, self.env = cli, args, env or {}

    def run(self, *args, env=None, status=0):
        return self.cli(*args, *self.args, env={**self.env, **(env or {})}, status=status)

    def read(self, *args, env=None):
        machine = json.loads(self.run(*(args or ["info"]), "--json", env=env).stdout)
        check_machine(machine)
        return machine

    def devices(self, *args, env=None):
        return self.read("info", *args, env=env)["devices"]

    def device(self, selector, env=None):
        (device,) = self.devices("-i", selector, env=env)
        return device

    def ordinals(self, runtime, **env):
        """The ids that runtime:0, runtime:1 and so on select."""
        count = int(self.refusal(f"{runtime}:99", env).split(" sees ")[1].split()[0])
        return [self.device(f"{runtime}:{n}", env)["id"] for n in range(count)]

    def refusal(self, selector, env=None):
        return self.run("memory", "-i", selector, env=env, status=2).stderr


class FakeMachine(Machine):
    """Fake vendor libraries, scripted as tests/fakes/script.hpp describes."""

    def __init__(self, cli, folders, directory):
        self.path, self.log = directory / "script", directory / "calls"
        env = {"FAKE_DRIVER": str(self.path), "FAKE_DRIVER_LOG": str(self.log)}
        super().__init__(cli, env={**env, "LD_LIBRARY_PATH": ":".join(map(str, folders))})

    def script(self, values):
        draft = self.path.with_suffix(".new")
        draft.write_text("".join(f"{key} {value}\n" for key, value in values.items()))
        os.replace(draft, self.path)
        return self

    def calls(self):
        return self.log.read_text().split()


def write_tree(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else str(content).encode())
    return root


def unpack(archive, root):
    with tarfile.open(archive) as tar:
        files = {item.name: tar.extractfile(item).read() for item in tar if item.isfile()}
    return write_tree(root, files)


def uevent(driver, pci_id, slot="0000:0a:00.0", pci_class="30000"):
    bound = f"DRIVER={driver}\n" if driver else ""
    return f"{bound}PCI_CLASS={pci_class}\nPCI_ID={pci_id}\nPCI_SLOT_NAME={slot}\n"


def amd_card(pci_id="1002:740F"):
    return {
        f"{CARD}/uevent": uevent("amdgpu", pci_id),
        f"{CARD}/mem_info_vram_total": 64 * GIB,
        f"{CARD}/mem_info_vram_used": 4 * GIB,
        f"{CARD}/mem_info_gtt_total": 16 * GIB,
        f"{CARD}/mem_info_gtt_used": GIB,
        f"{CARD}/pp_dpm_mclk": "0: 400Mhz *\n1: 1600Mhz \n",
        f"{CARD}/gpu_busy_percent": 12,
        f"{CARD}/numa_node": 1,
        f"{CARD}/unique_id": "00c0ffee00c0ffee",
        f"{CARD}/hwmon/hwmon3/temp1_input": 38000,
        f"{CARD}/hwmon/hwmon3/power1_average": 42500000,
    }


def kfd_card(first_node, bus, partitions, dies=1, device_id=0x74A1, used=GIB):
    """An MI300X whose listed partitions, of `dies` dies each, are visible."""
    files = {}
    for node, partition in enumerate(partitions, first_node):
        files[f"{NODES}/{node}/properties"] = (
            f"simd_count {152 * dies}\nsimd_per_cu 4\ngfx_target_version 90402\nvendor_id 4098\n"
            f"device_id {device_id}\nlocation_id {bus << 8 | partition}\ndomain 0\n"
            f"unique_id {bus}\nnum_xcc {dies}\n"
        )
        files[f"{NODES}/{node}/mem_banks/0/properties"] = (
            f"heap_type 1\nsize_in_bytes {24 * dies * GIB}\nwidth 8192\nmem_clk_max 1300\n"
        )
        files[f"{NODES}/{node}/mem_banks/0/used_memory"] = used
    return files


def drm_client(pid, name, size, client=None, keys="", slot="0000:0a:00.0"):
    return {
        f"proc/{pid}/comm": name,
        f"proc/{pid}/fdinfo/7": f"drm-pdev:\t{slot}\ndrm-client-id:\t{client or pid}\n"
        f"drm-memory-vram:\t{size // 1024} KiB\n{keys}",
    }


def owned_by(pid, uid, cgroup):
    return {
        f"proc/{pid}/status": f"Uid:\t{uid}\t{uid}\n",
        f"proc/{pid}/cmdline": "python\0--token=secret\0",
        f"proc/{pid}/cgroup": cgroup,
    }


def intel_gpu(index=0, tiles=0):
    """Two modules that differ in every figure."""
    values = {"modules": 2, "sensors": 2, "processes": 1, "process_bytes": GIB}
    values |= {"tiles": tiles, "id": 0x0BD5} if tiles else {}
    for module, (clock, width) in enumerate([(1600, 4096), (1200, 8192)]):
        figures = {"size": 64 * GIB, "free": (10 + module + index) * GIB, "clock": clock}
        figures |= {"width": width, "peak": (module + 1) * 10**12}
        values |= {f"{module}.{key}": value for key, value in figures.items()}
    return {f"ze.{index}.{key}": value for key, value in values.items()}


MIG = {
    "nvml.0.mig": 1,
    "nvml.0.0.total": 70 * GIB,
    "nvml.0.0.reserved": 0,
    "nvml.0.0.used": 60 * GIB,
    "nvml.0.0.units": 60,
    "nvml.0.2.total": 16 * GIB,
    "nvml.0.2.reserved": 0,
}
# Instance 1 is a second compute instance of instance 0's GPU instance.
SHARED_MIG = MIG | {"nvml.0.1.gpu_instance": 0}
SHARED_MIG |= {f"nvml.0.1.{key}": MIG[f"nvml.0.0.{key}"] for key in ("total", "reserved", "used")}


def leaves(value, path=""):
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(child, f"{path}.{key}" if path else key)
    else:
        yield path, value


def check_sums(memory):
    total, free, used = (memory[f"{part}_bytes"] for part in ("total", "free", "used"))
    if None not in (total, free):
        assert total == free + used + (memory["reserved_bytes"] or 0)


def check_device(device):
    own = {key: device[key] for key in device.keys() - {"partitions", "unknown", "sources"}}
    for path, value in leaves(own):
        if value is None:
            assert device["unknown"][path].startswith(REASONS), path
        elif path.endswith((*NEVER_ZERO, "_bytes")):
            assert device["sources"][path] in SOURCES, path
            assert value > 0 or not path.endswith(NEVER_ZERO), path
    assert not device["unknown"].keys() & device["sources"].keys()
    assert ("simulated" in device["sources"].values()) == device["simulated"]
    memory = device["memory"]
    for figures in [memory, *memory["modules"]]:
        check_sums(figures)
    sizes = [module["total_bytes"] for module in memory["modules"] if module["on_device"]]
    if sizes and None not in sizes:
        assert sum(sizes) == memory["total_bytes"]
    processes = device.get("processes") or []
    assert len({process["pid"] for process in processes}) == len(processes)
    if memory.get("unattributed_bytes") is not None:
        held = sum(process["memory_bytes"] for process in processes)
        assert held + memory["unattributed_bytes"] == memory["used_bytes"]
    for part in device["partitions"]:
        assert part["id"].startswith(device["id"] + ".")
        check_device(part)
    if memory["total_bytes"] is not None:
        pools = {p["memory"].get("shared_pool", p["id"]): p["memory"] for p in device["partitions"]}
        assert sum(pool["total_bytes"] or 0 for pool in pools.values()) <= memory["total_bytes"]


def check_machine(machine):
    assert machine["schema"] == 1
    devices = machine["devices"]
    everything = [one for device in devices for one in (device, *device["partitions"])]
    for key, among in (("id", everything), ("uuid", everything), ("pci", devices)):
        values = [device[key] for device in among if device[key] is not None]
        assert len(values) == len(set(values)), key
    for device in [machine["host"], *devices]:
        check_device(device)
