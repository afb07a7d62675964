import json
import os
import re
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from machines import (
    GIB,
    MIB,
    MIG,
    SHARED_MIG,
    amd_card,
    check_machine,
    drm_client,
    intel_gpu,
    owned_by,
    write_tree,
)
from viewing import request, series, until

GPU = '{device="nvidia:0",vendor="nvidia"}'
OTHER = GPU.replace(":0", ":1")


def test_json_and_metrics_agree(serve, nvml):
    nvml.script(MIG | {"nvml.0.utilization": 25})
    port = serve(env=nvml.env).port
    machine = json.loads(request(port, "/api/v1/system")[1])
    check_machine(machine)
    found = series(port)
    assert found["device_memory_free_bytes" + GPU] == machine["devices"][0]["memory"]["free_bytes"]
    assert found["device_utilization_ratio" + GPU] == 0.25
    assert found["device_memory_max_clock_hertz" + GPU] == 3201e6
    assert found["partition_memory_free_bytes" + GPU[:-1] + ',partition="nvidia:0.0"}'] == 10 * GIB
    assert found['backend_up{backend="nvidia"}'] == 1
    assert found['backend_present{backend="ascend"}'] == 0


def test_a_sum_counts_shared_memory_once(serve, nvml):
    nvml.script(SHARED_MIG)
    found = series(serve(env=nvml.env).port)
    assert sum(v for name, v in found.items() if "partition_memory_total" in name) == 86 * GIB


def test_simulated_series_say_so_and_unknown_values_have_none(serve):
    names = [name for name in series(serve("-i", "sim:mi300x").port) if "device=" in name]
    assert names and all('simulated="true"' in name for name in names)
    assert not any("power" in name or "reserved" in name for name in names)


def test_it_only_reads_and_only_for_loopback(serve):
    port = serve("-i", "host").port
    for host in ("localhost", "LOCALHOST:1", "127.0.0.1:80", "[::1]:9"):
        assert request(port, "/metrics", Host=host)[0] == 200
    for host in ("other.example", "localhost.example", "127.0.0.1.example", ""):
        assert request(port, "/metrics", Host=host)[0] == 403
    for method in ("POST", "PUT", "DELETE"):
        assert request(port, "/metrics", method)[0] == 405
    assert request(port, "/nothing")[0] == 404
    assert request(port, "/metrics", Range="bytes=99999999-")[0] == 200


def test_a_window_must_be_in_the_trace(serve, trace):
    port = serve(trace.scope("a", 0, 100).close()).port
    for query in ("", "from=9&to=1", "from=x&to=1", "from=101&to=200"):
        assert request(port, "/page/timeline?" + query)[0] == 400
    assert json.loads(request(port, f"/page/timeline?from=5&to={2**64 - 1}")[1])["to"] == 100


def test_many_clients_cost_no_driver_call(serve, nvml):
    port = serve("--interval", 3600, env=nvml.env).port
    calls = nvml.calls()
    with ThreadPoolExecutor(200) as pool:
        answers = set(pool.map(lambda _: request(port, "/metrics"), range(400)))
    assert [status for status, _ in answers] == [200]
    assert nvml.calls() == calls


@pytest.mark.parametrize("fault", [{"nvml.0.hang.all": 1}, {"nvml.0.fail.all": 15}])
def test_it_recovers_without_piling_up_threads(serve, nvml, fault):
    nvml.script({"nvml.count": 2})
    server = serve("--interval", 0.01, "--timeout", 1, env=nvml.env)

    def next_sample(up, after=0):
        def fits(now):
            states = (now.get("device_up" + GPU), now.get("device_up" + OTHER))
            return states == (up, 1) and now["sample_timestamp_seconds"] > after

        return until(lambda: series(server.port), fits)

    sample = next_sample(up=1)
    nvml.script({"nvml.count": 2} | fault)
    for _ in range(40):
        sample = next_sample(up=0, after=sample["sample_timestamp_seconds"])
    assert "device_memory_free_bytes" + GPU not in sample
    assert len(os.listdir(f"/proc/{server.pid}/task")) < 40
    nvml.script({"nvml.count": 2})
    assert next_sample(up=1)["device_memory_free_bytes" + GPU] > 0


def test_refusals(cli, serve):
    port = serve("-i", "host").port
    assert "in use" in cli("serve", "--port", port, status=1).stderr
    for bad in (["--port", 65536], ["--interval", 0], ["--bind", ""], ["-i", "nothing"], ["none"]):
        cli("serve", *bad, status=2)


def test_the_command_itself_loads_no_http_or_curses(build_dir, tmp_path):
    alone = shutil.copy(build_dir / "bin" / "accelscope", tmp_path)
    libraries = subprocess.check_output(["ldd", alone], text=True)
    assert not any(name in libraries for name in ("httplib", "ssl", "curses"))
    result = subprocess.run([alone, "top"], capture_output=True, text=True, check=False)
    assert result.returncode == 1 and "accelscope-live" in result.stderr


def test_a_lack_of_permission_is_no_sickness(serve, nvml, build_dir):
    hidden = intel_gpu() | {"ze.0.0.free": 64 * GIB, "ze.0.1.free": 64 * GIB}
    nvml.script(MIG | hidden | {"nvml.0.unprivileged": 1})
    folders = f"{nvml.env['LD_LIBRARY_PATH']}:{build_dir}/lib/fakes/ze_new_loader"
    port = serve(env=nvml.env | {"LD_LIBRARY_PATH": folders}).port
    assert {up for name, up in series(port).items() if name.startswith("device_up")} == {1}
    assert request(port, "/healthz")[0] == 200


def test_healthz_and_metrics_follow_the_verdict(serve, nvml):
    port = serve("--interval", 0.02, env=nvml.env).port
    assert request(port, "/healthz?strict")[0] == 200
    nvml.script({"nvml.0.throttle": 0x20})
    found = until(lambda: series(port), lambda now: now["device_health" + GPU] == 1)
    assert found["device_throttle_reason" + GPU[:-1] + ',reason="thermal"}'] == 1
    assert (request(port, "/healthz")[0], request(port, "/healthz?strict")[0]) == (200, 503)
    nvml.script({"nvml.0.fail.all": 15})
    until(lambda: series(port)["device_health" + GPU] == 2)
    status, text = request(port, "/healthz")
    assert status == 503 and "GPU-abcd0000" in text and "0000:e0:00.0" in text


def test_xids_are_seen_without_the_kernels_log(serve, nvml):
    port = serve("--interval", 0.02, env=nvml.env).port
    until(lambda: series(port).get("device_last_xid" + GPU) == 0)
    nvml.script({"nvml.0.xid": 48})
    found = until(lambda: series(port), lambda now: now["device_last_xid" + GPU] == 48)
    assert found["device_health" + GPU] == 2


def test_owners_are_an_option_with_bounded_series(serve, tmp_path):
    files = amd_card()
    for pid in range(1, 41):
        files |= drm_client(pid, "a", pid * MIB) | owned_by(pid, 5000 + pid, f"0::/slurm/job_{pid}")
    root = write_tree(tmp_path, files)
    plain, full = serve("--root", root).port, serve("--root", root, "--with-users").port
    for route in ("/metrics", "/api/v1/system"):
        assert '"5040"' not in request(plain, route)[1]
        assert '"5040"' in request(full, route)[1]
    for route in ("/", "/page/machine"):
        page = request(plain, route)[1]
        assert '"5040"' in page and "secret" not in page
    held = {name: size for name, size in series(full).items() if name.startswith("owner_memory")}
    assert (len(held), sum(held.values())) == (16, sum(range(41)) * MIB)
    assert any(re.search('user="5040",slurm_job="40"', name) for name in held)


@pytest.mark.parametrize(
    "first", [b"", b"GET / HTTP/1.1\r\nX: ", b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"]
)
def test_clients_that_stall_hold_nothing_up(serve, first):
    server = serve("-i", "sim:h100")
    with ExitStack() as stack:
        clients = [stack.enter_context(socket.socket()) for _ in range(100)]
        for client in clients:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            client.connect(("127.0.0.1", server.port))
            client.sendall(first)
        assert series(server.port)
        assert len(os.listdir(f"/proc/{server.pid}/task")) < 10
        # It did not make room by waiting them out: the first of them is still served.
        whole = b"GET / HTTP/1.1\r\nX: a\r\nHost: localhost\r\n\r\n"
        clients[0].sendall(whole[len(first) :] if whole.startswith(first) else b"")
        assert clients[0].recv(12) == b"HTTP/1.1 200"


def test_a_request_that_is_no_http_is_refused(serve):
    port = serve("-i", "host").port
    for junk in (b"nonsense\r\n\r\n", b"GET /" + b"a" * 100_000):
        with socket.create_connection(("127.0.0.1", port), timeout=60) as client:
            client.sendall(junk)
            assert client.recv(10) == b"HTTP/1.1 4"


def test_costly_readings_are_taken_less_often_and_still_follow(serve, nvml):
    port = serve("--interval", 0.1, env=nvml.env).port
    nvml.script({"nvml.0.pcie_replays": 5, "nvml.0.corrected": 3})
    found = until(lambda: series(port), lambda now: now["device_pcie_replays_total" + GPU] == 5)
    assert found["device_ecc_corrected_total" + GPU] == 3
    calls = nvml.calls()
    names = ("GetPcieReplayCounter", "GetRemappedRows", "GetPowerUsage")
    rare, some, each = (calls.count("nvmlDevice" + name) for name in names)
    assert rare < some < each
