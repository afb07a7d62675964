"""The PTX that Triton kernels get, interpreted against a session for CPU threads."""

import ctypes
import random

import accelscope
import numpy as np
import pytest
from accelscope import _inline_ptx
from accelscope.trace import EventKind
from ptx_warp import TICK, Module, Warp

# Offsets in protocol::Control.
STAGING, HOME_RINGS, SPARE_RINGS, LAUNCHES, WITNESSES = 32, 44, 48, 88, 96
FIRST_RECORD = 128  # In protocol::Staging.
LAUNCH_SLOTS = 512


class Device:
    """Starts warps, and keeps what they emitted to compare it with the trace."""

    def __init__(self, path, **options):
        self.path = path
        self.session = accelscope.Session(path, device="host", **options)
        self.handle = self.session.timeline()
        self.module = Module()
        self.emitted = {}
        # CPU threads are never replayed, so their session lacks these.
        self.launches = np.zeros(LAUNCH_SLOTS, dtype=np.uint64)
        self.witnesses = np.zeros((LAUNCH_SLOTS, self.field(HOME_RINGS).value), dtype=np.uint32)
        self.field(LAUNCHES, ctypes.c_uint64).value = self.launches.ctypes.data
        self.field(WITNESSES, ctypes.c_uint64).value = self.witnesses.ctypes.data

    def field(self, offset, c_type=ctypes.c_uint32):
        return c_type.from_address(self.handle % 2**48 + offset)

    def open(self, handle=None, **place):
        return Recorder(self, self.handle if handle is None else handle, **place)

    def recorded(self):
        """Closes the session. Each track's events, by block and warp."""
        self.stats = self.session.close()
        trace = accelscope.trace.load(self.path)
        self.events = events = trace.events
        columns = (events.block, events.warp, events.kind, events.name, events.value)
        tracks = {}
        for block, warp, kind, name, value in zip(*(c.tolist() for c in columns), strict=True):
            tracks.setdefault((block, warp), []).append((kind, trace.names[name], value))
        return tracks

    def check_whole(self):
        assert self.recorded() == self.emitted
        assert self.stats.dropped == 0


class Recorder:
    def __init__(self, device, handle, block=0, warp=0, **place):
        self.device, self.track = device, (block, warp)
        self.warp = Warp(device.module, block=block, warp=warp, **place)
        self.warp.run(_inline_ptx.open_recorder(), handle)

    def event(self, name="step", kind=EventKind.INSTANT, value=0, reserved=False):
        self.warp.run(_inline_ptx.event(kind, name, reserved), value)
        self.device.emitted.setdefault(self.track, []).append((kind, name, value))

    def events(self, count, **options):
        for _ in range(count):
            self.event(**options)
        return self

    def reserve(self, words):
        self.warp.run(_inline_ptx.reserve(), words)
        return self

    def close(self):
        self.warp.run(_inline_ptx.close_recorder())


@pytest.fixture
def start(tmp_path, nvrtc):
    return lambda **options: Device(tmp_path / "t.ascope", **options)


def test_tracks_of_every_length_arrive_whole_around_a_small_ring(start):
    device = start(ring_bytes=4096)
    for block, length in enumerate([1, 0, 23, 24, 25, 56, 148, 149, 150, 100, 100, 100, 400]):
        device.open(block=block, warp=1).events(length).close()
    device.check_whole()


def test_a_short_track_with_known_names_passes_staging_by(start):
    device = start()
    staged = ctypes.c_uint64.from_address(
        device.field(STAGING, ctypes.c_uint64).value + FIRST_RECORD
    )
    for block, (length, is_staged) in enumerate([(248, True), (248, False), (249, True)]):
        staged.value = 0
        device.open(block=block).events(length).close()
        assert (staged.value != 0) == is_staged
    device.check_whole()
    assert set(np.diff(device.events.time_ns[device.events.block == 1])) == {TICK}


@pytest.mark.parametrize("options", [{}, {"batch_words": 7}, {"flush_each_event": True}])
def test_any_mix_of_events_arrives_in_order(start, options):
    device, chance = start(**options), random.Random(1)
    for block in range(4):
        recorder = device.open(block=block, sm=block % 2)
        for _ in range(chance.choice([5, 25])):
            reserved = chance.random() < 0.3
            if reserved:
                recorder.reserve(2)
            kind = EventKind(chance.randrange(EventKind.LAUNCH))
            value = chance.getrandbits(64) if kind > EventKind.INSTANT else 0
            recorder.event(chance.choice("abc"), kind, value, reserved)
        recorder.close()
    device.check_whole()


def test_names_that_want_one_slot_stay_apart(start):
    names = {}
    for name in map(str, range(5000)):
        names.setdefault(_inline_ptx._name_words(name)[0] % 4096, []).append(name)
    first, second, *_ = next(rivals for rivals in names.values() if len(rivals) > 1)
    device = start()
    for block in range(2):
        device.open(block=block).events(2, name=first).events(2, name=second).close()
    device.check_whole()


def test_reserve_sends_first_where_the_room_is_short(start):
    device = start()
    recorder = device.open().events(3)
    for words in (900, 960):
        recorder.reserve(words).events(words, reserved=True)
    recorder.events(1).close()
    device.check_whole()


@pytest.mark.parametrize(
    ("plain", "values", "kept"), [(1100, 0, 992), (991, 60, 992), (0, 600, 496)]
)
def test_events_beyond_all_room_are_counted(start, plain, values, kept):
    device = start()
    recorder = device.open().reserve(plain + 2 * values).events(plain, reserved=True)
    recorder.events(values, kind=EventKind.GAUGE, value=2**64 - 1, reserved=True)
    recorder.events(1, name="after").close()
    emitted = device.emitted[0, 0]
    assert device.recorded() == {(0, 0): emitted[:kept] + emitted[-1:]}
    assert device.stats.dropped == plain + values - kept


@pytest.mark.parametrize("spares", [0, 1])
def test_warps_that_share_a_ring_keep_their_events_and_times(start, spares):
    device = start(batch_words=20)
    device.field(SPARE_RINGS).value = spares
    holder = device.open().events(30)
    others = [device.open(block=block) for block in (1, 2)]
    times = {1: [], 2: []}
    for _ in range(5):
        for other in others:
            other.event()
            times[other.track[0]].append(device.module.now)
    for recorder in [*reversed(others), holder.events(30)]:
        recorder.close()
    device.check_whole()
    events = device.events
    origin = events.time_ns[events.block == 1][0] - times[1][0]
    for block, expected in times.items():
        assert (events.time_ns[events.block == block] - origin).tolist() == pytest.approx(
            expected, abs=2, rel=0
        )


@pytest.mark.parametrize("reserves", [False, True])
def test_an_old_packet_is_sent_before_it_is_full(start, reserves):
    device = start()
    recorder = device.open().events(2)
    device.module.now += 3_000_000
    recorder.reserve(1) if reserves else recorder.events(2)
    device.session.flush()
    assert device.session.stats().events == (2 if reserves else 3)
    recorder.close()
    device.check_whole()


def test_only_selected_warps_of_a_running_session_record(start):
    device = start(warp_mask=2, block_stride=2, batch_words=10)
    for block, warp in [(0, 0), (0, 1), (1, 1), (2, 1)]:
        device.open(block=block, warp=warp).events(15).close()
    device.open(handle=0, block=4, warp=1).events(1100).close()
    begun = device.open(block=6, warp=1).events(3)
    device.session.pause()
    late = device.open(block=8, warp=1).events(15)
    begun.close()
    device.session.resume()
    late.close()
    assert device.recorded() == {(block, 1): device.emitted[block, 1] for block in (0, 2, 6)}


def test_each_replay_is_a_launch(start):
    device = start()
    for _ in range(3):
        for recorder in [device.open(block=block, sm=block).events(1) for block in range(2)]:
            recorder.close()
        device.open(block=500).events(1).close()
    device.recorded()
    assert np.unique(device.events.launch, return_counts=True)[1].tolist() == [3, 3, 3]
