import random
import resource
import subprocess
import time
from collections import Counter

import accelscope
import numpy as np


def events_in_order(path):
    """The count of events, each of which must be the next number of its thread."""
    events = accelscope.trace.load(path).events
    for block in np.unique(events.block):
        numbers = events.name[events.block == block] & 0x7FFFFFFF
        assert np.array_equal(numbers, np.arange(len(numbers)) % 1000)
    return len(events.name)


def test_a_kill_at_any_point_leaves_what_was_written(build_dir, tmp_path):
    path = tmp_path / "t.ascope"
    delays = random.Random(7)
    total = 0
    for _ in range(200):
        command = [build_dir / "bin" / "recording_program", "0", path]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as program:
            program.stdout.readline()
            time.sleep(delays.uniform(0, 0.02))
            program.kill()
        info = accelscope.trace.summarize(path).info
        assert not info.complete
        assert all(damage.offset + damage.size == info.bytes for damage in info.damage)
        assert events_in_order(path) == info.events
        total += info.events
    assert total > 0


def test_a_full_disk_hangs_nothing_and_every_event_is_counted(build_dir, tmp_path):
    path = tmp_path / "t.ascope"
    result = subprocess.run(
        [
            "sh",
            "-c",
            'trap "" XFSZ; exec "$@"',
            "sh",
            build_dir / "bin" / "recording_program",
            "2000000",
            path,
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert "File too large" in result.stderr
    recorded, dropped = map(int, result.stdout.split()[-2:])
    assert dropped > 0
    assert recorded + dropped == 4_000_000
    assert events_in_order(path) == recorded


def test_threads_forks_pauses_kills_and_full_disks_lose_nothing_in_silence(build_dir, tmp_path):
    seen = Counter()
    for seed in range(25):
        command = [build_dir / "bin" / "troubled_program", str(seed), tmp_path]
        for line in subprocess.check_output(command, text=True, timeout=300).splitlines():
            number, emitted, flushed, accepted, small_disk, doomed, closed = map(int, line.split())
            summary = accelscope.trace.summarize(tmp_path / str(number))
            where = f"seed {seed}: {line}"
            assert (accepted, closed) == (0, not doomed), where
            is_whole = closed and summary.dropped == 0
            # A disk may fill between the last event and the mark of the end.
            assert summary.info.complete in (is_whole, is_whole and not small_disk), where
            assert small_disk or summary.dropped == 0, where
            if closed:
                assert summary.events + summary.dropped == emitted, where
                assert summary.dropped != 0 or summary.unbalanced == 0, where
            else:
                assert (0 if small_disk else flushed) <= summary.events <= emitted, where
            seen.update(forked=number > 0, killed=doomed, full=summary.dropped > 0)
    assert min(seen.values()) >= 10, seen
