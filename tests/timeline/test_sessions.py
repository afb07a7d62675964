"""Sessions in programs as people write them: each event is kept, counted or refused."""

import asyncio
import os
import signal
import subprocess
import sys
import textwrap
import time

import pytest
from accelscope import Session, errors, trace


@pytest.fixture
def python(tmp_path):
    """Runs a program in the test's folder, and gives the words that it prints."""

    def run(text):
        start = "import accelscope, asyncio, os, signal, sys, threading, time\n"
        start += "from accelscope import Session\n"
        command = [sys.executable, "-c", start + textwrap.dedent(text)]
        return subprocess.check_output(command, cwd=tmp_path, text=True, timeout=120).split()

    return run


def counts(summary):
    return {scope.name: scope.count for scope in summary.scopes}


def test_tasks_that_overlap_keep_their_own_times(tmp_path):
    bounds = []

    async def request(session):
        before = time.monotonic_ns()
        with session.scope("request"):
            began = time.monotonic_ns()
            await asyncio.sleep(0.1)
            inside = time.monotonic_ns() - began
        bounds.append((inside, time.monotonic_ns() - before))

    async def main(session):
        tasks = []
        for _ in range(20):
            tasks.append(asyncio.create_task(request(session)))
            await asyncio.sleep(0.004)
        await asyncio.gather(*tasks)

    with Session(tmp_path / "t", device="host") as session, session.scope("all"):
        asyncio.run(main(session))
    summary = trace.summarize(tmp_path / "t")
    assert (counts(summary), summary.unbalanced) == ({"all": 1, "request": 20}, 0)
    (scope,) = [scope for scope in summary.scopes if scope.name == "request"]
    inside, outside = zip(*bounds, strict=True)
    assert min(inside) <= scope.min_ns <= min(outside)
    assert max(inside) <= scope.max_ns <= max(outside)


def test_a_scope_is_whole_or_absent_whenever_a_pause_falls(tmp_path):
    with Session(tmp_path / "t", device="host") as session:
        with session.scope("step"):
            session.pause()
            with session.scope("step"):
                pass
            session.resume()
            time.sleep(0.05)
            session.pause()
        with session.scope("began paused"):
            session.resume()
    summary = trace.summarize(tmp_path / "t")
    assert (counts(summary), summary.events, summary.unbalanced) == ({"step": 1}, 2, 0)
    assert summary.scopes[0].total_ns >= 50_000_000


def test_scopes_that_began_before_the_last_seconds_are_kept(cli, tmp_path):
    with Session(device="host", keep_last=0.5) as session:
        session.begin("hung")
        with session.scope("outer"):
            with session.scope("old"):
                pass
            session.flush()
            time.sleep(0.6)
        session.save(tmp_path / "t")
    (outer,) = [scope for scope in trace.summarize(tmp_path / "t").scopes if scope.count]
    assert (outer.name, outer.total_ns >= 600_000_000) == ("outer", True)
    assert "inside hung" in cli("trace", "tail", tmp_path / "t", "--where").stdout


def test_host_scopes_need_no_gpu(python, monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    python("with Session('t') as session, session.scope('step'): pass")
    assert counts(trace.summarize(tmp_path / "t")) == {"step": 1}


def test_a_fork_at_any_moment_is_refused_and_harms_nothing(python, tmp_path):
    *statuses, emitted = python("""
        session, kept = Session("t", device="host"), Session(device="host", keep_last=5)
        emitted, stop = 0, False
        def record():
            global emitted
            while not stop: session.instant("busy"); kept.instant("busy"); emitted += 1
        thread = threading.Thread(target=record); thread.start()
        calls = [lambda: session.instant("child"), lambda: session.begin("child"), session.flush,
                 session.pause, session.timeline, lambda: kept.save("k")]
        for turn in range(60):
            if not (child := os.fork()):
                signal.alarm(30)
                try: calls[turn % len(calls)]()
                except accelscope.Error as error: session.close(); os._exit("forked" in str(error))
                os._exit(0)
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        stop = True; thread.join(); session.close(); print(emitted)""")
    summary = trace.summarize(tmp_path / "t")
    assert statuses == ["1"] * 60
    assert (summary.events, summary.info.complete) == (int(emitted), True)


@pytest.mark.parametrize("ending", ["", "session.close()"])
@pytest.mark.parametrize("target", ["work", "lambda: asyncio.run(as_task())"])
def test_python_exits_cleanly_with_a_daemon_thread_inside(python, target, ending):
    for _ in range(5):
        printed = python(f"""
            session = Session("t", device="host")
            def work():
                while True:
                    with session.scope("load"): pass
            async def as_task(): work()
            threading.Thread(target={target}, daemon=True).start()
            time.sleep(0.03)
            {ending}
            print("done")""")
        assert printed == ["done"]


def test_a_full_disk_counts_host_events_in_the_file_too(python, tmp_path):
    events, dropped = python("""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        session = Session("t", device="host")
        for _ in range(300_000): session.instant("tick")
        try: session.close()
        except accelscope.Error: print(session.stats().events, session.stats().dropped)""")
    summary = trace.summarize(tmp_path / "t")
    assert (summary.events, summary.dropped) == (int(events), int(dropped))
    assert summary.events + summary.dropped == 300_000
    assert 0 not in (summary.events, summary.dropped)


def test_a_second_writer_is_refused_before_it_harms_the_first(cli, tmp_path):
    path = tmp_path / "t"
    Session(tmp_path / "other", device="host").close()
    with Session(path, device="host") as first, first.scope("first"):
        first.flush()
        (tmp_path / "soft").symlink_to(path)
        os.link(path, tmp_path / "hard")
        for name in "t", "soft", "hard":
            with pytest.raises(errors.BadInputError, match="another session"):
                Session(tmp_path / name, device="host")
        for command in ["trace", "merge", tmp_path / "other"], ["record"]:
            rest = ["--", "true"] if command == ["record"] else []
            assert "another session" in cli(*command, "-o", path, *rest, status=2).stderr
    assert counts(trace.summarize(path)) == {"first": 1}
    Session(path, device="host").close()
    assert trace.summarize(path).events == 0


def test_the_child_of_a_killed_writer_does_not_keep_its_path(python):
    printed = python("""
        wait, started = os.pipe(), os.pipe()
        if not (writer := os.fork()):
            session = Session("t", device="host")
            if os.fork(): signal.pause()
            os.close(wait[1]); os.write(started[1], b"."); os.read(wait[0], 1); os._exit(0)
        os.read(started[0], 1); os.kill(writer, 9); os.wait()
        with Session("t", device="host"): print("free")""")
    assert printed == ["free"]


def test_of_ranks_that_share_a_path_exactly_one_gets_it(python, tmp_path):
    winners = python("""
        import multiprocessing
        together = multiprocessing.Barrier(4)
        def rank(number):
            for turn in range(10):
                together.wait()
                try: session = Session(f"t{turn}", device="host")
                except accelscope.Error: session = None
                together.wait()
                if session:
                    with session, session.scope(str(number)):
                        os.write(1, b"%d:%d " % (turn, number))
        for number in range(4):
            if not os.fork(): rank(number); os._exit(0)
        for _ in range(4): os.wait()""")
    found = [(turn, counts(trace.summarize(tmp_path / f"t{turn}"))) for turn in range(10)]
    assert winners == [f"{turn}:{rank}" for turn, ranks in found for rank in ranks]
    assert len(winners) == 10


@pytest.mark.parametrize(
    ("turns", "turn"),
    [
        (100, "with Session(device='host') as session: session.timeline()"),
        (100, "with Session('t', device='host') as session: session.instant('tick')"),
        (150_000, "kept.instant(f'request {number} of many')"),
    ],
    ids=["closed sessions with a pool", "closed sessions with a file", "endless names"],
)
def test_memory_does_not_grow(python, turns, turn):
    early, late = python(f"""
        kept = Session(device="host", keep_last=0.2, keep_bytes=1 << 20)
        for number in range({turns} * 2):
            {turn}
            if number in ({turns} // 2, {turns} * 2 - 1):
                print(open("/proc/self/statm").read().split()[1])""")
    assert (int(late) - int(early)) * os.sysconf("SC_PAGESIZE") < 6 << 20


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_command_leaves_no_file(build_dir, tmp_path, ending):
    (tmp_path / "t").write_text("older")
    command = [build_dir / "bin/accelscope", "trace", "import", "/dev/stdin", "-o", tmp_path / "t"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(b"[" + b" " * 2**20)  # More than a pipe holds, so it has begun.
        process.stdin.flush()
        process.send_signal(ending)
    assert process.returncode != 0
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("t", "older")]
