"""The Python API of version 0.1. It needs no other package. Usage: compat.py TRACE"""

import os
import sys

import accelscope


def where(buffer: object) -> str:
    return accelscope.current_task().device


def main(path: str) -> None:
    free, total = accelscope.device("sim:mi300x").memory_info()
    assert free == total == 192 << 30
    assert accelscope.total_dies("mi300x", "cpx") == 1
    assert os.path.isfile(os.path.join(accelscope.get_include(), "accelscope", "recorder.hpp"))

    with accelscope.Worker(devices=["host", "sim:mi300x"]) as worker:
        buffer = worker.malloc(4096, worker_id=1)
        assert worker.device_memory_info(worker_id=1).free == total - 4096
        assert worker.committed_device_memory(worker_id=1) == 4096
        assert worker.submit(where, buffer).result() == "sim:mi300x"

    with accelscope.watch_memory("host") as memory:
        session = accelscope.Session(path, device="host")
        with session, session.scope("work"):
            pass
    assert memory.process_peak_bytes
    assert [scope.name for scope in accelscope.trace.summarize(path).scopes] == ["work"]

    session = accelscope.Session(
        device="host",
        warp_mask=1,
        first_block=1,
        block_count=2,
        block_stride=2,
        timeout=1.5,
        flush_each_event=False,
        batch_words=100,
        ring_bytes=4096,
        drain_threads=1,
        bursts=True,
        keep_last=60.0,
        keep_bytes=1 << 20,
    )
    assert session.launch("kernel") != 0 and session.timeline() != 0
    session.begin("by hand")
    session.instant("instant")
    session.end("by hand")
    session.pause()
    session.resume()
    session.flush()
    session.save(path)
    assert session.close().dropped == session.stats().dropped == 0
    assert [scope.name for scope in accelscope.trace.summarize(path).scopes] == ["by hand"]


if __name__ == "__main__":
    main(sys.argv[1])
