"""The answer to a request that a worker has been sent."""

from __future__ import annotations

import concurrent.futures
import contextlib
import os
import sys
import threading
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any, TypeVar

from ._core import Endings, Pending
from .errors import TimedOutError

if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")


class _Watcher:
    """Settles each future when its request ends, whether or not anyone waits for it."""

    def __init__(self) -> None:
        self.futures: dict[int, Future[Any]] = {}
        self._endings: Endings | None = None
        self._starting = threading.Lock()

    def watch(self, future: Future[Any], pending: Pending) -> None:
        with self._starting:
            if self._endings is None:
                endings = Endings()
                threading.Thread(
                    target=self._run, args=[endings], name="accelscope-futures", daemon=True
                ).start()
                self._endings = endings
        self.futures[id(future)] = future
        self._endings.watch(pending, id(future))

    def _run(self, endings: Endings) -> None:
        while os.read(endings.fileno(), 8):
            for key in endings.take():
                self.futures.pop(key)._settle_unless_attended()


_watcher = _Watcher()


def _forget_parent() -> None:
    global _watcher
    _watcher = _Watcher()


os.register_at_fork(after_in_child=_forget_parent)


def _running_loop() -> asyncio.AbstractEventLoop | None:
    module = sys.modules.get("asyncio")
    return module._get_running_loop() if module else None


class Future(concurrent.futures.Future[T]):
    """Any thread may wait for it, or a coroutine await it. Dropping it cancels nothing.

    It works with the `wait` and `as_completed` of both asyncio and concurrent.futures.
    """

    def __init__(
        self,
        pending: Pending,
        decode: Callable[[Any], T] = lambda value: value,
        keep: object = None,
    ) -> None:
        super().__init__()
        self._pending = pending
        self._decode: Callable[[Any], T] | None = decode
        self._keep = keep  # What the request uses until it ends.
        self._attendants: list[None] = []
        self._callbacks: list[tuple[Callable[[Any], object], asyncio.AbstractEventLoop | None]] = []
        _watcher.watch(self, pending)

    @property
    def simulated(self) -> bool:
        return self._pending.simulated

    def cancel(self) -> bool:
        """Takes the request back, unless the worker has started it."""
        return self._pending.cancel() and self._wait(0)

    def cancelled(self) -> bool:
        return self.done() and super().cancelled()

    def running(self) -> bool:
        return self._pending.running()

    def done(self) -> bool:
        return self._wait(0)

    def result(self, timeout: float | None = None) -> T:
        """Raises what the request raised, or TimedOutError. It may be called again."""
        self._require_done(timeout)
        return super().result()

    def exception(self, timeout: float | None = None) -> BaseException | None:
        self._require_done(timeout)
        return super().exception()

    def add_done_callback(self, fn: Callable[[Any], object], *, context: object = None) -> None:
        """One added within an event loop runs there. Others run on the thread that sees the end."""
        loop = _running_loop()
        with self._condition:
            if not super().done():
                self._callbacks.append((fn, loop))
                return
        self._call(fn, loop)

    def remove_done_callback(self, fn: Callable[[Any], object]) -> int:
        with self._condition:
            before = len(self._callbacks)
            self._callbacks = [entry for entry in self._callbacks if entry[0] != fn]
            return before - len(self._callbacks)

    def __await__(self) -> Generator[Any, None, T]:
        import asyncio

        if not self.done():
            ended = asyncio.Event()

            def wake(_: object) -> None:
                ended.set()

            self.add_done_callback(wake)
            try:
                yield from ended.wait().__await__()
            finally:
                self.remove_done_callback(wake)
        if self.cancelled():
            raise asyncio.CancelledError
        return self.result()

    def _require_done(self, timeout: float | None) -> None:
        if not self._wait(timeout):
            raise TimedOutError("no answer in time; the worker may be busy with earlier requests")

    def _wait(self, timeout: float | None) -> bool:
        if super().done():
            return True
        self._attendants.append(None)
        try:
            if self._pending.wait(timeout):
                self._settle()
        finally:
            self._attendants.pop()
            # The watcher may have passed it by meanwhile.
            if self._pending.wait(0):
                self._settle()
        return super().done()

    def _settle_unless_attended(self) -> None:
        """A result is decoded by the thread that waits for it, which may hold an import's lock."""
        if not self._attendants:
            self._settle()

    def _settle(self) -> None:
        decode, value, error = self._decode, None, None
        if decode is None:
            return
        cancelled = self._pending.cancelled()
        try:
            value = None if cancelled else decode(self._pending.get())
        except BaseException as raised:
            on_main = threading.current_thread() is threading.main_thread()
            if on_main and isinstance(raised, KeyboardInterrupt):
                raise
            error = raised
        with self._condition:
            if super().done():
                return
            if cancelled:
                super().cancel()
                self.set_running_or_notify_cancel()
            elif error is not None:
                self.set_exception(error)
            else:
                self.set_result(value)  # type: ignore[arg-type]
            self._decode = self._keep = None
            callbacks, self._callbacks = self._callbacks, []
        for callback, loop in callbacks:
            self._call(callback, loop)

    def _call(
        self, callback: Callable[[Any], object], loop: asyncio.AbstractEventLoop | None
    ) -> None:
        if loop is not None:
            with contextlib.suppress(RuntimeError):  # The loop has been closed.
                loop.call_soon_threadsafe(callback, self)
                return
        super().add_done_callback(callback)  # It calls at once, and logs what that raises.
