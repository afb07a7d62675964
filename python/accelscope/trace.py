"""Reads, summarises and converts traces. NumPy is imported when an array is first asked for."""

from __future__ import annotations

import enum
import html
import os
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from . import _core
from ._core import (
    Events,
    Filter,
    Reader,
    Summary,
    TraceInfo,
    diff,
    explain_memory,
    export,
    import_files,
    merge,
    summarize,
)
from .errors import BadInputError

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray

__all__ = [
    "EventKind",
    "Events",
    "Filter",
    "Reader",
    "Report",
    "Summary",
    "Trace",
    "TraceInfo",
    "diff",
    "explain_memory",
    "export",
    "import_files",
    "load",
    "merge",
    "read_chunks",
    "show",
    "spans",
    "summarize",
]


class EventKind(enum.IntEnum):
    """The values of `Events.kind`."""

    BEGIN = 0
    END = 1
    INSTANT = 2
    ASYNC_BEGIN = 3
    ASYNC_END = 4
    COUNTER = 5
    GAUGE = 6
    SIGNED_VALUE = 7
    UNSIGNED_VALUE = 8
    FLOAT_VALUE = 9
    ADDRESS_VALUE = 10
    LAUNCH = 11
    ROLE = 12
    SPAN = 13
    AMOUNT = 14
    ALLOCATION = 15


@dataclass(frozen=True)
class Trace:
    """Events in file order, which is time order within each track."""

    events: Events
    names: dict[int, str]
    info: TraceInfo
    path: str | None = None
    """Of a whole trace. A chunk has none."""

    def named(self, name: str) -> NDArray[numpy.bool_]:
        """A mask of the events with this name."""
        import numpy

        return numpy.isin(self.events.name, [n for n, text in self.names.items() if text == name])

    def _repr_html_(self) -> str | None:
        return None if self.path is None else show(self.path)._repr_html_()


@dataclass(frozen=True)
class Report:
    """A trace's report, which a notebook draws."""

    html: str = field(repr=False)
    height: int

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox="allow-scripts" title="accelscope" srcdoc="{html.escape(self.html)}"'
            f' style="width:100%;height:{self.height:d}px;border:0"></iframe>'
        )


def show(path: str | os.PathLike[str], height: int = 800) -> Report:
    """The report for a notebook, without loading the trace's events."""
    return Report(_core.report_html(path), height)


def _read(reader: Reader, at_least: int | None, path: str | None = None) -> Trace:
    import numpy

    events = reader.read(at_least)
    names = {number: reader.name(number) for number in numpy.unique(events.name).tolist()}
    return Trace(events, names, reader.info, path)


def load(path: str | os.PathLike[str]) -> Trace:
    """The whole trace, at 57 bytes an event. Check `info.complete`: a cut trace loads too."""
    return _read(Reader(path), None, os.path.abspath(path))


def spans(
    path: str | os.PathLike[str],
    *,
    from_ns: int | None = None,
    to_ns: int | None = None,
    kernel: str | None = None,
    launch: int | None = None,
    block: int | None = None,
    warp: int | None = None,
    names: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
) -> dict[str, NDArray[Any]]:
    """Finished scopes, kernels and copies as columns, which pandas, Polars and DuckDB take.

    Times count from the trace's first event. Where a column does not apply to a row, it holds
    -1 or "". Fewer `columns` take less time and memory. Warns if the trace lacks events.
    """
    import numpy

    chosen = Filter(
        from_ns=from_ns,
        to_ns=to_ns,
        kernel=kernel,
        launch=launch,
        block=block,
        warp=warp,
        names=[names] if isinstance(names, str) else names,
    )
    found = _core.SpanParts(path, chosen)
    for warning in found.warnings:
        warnings.warn(f"{os.fspath(path)}: {warning}", stacklevel=2)
    texts, kinds = (numpy.array(words, dtype=object) for words in (found.texts, found.kinds))
    each, shared = found.rows(), found.stretches()
    rows = shared.pop("rows")
    words = {"name": texts, "kind": kinds, "kernel": texts, "role": texts}
    known = each | shared

    def column(title: str) -> NDArray[Any]:
        if title not in known:
            raise BadInputError(f'there is no column "{title}"; choose from {", ".join(known)}')
        values: NDArray[Any] = known[title]
        if title in words and title in shared and (values == values[0]).all():
            # For objects, this takes a third of the time of `repeat`.
            return numpy.full(rows.sum(), words[title][values[0], ...], dtype=object)
        if title in words:
            values = words[title].take(values)
        return values if title in each else values.repeat(rows)

    return {title: column(title) for title in (known if columns is None else columns)}


def read_chunks(path: str | os.PathLike[str], events: int = 1_000_000) -> Iterator[Trace]:
    """The trace in pieces of about that many events, for one that does not fit in memory."""
    reader = Reader(path)
    while len((chunk := _read(reader, events)).events):
        yield chunk
