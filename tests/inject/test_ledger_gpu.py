"""The ledger on a real NVIDIA GPU, against the driver's and the frameworks' own figures."""

import json
import subprocess
import sys

import pytest
from real_gpu import needs, needs_gpu

pytestmark = needs_gpu

MIB = 1 << 20
# At its end the program prints the driver's figure for itself, and then what it was given.
START = """
    import ctypes, json
    def report(*figures):
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
        gpu, rows = ctypes.c_void_p(), (ctypes.c_uint64 * 512)()
        nvml.nvmlInit_v2(), nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(gpu))
        time.sleep(0.6)
        nvml.nvmlDeviceGetComputeRunningProcesses(gpu, ctypes.byref(ctypes.c_uint(256)), rows)
        own = [size for pid, size in zip(rows[::2], rows[1::2]) if pid % 2**32 == os.getpid()]
        print(json.dumps([*own, *figures]), flush=True), os._exit(0)
"""
PYTORCH = """
    import torch, torch.distributed as dist
    dist.init_process_group("nccl", f"file://{__file__}.store", rank=0, world_size=1)
    model = torch.nn.TransformerEncoderLayer(1024, 8, device="cuda")
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(3):
        model(torch.randn(256, 8, 1024, device="cuda")).sum().backward(), optimizer.step()
    small = torch.ones(8).pin_memory().cuda()
    dist.all_reduce(small)
    torch.nn.Conv2d(64, 64, 3).cuda()(torch.randn(32, 64, 56, 56, device="cuda")).sum().backward()
    torch.linalg.svd(torch.randn(128, 128, device="cuda"))
    graphs = [torch.cuda.CUDAGraph() for _ in range(4)]
    for graph in graphs:
        with torch.cuda.graph(graph):
            [small.add_(1) for _ in range(2000)], (torch.ones(1 << 22, device="cuda") * 2).sum()
        graph.replay()
    torch.cuda.synchronize()
    report(torch.cuda.memory_allocated(), torch.cuda.memory_reserved())"""


def explained(run):
    own, *figures = json.loads(run.stdout.splitlines()[-1])
    ledger = run.memory("--at", "end")
    print(run.cli("trace", "memory", run.path, "--at", "end", "--top", "3").stdout, figures)
    assert ledger["bytes"] == own
    assert abs(ledger["unexplained_bytes"]) < max(16 * MIB, own / 200)
    return ledger, figures


@needs("torch")
@pytest.mark.parametrize(
    "allocator", ["backend:native", "expandable_segments:True", "backend:cudaMallocAsync"]
)
def test_pytorch_and_nccl(record, monkeypatch, allocator):
    monkeypatch.setenv("PYTORCH_CUDA_ALLOC_CONF", allocator)
    ledger, (allocated, reserved) = explained(record(START + PYTORCH))
    kinds = ledger["kinds"]
    assert kinds["context"] > 100 and kinds["graph"] > 0
    assert any("nccl" in owner["library"] for owner in ledger["owners"])
    assert "pinned host" in [owner["kind"] for owner in ledger["apart"]]
    if "Async" in allocator:
        assert kinds["pooled"] == pytest.approx(allocated / MIB, abs=1)
    else:
        assert kinds["tensors"] == allocated / MIB
        assert kinds["tensors"] + kinds["cached"] + kinds["fragmented"] == reserved / MIB


@needs("jax")
def test_jax(record, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_MEM_FRACTION", "0.05")
    explained(
        record(
            START
            + """
    import jax
    x = jax.numpy.ones((2048, 2048))
    jax.grad(lambda x: jax.numpy.tanh(x @ x).sum())(x).block_until_ready(), report()"""
        )
    )


CUPY = """
    import cupy
    from cupy.cuda import runtime, texture
    kept, managed = cupy.zeros(300 * 2**20, "uint8"), cupy.cuda.malloc_managed(2**26)
    pooled, streams = runtime.mallocAsync(5 * 2**20, 0), [cupy.cuda.Stream() for _ in range(200)]
    array = texture.CUDAarray(texture.ChannelFormatDescriptor(32, 0, 0, 0, 2), 2048, 2048)
    code = 'extern "C" __global__ void deep(char* p) {'
    code += 'volatile char a[8192]; a[p[0]] = 1; p[1] = a[p[2]]; }'
    cupy.RawKernel(code, "deep")((1,), (1,), (kept,)), cupy.cuda.Device().synchronize()
    report()"""


@needs("cupy")
def test_cupy_alone_and_beside_another_process(record):
    alone, _ = explained(record(START + CUPY))
    assert (alone["stacks"][0]["kind"], alone["stacks"][0]["kernel"]) == ("local memory", "deep")
    assert (alone["kinds"]["array"], alone["kinds"]["pooled"]) == (16, 5)
    churn = "from cupy.cuda.runtime import *\nwhile True: free(malloc(2**28)), print(flush=True)"
    with subprocess.Popen([sys.executable, "-c", churn], stdout=subprocess.PIPE) as other:
        try:
            other.stdout.readline()
            beside, _ = explained(record(START + CUPY))
        finally:
            other.kill()
    assert beside["owners"] == alone["owners"]


@needs("torch")
def test_a_tensor_from_another_process(record):
    run = record("""
        import torch, torch.multiprocessing as mp
        def use(_, x):
            x.sum().item(), time.sleep(0.5)
        if __name__ == "__main__":
            mp.spawn(use, (torch.ones(1 << 24, device="cuda"),))""")
    ledgers = json.loads(run.cli("trace", "memory", run.path, "--json").stdout)["devices"]
    assert [
        [(o["kind"], o["bytes"]) for o in d["apart"] if o["kind"] == "imported"] for d in ledgers
    ] == [[], [("imported", 64 * MIB)]]


@needs("torch")
def test_running_out(record):
    run = record("import torch\nx = torch.ones(1 << 28, device='cuda')\nx.repeat(1024)", status=1)
    print(run.stderr.partition("OutOfMemoryError")[2])
    ledger = run.memory("--at", "oom")
    assert (ledger["failure"]["asked_bytes"], ledger["kinds"]["tensors"]) == (1 << 40, 1024)
    assert ledger["failure"]["free_bytes"] > 0 and "asked for 1.0 TiB" in run.stderr


@needs("torch")
@pytest.mark.parametrize("late", [False, True])
def test_a_program_asks(record, late):
    text = f"""
    import accelscope, torch
    early = torch.ones(1 << 24, device="cuda") if {late} else None
    accelscope.memory_ledger()
    x = torch.ones(1 << 26, device="cuda")
    start = time.perf_counter()
    (ledger,) = accelscope.memory_ledger()
    print(time.perf_counter() - start, ledger)
    report(ledger.bytes, ledger.began_late, {{o.kind: o.bytes for o in ledger.owners}})"""
    run = record(START + text, launcher=False)
    print(run.stdout)
    own, total, began_late, kinds = json.loads(run.stdout.splitlines()[-1])
    assert (total, began_late, "before the ledger" in kinds) == (own, late, late)
    assert kinds["tensors"] == 256 * MIB


@needs("torch")
def test_the_ledger_takes_no_device_memory(record):
    text = START + "    import torch\n    torch.ones(8, device='cuda').sum().item(), report()"
    assert record(text, "--signal", "USR1").stdout == record(text, launcher=False).stdout
