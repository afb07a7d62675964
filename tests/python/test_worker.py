import asyncio
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import accelscope
import numpy as np
import pytest
import worker_tasks as tasks
from accelscope import Worker, errors


@pytest.fixture(params=["host", "chip"])
def worker(request):
    with Worker("sim:mi300x", level=request.param) as started:
        yield started


def run_script(folder, text, env=None):
    (folder / "script.py").write_text(text)
    command = [sys.executable, folder / "script.py"]
    env = {**os.environ, **(env or {})}
    return subprocess.run(command, capture_output=True, text=True, timeout=60, env=env)


def test_a_task_changes_buffers_through_dlpack(worker):
    buffer = worker.malloc(16)
    worker.copy_to_device_async(buffer, np.arange(4, dtype=np.float32))
    future = worker.submit(tasks.scale, {"all": [buffer]}, factor=3)
    out = np.empty(4, np.float32)
    worker.copy_from_device_into(out, buffer)
    assert out.tolist() == [0, 3, 6, 9]
    assert future.done() and future.simulated
    task, pid = future.result()
    assert (task.device, task.simulated, pid) == ("sim:mi300x", True, worker.pid())
    assert (pid == os.getpid()) == (worker.level == "chip")


def test_results_say_that_they_are_simulated(worker):
    buffer = worker.malloc(1 << 30)
    free, total = info = worker.device_memory_info()
    committed = worker.committed_device_memory()
    assert committed == total - free == 1 << 30
    assert all(
        x.simulated for x in (buffer, info, committed, worker.allocator_stats(), worker.trim())
    )
    assert worker.supports("malloc") == "simulated"
    with pytest.raises(MemoryError, match=r"needs 192\.0 GiB .* 191\.0 GiB is free"):
        worker.malloc(total)


def test_a_kept_tensor_keeps_its_memory(worker):
    buffer = worker.malloc(4)
    worker.copy_to_device(buffer, b"mine")
    worker.submit(tasks.keep, buffer).result()
    worker.free(buffer)
    worker.copy_to_device(worker.malloc(4), b"next")
    assert worker.allocator_stats().live_bytes == 8
    assert worker.submit(tasks.drop).result() == b"mine"
    assert worker.allocator_stats().live_bytes == 4


def test_a_tensor_outlives_its_chip_worker():
    with Worker("host", level="chip") as worker:
        buffer = worker.malloc(1 << 20)
        worker.copy_to_device(buffer, b"kept")
        array = worker.submit(np.from_dlpack, buffer).result()
    assert bytes(array[:4]) == b"kept"


def test_a_task_raises_its_own_exception_and_holds_nothing(worker):
    buffer = worker.malloc(5)
    failed = worker.submit(tasks.refuse, buffer)
    with pytest.raises(KeyError, match="5"):
        failed.result()
    worker.free(buffer)
    assert worker.allocator_stats().live_bytes == 0
    assert isinstance(worker.submit(tasks.refuse, buffer).exception(), errors.FreedBufferError)


def test_waiting_releases_the_gil_and_times_out(worker, tmp_path):
    future = worker.submit(tasks.await_file, tmp_path / "go")
    with pytest.raises(TimeoutError):
        worker.device_memory_info(timeout=0.02)

    async def finish():
        asyncio.get_running_loop().call_later(0.01, (tmp_path / "go").touch)
        await future

    asyncio.run(finish())
    assert future.done()


def interrupt(wait):
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        wait()
    signal.signal(signal.SIGALRM, previous)


def test_a_signal_interrupts_a_wait(worker, tmp_path):
    worker.submit(tasks.await_file, tmp_path / "go")
    interrupt(worker.device_memory_info)
    (tmp_path / "go").touch()
    assert worker.committed_device_memory() == 0


@pytest.mark.parametrize("level", ["host", "chip"])
def test_a_signal_interrupts_close(level, tmp_path):
    worker = Worker("host", level=level, close_timeout=600)
    worker.start()
    pid = worker.pid()
    stuck = worker.submit(tasks.await_file, tmp_path / "go")
    interrupt(worker.close)
    (tmp_path / "go").touch()
    assert isinstance(stuck.exception(), errors.ClosedError)
    assert os.path.exists(f"/proc/{pid}") == (level == "chip")


def test_a_native_task(worker, build_dir):
    buffer = worker.malloc(2)
    worker.copy_to_device(buffer, b"ab")
    worker.submit_native(build_dir / "lib/libtest_tasks.so", "add", [buffer], b"\1")
    assert worker.copy_from_device(buffer) == b"bc"


def test_each_mistake_has_its_own_error(worker):
    other = Worker(["host", accelscope.device("sim:mi300x")])
    with pytest.raises(errors.NotStartedError):
        other.malloc(1)
    with other:
        with pytest.raises(errors.BadWorkerError):
            other.device_memory_info(worker_id=2)
        with pytest.raises(errors.ForeignBufferError):
            worker.submit(tasks.keep, other.malloc(1, worker_id=1))
        with pytest.raises(errors.BadInputError, match="-1 is not a size or an offset"):
            other.copy_to_device(other.malloc(1), b"x", offset=-1)
        with pytest.raises(errors.BadInputError, match="picklable"):
            other.submit(lambda: 1)
        with pytest.raises(errors.WorkerDiedError, match="status 9"):
            other.submit(os._exit, 9).result()
        assert other.device_memory_info(1).simulated
    with pytest.raises(errors.ClosedError):
        other.trim()


def test_an_unsupported_query_raises(build_dir, tmp_path):
    (tmp_path / "fake").write_text("nvml.count 1\n")
    script = """import accelscope
with accelscope.Worker(["nvidia:0", "sim:npu5"]) as worker:
    print(worker.supports("device_memory_info"), worker.supports("malloc"))
    print(worker.supports("device_memory_info", 1))
    print(type(worker.allocator_stats_async().exception()).__name__)
    print(type(worker.device_memory_info_async(1).exception()).__name__)
"""
    env = {"FAKE_DRIVER": tmp_path / "fake", "LD_LIBRARY_PATH": build_dir / "lib/fakes/nvml"}
    result = run_script(tmp_path, script, {**env, "CUDA_VISIBLE_DEVICES": "0"})
    if "hardware hardware" in result.stdout:
        pytest.skip("this machine has a real CUDA driver")
    expected = ["hardware", "unsupported", "unsupported", "UnsupportedError", "UnsupportedError"]
    assert result.stdout.split() == expected, result.stderr


def test_children_see_every_opencl_driver(build_dir, tmp_path):
    script = """import accelscope, os
accelscope.System.current().visible_devices("opencl")
with accelscope.Worker("host") as worker:
    print(worker.submit(os.getenv, "OCL_ICD_FILENAMES").result())
"""
    env = {"OCL_ICD_FILENAMES": "a.so:b.so", "LD_LIBRARY_PATH": build_dir / "lib/fakes/opencl_gpu"}
    assert run_script(tmp_path, script, env).stdout == "a.so:b.so\n"


def test_tasks_share_one_thread_state(worker):
    assert [worker.submit(tasks.count_on_this_thread).result() for _ in range(3)] == [1, 2, 3]


def test_a_script_can_send_its_own_functions(tmp_path):
    script = """import accelscope
class Answer: pass
def task(): return Answer()
if {}:
    with accelscope.Worker("host") as worker:
        print(isinstance(worker.submit(task).result(), Answer))
"""
    assert run_script(tmp_path, script.format('__name__ == "__main__"')).stdout == "True\n"
    assert "put its main part under" in run_script(tmp_path, script.format("True")).stderr


def test_a_forked_copy_is_refused_and_harmless(tmp_path):
    script = """import accelscope, os, sys
with accelscope.Worker("sim:mi300x") as worker:
    if os.fork() == 0:
        try:
            worker.trim()
        except accelscope.errors.ClosedError as error:
            sys.exit(str(error))
    os.wait()
    print(worker.device_memory_info().simulated)
"""
    result = run_script(tmp_path, script)
    assert result.stdout == "True\n"
    assert "after a fork" in result.stderr


def test_no_child_outlives_a_killed_parent(tmp_path):
    script = """import accelscope, os, time
worker = accelscope.Worker(["host", "host"])
worker.start()
for id in (0, 1):
    worker.submit(os.close, 1, worker_id=id)
    worker.submit(os.close, 2, worker_id=id).result()
worker.submit(time.sleep, 100)
print(worker.pid(0), worker.pid(1), flush=True)
time.sleep(0.1)
os.kill(os.getpid(), 9)
"""

    def is_running(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rsplit(") ")[1][0] != "Z"
        except OSError:
            return False

    pids = run_script(tmp_path, script).stdout.split()
    assert len(pids) == 2
    deadline = time.monotonic() + 20
    while any(map(is_running, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.01)
