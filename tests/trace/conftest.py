import itertools
import json
import struct
import subprocess
from collections import defaultdict
from types import SimpleNamespace

import pytest

KINDS = "B E I async_begin async_end counter gauge signed unsigned float address launch"
KINDS += " role span amount allocation"
SOURCES = ["kernel", "host", "memory", "imported", "device", "sensors", "ledger"]


def quoted(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


class Trace:
    """A trace that is being written. Its first source is a kernel's."""

    def __init__(self, command, path, simulated):
        self.path = path
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.source("kernel", "gpu", sms=4, simulated=simulated)

    def send(self, *words):
        print(*words, file=self.process.stdin)
        return self

    def source(self, kind, name, sms=0, simulated=False):
        return self.send("source", SOURCES.index(kind), quoted(name), sms, int(simulated))

    def sync(self, source_ns, host_ns, error_ns=0):
        return self.send("sync", 0, source_ns, host_ns, error_ns)

    def run(self, *events, stall=(0, 0), last=False, **fields):
        """Each event is (kind, name, time) or (kind, name, time, value)."""
        order = ["stream", "source", "launch", "block", "warp", "lane", "sm", "flow", "dropped"]
        words = [fields.pop(key, 0) for key in order] + [*stall, int(last)]
        assert not fields
        for kind, name, time, *rest in events:
            value = rest[0] if rest else 0
            if kind == "float":
                (value,) = struct.unpack("Q", struct.pack("d", value))
            words += [KINDS.split().index(kind), quoted(name), time, value % 2**64]
        return self.send("run", *words)

    def scope(self, name, start, end, **fields):
        return self.run(("B", name, start), ("E", name, end), **fields)

    def flush(self, command="flush"):
        """Ends the block and returns the file's size."""
        self.send(command).process.stdin.flush()
        return int(self.process.stdout.readline())

    def close(self, finish=True):
        self.flush("finish" if finish else "flush")
        self.process.communicate()
        assert self.process.returncode == 0
        return self.path

    def damage(self, offset):
        content = bytearray(self.path.read_bytes())
        content[offset] ^= 4
        self.path.write_bytes(content)


@pytest.fixture
def new_trace(build_dir, tmp_path):
    numbers = itertools.count()

    def make(origin=(), simulated=False):
        path = tmp_path / f"t{next(numbers)}.ascope"
        return Trace([build_dir / "bin" / "trace_maker", path, *map(str, origin)], path, simulated)

    return make


@pytest.fixture
def summary(cli):
    def read(path, *args):
        result = json.loads(cli("trace", "summary", path, "--json", *args).stdout)
        result["by_name"] = {scope["name"]: scope for scope in result["scopes"]}
        return result

    return read


@pytest.fixture
def perfetto(cli, tmp_path):
    """Exports, and reads the result as Perfetto does: in time order, ties in file order."""
    from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as protos

    def read(path, *args):
        output = tmp_path / "out.pftrace"
        cli("trace", "export", path, "--format", "perfetto", "-o", output, *args)
        rows, names, events = {0: ()}, {0: None}, []
        for packet in protos.Trace.FromString(output.read_bytes()).packet:
            for name in packet.interned_data.event_names:
                assert name.iid not in names
                names[name.iid] = name.name
            if packet.HasField("track_descriptor"):
                track = packet.track_descriptor
                assert track.uuid not in rows
                rows[track.uuid] = (*rows[track.parent_uuid], track.name)
            if packet.HasField("track_event"):
                event = packet.track_event
                events.append((packet.timestamp, event, rows[event.track_uuid]))
                assert event.name_iid in names
        result = SimpleNamespace(rows=rows, slices=[], instants=[], levels=defaultdict(list))
        stacks = defaultdict(list)
        for time, event, row in sorted(events, key=lambda entry: entry[0]):
            stack = stacks[event.track_uuid]
            notes = {n.name: getattr(n, n.WhichOneof("value")) for n in event.debug_annotations}
            item = SimpleNamespace(name=names[event.name_iid], start=time, row=row, notes=notes)
            item.depth, item.flows = len(stack), list(event.flow_ids)
            if event.type == event.TYPE_SLICE_BEGIN:
                stack.append(item)
                result.slices.append(item)
            elif event.type == event.TYPE_SLICE_END:
                stack.pop().end = time
            elif event.type == event.TYPE_INSTANT:
                result.instants.append(item)
            else:
                assert event.type == event.TYPE_COUNTER
                result.levels[row[-1]].append((time, event.counter_value))
        assert not any(stacks.values())
        result.spans = [(s.name, s.start, s.end) for s in result.slices if s.row[-1] != "launches"]
        return result

    return read
