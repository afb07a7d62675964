"""The ledger of CUDA's memory, on the stand-in driver."""

import json
import signal

import pytest

pytestmark = pytest.mark.usefixtures("stand_ins")

MIB = 1 << 20
START = """
    import ctypes
    from stand_in_cuda import *
    start()"""
EVERY_KIND = """
    def weights():
        return allocate(101)
    weights(), free(allocate(300))
    make("cuMemAllocPitch_v2", ctypes.byref(ctypes.c_int64()), 1000, 2048, 4)
    make("cuArrayCreate_v2", (ctypes.c_int64 * 3)(4096, 1024))
    make("cuMemAllocManaged", 7 * MIB, 1), make("cuMemHostAlloc", 9 * MIB, 0)
    make("cuMemAllocAsync", 10 * MIB, 0)
    handle = make("cuMemCreate", 20 * MIB, (ctypes.c_int * 8)(1, 0, 1, 0), 0)
    call("cuMemMap", 1 << 50, 20 * MIB, 0, handle, 0), call("cuMemRelease", handle)
    streams = [make("cuStreamCreate", 0) for _ in range(3)]
    call("cuStreamDestroy_v2", streams[0])
    launch("long"), launch("deep"), launch("deep")"""
KINDS = {
    "context": 400,
    "allocation": 103,
    "rounding": 1,
    "array": 4,
    "pooled": 10,
    "pool cache": 22,
    "virtual memory": 20,
    "stream": 4,
    "module": 6,
    "local memory": 1000,
}


def lines(stack):
    return [frame.split(" (")[0] for frame in stack["frames"] if "program.py:" in frame]


def test_every_kind_is_explained_while_another_process_allocates(record):
    ledger = record(START + EVERY_KIND).memory("--at", "end")
    assert (ledger["kinds"], ledger["unexplained_bytes"]) == (KINDS, 0)
    assert (ledger["bytes"], ledger["began_late"]) == (sum(KINDS.values()) * MIB, False)
    apart = [(owner["kind"], owner["bytes"] // MIB) for owner in ledger["apart"]]
    assert apart == [("pinned host", 9), ("managed", 7)]
    local, _, weights = ledger["stacks"][:3]
    assert (local["kernel"], lines(weights)) == ("deep", ["weights", "<module>"])


def test_a_container_gets_the_same_figures_and_is_told_their_basis(record, cli, monkeypatch):
    monkeypatch.setenv("STAND_IN_CONTAINER", "1")
    run = record(START + EVERY_KIND)
    ledger = run.memory("--at", "end")
    assert (ledger["kinds"], ledger["unexplained_bytes"]) == (KINDS, None)
    assert "gives no figure for this process" in cli("trace", "memory", run.path).stdout


def test_what_no_call_explains_is_not_spread_around(record):
    run = record(
        START
        + """
    ctypes.c_int64.in_dll(driver, "stand_in_bytes").value += 50 * MIB
    time.sleep(0.01), allocate(8)"""
    )
    ledger = run.memory("--at", "end")
    assert ledger["kinds"] == {"context": 400, "allocation": 8}
    assert ledger["unexplained_bytes"] == 50 * MIB


def test_everything_can_be_given_back(record):
    run = record(
        START
        + """
    handle = make("cuMemCreate", 20 * MIB, (ctypes.c_int * 8)(1, 0, 1, 0), 0)
    call("cuMemMap", 1 << 50, 20 * MIB, 0, handle, 0), call("cuMemRelease", handle)
    call("cuMemUnmap", 1 << 50, 20 * MIB)
    call("cuMemFreeAsync", make("cuMemAllocAsync", MIB, 0), 0), call("stand_in_trim_pool")
    allocate(64), launch("deep"), call("cuDevicePrimaryCtxReset_v2", 0)"""
    )
    assert run.memory()["kinds"] == {"context": 400, "allocation": 64, "local memory": 1000}
    end = run.memory("--at", "end")
    assert (end["kinds"], end["unexplained_bytes"]) == ({}, 0)


def test_threads_that_allocate_at_once(record):
    run = record(
        START
        + """
    from concurrent.futures import ThreadPoolExecutor
    def work(_):
        [free(allocate(3)) for _ in range(300)], allocate(5)
    list(ThreadPoolExecutor(4).map(work, range(4)))"""
    )
    ledger = run.memory("--at", "end")
    assert ledger["kinds"] == {"context": 400, "allocation": 20, "rounding": 4}
    assert ledger["unexplained_bytes"] == 0


def test_only_a_failure_for_good_is_told(record, cli):
    run = record(
        START
        + """
    cache = allocate(5000)
    assert allocate(4000) is None
    free(cache), allocate(4000)
    def greedy():
        allocate(6000) or os.abort()
    greedy()""",
        status=-signal.SIGABRT,
    )
    ledger = run.memory("--at", "oom")
    failure = ledger["failure"]
    assert (failure["asked_bytes"], failure["free_bytes"]) == (6000 * MIB, 3792 * MIB)
    assert (lines(failure), ledger["kinds"]["allocation"]) == (["greedy", "<module>"], 4000)
    for words in "asked for 5.9 GiB, and 3.7 GiB was free", "(accelscope) held", "context":
        assert words in run.stderr
    quiet = record(START)
    assert (
        "no allocation failed" in cli("trace", "memory", quiet.path, "--at", "oom", status=1).stderr
    )


PYTORCH = """
    pytorch()
    def segment():
        return allocate(100)
    def activations(at):
        tensor(at, 30)
    used, spare = segment(), segment()
    tensor(spare, 100), tensor(spare, -100), tensor(used, 10), activations(used + 10 * MIB)
    print(ctypes.c_int.in_dll(ctypes.CDLL("libc10.so"), "stand_in_reports").value)"""


@pytest.mark.parametrize(
    ("options", "line", "size"), [([], "segment", 200), (["--tensor-stacks"], "activations", 30)]
)
def test_pytorchs_cache_is_split(record, options, line, size):
    run = record(START + PYTORCH, *options)
    ledger = run.memory("--at", "end")
    assert ledger["kinds"] == {"context": 400, "tensors": 40, "fragmented": 60, "cached": 100}
    assert sum(s["bytes"] for s in ledger["stacks"] if line in lines(s)) == size * MIB
    assert sum(stack["bytes"] for stack in ledger["stacks"]) == ledger["bytes"]
    assert run.stdout == "4\n"  # PyTorch's own profiler still hears of each.


def test_pytorchs_own_limit_is_a_failure(record):
    run = record(
        START
        + PYTORCH
        + """
    pytorch().out_of_memory(ctypes.c_int64(77 * MIB)), tensor(spare, 1)"""
    )
    ledger = run.memory("--at", "oom")
    assert (ledger["failure"]["asked_bytes"], ledger["kinds"]["tensors"]) == (77 * MIB, 40)


@pytest.mark.parametrize(
    "options", [["--delay", "0.4"], ["--keep-last", "0.2"], ["--signal", "USR1"]]
)
def test_the_ledger_is_whole_whatever_the_window(record, options):
    run = record(START + '; allocate(8), time.sleep(1), allocate(2), launch("k")', *options)
    assert run.memory("--at", "end")["kinds"] == {"context": 400, "allocation": 10}


def test_a_kill_keeps_the_ledger(record):
    text = START + "; allocate(8), time.sleep(1), os.kill(os.getpid(), signal.SIGKILL)"
    assert record(text, status=-signal.SIGKILL).memory()["kinds"]["allocation"] == 8


def test_the_ledger_can_be_left_out(record, cli):
    run = record(START + '; allocate(8), launch("k")', "--no-ledger")
    assert "has no ledger" in cli("trace", "memory", run.path, status=1).stderr


ASK = """
    import accelscope, json
    def ask():
        found = [
            (d.began_late, d.unexplained_bytes, {o.kind: o.bytes >> 20 for o in d.owners})
            for d in accelscope.memory_ledger()
        ]
        print(json.dumps(found))"""


@pytest.mark.parametrize("launcher", [False, True])
def test_a_program_asks_for_its_own(record, launcher):
    run = record(ASK + "\n    ask()" + START + "; allocate(8), ask()", launcher=launcher)
    answers = list(map(json.loads, run.stdout.splitlines()))
    assert answers == [[], [[False, 0, {"context": 400, "allocation": 8}]]]


def test_a_late_ledger_counts_what_came_before_as_one_row(record):
    text = "; early = allocate(100); ask(), allocate(8), free(early), ask()"
    run = record(ASK + START + text, launcher=False)
    assert list(map(json.loads, run.stdout.splitlines())) == [
        [[True, 0, {"before the ledger": 500}]],
        [[True, 0, {"before the ledger": 400, "allocation": 8}]],
    ]


def test_memory_follows_what_is_live(record):
    run = record(
        START
        + """
    resident = lambda: int(open("/proc/self/statm").read().split()[1]) >> 8
    call("stand_in_churn", 100_000)
    before = resident()
    call("stand_in_churn", 500_000)
    print(resident() - before)"""
    )
    assert int(run.stdout) < 24
    assert run.memory("--at", "end")["kinds"] == {"context": 400, "pool cache": 32}
