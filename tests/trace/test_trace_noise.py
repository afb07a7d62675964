"""The noise that `trace diff` gives, and its gate."""

import json
import random
import statistics

import pytest
from planted import span


@pytest.fixture
def run_of(new_trace):
    """A kernel for each length. Its 20 warps all take as long, so they tell no more than one."""

    def make(lengths, name="k"):
        trace = new_trace().source("device", "gpu")
        for launch, length in enumerate(lengths):
            span(trace, name, launch * 10**4, length, launch=launch + 1)
            for warp in range(20):
                at = launch * 10**4
                trace.scope("work", at, at + length, launch=launch + 1 << 24, warp=warp)
        return trace.close()

    return make


def changes(cli, *args, status=0):
    result = cli("trace", "diff", *args, "--json", status=status)
    return {scope["name"]: scope for scope in json.loads(result.stdout)["scopes"]}


def noisy(seed, mean=1000, count=12):
    generator = random.Random(seed)
    return [round(generator.gauss(mean, 150)) for _ in range(count)]


def test_noise_comes_from_the_launches(run_of, cli):
    lengths = noisy(1)
    before, after = run_of(lengths), run_of([round(length * 1.08) for length in lengths])
    # 3.106 is Student's t for 99% with 11 degrees of freedom.
    error = statistics.stdev(lengths) / statistics.mean(lengths) * (2 / 12) ** 0.5
    for metric in ("total", "mean", "self"):
        for change in changes(cli, before, after, "--metric", metric).values():
            assert change["noise_percent"] == pytest.approx(310.6 * error, rel=0.01)
            assert change["noise_from"] == "launches"
    cli("trace", "diff", before, after, "--threshold", 5, status=1)
    assert "±" in cli("trace", "diff", before, after, "--threshold", 5, "--beyond-noise").stdout


@pytest.mark.parametrize("metric", ["total", "p50", "p99"])
def test_like_runs_pass_and_a_real_change_fails(run_of, cli, metric):
    gate = ["--beyond-noise", "--metric", metric]
    before = run_of(noisy(1, count=200))
    cli("trace", "diff", before, run_of(noisy(2, count=200)), *gate)
    slower = run_of(noisy(3, mean=1400, count=200))
    assert "more than their noise" in cli("trace", "diff", before, slower, *gate, status=1).stderr
    cli("trace", "diff", before, slower, *gate, "--threshold", 60)


def test_a_new_outlier_does_not_excuse_itself(run_of, cli):
    before, after = run_of([1000, 1010] * 5), run_of([1000] * 9 + [9000])
    assert changes(cli, before, after, "--beyond-noise", status=1)["k"]["regressed"]


def test_shapes_of_one_kernel_are_no_noise(new_trace, cli):
    trace = new_trace().source("device", "gpu")
    for launch in range(10):
        span(trace, "k", launch * 10**4, 100 + launch % 2 * 5000, f"grid={launch % 2}")
    assert changes(cli, trace.close(), trace.path)["k"]["noise_percent"] == 0


def test_repeated_runs_show_what_launches_cannot(run_of, cli):
    a, b, c, d = (run_of([length] * 3) for length in (1000, 1100, 1080, 1120))
    cli("trace", "diff", a, c, "--beyond-noise", status=1)
    change = changes(cli, a, c, "--also-before", b, "--also-after", d, "--beyond-noise")["k"]
    assert (change["before_ns"], change["after_ns"], change["noise_from"]) == (3150, 3300, "runs")


def test_unknown_noise_excuses_nothing(run_of, cli):
    args = run_of([1000]), run_of([1100]), "--beyond-noise"
    assert changes(cli, *args, status=1)["k"]["noise_percent"] is None
    assert "noise is unknown" in cli("trace", "diff", *args, status=1).stderr


def test_a_missing_scope_is_named(run_of, cli):
    result = cli("trace", "diff", run_of([9]), run_of([9], name="renamed"), "--threshold", 5)
    assert 'missing after: "k"' in result.stderr and 'missing before: "renamed"' in result.stderr
