"""What a server needs of workers: large copies, standard futures, and surviving a child."""

import asyncio
import concurrent.futures
import os
import signal
import threading
import time

import numpy as np
import pytest
import worker_tasks as tasks
from accelscope import Worker, errors

MIB = 1 << 20


@pytest.fixture(params=["host", "chip"])
def worker(request):
    with Worker("sim:mi300x", level=request.param) as started:
        yield started


@pytest.fixture
def buffer(worker):
    return worker.malloc(20 * MIB)


@pytest.fixture
def gate(worker, tmp_path):
    """A running task that holds up the worker until `open()` is called on it."""
    future = worker.submit(tasks.await_file, tmp_path / "go")
    while not future.running():
        time.sleep(0.001)
    future.open = (tmp_path / "go").touch
    yield future
    future.open()


def noise(size):
    return np.random.default_rng(size).integers(0, 256, size, np.uint8)


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__


@pytest.mark.parametrize("size", [0, 1, 64 << 10, (64 << 10) + 1, 2 * MIB, 37 * MIB + 5])
def test_a_copy_of_any_size_arrives_whole(worker, size):
    data = noise(size)
    buffer = worker.malloc(size + 10)
    worker.copy_to_device(buffer, b"x" * (size + 10))
    worker.copy_to_device(buffer, data, offset=3)
    assert worker.copy_from_device(buffer) == b"xxx" + data.tobytes() + b"x" * 7
    assert worker.copy_from_device_async(buffer, size, 3).result() == data.tobytes()


@pytest.mark.parametrize("wrap", [lambda array: array, OnlyDlpack])
@pytest.mark.parametrize(
    "view",
    [
        lambda a: a,
        lambda a: a.T,
        lambda a: a[::2, 1:],
        lambda a: a[::-1, :, ::-2],
        lambda a: a[1, 2, 3, ...],
        lambda a: a[:, :0],
    ],
)
def test_any_array_is_copied_in_row_major_order(worker, wrap, view):
    source = np.arange(120, dtype=np.float32).reshape(4, 5, 6)
    buffer = worker.malloc(source.nbytes)
    worker.copy_to_device(buffer, wrap(view(source)))
    assert worker.copy_from_device(buffer, view(source).nbytes) == view(source).tobytes()
    expected = np.zeros_like(source)
    view(expected)[...] = view(source)
    first, second = np.zeros_like(source), np.zeros_like(source)
    worker.copy_from_device_into(wrap(view(first)), buffer)
    worker.copy_from_device_into_async(wrap(view(second)), buffer).result()
    assert np.array_equal(first, expected) and np.array_equal(second, expected)


def test_what_is_no_array_or_cannot_be_written_is_refused(worker):
    buffer = worker.malloc(4)
    with pytest.raises(TypeError, match="bytes-like"):
        worker.copy_to_device(buffer, "text")
    with pytest.raises(BufferError, match="read-only"):
        worker.copy_from_device_into(b"1234", buffer)
    with pytest.raises(errors.BadInputError, match="do not fit"):
        worker.copy_from_device(buffer, 1 << 62)


def test_an_array_may_change_as_soon_as_it_is_sent(worker, buffer, gate):
    data = noise(20 * MIB)
    expected = data.tobytes()
    view = memoryview(data).toreadonly()
    worker.copy_to_device_async(buffer, view)
    data[:] = 0
    gate.open()
    assert worker.copy_from_device(buffer) == expected


def test_a_borrowed_array_is_held_until_its_copy_ends(worker, buffer, gate):
    data = bytearray(b"a" * MIB)
    future = worker.copy_to_device_async(buffer, data, borrow=True)
    with pytest.raises(BufferError):
        data.clear()
    data[0:1] = b"b"  # It shows that nothing has been copied yet.
    gate.open()
    future.result()
    data.clear()
    assert worker.copy_from_device(buffer, 2) == b"ba"


def test_a_large_copy_that_fails_leaves_the_worker_usable(worker):
    buffer, other = worker.malloc(40 * MIB), worker.malloc(40 * MIB)
    worker.free(buffer)
    data = noise(40 * MIB)
    with pytest.raises(errors.FreedBufferError):
        worker.copy_to_device(buffer, data)
    with pytest.raises(errors.FreedBufferError):
        worker.copy_from_device(buffer)
    worker.copy_to_device(other, data)
    assert worker.copy_from_device(other) == data.tobytes()


def test_a_child_that_stalls_in_a_copy_can_be_interrupted_or_die():
    with Worker("sim:mi300x") as worker:
        data = noise(40 * MIB)
        buffer = worker.malloc(data.size)
        os.kill(worker.pid(), signal.SIGSTOP)
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            worker.copy_to_device(buffer, data)
        os.kill(worker.pid(), signal.SIGCONT)
        worker.copy_to_device(buffer, data)
        assert worker.copy_from_device(buffer) == data.tobytes()

        os.kill(worker.pid(), signal.SIGSTOP)
        future = worker.copy_from_device_async(buffer)
        os.kill(worker.pid(), signal.SIGKILL)
        assert isinstance(future.exception(30), errors.WorkerDiedError)


def test_an_interrupted_malloc_holds_nothing(worker, gate):
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        worker.malloc(MIB)
    gate.open()
    assert worker.allocator_stats().live_bytes == 0


def test_a_request_can_be_cancelled_until_it_starts(worker, gate):
    dropped, kept = worker.malloc_async(MIB), worker.malloc_async(2 * MIB)
    seen = []
    dropped.add_done_callback(seen.append)
    assert not gate.cancel() and not dropped.running()
    assert dropped.cancel() and dropped.cancelled() and dropped.cancel()
    assert concurrent.futures.wait([dropped], 0).done == {dropped}
    with pytest.raises(concurrent.futures.CancelledError):
        dropped.result()
    gate.open()
    assert worker.allocator_stats().live_bytes == kept.result().size
    assert not kept.cancel() and seen == [dropped]


def test_futures_work_with_the_standard_waits(worker, gate):
    buffer = worker.malloc_async(8)
    failing = worker.malloc_async(1 << 50)
    futures = [gate, buffer, failing]
    assert concurrent.futures.wait(futures, 0.05).not_done == set(futures)
    gate.open()
    assert failing in concurrent.futures.wait(futures, 30, "FIRST_EXCEPTION").done
    assert set(concurrent.futures.as_completed(futures, 30)) == set(futures)


def test_futures_work_with_asyncio(worker, gate):
    async def serve():
        asyncio.get_running_loop().set_debug(True)  # It refuses calls from other threads.
        futures = [worker.malloc_async(size) for size in (1, 2, 3)]
        done, late = await asyncio.wait(futures, timeout=0.05)
        assert (len(done), len(late)) == (0, 3)
        wrapped = asyncio.wrap_future(unwanted := worker.malloc_async(4))
        wrapped.cancel()
        await asyncio.sleep(0)
        assert unwanted.cancelled()
        asyncio.get_running_loop().call_later(0.05, gate.open)
        done, late = await asyncio.wait(futures)
        assert sorted(future.result().size for future in done) == [1, 2, 3]
        more = [worker.malloc_async(size) for size in (5, 6)]
        assert {(await one).size for one in asyncio.as_completed(more)} == {5, 6}
        assert len(await asyncio.gather(*futures, worker.device_memory_info_async())) == 4

    asyncio.run(asyncio.wait_for(serve(), 60))


def test_async_with_starts_and_closes():
    async def serve():
        async with Worker("sim:mi300x") as worker:
            assert (await worker.device_memory_info_async()).simulated
        return worker

    with pytest.raises(errors.ClosedError):
        asyncio.run(serve()).pid()


def test_the_living_answer_and_the_dead_restart():
    with Worker(["sim:mi300x"] * 2) as worker:
        lost, kept, pid = worker.malloc(MIB, 0), worker.malloc(MIB, 1), worker.pid(0)
        os.kill(pid, signal.SIGKILL)
        dead, living = worker.all_device_memory_info(return_exceptions=True)
        assert isinstance(dead, errors.WorkerDiedError)
        assert living.total_bytes - living.free_bytes == MIB
        assert (worker.alive(0), worker.alive(1)) == (False, True)
        worker.restart(0)
        assert worker.alive(0) and worker.pid(0) != pid
        worker.malloc(MIB, 0)
        with pytest.raises(errors.ForeignBufferError, match="restart"):
            worker.free(lost)
        worker.free(kept)


def test_running_out_gives_the_numbers(worker):
    free, total = worker.device_memory_info()
    with pytest.raises(errors.OutOfMemoryError) as caught:
        worker.malloc(total + 1)
    assert (caught.value.requested_bytes, caught.value.free_bytes) == (total + 1, free)
    assert issubclass(errors.UnsupportedError, NotImplementedError)
