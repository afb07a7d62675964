"""Records events inside Triton kernels on NVIDIA GPUs.

    import accelscope.triton as ascope

    @triton.jit
    def kernel(data, timeline):
        with ascope.record(timeline):
            with ascope.scope(timeline, "load"):
                ...

Pass `session.timeline()` or `session.launch(name)` as `timeline`. With `None`, nothing is compiled.
"""

import enum
import functools
import os
from collections.abc import Callable
from typing import Any, TypeVar

import triton.language as tl
from triton.runtime.jit import JITCallable

from . import _inline_ptx
from .trace import EventKind

__all__ = [
    "async_begin",
    "async_end",
    "count",
    "gauge",
    "instant",
    "is_on",
    "lap",
    "laps",
    "prepare_to_send",
    "record",
    "reserve",
    "scope",
    "value",
]

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Sources(JITCallable):  # type: ignore[misc]
    @functools.cached_property
    def cache_key(self) -> str:
        return _inline_ptx.source_digest()


_SOURCES = _Sources(_inline_ptx.source_digest)


def _builtin(function: _Function) -> _Function:
    """Makes Triton call the function while it compiles, with its own state as keywords."""
    function.__triton_builtin__ = True  # type: ignore[attr-defined]
    # Triton's cache takes builtins to be its own, but hashes what an aggregate lists.
    function.__triton_aggregate__ = True  # type: ignore[attr-defined]
    function.hash_attrs = [_SOURCES]  # type: ignore[attr-defined]
    return function


def _plain(argument: Any) -> Any:
    return argument.value if isinstance(argument, tl.constexpr) else argument


def _paste(semantic: Any, ptx: str, *operands: Any) -> Any:
    constraints = ",".join(["=r", *"l" * len(operands)])
    return tl.inline_asm_elementwise(
        ptx, constraints, operands, tl.int32, is_pure=False, pack=1, _semantic=semantic
    )


def _scalar(semantic: Any, number: Any) -> Any:
    tensor = semantic.to_tensor(number)
    if tensor.shape:
        raise TypeError("accelscope records scalars; reduce the block first, as with tl.sum")
    return tensor


def _name(name: Any) -> str:
    text = _plain(name)
    if not isinstance(text, str):
        raise TypeError("an event's name must be a constant string")
    return text


def _is_room(timeline: Any) -> bool:
    """What `reserve` returns has a type that no handle has, so it can be passed to functions."""
    return isinstance(timeline, tl.tensor) and timeline.dtype == tl.int1


def _event(semantic: Any, timeline: Any, kind: EventKind, name: Any, number: Any = None) -> None:
    if _plain(timeline) is None:
        return
    operands = []
    if number is not None:
        tensor = _scalar(semantic, number)
        if kind == EventKind.FLOAT_VALUE:
            tensor = semantic.bitcast(semantic.cast(tensor, tl.float64), tl.int64)
        operands.append(semantic.cast(tensor, tl.int64))
    _paste(semantic, _inline_ptx.event(kind, _name(name), _is_room(timeline)), *operands)


def _handle(semantic: Any, timeline: Any) -> Any:
    if semantic.builder.options.backend_name != "cuda":
        raise TypeError("accelscope records Triton kernels on NVIDIA GPUs only; pass None")
    if _is_room(timeline):
        raise TypeError("this takes the session's timeline, not what reserve returns")
    return semantic.cast(_scalar(semantic, timeline), tl.int64)


@_builtin
def is_on(timeline: Any, *, _semantic: Any = None) -> Any:
    """Whether the session is open and not paused. Branch on it to a copy of the code that is given
    None, and a paused session runs no events."""
    if _plain(timeline) is None:
        return tl.constexpr(False)
    answer = _paste(_semantic, _inline_ptx.is_on(), _handle(_semantic, timeline))
    return _semantic.cast(answer, tl.int1)


@_builtin
class record:
    """Sends each warp's events. Put it around all of them, once in a kernel and outside loops."""

    def __init__(self, timeline: Any, *, _semantic: Any = None) -> None:
        self._timeline = timeline
        self._semantic = _semantic

    def __enter__(self) -> None:
        if _plain(self._timeline) is None:
            return
        handle = _handle(self._semantic, self._timeline)
        _paste(self._semantic, _inline_ptx.open_recorder(), handle)

    def __exit__(self, *exception: object) -> None:
        if _plain(self._timeline) is not None:
            # The warps that specialisation adds would skip the opening, and store anywhere.
            if "tt.warp_specialize" in str(self._semantic.builder.get_insertion_block()):
                raise TypeError("accelscope cannot record in a loop with warp_specialize=True")
            _paste(self._semantic, _inline_ptx.close_recorder())


@_builtin
def prepare_to_send(timeline: Any, *, _semantic: Any = None) -> None:
    """A hint for after the last event. The waits of sending then overlap the rest of `record`."""
    if _plain(timeline) is not None:
        _paste(_semantic, _inline_ptx.prepare_to_send())


@_builtin
def reserve(timeline: Any, words: Any, *, _semantic: Any = None) -> Any:
    """Makes room for that many words: one for each event, or two if it has a value.

    Events that are given the result in place of `timeline` do not test for room. With a session's
    default options there is room for 960 words. Events that find none are counted as dropped.
    """
    if _plain(timeline) is None:
        return None
    _paste(_semantic, _inline_ptx.reserve(), _semantic.cast(_scalar(_semantic, words), tl.int64))
    return _semantic.to_tensor(True)


@_builtin
class scope:
    """A named span on each warp."""

    def __init__(self, timeline: Any, name: Any, *, _semantic: Any = None) -> None:
        self._record = functools.partial(_event, _semantic, timeline, name=name)

    def __enter__(self) -> None:
        self._record(EventKind.BEGIN)

    def __exit__(self, *exception: object) -> None:
        self._record(EventKind.END)


class _Laps(enum.Enum):
    PLAIN = enum.auto()
    RESERVED = enum.auto()


@_builtin
class laps:
    """Scopes of one name that follow each other without a gap, such as the steps of a loop.

    Put it around the loop, and give what it yields to `lap` at the top of each step. That takes one
    word and one read of the clock, where a scope takes two of each.
    """

    def __init__(self, timeline: Any, name: Any, *, _semantic: Any = None) -> None:
        self._timeline = timeline
        self._name = name
        self._semantic = _semantic

    def __enter__(self) -> Any:
        if _plain(self._timeline) is None:
            return tl.constexpr(None)
        outer = _paste(self._semantic, _inline_ptx.begin_laps(_name(self._name)))
        self._outer = self._semantic.cast(outer, tl.int64)
        return tl.constexpr(_Laps.RESERVED if _is_room(self._timeline) else _Laps.PLAIN)

    def __exit__(self, *exception: object) -> None:
        if _plain(self._timeline) is not None:
            _paste(self._semantic, _inline_ptx.end_laps(), self._outer)


@_builtin
def lap(series: Any, *, _semantic: Any = None) -> None:
    """Ends the last scope of the innermost `laps`, if there is one, and begins the next."""
    kind = _plain(series)
    if kind is None:
        return
    if not isinstance(kind, _Laps):
        raise TypeError("lap takes what `with laps(...) as` gives")
    _paste(_semantic, _inline_ptx.lap(reserved=kind is _Laps.RESERVED))


@_builtin
def instant(timeline: Any, name: Any, *, _semantic: Any = None) -> None:
    _event(_semantic, timeline, EventKind.INSTANT, name)


@_builtin
def async_begin(timeline: Any, name: Any, key: Any, *, _semantic: Any = None) -> None:
    """Begins a span that `async_end` ends, by the same name and key."""
    _event(_semantic, timeline, EventKind.ASYNC_BEGIN, name, key)


@_builtin
def async_end(timeline: Any, name: Any, key: Any, *, _semantic: Any = None) -> None:
    _event(_semantic, timeline, EventKind.ASYNC_END, name, key)


@_builtin
def count(timeline: Any, name: Any, amount: Any, *, _semantic: Any = None) -> None:
    """Adds to a counter, once for each warp that records."""
    _event(_semantic, timeline, EventKind.COUNTER, name, amount)


@_builtin
def gauge(timeline: Any, name: Any, level: Any, *, _semantic: Any = None) -> None:
    _event(_semantic, timeline, EventKind.GAUGE, name, level)


@_builtin
def value(
    timeline: Any, label: Any, number: Any, *, _semantic: Any = None, _generator: Any = None
) -> None:
    """Records an integer, float or pointer, with its source line."""
    if _plain(timeline) is None:
        return
    dtype = _scalar(_semantic, number).dtype
    if dtype.is_ptr():
        kind = EventKind.ADDRESS_VALUE
    elif dtype.is_floating():
        kind = EventKind.FLOAT_VALUE
    else:
        kind = EventKind.SIGNED_VALUE if dtype.is_int_signed() else EventKind.UNSIGNED_VALUE
    line = _generator.begin_line + _generator.cur_node.lineno
    name = f"{_plain(label)} ({os.path.basename(_generator.file_name)}:{line})"
    _event(_semantic, timeline, kind, name, number)
