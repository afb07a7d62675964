"""`record` on a real NVIDIA GPU, with the frameworks that are installed."""

import collections
import csv
import json
import signal
import subprocess
import sys
from statistics import median

from real_gpu import needs, needs_gpu

pytestmark = needs_gpu

MODEL = """
    import contextlib, torch
    def work():
        torch.manual_seed(0)
        model = torch.nn.TransformerEncoderLayer(256, 4, device="cuda")
        optimizer = torch.optim.AdamW(model.parameters())
        for _ in range(5):
            with torch.cuda.nvtx.range("step"):
                loss = model(torch.randn(64, 8, 256).cuda()).square().mean()
                loss.backward(), optimizer.step(), optimizer.zero_grad()
        x, graph = torch.zeros(8, device="cuda"), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for _ in range(10):
                x.add_(1), time.sleep(0.06)  # Our thread flushes during the capture.
        graph.replay(), graph.replay()
        print(loss.item(), x[0].item())
    def profiled(job, path):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
            job(), torch.cuda.synchronize()
        profiler.export_chrome_trace(path)
"""


def profiler_events(path, category):
    return [e for e in json.loads(path.read_text())["traceEvents"] if e.get("cat") == category]


@needs("torch")
def test_counts_match_torch_profiler(record, program, tmp_path):
    theirs = tmp_path / "torch.json"
    command = [sys.executable, program(MODEL + f"    profiled(work, {str(theirs)!r})")]
    bare = subprocess.run(command, capture_output=True, text=True, check=True)
    run = record(MODEL + "    work()", "--calls", "--stacks")
    assert (run.stdout, run.summary["dropped"]) == (bare.stdout, 0)
    expected = collections.Counter(e["name"] for e in profiler_events(theirs, "kernel"))
    assert sorted(run.counts().values()) == sorted(expected.values())
    assert len(run.counts().items() - expected.items()) <= 2  # Demanglers differ on lambdas.
    copies = profiler_events(theirs, "gpu_memcpy") + profiler_events(theirs, "gpu_memset")
    assert sum(copy["count"] for copy in run.summary["copies"]) == len(copies)
    assert sum(copy["bytes"] for copy in run.summary["copies"]) == sum(
        e["args"]["bytes"] for e in copies
    )
    assert run.counts("scopes")["step"] == 5
    calls = {row["flow"] for row in run.rows if row["kind"] == "span"}
    kernels = [row for row in run.rows if row["kind"] == "kernel"]
    assert all(row["flow"] in calls and row["stack"] for row in kernels)
    assert sum("graph" in row["attributes"] for row in kernels) == 20
    assert any("work (" in row["stack"] and "at::native::" in row["stack"] for row in kernels)
    assert any("power (W)" in gauge["name"] for gauge in run.summary["gauges"])


@needs("torch")
def test_torch_profiler_gets_its_own_results(record, tmp_path):
    text = f"""
    x = torch.zeros(8, device="cuda")
    for turn in 0, 1:
        torch.cuda._sleep(500_000_000)  # So that work is still queued when the profiler starts.
        [x.neg_() for _ in range(10)]
        path = f"{tmp_path}/{{turn}}.json"
        profiled(lambda: [torch.cuda._sleep(200_000) for _ in range(100)], path)
        time.sleep(0.5)
    [x.neg_() for _ in range(10)], torch.cuda.synchronize()"""
    run = record(MODEL + text)
    for turn in 0, 1:
        kernels = profiler_events(tmp_path / f"{turn}.json", "kernel")
        assert len(kernels) == 100 and 90 < median(kernel["dur"] for kernel in kernels) < 170
    assert sum(count for name, count in run.counts().items() if "neg" in name) == 30
    assert sum(row["kind"] == "gap" for row in run.rows) == 2


@needs("torch")
def test_torch_profiler_starts_while_a_kernel_outlasts_our_patience(record, tmp_path):
    text = f"""
    x, aside = torch.zeros(8, device="cuda"), torch.cuda.Stream()
    profiled(x.abs_, "{tmp_path}/torch.json")  # Its first start can outlast the kernel.
    time.sleep(0.5)
    x.neg_(), torch.cuda._sleep(1), torch.cuda.synchronize()
    with torch.cuda.stream(aside):
        torch.cuda._sleep(20_000_000_000)
    profiled(lambda: [x.abs_() for _ in range(100)], "{tmp_path}/torch.json")
    time.sleep(0.5)
    [x.neg_() for _ in range(10)], torch.cuda.synchronize()"""
    run = record(MODEL + text)
    kernels = profiler_events(tmp_path / "torch.json", "kernel")
    assert len(kernels) == 100 and all("Abs" in kernel["name"] for kernel in kernels)
    assert sum(count for name, count in run.counts().items() if "neg" in name) == 11
    assert run.summary["dropped"] == 1 and "own profiler started counts as dropped" in run.stderr


TRITON = """
    import torch, triton, triton.language as tl
    @triton.jit
    def bump(x):
        tl.store(x, tl.load(x) + 1)
    x = torch.zeros(1, device="cuda")
    def bumps(count):
        [bump[(1,)](x) for _ in range(count)], torch.cuda.synchronize()
"""


@needs("triton")
def test_proton_gets_its_own_results(record, tmp_path):
    text = f"""
    bumps(3)
    import triton.profiler as proton
    proton.start("{tmp_path}/proton"), bumps(100), proton.finalize()
    time.sleep(0.5), bumps(4)"""
    assert record(TRITON + text).counts()["bump"] == 7
    (kernel,) = json.loads((tmp_path / "proton.hatchet").read_text())[0]["children"]
    assert kernel["metrics"]["count"] == 100 and 5e4 < kernel["metrics"]["time (ns)"] < 1e7


@needs("jax")
def test_jax(record, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    run = record("""
        import jax
        step, x = jax.jit(lambda x: jax.numpy.tanh(x) * 2), jax.numpy.ones(1000)
        for _ in range(37):
            x = step(x)
        x.block_until_ready()""")
    assert 37 in run.counts().values()


@needs("cupy")
def test_cupy(record):
    run = record("import cupy\nx = cupy.ones(9)\nfor _ in range(37): x += 1\nprint(x.get()[0])")
    assert (run.stdout, max(run.counts().values())) == ("38.0\n", 37)


def test_a_statically_linked_program(cli, build_dir, tmp_path):
    cli("record", "-o", tmp_path / "t", "--calls", "--", build_dir / "bin/plain_cuda")
    found = json.loads(cli("trace", "summary", tmp_path / "t", "--json").stdout)
    assert [(k["name"], k["count"]) for k in found["kernels"]] in (
        order := [(f"{name}(float const*, float*)", 50) for name in ("blur", "damp")],
        order[::-1],
    )
    assert [copy["bytes"] for copy in found["copies"]] == [1 << 24] * 2
    assert {scope["name"]: scope["count"] for scope in found["scopes"]}["cudaLaunchKernel"] == 100


def test_scopes_lie_inside_their_kernels_span(cli, build_dir, tmp_path):
    cli("record", "-o", tmp_path / "t", "--", build_dir / "bin/timeline_example")
    launches = json.loads(cli("trace", "summary", tmp_path / "t", "--json").stdout)["launches"]
    rows = cli("trace", "export", tmp_path / "t", "--format", "csv", "-o", "-").stdout
    spans = [
        row
        for row in csv.DictReader(rows.splitlines())
        if row["name"] == launches[0]["name"] and row["kind"] == "kernel"
    ]
    assert len(spans) == len(launches) > 0
    for span, launch in zip(spans, launches, strict=True):
        before = launch["start_ns"] - int(span["start_ns"])
        after = int(span["duration_ns"]) - before - launch["duration_ns"]
        print(before, after)
        assert min(before, after) > -2000


@needs("torch")
def test_torchrun_ranks_and_nccl(cli, program, tmp_path):
    path = program("""
        import torch, torch.distributed as dist
        x = torch.ones(1 << 20, device="cuda")
        # NCCL takes one rank for each GPU.
        dist.init_process_group("nccl", f"file://{__file__}.{os.getpid()}", rank=0, world_size=1)
        dist.all_reduce(x, dist._make_nccl_premul_sum(0.5)), torch.cuda.synchronize()
        dist.destroy_process_group()""")
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        "--master-port=29617",
    ]
    cli("record", "-o", tmp_path / "t", "--", *torchrun, path)
    found = json.loads(cli("trace", "summary", tmp_path / "t", "--json").stdout)
    assert (len(found["devices"]), found["complete"]) == (2, True)
    assert [
        k["count"] for k in found["kernels"] if "oneRank" in k["name"] or "nccl" in k["name"]
    ] == [2]


@needs("torch")
def test_a_kill_during_a_hang(record):
    text = """
        import torch
        x = torch.zeros(8, device="cuda")
        torch.cuda._sleep(1), [x.neg_() for _ in range(50)], torch.cuda._sleep(6_000_000_000)
        time.sleep(1), os.kill(os.getpid(), signal.SIGKILL)"""
    assert 50 in record(text, status=-signal.SIGKILL).counts().values()


@needs("torch")
def test_a_program_records_itself_twice_around_a_graph(record):
    text = """
        import accelscope, torch
        x, graph = torch.zeros(8, device="cuda"), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            x.add_(1), x.add_(1)
        for _ in range(2):
            with accelscope.record("run.ascope"):
                graph.replay(), x.add_(1)
            for _ in range(5):
                graph.replay(), torch.cuda.synchronize(), time.sleep(0.05)
        print(x[0].item())"""
    run = record(text, launcher=False)
    assert (run.stdout, list(run.counts().values())) == ("26.0\n", [3])


@needs("torch")
def test_ten_million_kernels(record):
    run = record("""
        import torch
        resident = lambda: int(open("/proc/self/statm").read().split()[1]) >> 8
        x, graph = torch.zeros(8, device="cuda"), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            [x.add_(1) for _ in range(1000)]
        sizes = [resident()]
        for _ in range(10):
            [graph.replay() for _ in range(1000)], torch.cuda.synchronize()
            sizes.append(resident())
        print(*sizes, time.time())""")
    *sizes, ended = map(float, run.stdout.split())
    print(sizes, run.summary["bytes"], run.path.stat().st_mtime - ended)
    assert (max(run.counts().values()), run.summary["dropped"]) == (10_000_000, 0)
    assert sizes[-1] - sizes[0] < 128
