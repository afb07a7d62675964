"""Workers that own a device, and answer for it in the order that they were asked."""

from __future__ import annotations

import enum
import itertools
import os
import sys
import time
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args, overload

from . import _tasks
from ._core import (
    AllocatorStats,
    Buffer,
    DeviceLedger,
    DeviceMemoryInfo,
    HostArray,
    WorkerCore,
    blank_bytes,
)
from ._tasks import TaskBuffer, TaskInfo
from .errors import BadInputError, Error, UnavailableError
from .future import Future

if TYPE_CHECKING:
    from ._selector import DeviceLike

__all__ = [
    "AllocatorStats",
    "Buffer",
    "ByteCount",
    "Future",
    "Support",
    "TaskBuffer",
    "TaskInfo",
    "Worker",
    "current_task",
]

T = TypeVar("T")
Capability = Literal["device_memory_info", "committed_device_memory", "malloc", "submit"]

_CHILD = """import sys
sys.path.insert(0, sys.argv[1])
from accelscope._core import serve_worker
sys.exit(serve_worker(sys.argv[2]))"""
_job_numbers = itertools.count()


class Support(str, enum.Enum):
    """It equals its own text, and is false when unsupported."""

    UNSUPPORTED = "unsupported"
    SIMULATED = "simulated"
    HARDWARE = "hardware"

    def __bool__(self) -> bool:
        return self is not Support.UNSUPPORTED

    def __str__(self) -> str:
        return self.value


class ByteCount(int):
    """A number of bytes that says whether it is simulated."""

    simulated: bool

    def __new__(cls, count: int, simulated: bool = False) -> ByteCount:
        self = super().__new__(cls, count)
        self.simulated = simulated
        return self


def current_task() -> TaskInfo:
    """Inside a task, where it runs."""
    task: TaskInfo | None = getattr(_tasks.running, "task", None)
    if task is None:
        raise UnavailableError("current_task() answers only inside a worker's task")
    return task


def _close(core: WorkerCore, prefix: bytes) -> None:
    try:
        core.close()
    finally:
        for key in [key for key in list(_tasks.waiting) if key.startswith(prefix)]:
            _tasks.waiting.pop(key, None)


def _count(number: int) -> int:
    if not 0 <= number < 1 << 64:
        raise BadInputError(f"{number} is not a size or an offset, which run from 0 to 2**64 - 1")
    return number


def _rest(buffer: Buffer, size: int | None, offset: int) -> int:
    rest = max(buffer.size - _count(offset), 0)
    return rest if size is None else _count(size)


def _room_for(buffer: Buffer, size: int | None, offset: int) -> bytes:
    """Bytes for a read to fill before anyone sees them."""
    size = _rest(buffer, size, offset)
    if size > buffer.size:
        raise BadInputError(
            f"{size} bytes at offset {offset} do not fit in a buffer of {buffer.size} bytes"
        )
    return blank_bytes(size)


class Worker:
    """Owns devices. A device's place in `devices` is its `worker_id`.

    At the level "host" each device gets a child process; at "chip", one device gets a thread of
    this process. Requests to one `worker_id` take effect in the order sent, and never wait for
    another's. Times are in seconds. It is thread-safe, and `with` or `async with` starts and
    closes it.
    """

    def __init__(
        self,
        devices: DeviceLike | Sequence[DeviceLike],
        *,
        level: Literal["host", "chip"] = "host",
        start_timeout: float = 120,
        close_timeout: float = 30,
        memory_ledger: bool = False,
    ) -> None:
        if level not in ("host", "chip"):
            raise BadInputError(f'the level is "host" or "chip", not {level!r}')
        if _tasks.importing_main:
            raise BadInputError(
                "a worker had to import this script to find a task; "
                'put its main part under `if __name__ == "__main__":`'
            )
        if isinstance(devices, str) or not isinstance(devices, Sequence):
            devices = [devices]
        root = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
        command = [sys.executable, "-c", _CHILD, root]
        self.level = level
        self._core = WorkerCore(
            devices, level == "chip", command, start_timeout, close_timeout, memory_ledger
        )
        self._key_prefix = b"%020d" % next(_job_numbers)
        self._close = weakref.finalize(self, _close, self._core, self._key_prefix)

    def start(self) -> None:
        """Opens all devices at the same time. If one fails, none stays open."""
        self._core.start()

    def close(self) -> None:
        """Lets the requests already sent finish, until `close_timeout` or Ctrl-C, and frees all."""
        self._close()

    def __enter__(self) -> Worker:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def __aenter__(self) -> Worker:
        import asyncio

        try:
            await asyncio.to_thread(self.start)
        except asyncio.CancelledError:
            await self.__aexit__()  # The start goes on in its thread.
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        import asyncio

        await asyncio.to_thread(self.close)

    def restart(self, worker_id: int = 0) -> None:
        """Closes one worker, dead or alive, and starts another on its device. Its buffers go."""
        self._core.restart(worker_id)

    def alive(self, worker_id: int = 0) -> bool:
        """False once a child has ended. It asks the child nothing."""
        return self._core.alive(worker_id)

    def __len__(self) -> int:
        return self._core.size()

    def device_id(self, worker_id: int = 0) -> str:
        return self._core.device_id(worker_id)

    def pid(self, worker_id: int = 0) -> int:
        return self._core.pid(worker_id)

    def supports(self, capability: Capability, worker_id: int = 0) -> Support:
        names = get_args(Capability)
        if capability not in names:
            raise BadInputError(f"{capability!r} is not one of {', '.join(names)}")
        return list(Support)[self._core.supports(names.index(capability), worker_id)]

    def device_memory_info(
        self, worker_id: int = 0, timeout: float | None = None
    ) -> DeviceMemoryInfo:
        """Device-wide `free, total`, as the worker's own runtime tells them."""
        return self._core.device_memory_info(worker_id, timeout)

    @overload
    def all_device_memory_info(
        self, timeout: float | None = None, *, return_exceptions: Literal[False] = False
    ) -> list[DeviceMemoryInfo]: ...

    @overload
    def all_device_memory_info(
        self, timeout: float | None = None, *, return_exceptions: bool
    ) -> list[DeviceMemoryInfo | Error]: ...

    def all_device_memory_info(
        self, timeout: float | None = None, *, return_exceptions: bool = False
    ) -> Sequence[DeviceMemoryInfo | Error]:
        """Asks every worker at once.

        With `return_exceptions`, the error of one that is dead or late takes its place in the list.
        """
        if not return_exceptions:
            return self._core.all_device_memory_info(timeout)
        began = time.monotonic()
        answers: list[DeviceMemoryInfo | Error] = []
        for future in [self.device_memory_info_async(index) for index in range(len(self))]:
            left = None if timeout is None else max(timeout - (time.monotonic() - began), 0)
            try:
                answers.append(future.result(left))
            except Error as error:
                future.cancel()  # Polling a stuck worker must not pile up requests.
                answers.append(error)
        return answers

    def committed_device_memory(
        self, worker_id: int = 0, timeout: float | None = None
    ) -> ByteCount:
        """What this worker's allocator holds, pooled bytes included."""
        stats = self._core.allocator_stats(worker_id, timeout)
        return ByteCount(stats.committed_bytes, stats.simulated)

    def allocator_stats(self, worker_id: int = 0, timeout: float | None = None) -> AllocatorStats:
        return self._core.allocator_stats(worker_id, timeout)

    def memory_ledger(self, worker_id: int = 0, timeout: float | None = None) -> list[DeviceLedger]:
        """All that the worker's process holds. It is whole if `memory_ledger=True` was given."""
        return self._core.memory_ledger(worker_id, timeout)

    def trim(self, worker_id: int = 0, timeout: float | None = None) -> ByteCount:
        """Gives pooled bytes back to the device, and returns how many."""
        simulated = self.supports("submit", worker_id) is Support.SIMULATED
        return ByteCount(self._core.trim(worker_id, timeout), simulated)

    def malloc(self, size: int, worker_id: int = 0) -> Buffer:
        """The contents are undefined."""
        return self._core.malloc(_count(size), worker_id)

    def free(self, buffer: Buffer) -> None:
        self._core.free(buffer)

    def copy_to_device(self, buffer: Buffer, data: object, offset: int = 0) -> None:
        """`data` is anything with the buffer protocol or DLPack, taken in row-major order."""
        self._core.copy_to_device(buffer, HostArray(data, False), _count(offset))

    def copy_from_device(self, buffer: Buffer, size: int | None = None, offset: int = 0) -> bytes:
        data = _room_for(buffer, size, offset)
        self._core.copy_from_device(HostArray(data, False), buffer, offset)
        return data

    def copy_from_device_into(self, out: object, buffer: Buffer, offset: int = 0) -> None:
        """Fills `out`, such as a NumPy array, with little host memory besides."""
        array = HostArray(out, True)
        self._core.copy_from_device(array, buffer, _count(offset))
        array.write_back()

    def copy(
        self,
        to: Buffer,
        source: Buffer,
        size: int | None = None,
        to_offset: int = 0,
        from_offset: int = 0,
    ) -> None:
        """Between two workers, the bytes pass through this process."""
        self._core.copy(
            to, source, _rest(source, size, from_offset), _count(to_offset), from_offset
        )

    def device_memory_info_async(self, worker_id: int = 0) -> Future[DeviceMemoryInfo]:
        return Future(self._core.device_memory_info_async(worker_id))

    def allocator_stats_async(self, worker_id: int = 0) -> Future[AllocatorStats]:
        return Future(self._core.allocator_stats_async(worker_id))

    def malloc_async(self, size: int, worker_id: int = 0) -> Future[Buffer]:
        return Future(self._core.malloc_async(_count(size), worker_id))

    def free_async(self, buffer: Buffer) -> Future[None]:
        return Future(self._core.free_async(buffer))

    def copy_to_device_async(
        self, buffer: Buffer, data: object, offset: int = 0, *, borrow: bool = False
    ) -> Future[None]:
        """`data` may be changed as soon as this returns, so all but `bytes` is first copied.

        With `borrow` nothing is copied first, and `data` must not change until the future is done.
        """
        array = HostArray(data, False)
        constant = isinstance(data.obj if isinstance(data, memoryview) else data, bytes)
        borrow = borrow or constant or array.is_copy
        pending = self._core.copy_to_device_async(buffer, array, _count(offset), borrow)
        return Future(pending, keep=array if borrow else None)

    def copy_from_device_async(
        self, buffer: Buffer, size: int | None = None, offset: int = 0
    ) -> Future[bytes]:
        data = _room_for(buffer, size, offset)
        pending = self._core.copy_from_device_async(HostArray(data, False), buffer, offset)
        return Future(pending, lambda _: data)

    def copy_from_device_into_async(
        self, out: object, buffer: Buffer, offset: int = 0
    ) -> Future[None]:
        """Fills `out`, which must be left alone until the future is done."""
        array = HostArray(out, True)
        pending = self._core.copy_from_device_async(array, buffer, _count(offset))
        return Future(pending, lambda _: array.write_back())

    def copy_async(
        self,
        to: Buffer,
        source: Buffer,
        size: int | None = None,
        to_offset: int = 0,
        from_offset: int = 0,
    ) -> Future[None]:
        """Within one worker."""
        size = _rest(source, size, from_offset)
        return Future(self._core.copy_async(to, source, size, _count(to_offset), from_offset))

    def submit(
        self, function: Callable[..., T], /, *args: Any, worker_id: int | None = None, **kwargs: Any
    ) -> Future[T]:
        """Calls `function(*args, **kwargs)` in the worker, and waits there for its kernels.

        Each Buffer among the arguments, or in their lists, tuples and dicts, arrives as a
        TaskBuffer. `worker_id` defaults to the first buffer's worker, or 0. For a child process the
        function, its arguments and its result must be picklable.
        """
        job = _tasks.Job(function, (args, kwargs))
        buffers = job.take_buffers()
        if worker_id is None:
            worker_id = self._worker_of(buffers)
        if self.level == "host":
            pending = self._core.submit_native("", "", buffers, _tasks.pack(job), worker_id)
            return Future(pending, _tasks.unpack)
        key = b"%s%d" % (self._key_prefix, next(_job_numbers))
        _tasks.waiting[key] = job
        try:
            pending = self._core.submit_here(buffers, key.decode(), worker_id)
        except BaseException:
            del _tasks.waiting[key]
            raise
        future: Future[T] = Future(pending, lambda _: job.outcome())
        future.add_done_callback(lambda _: _tasks.waiting.pop(key, None))  # It may never have run.
        return future

    def submit_native(
        self,
        library: str | os.PathLike[str],
        function: str,
        buffers: Sequence[Buffer] = (),
        arguments: bytes = b"",
        worker_id: int | None = None,
    ) -> Future[bytes]:
        """Runs an `accelscope_task_function` of a shared library; see accelscope/task.h."""
        if not os.fspath(library):
            raise BadInputError("the task names no library")
        if worker_id is None:
            worker_id = self._worker_of(buffers)
        return Future(self._core.submit_native(library, function, buffers, arguments, worker_id))

    def _worker_of(self, buffers: Sequence[Buffer]) -> int:
        # An id out of range belongs to a foreign buffer, which the core will say.
        return buffers[0].worker_id if buffers and buffers[0].worker_id < len(self) else 0
