"""What an accelerator is, what its memory holds and what its kernels do."""

from ._core import (
    Catalog,
    Chip,
    Device,
    DeviceInfo,
    DeviceLedger,
    DeviceMemoryInfo,
    Health,
    Machine,
    Memory,
    OpenClSession,
    Process,
    Session,
    SessionStats,
    System,
    ambient_session,
    chips,
    device,
    devices,
    memory_ledger,
    total_dies,
)
from ._core import version as _version

__version__ = _version()
__all__ = [
    "Buffer",
    "Catalog",
    "Chip",
    "Device",
    "DeviceInfo",
    "DeviceLedger",
    "DeviceMemoryInfo",
    "Error",
    "Future",
    "Health",
    "Machine",
    "Memory",
    "OpenClSession",
    "Process",
    "Session",
    "SessionStats",
    "System",
    "Worker",
    "ambient_session",
    "chips",
    "current_task",
    "device",
    "devices",
    "errors",
    "get_include",
    "memory_ledger",
    "record",
    "total_dies",
    "trace",
    "watch_memory",
]

# The rest loads on first use, so that a memory query imports nothing else: not even `typing`.
_LAZY = {
    "Buffer": "worker",
    "Future": "future",
    "Worker": "worker",
    "current_task": "worker",
    "record": "_record",
    "watch_memory": "watch",
    "Error": "errors",
    "errors": "errors",
    "trace": "trace",
}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import errors, trace
    from ._record import record
    from .errors import Error
    from .future import Future
    from .watch import watch_memory
    from .worker import Buffer, Worker, current_task
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        module = import_module(f"{__name__}.{_LAZY[name]}")
        globals()[name] = module if name == _LAZY[name] else getattr(module, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAZY})


def get_include() -> str:
    """The folder to give a compiler so that it finds `accelscope/recorder.hpp`."""
    import os

    return os.path.join(os.path.dirname(os.path.abspath(__file__)), "include")
