"""The PTX that Triton kernels get, interpreted against a session for CPU threads."""

import contextlib
import ctypes
import random

import accelscope
import numpy as np
import pytest
from accelscope import _inline_ptx
from accelscope.trace import EventKind
from ptx_warp import TICK, Module, Warp

# Offsets in protocol::Control.
RECORDING, STAGING, HOME_RINGS, SPARE_RINGS, LAUNCHES, WITNESSES = 0, 32, 44, 48, 88, 96
LOCK, HEAD_HINT, FIRST_RECORD = 0, 24, 128  # In protocol::Staging.
MAX_RINGS = 2**16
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

    def ring_field(self, offset):
        return ctypes.c_int64.from_address(self.field(STAGING, ctypes.c_uint64).value + offset)

    def is_claimed(self):
        return self.ring_field(LOCK).value < 0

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
        self.emit((kind, name, value))

    def emit(self, *events):
        if events:
            self.device.emitted.setdefault(self.track, []).extend(events)

    def events(self, count, **options):
        for _ in range(count):
            self.event(**options)
        return self

    def reserve(self, words):
        self.warp.run(_inline_ptx.reserve(), words)
        return self

    @contextlib.contextmanager
    def laps(self, name="step", reserved=False):
        """Yields a function that starts the next lap."""
        self.warp.run(_inline_ptx.begin_laps(name))
        outer = int(self.warp.read("$0")[0])
        ends = []

        def lap():
            self.warp.run(_inline_ptx.lap(reserved))
            self.emit(*ends, (EventKind.BEGIN, name, 0))
            ends[:] = [(EventKind.END, name, 0)]

        yield lap
        self.warp.run(_inline_ptx.end_laps(), outer)
        self.emit(*ends)

    def steps(self, count, **options):
        with self.laps(**options) as lap:
            for _ in range(count):
                lap()
        return self

    def prepare(self):
        self.warp.run(_inline_ptx.prepare_to_send())
        return self

    def close(self):
        self.warp.run(_inline_ptx.close_recorder())


@pytest.fixture
def start(tmp_path, nvrtc):
    return lambda **options: Device(tmp_path / "t.ascope", **options)


@pytest.mark.parametrize("prepares", [False, True])
def test_tracks_of_every_length_arrive_whole_around_a_small_ring(start, prepares):
    device = start(ring_bytes=4096)
    for block, length in enumerate([1, 0, 23, 24, 25, 56, 88, 89, 148, 149, 150, *[80] * 7, 400]):
        recorder = device.open(block=block, warp=1).events(length)
        (recorder.prepare() if prepares else recorder).close()
        assert not device.is_claimed()
    device.check_whole()


def test_a_short_track_with_known_names_passes_staging_by(start):
    device = start()
    staged = device.ring_field(FIRST_RECORD)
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


@pytest.mark.parametrize("reserved", [False, True])
@pytest.mark.parametrize("options", [{}, {"batch_words": 7}, {"flush_each_event": True}])
def test_laps_are_scopes_that_nest_and_may_be_none(start, options, reserved):
    device = start(**options)
    for block in range(2):
        recorder = device.open(block=block).reserve(30)
        with recorder.laps("tile", reserved) as lap:
            for count in (3, 0, 1, 9):
                lap()
                recorder.steps(count, reserved=reserved).event("stored", EventKind.GAUGE, 2**63)
        recorder.close()
    device.check_whole()
    assert accelscope.trace.summarize(device.path).unbalanced == 0


def test_a_lap_ends_when_the_next_begins_and_takes_one_word(start):
    device = start()
    device.open().reserve(960).steps(960, reserved=True).close()
    device.check_whole()
    assert np.diff(device.events.time_ns).tolist() == [TICK, 0] * 959 + [TICK]


@pytest.mark.parametrize("options", [{}, {"flush_each_event": True}])
def test_laps_beyond_all_room_are_counted(start, options):
    device = start(**options)
    device.open().steps(2).steps(1100, reserved=True).close()
    kept, emitted = device.recorded()[0, 0], device.emitted[0, 0]
    assert kept == emitted[: len(kept)]
    assert device.stats.dropped == len(emitted) - len(kept) > 0


def test_laps_that_find_the_ring_full_are_counted(start):
    device = start(ring_bytes=4096, bursts=True, timeout=0)
    for block in range(3):
        device.open(block=block).steps(1000).close()
    device.recorded()
    assert device.stats.dropped > 0
    assert device.stats.events + device.stats.dropped == 6000


def test_a_prepared_track_loads_nothing_when_it_closes(start):
    device = start()
    device.open().steps(1).close()
    recorder = device.open(block=1).steps(87).prepare()
    assert device.is_claimed()
    loads = recorder.warp.global_loads
    recorder.close()
    assert recorder.warp.global_loads == loads > 0
    device.check_whole()


@pytest.mark.parametrize("spares", [0, 1])
@pytest.mark.parametrize(
    "later", [1, 20, 100]
)  # After 20, the next packet is as long as the first.
def test_preparing_too_early_or_twice_loses_nothing(start, later, spares):
    device = start(batch_words=20)
    device.field(SPARE_RINGS).value = spares
    device.open(block=2).events(1).close()  # Sends the name.
    device.open().events(5).prepare().events(later, name="later").close()
    device.open(block=1).events(5).prepare().events(later).prepare().prepare().close()
    assert not device.is_claimed()
    device.check_whole()


def test_a_prepared_warp_leaves_the_claim_of_another_alone(start):
    device = start()
    device.open(block=3).events(1).close()
    holder, loser, quitter = (device.open(block=block).events(2).prepare() for block in range(3))
    loser.close()
    assert device.is_claimed()
    holder.close()
    quitter.events(1).close()
    assert not device.is_claimed()
    device.check_whole()


def test_short_tracks_do_not_overrun_a_host_that_lags(start):
    device = start(ring_bytes=4096, timeout=0)
    hints_and_tails = np.zeros(MAX_RINGS + 1, dtype=np.uint32)
    device.ring_field(HEAD_HINT).value = hints_and_tails.ctypes.data
    for block in range(10):
        device.open(block=block).events(56).prepare().close()
    assert device.recorded() == {(block, 0): device.emitted[block, 0] for block in range(8)}
    assert device.stats.dropped == 2 * 56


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


@pytest.mark.parametrize(
    ("options", "selected"),
    [
        ({"warp_mask": 2}, [(0, 1), (1, 1), (2, 1)]),
        ({"block_stride": 2}, [(0, 0), (0, 1), (2, 0), (2, 1)]),
        ({"first_block": 2}, [(2, 0), (2, 1)]),
        ({"block_count": 1}, [(0, 0), (0, 1)]),
    ],
)
def test_only_selected_warps_send_what_they_prepared(start, options, selected):
    device = start(**options)
    for block in range(3):
        for warp in range(2):
            device.open(block=block, warp=warp).events(2).prepare().close()
    device.open(handle=0).prepare().close()
    device.session.pause()
    device.open(block=4, warp=1).events(2).prepare().close()
    assert device.recorded() == {track: device.emitted[track] for track in selected}


def test_a_session_of_another_version_gets_a_warning_and_no_events(start):
    device = start(warp_mask=2)
    device.field(RECORDING).value += 1
    device.open().events(2).prepare().close()
    assert device.recorded() == {}
    assert "version" in accelscope.trace.summarize(device.path).warnings[0]


@pytest.mark.parametrize("prepares", [False, True])
def test_each_replay_is_a_launch(start, prepares):
    device = start()
    for _ in range(3):
        for recorder in [device.open(block=block, sm=block).events(1) for block in range(2)]:
            (recorder.prepare() if prepares else recorder).close()
        device.open(block=500).events(1).close()
    device.recorded()
    assert np.unique(device.events.launch, return_counts=True)[1].tolist() == [3, 3, 3]
