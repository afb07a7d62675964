"""The recorder as pieces of inline PTX, compiled from the same header that CUDA kernels use."""

import functools
import hashlib
import re
import struct
from pathlib import Path

from . import get_include
from ._nvrtc import compile_to_ptx
from .trace import EventKind

MAX_NAME_BYTES = 247

# As in recorder/protocol.hpp.
_NAMED = 1 << 16 | 1 << 23
_EXTENDED = 1 << 17
_KIND_SHIFT = 19
_ADDRESS_MASK = 2**48 - 1

# The 32-bit variables that recorder/inline_*.cuh keep from one paste to the next.
_STATE = (
    *("lane", "control_word", "countdown", "surplus", "limit", "anchored", "untouched"),
    *("lap_tag", "lap_ends", "outer_laps", "prepared_words", "kept<48>"),
)


def source_digest() -> str:
    """Changes with anything that the pieces are made from."""
    module = Path(__file__)
    headers = sorted(Path(get_include(), "accelscope", "detail").iterdir())
    sources = [module, module.with_name("triton.py"), *headers]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


@functools.cache
def _bodies() -> dict[str, str]:
    options = [
        "-std=c++17",
        "-arch=compute_75",
        f"-I{get_include()}",
    ]
    ptx = compile_to_ptx('#include "accelscope/detail/inline_ptx.cuh"', options)
    bodies = {}
    for name, body in re.findall(
        r"\.entry (\w+)\(\s*\)\s*\{\n(.*?)\n\}\n(?=\s*(?://[^\n]*\s*)*(?:\.visible|\Z))", ptx, re.S
    ):
        body = re.sub(r"//.*", "", body)
        # Our registers must not hide the kernel's, and `$` marks an operand in inline assembly.
        body = re.sub(r"%(rd|rs|r|fd|f|p)(?=[\d<])", r"%accelscope_\1", body)
        body = body.replace("$", "accelscope_").replace("ret;", "bra accelscope_done;")
        bodies[name] = "{" + re.sub(r"\n\s*", "\n", body) + "\naccelscope_done:\n}"
    return bodies


def _name_words(name: str) -> list[int]:
    """A name as recorder/names.hpp lays it out: its hash, its length and its text."""
    text = name.encode()
    if len(text) > MAX_NAME_BYTES:
        raise ValueError(f"a name has at most {MAX_NAME_BYTES} bytes: {name[:40]!r}...")
    digest = 2166136261
    for byte in text:
        digest = (digest ^ byte) * 16777619 % 2**32
    padded = text + bytes(-len(text) % 4)
    return [digest or 1, len(text), *struct.unpack(f"<{len(padded) // 4}I", padded)]


def is_on() -> str:
    """Operand 1 is the handle. The barrier makes all warps agree, even during a pause."""
    return (
        "{ .reg .pred on; .reg .b64 control;\n"
        f"and.b64 control, $1, {_ADDRESS_MASK}; setp.ne.u64 on, control, 0;\n"
        "mov.b32 $0, 0; @on ld.global.u32 $0, [control]; setp.ne.u32 on, $0, 0;\n"
        "bar.red.or.pred on, 0, on; selp.u32 $0, 1, 0, on; }"
    )


def open_recorder() -> str:
    """Declares the state for the rest of the kernel. Operand 1 is the handle."""
    return (
        ".local .align 8 .b64 accelscope_rows[33];\n"
        ".reg .b64 accelscope_handle; .reg .pred accelscope_old;\n"
        f".reg .b32 {', '.join(f'accelscope_{name}' for name in _STATE)};\n"
        "mov.b64 accelscope_handle, $1;\n" + _bodies()["open_recorder"]
    )


def prepare_to_send() -> str:
    return _bodies()["prepare_to_send"]


def close_recorder() -> str:
    return _bodies()["close_recorder"]


def reserve() -> str:
    """Operand 1 is the number of words."""
    return (
        "{ .reg .b64 accelscope_value; mov.b64 accelscope_value, $1;\n" + _bodies()["reserve"] + "}"
    )


def _with_tag(kind: EventKind, name: str, body: str) -> str:
    words = _name_words(name)
    numbers = ", ".join(map(str, words))
    tag = _NAMED | kind << _KIND_SHIFT | _EXTENDED * (kind > EventKind.INSTANT)
    return (
        f"{{ .const .align 4 .b32 accelscope_name[{len(words)}] = {{{numbers}}};\n"
        ".reg .b32 accelscope_tag; .reg .b64 accelscope_value;\n"
        "mov.u64 accelscope_value, accelscope_name; cvt.u32.u64 accelscope_tag, accelscope_value;\n"
        f"or.b32 accelscope_tag, accelscope_tag, {tag};\n{body}}}"
    )


def begin_laps(name: str) -> str:
    """Operand 0 gets the state of the laps around these."""
    body = _bodies()["begin_laps"] + "\nmov.b32 $0, accelscope_outer_laps;"
    return _with_tag(EventKind.BEGIN, name, body)


def lap(reserved: bool) -> str:
    return _bodies()["reserved_lap" if reserved else "lap"]


def end_laps() -> str:
    """Operand 1 is what `begin_laps` gave."""
    return "cvt.u32.u64 accelscope_outer_laps, $1;\n" + _bodies()["end_laps"]


def event(kind: EventKind, name: str, reserved: bool) -> str:
    """For a kind that has a value, that is operand 1."""
    has_value = kind > EventKind.INSTANT
    # A packet has spare words for the ends of scopes.
    if reserved or kind == EventKind.END:
        body = "reserved_event_with_value" if has_value else "reserved_event"
    elif kind == EventKind.ASYNC_END:
        body = "ending_with_value"
    else:
        body = "event_with_value" if has_value else "plain_event"
    take_value = "mov.b64 accelscope_value, $1;\n" if has_value else ""
    return _with_tag(kind, name, take_value + _bodies()[body])
