"""Records events inside Triton kernels on NVIDIA GPUs.

    import accelscope.triton as ascope

    @triton.jit
    def kernel(data, timeline):
        with ascope.record(timeline):
            with ascope.scope(timeline, "load"):
                ...

Pass `session.timeline()` or `session.launch(name)` as `timeline`. With `None`, nothing is compiled.
"""

import functools
import os
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

import triton.language as tl
from triton.runtime.jit import JITCallable

from . import _triton_backend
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
    "role",
    "scope",
    "value",
    "value_if",
]

MAX_NAME_BYTES = 247
_ADDRESS_MASK = 2**48 - 1
_ROLE = 12

# torch.compile copies a kernel's source to a new file, and writes "from {__module__} import
# {__name__} as ..." there for each global whose __module__ starts with "triton". These complete
# that line so that it imports this module, or one of its functions.
__module__ = "triton import language;"
_MODULE_OF_BUILTINS = f"triton import language; from {__name__}"

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Sources(JITCallable):  # type: ignore[misc]
    @functools.cached_property
    def cache_key(self) -> str:
        return _triton_backend.source_digest()


_SOURCES = _Sources(_triton_backend.source_digest)


def _builtin(function: _Function) -> _Function:
    """Makes Triton call the function while it compiles, with its own state as keywords."""
    function.__triton_builtin__ = True  # type: ignore[attr-defined]
    # Triton's cache takes builtins to be its own, but hashes what an aggregate lists.
    function.__triton_aggregate__ = True  # type: ignore[attr-defined]
    function.hash_attrs = [_SOURCES]  # type: ignore[attr-defined]
    function.__module__ = _MODULE_OF_BUILTINS
    return function


def _plain(argument: Any) -> Any:
    return argument.value if isinstance(argument, tl.constexpr) else argument


def _paste(semantic: Any, ptx: str, *operands: Any) -> Any:
    _triton_backend.install()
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
    """As src/ptx/marks.hpp takes it."""
    text = _plain(name)
    if not isinstance(text, str):
        raise TypeError("an event's name must be a constant string")
    if len(text.encode()) > MAX_NAME_BYTES:
        raise ValueError(f"a name has at most {MAX_NAME_BYTES} bytes: {text[:40]!r}...")
    return f"n{text.encode().hex()}"


def _is_off(timeline: Any) -> bool:
    return _plain(timeline) is None


def _bits(semantic: Any, kind: int, tensor: Any) -> Any:
    if kind == EventKind.FLOAT_VALUE:
        tensor = semantic.bitcast(semantic.cast(tensor, tl.float64), tl.int64)
    return semantic.cast(tensor, tl.int64)


def _kind_of_value(dtype: Any) -> int:
    if dtype.is_ptr():
        return EventKind.ADDRESS_VALUE
    if dtype.is_floating():
        return EventKind.FLOAT_VALUE
    return EventKind.SIGNED_VALUE if dtype.is_int_signed() else EventKind.UNSIGNED_VALUE


def _with_place(label: Any, generator: Any) -> str:
    line = generator.begin_line + generator.cur_node.lineno
    return f"{_plain(label)} ({os.path.basename(generator.file_name)}:{line})"


def _event(semantic: Any, timeline: Any, kind: int, name: Any, number: Any = None) -> None:
    if _is_off(timeline):
        return
    mark = f"accelscope.event {int(kind)}, {_name(name)}"
    if number is None:
        _paste(semantic, f"{mark};")
        return
    _paste(semantic, f"{mark}, $1;", _bits(semantic, kind, _scalar(semantic, number)))


def _handle(semantic: Any, timeline: Any) -> Any:
    if semantic.builder.options.backend_name != "cuda":
        raise TypeError("accelscope records Triton kernels on NVIDIA GPUs only; pass None")
    return semantic.cast(_scalar(semantic, timeline), tl.int64)


@_builtin
def is_on(timeline: Any, *, _semantic: Any = None) -> Any:
    """Whether the session is open and not paused. All warps of a block get the same answer."""
    if _is_off(timeline):
        return tl.constexpr(False)
    ptx = (
        "{ .reg .pred on; .reg .b64 switch;\n"
        f"and.b64 switch, $1, {_ADDRESS_MASK}; setp.ne.u64 on, switch, 0;\n"
        "mov.b32 $0, 0; @on ld.global.u32 $0, [switch]; setp.ne.u32 on, $0, 0;\n"
        "bar.red.or.pred on, 0, on; selp.u32 $0, 1, 0, on; }"
    )
    return _semantic.cast(_paste(_semantic, ptx, _handle(_semantic, timeline)), tl.int1)


@_builtin
class record:
    """Makes the kernel record. Put it around all events, or around those of each partition."""

    def __init__(self, timeline: Any, *, _semantic: Any = None) -> None:
        self._timeline = timeline
        self._semantic = _semantic

    def __enter__(self) -> Any:
        """Gives the timeline. As None, it would turn off each event that it was passed to."""
        if not _is_off(self._timeline):
            self._handle = _handle(self._semantic, self._timeline)
            _paste(self._semantic, "accelscope.record $1;", self._handle)
        return self._timeline

    def __exit__(self, *exception: object) -> None:
        if _is_off(self._timeline):
            return
        if ".warp_specialize" in str(self._semantic.builder.get_insertion_block()):
            _paste(self._semantic, "accelscope.record.around $1;", self._handle)


@_builtin
def prepare_to_send(timeline: Any, *, _semantic: Any = None) -> None:
    """Does nothing: the host fetches events by itself."""


@_builtin
def reserve(timeline: Any, words: Any, *, _semantic: Any = None) -> Any:
    """Returns `timeline`, since there is always room."""
    return None if _is_off(timeline) else timeline


@_builtin
class scope:
    """A named span on each warp."""

    def __init__(self, timeline: Any, name: Any, *, _semantic: Any = None) -> None:
        self._record = functools.partial(_event, _semantic, timeline, name=name)

    def __enter__(self) -> None:
        self._record(EventKind.BEGIN)

    def __exit__(self, *exception: object) -> None:
        self._record(EventKind.END)


@_builtin
class laps:
    """Scopes of one name that follow each other without a gap, such as the steps of a loop.

    Put it around the loop, and give what it yields to `lap` at the top of each step.
    """

    def __init__(self, timeline: Any, name: Any, *, _semantic: Any = None) -> None:
        self._semantic = _semantic
        self._series = None
        if not _is_off(timeline):
            place = str(_semantic.builder.get_loc())
            self._series = f"laps_{zlib.crc32(place.encode())}_{_name(name)}"

    def __enter__(self) -> Any:
        return tl.constexpr(self._series)

    def __exit__(self, *exception: object) -> None:
        _mark_lap(self._semantic, "end_laps", self._series)


def _mark_lap(semantic: Any, mark: str, series: Any) -> None:
    if series is None:
        return
    if not isinstance(series, str) or not series.startswith("laps_"):
        raise TypeError("lap takes what `with laps(...) as` gives")
    _, number, name = series.split("_")
    _paste(semantic, f"accelscope.{mark} {number}, {name};")


@_builtin
def lap(series: Any, *, _semantic: Any = None) -> None:
    """Ends the last scope of those laps, if there is one, and begins the next."""
    _mark_lap(_semantic, "lap", _plain(series))


@_builtin
def role(timeline: Any, name: Any, *, _semantic: Any = None) -> None:
    """Says what the warps that get here do, such as "producer"."""
    _event(_semantic, timeline, _ROLE, name)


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
    if _is_off(timeline):
        return
    kind = _kind_of_value(_scalar(_semantic, number).dtype)
    _event(_semantic, timeline, kind, _with_place(label, _generator), number)


@_builtin
def value_if(
    timeline: Any,
    label: Any,
    tensor: Any,
    condition: Any,
    *,
    _semantic: Any = None,
    _generator: Any = None,
) -> None:
    """Records one element for which `condition` holds, in each warp that has any.

    With it come the mask of the lanes that hold such elements, and the count of those elements.
    """
    if _is_off(timeline):
        return
    tensor = _semantic.to_tensor(tensor)
    kind = _kind_of_value(tensor.dtype)
    holds = _semantic.cast(_semantic.cast(_semantic.to_tensor(condition), tl.int1), tl.int64)
    _paste(_semantic, "accelscope.gather $1, $2;", _bits(_semantic, kind, tensor), holds)
    name = _with_place(label, _generator)
    names = ", ".join(_name(prefix + name) for prefix in ("", "lanes of ", "count of "))
    _paste(_semantic, f"accelscope.gathered {int(kind)}, {names};")
