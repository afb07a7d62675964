"""Triton and Gluon kernels that know nothing of accelscope. A comment names a line's site."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon._runtime import GluonASTSource


@triton.jit
def multiply(a, b, c, n, specialised: tl.constexpr):
    left = tl.make_tensor_descriptor(a, [n, n], [n, 1], [128, 64])
    right = tl.make_tensor_descriptor(b, [n, n], [n, 1], [128, 64])
    result = tl.make_tensor_descriptor(c, [n, n], [n, 1], [128, 128])
    row, column = tl.program_id(0) * 128, tl.program_id(1) * 128
    total = tl.zeros((128, 128), tl.float32)
    for step in tl.range(0, n, 64, warp_specialize=specialised):  # loop
        total = tl.dot(left.load([row, step]), right.load([column, step]).T, total)  # wait
    result.store([row, column], total.to(tl.float16))


@gluon.jit
def part(data, steps, warps: gl.constexpr):
    places = data + gl.arange(0, 128, layout=gl.BlockedLayout([1], [32], [warps], [0]))
    for _ in range(steps):
        gl.store(places, gl.load(places) + 1)


@gluon.jit
def partitions(data, steps):
    gl.warp_specialize([(part, (data, steps, 4)), (part, (data + 128, steps, 1))], [1], [24])


def build(source, capability=90):
    return triton.compile(source, GPUTarget("cuda", capability, 32), {"num_warps": 4}).asm


def build_multiply(specialised):
    types = {"a": "*fp16", "b": "*fp16", "c": "*fp16", "n": "i32", "specialised": "constexpr"}
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(4)}
    return build(ASTSource(multiply, types, {"specialised": specialised}, aligned))


def build_partitions():
    return build(GluonASTSource(partitions, {"data": "*fp32", "steps": "i32"}))
