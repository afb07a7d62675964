"""Gluon kernels with a scope in each partition."""

import accelscope.triton as ascope
from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@gluon.jit
def part(data, steps, timeline, name: gl.constexpr, warps: gl.constexpr):
    ascope.role(timeline, name)
    places = data + gl.arange(0, 128, layout=gl.BlockedLayout([1], [32], [warps], [0]))
    for _ in range(steps):
        with ascope.scope(timeline, name):
            gl.store(places, gl.load(places) + 1)


@gluon.jit
def recorded_part(data, steps, timeline, name: gl.constexpr, warps: gl.constexpr):
    with ascope.record(timeline):
        part(data, steps, timeline, name, warps)


@gluon.jit
def around(data, steps, timeline):
    with ascope.record(timeline):
        gl.warp_specialize(
            [
                (part, (data, steps, timeline, "default", 4)),
                (part, (data + 128, steps, timeline, "worker", 1)),
            ],
            [1],
            [24],
        )


@gluon.jit
def inside(data, steps, timeline):
    gl.warp_specialize(
        [
            (recorded_part, (data, steps, timeline, "default", 4)),
            (recorded_part, (data + 128, steps, timeline, "worker", 1)),
        ],
        [1],
        [24],
    )
