"""Reads, summarises and converts traces. NumPy is imported when an array is first asked for."""

from __future__ import annotations

import enum
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray

__all__ = [
    "EventKind",
    "Events",
    "Filter",
    "Reader",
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
    SPAN = 13
    AMOUNT = 14
    ALLOCATION = 15


@dataclass(frozen=True)
class Trace:
    """Events in file order, which is time order within each track."""

    events: Events
    names: dict[int, str]
    info: TraceInfo

    def named(self, name: str) -> NDArray[numpy.bool_]:
        """A mask of the events with this name."""
        import numpy

        return numpy.isin(self.events.name, [n for n, text in self.names.items() if text == name])


def _read(reader: Reader, at_least: int | None) -> Trace:
    import numpy

    events = reader.read(at_least)
    names = {number: reader.name(number) for number in numpy.unique(events.name).tolist()}
    return Trace(events, names, reader.info)


def load(path: str | os.PathLike[str]) -> Trace:
    """The whole trace, at 57 bytes an event. Check `info.complete`: a cut trace loads too."""
    return _read(Reader(path), None)


def read_chunks(path: str | os.PathLike[str], events: int = 1_000_000) -> Iterator[Trace]:
    """The trace in pieces of about that many events, for one that does not fit in memory."""
    reader = Reader(path)
    while len((chunk := _read(reader, events)).events):
        yield chunk
