"""Everything that the library raises."""


class Error(RuntimeError):
    """The message names the thing, the cause and the way out."""


class BadInputError(Error, ValueError):
    """A wrong argument, selector or file."""


class UnsupportedError(Error, NotImplementedError):
    """The device, driver or build cannot do this."""


class UnavailableError(Error):
    """A valid request that cannot be met now."""


class DriverError(Error):
    """A vendor call failed."""


class IoError(Error, OSError):
    """Reading or writing failed part-way."""


class TimedOutError(Error, TimeoutError):
    """No answer came in time. A worker still carries the request out."""


class BadWorkerError(Error, IndexError):
    """No worker has that `worker_id`."""


class ForeignBufferError(Error, ValueError):
    """Another worker made the buffer."""


class FreedBufferError(Error, ValueError):
    """The buffer has been freed."""


class NotStartedError(Error):
    """The worker has not been started."""


class ClosedError(Error):
    """The worker has been closed."""


class OutOfMemoryError(Error, MemoryError):
    """The message says what was asked, what is free and who holds the rest."""

    requested_bytes: int | None = None
    free_bytes: int | None = None  # None where the runtime does not tell.


class WorkerDiedError(Error):
    """The child process ended. The message has its exit status."""


class TaskFailedError(Error):
    """A task could not be loaded, or reported a failure."""


# In the order of ErrorCode.
BY_CODE: tuple[type[Error], ...] = (
    Error,
    BadInputError,
    UnsupportedError,
    UnavailableError,
    DriverError,
    IoError,
    TimedOutError,
    BadWorkerError,
    ForeignBufferError,
    FreedBufferError,
    NotStartedError,
    ClosedError,
    OutOfMemoryError,
    WorkerDiedError,
    TaskFailedError,
)
