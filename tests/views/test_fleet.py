import json
import re
import shutil
import socket
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest
from machines import GIB, MIG, FakeMachine, amd_card, drm_client, intel_gpu, owned_by, write_tree
from viewing import program, request, until

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"


def promtool(*args, text=None):
    command = [program("promtool"), *map(str, args)]
    result = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture
def prometheus(tmp_path):
    """Starts one with the shipped files, and gives its port once it has scraped every target."""
    processes = []

    def start(servers):
        folder = shutil.copytree(DEPLOY, tmp_path / "deploy")
        config = folder / "prometheus.yml"
        config.write_text(config.read_text().replace("15s", "1s"))
        targets = [f"127.0.0.1:{server.port}" for server in servers]
        (folder / "targets.yml").write_text(json.dumps([{"targets": targets}]))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        command = [
            program("prometheus"),
            f"--config.file={config}",
            f"--storage.tsdb.path={folder}/data",
            f"--web.listen-address=127.0.0.1:{port}",
            "--log.level=error",
        ]
        processes.append(subprocess.Popen(command))
        until(lambda: query(port, "sum(up)"), lambda values: values == [len(servers)])
        return port

    yield start
    for process in processes:
        process.kill()
        process.wait()


def query(port, expression):
    try:
        status, text = request(port, "/api/v1/query?query=" + quote(expression))
    except ConnectionError:
        return None
    assert status in (200, 503), text
    results = json.loads(text)["data"]["result"] if status == 200 else []
    return [float(result["value"][1]) for result in results]


def test_the_shipped_files_and_hostile_metrics_pass_promtool(serve, snapshot):
    promtool("check", "config", DEPLOY / "prometheus.yml")
    promtool("test", "rules", Path(__file__).with_name("alerts_test.yml"))
    text = request(serve("--snapshot", snapshot).port, "/metrics")[1]
    assert "onerror" in text and "\x1b" not in text
    promtool("check", "metrics", text=text)


def test_a_fleet_of_three_vendors(cli, serve, prometheus, nvml, build_dir, tmp_path):
    if not (build_dir / "lib/fakes/ze_driver").is_dir():
        pytest.skip("the fake Intel driver needs Level Zero's headers (libze-dev)")
    links = {f"nvml.1.field.{field}": 0 for field in (138, 161, 162, 163, 230)} | {
        "nvml.1.links": 2
    }
    sick = {"nvml.count": 3, "nvml.2.uncorrected": 1, "nvml.2.throttle": 0x40}
    nvml.script(MIG | links | sick | {"nvml.0.used": 130 * GIB, "nvml.1.used": 100 * GIB})
    gpus = nvml.devices()
    nvml.run("snapshot", "--health", "-o", tmp_path / "nvidia.json")
    intel = FakeMachine(cli, [build_dir / "lib/fakes/ze_new_loader"], tmp_path).script(intel_gpu())
    intel.run("snapshot", "-o", tmp_path / "intel.json")
    servers = [serve("--snapshot", tmp_path / f"{name}.json") for name in ("nvidia", "intel")]
    owner = drm_client(7, "a", GIB) | owned_by(7, 1000, "0::/slurm/job_1")
    owner |= {"dev/kmsg": "6,1,1,-;amdgpu 0000:0a:00.0: GPU reset(1) succeeded!\n"}
    servers.append(
        serve("--root", write_tree(tmp_path / "amd", amd_card() | owner), "--with-users")
    )
    port = prometheus(servers)

    nvidia_free = sum(gpu["memory"]["free_bytes"] for gpu in gpus)
    by_vendor = "sort(sum by (vendor) (accelscope_device_memory_free_bytes))"
    assert query(port, by_vendor) == [21 * GIB, 60 * GIB, nvidia_free]
    for panel in json.loads((DEPLOY / "grafana-dashboard.json").read_text())["panels"]:
        expression = panel["targets"][0]["expr"].replace("$instance", ".*")
        until(lambda expression=expression: query(port, expression))
    for metric in re.findall(r"accelscope_\w+", (DEPLOY / "alerts.yml").read_text()):
        assert query(port, metric), metric

    def pick(*args, status=0):
        url = f"http://127.0.0.1:{port}/"
        env = {"CUDA_VISIBLE_DEVICES": ""}
        return cli("pick", "--prometheus", url, *args, status=status, env=env)

    amd = f"127.0.0.1:{servers[2].port} ROCR_VISIBLE_DEVICES=GPU-00c0ffee00c0ffee\n"
    assert pick("--min-free", "50GiB").stdout == amd
    assert pick().stdout.endswith(gpus[1]["uuid"] + "\n")  # The freer ones are failing or held.
    two = json.loads(pick("-n", 2, "--json").stdout)
    assert two["instance"] == f"127.0.0.1:{servers[0].port}"
    assert two["value"] == gpus[1]["uuid"] + "," + gpus[0]["partitions"][1]["uuid"]
    assert "60.0 GiB is free" in pick("--min-free", "1TiB", status=1).stderr


def test_pick_names_what_is_wrong_with_the_server(cli, serve):
    url = serve("-i", "host").url
    assert "404" in cli("pick", "--prometheus", url, status=1).stderr
    assert "not a URL" in cli("pick", "--prometheus", "nothing", status=2).stderr
    assert "--device" in cli("pick", "--prometheus", url, "-i", "host", status=2).stderr
