"""Every Triton recording call of version 0.1."""

import accelscope.triton as ascope
import triton
import triton.language as tl

EVENTS_OF_A_WARP = 2 * 10 + 2 * (2 * 3)


@triton.jit
def events(data, where):
    with ascope.scope(where, "scope"):
        ascope.instant(where, "instant")
        ascope.async_begin(where, "copy", 3)
        ascope.async_end(where, "copy", 3)
        ascope.count(where, "bytes", -5)
        ascope.gauge(where, "depth", 2)
        ascope.value(where, "integer", tl.program_id(0))
        ascope.value(where, "float", tl.load(data))
        ascope.value(where, "pointer", data)


@triton.jit
def steps(where, count):
    with ascope.laps(where, "step") as series:
        for _ in range(count):
            ascope.lap(series)


@triton.jit
def every_call(data, count, timeline):
    """`count` must be 3."""
    if ascope.is_on(timeline):
        with ascope.record(timeline):
            events(data, timeline)
            events(data, ascope.reserve(timeline, 17))
            steps(timeline, count)
            steps(ascope.reserve(timeline, count), count)
            ascope.prepare_to_send(timeline)
            tl.store(data + 1, 1.0)
