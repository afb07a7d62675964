import importlib.util

import accelscope
import numpy as np
import pytest
import worker_tasks as tasks

MIB = 1 << 20


@pytest.fixture(scope="module", autouse=True)
def _needs_gpu():
    if not accelscope.System.current().visible_devices("cuda"):
        pytest.skip("no CUDA device")
    if not all(map(importlib.util.find_spec, ["torch", "cupy"])):
        pytest.skip("PyTorch and CuPy are not both installed")


@pytest.fixture(scope="module", params=["host", "chip"])
def worker(request):
    with accelscope.Worker(["cuda:0"], level=request.param) as started:
        yield started


def test_a_pytorch_allocation_moves_free_but_not_committed(worker):
    worker.submit(tasks.torch_allocate, 1).result()  # It loads PyTorch's kernels.
    worker.malloc(64 * MIB)
    before, committed = worker.device_memory_info(), worker.committed_device_memory()
    future = worker.submit(tasks.torch_allocate, 1024 * MIB)
    after = worker.device_memory_info()
    future.result()
    assert before.free - after.free == pytest.approx(1024 * MIB, abs=8 * MIB)
    assert worker.committed_device_memory() == committed >= 64 * MIB
    assert tuple(after) == worker.submit(tasks.torch_free_and_total).result()


def test_pytorch_and_cupy_use_a_buffer_in_place(worker):
    values = np.arange(1024, dtype=np.float32)
    live = worker.allocator_stats().live_bytes
    buffer = worker.malloc(values.nbytes)
    worker.copy_to_device_async(buffer, values)
    doubled = worker.submit(tasks.torch_double, buffer)
    added = worker.submit(tasks.cupy_add_one, buffer)
    result = np.frombuffer(worker.copy_from_device(buffer), np.float32)
    assert (doubled.result(), added.result()) == ((True, True), True)
    assert np.array_equal(result, values * 2 + 1)
    worker.free(buffer)
    assert worker.allocator_stats().live_bytes == live


def test_a_torch_device_is_watched():
    import torch

    torch.zeros(1, device="cuda")  # The context is no part of what is measured.
    assert accelscope.device(torch.device("cuda")) == accelscope.device("cuda:0")
    with accelscope.watch_memory(torch.device("cuda", 0)) as memory:
        tensor = torch.empty(2048 * MIB, dtype=torch.uint8, device="cuda")
    del tensor
    first = memory.history[0]
    assert memory.peak_bytes - first.used_bytes == pytest.approx(2048 * MIB, abs=8 * MIB)
    if first.process_bytes is not None:
        grown = memory.process_peak_bytes - first.process_bytes
        assert grown == pytest.approx(2048 * MIB, abs=8 * MIB)


def test_large_copies_and_tensors_on_the_gpu_arrive_whole(worker):
    import torch

    source = torch.randn(4099, 4097, device="cuda").to(torch.bfloat16)
    buffer = worker.malloc(source.numel() * 2)
    for view in (source, source.cpu(), source.T, source[5:, ::3]):
        worker.copy_to_device(buffer, view)
        for device in ("cpu", "cuda"):
            out = torch.zeros(view.shape, dtype=view.dtype, device=device)
            worker.copy_from_device_into(out, buffer)
            assert torch.equal(out.cpu(), view.cpu())
    with pytest.raises(accelscope.errors.UnsupportedError, match="contiguous"):
        worker.copy_from_device_into(source.T, buffer)
    worker.free(buffer)
