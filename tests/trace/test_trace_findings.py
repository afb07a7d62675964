"""Each finding on a planted case, and its silence on a healthy one."""

import shlex

import pytest
from planted import US, barrier, kernel, span, specialised

MS = 1000 * US
MIB = 2**20


def on_stream(trace, gaps, length=20 * US):
    trace.source("device", "gpu")
    at = 0
    for gap in gaps:
        span(trace, "k", at + gap, length)
        at += gap + length


def blocks(trace, lengths, sms=None):
    """Two warps in each block, which start together."""
    inside = kernel(trace.source("device", "gpu"), 1, 0, max(map(max, lengths)))
    for block, warps in enumerate(lengths):
        for warp, length in enumerate(warps):
            trace.scope("work", 0, length, block=block, sm=block % (sms or 99), warp=warp, **inside)


def steps(trace, kept):
    """Each step takes 64 MiB, and frees all but `kept(step)`. At the end all is freed."""
    about = "@about;layer=about;device=gpu;pid=7"
    events, held = [("allocation", about, 0, 0), ("amount", about, 0, 1)], 0
    for step in range(100):
        events.append(("allocation", "@allocation;library=a;step (a.py:9)", step * MS, 64 * MIB))
        events.append((*events[-1][:2], step * MS + 500 * US, kept(step) - 64 * MIB))
        held += kept(step)
    events.append((*events[-1][:2], 100 * MS, -held))
    trace.source("ledger", "gpu memory").run(*events, source=1)


def twins(trace, length, grid="8x1x1"):
    trace.source("device", "gpu")
    span(trace, "k", 0, length, f"grid={grid}", "twin=loops", "registers=40")
    for launch in range(5):
        span(trace, "k", length + launch * 100 * US, 100 * US, "grid=8x1x1", "registers=32")


def stalled(trace, length):
    for warp in range(200):
        trace.run(("B", "work", 0), stall=(US, length if warp == 0 else length // 20), warp=warp)
        trace.run(("E", "work", 100 * US), warp=warp, last=True)


EVEN = [[100 * US, 100 * US]] * 8
PLANTED = {
    "idle device": (lambda t: on_stream(t, [US] * 9 + [5 * MS] + [US] * 9), "lasts 5.00 ms"),
    "host-bound launches": (lambda t: on_stream(t, [30 * US] * 101), "waits 100 times"),
    "idle tail": (
        lambda t: blocks(t, [[100 * US] * 2] * 4 + [[30 * US] * 2] * 4),
        "idle for 35% of the time of gemm",
    ),
    "straggler": (
        lambda t: blocks(t, [*EVEN[:5], [100 * US, 400 * US], *EVEN[:2]], sms=1),
        "launch 0 of gemm, block 5 warp 1 takes 400.00 us, and the other warps 100.00 us",
    ),
    "waiting role": (
        lambda t: specialised(t, consumer_waits=60 * US),
        'consumer warps wait for 60% of their time. The longest wait, "wait f.py:34", takes 60%',
    ),
    "last at barrier": (
        lambda t: barrier(t, [20 * US, 22 * US, 60 * US, 21 * US]),
        'warp 2 reaches "barrier" last',
    ),
    "growing memory": (lambda t: steps(t, lambda _: MIB), "process 7 keeps on gpu rises"),
    "slower twin": (
        lambda t: twins(t, 150 * US),
        "for loops it takes 150.00 us, which is 50% more",
    ),
    "recorder stalls": (lambda t: stalled(t, 30 * US), "a warp waited 30.00 us"),
}
HEALTHY = {
    "a full queue": lambda t: on_stream(t, [US] * 200),
    "long kernels with launch gaps": lambda t: on_stream(t, [30 * US] * 101, length=MS),
    "even blocks": lambda t: blocks(t, EVEN),
    "a wide spread": lambda t: blocks(t, [[n * 10 * US] * 2 for n in range(1, 17)], sms=2),
    "a producer that is ahead": specialised,
    "an even barrier": lambda t: barrier(t, [60 * US, 59 * US, 60 * US, 58 * US]),
    "memory that warms up": lambda t: steps(t, lambda step: MIB * (step < 30)),
    "memory that grows once": lambda t: steps(t, lambda step: 32 * MIB * (step == 60)),
    "a faithful twin": lambda t: twins(t, 103 * US),
    "a twin of another shape": lambda t: twins(t, 800 * US, grid="64x1x1"),
    "many slight stalls": lambda t: stalled(t, US),
}


@pytest.mark.parametrize("kind", PLANTED)
def test_a_planted_fault_is_found(new_trace, summary, cli, kind):
    plant, evidence = PLANTED[kind]
    plant(trace := new_trace())
    (finding,) = summary(trace.close())["findings"]
    assert finding["kind"] == kind
    assert evidence in finding["evidence"].replace("µ", "u")
    result = cli("trace", "summary", trace.path)
    assert ("waited" in result.stderr) == (kind == "recorder stalls")
    _, _, command, *flags = shlex.split(result.stdout.splitlines()[-1])
    assert [command, *flags] == finding["look"]
    assert cli("trace", command, trace.path, *flags).stdout


@pytest.mark.parametrize("case", HEALTHY)
def test_a_healthy_run_has_no_findings(new_trace, summary, case):
    HEALTHY[case](trace := new_trace())
    result = summary(trace.close())
    assert (result["findings"], result["warnings"]) == ([], [])


def test_what_was_not_recorded_or_is_filtered_out_is_not_idle(new_trace, summary):
    trace = new_trace().source("device", "gpu")
    for name, start, length in (("a", 0, US), ("b", US, 5 * MS), ("a", 20 * MS, US)):
        span(trace, name, start, length)
    trace.run(("span", "@gap;kind=gap", 5 * MS, 15 * MS), source=1, stream=1, block=2**32 - 1)
    assert summary(trace.close())["findings"] == []
    assert summary(trace.path, "--kernel", "a")["findings"] == []
