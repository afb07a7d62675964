"""Ranges, details, opened kernels, the URL, two runs and notebooks."""

# ruff: noqa: F811
import pytest
from accelscope import trace as python_trace
from planted import KERNEL, US, kernel, specialised
from test_report import go_to, point_at, report, titles  # noqa: F401


def cells(page, table):
    rows = page.get_by_role("table", name=table, exact=True).locator("tbody tr").all()
    return [[text.strip() for text in row.locator("td").all_inner_texts()] for row in rows]


def two_kernels(trace, slowdown=0):
    trace.source("device", "gpu")
    trace.scope("load", 100, 300, **kernel(trace, 1, 0, 400))
    late = kernel(trace, 2, 600, 400 + slowdown, name="softmax")
    trace.scope("max", 650, 700, sm=1, **late | {"last": False})
    return trace.scope("max", 800, 950, sm=1, **late).close()


def test_rows_with_nothing_in_view_take_no_room(report, trace):
    page = report(two_kernels(trace))
    assert titles(page) == ["gpu", "track 7", "gpu", "SM 0", "SM 1"]
    page.evaluate("timeline.view(640, 900)")
    assert titles(page) == ["gpu", "track 7", "gpu", "SM 1"]
    page.evaluate("timeline.view(310, 390)")
    assert titles(page) == ["gpu", "track 7"]


def test_a_drag_measures_and_the_tables_and_url_follow(report, trace):
    page = report(two_kernels(trace))
    point_at(page, "SM 1", 500)
    page.mouse.down()
    point_at(page, "SM 1", 750)
    page.mouse.up()
    assert page.evaluate("timeline.range") == pytest.approx([500, 750], abs=2)
    assert "ns selected" in page.inner_text("#range")
    assert [row[:3] for row in cells(page, "Scopes")] == [["max", "1", "50 ns"]]
    assert [row[0] for row in cells(page, "Kernels")] == ["softmax"]
    assert [row[0] for row in cells(page, "Launches")] == ["Open 1"]

    page.get_by_role("searchbox").fill("ma")
    page.get_by_label("Rows").select_option("warp")
    page.evaluate("timeline.view(400, 900)")
    page.wait_for_url("**view=400-900**")
    state = page.evaluate("timeline.state()")
    go_to(page, page.url)
    assert page.evaluate("timeline.state()") == state
    assert (page.get_by_role("searchbox").input_value(), titles(page)[-1]) == ("ma", "warp 0")
    page.press("#canvas", "Escape")
    assert [row[:2] for row in cells(page, "Scopes")] == [["load", "1"], ["max", "2"]]


def test_a_kernel_opens_to_its_warps_and_source(report, trace):
    page = report(specialised(trace, consumer_waits=60 * US, launches=2).close())
    assert point_at(page, "track 7", 150 * US)[0].startswith(f"{KERNEL} · kernel")
    page.mouse.down(), page.mouse.up()
    page.get_by_role("button", name="Open launch 1").click()
    assert titles(page)[3:] == ["SM 0", "block 0", "warp 0", "warp 1", "warp 2", "SM 1"]
    assert page.evaluate("timeline.from") > 80 * US
    assert cells(page, "Source") == [
        ["f.py:31", "for k in range(n):", "90.0% in 16 turns", "90.0% in 8 turns"],
        ["f.py:34", "a = load(k)", "60.0% waiting", "80.0% waiting"],
    ]
    assert "consumer warps wait" in page.get_by_role("list", name="Findings").inner_text()


def test_two_runs_share_a_scale_and_their_colours(report, trace, build_dir, tmp_path):
    path = tmp_path / "after.ascope"
    after = type(trace)([build_dir / "bin" / "trace_maker", path], path, simulated=False)
    after.scope("a new and longer scope", 0, 2000, launch=9, sm=3)
    alone = point_at(report(two_kernels(trace)), "SM 0", 200)[1]
    page = report(trace.path, two_kernels(after, slowdown=100))
    assert point_at(page, "SM 0", 200)[1] == alone
    assert page.evaluate("[before.to, timeline.to]") == [2000, 2000]
    page.press("#canvas", "+")
    assert page.evaluate("[before.from, before.to]") == [500, 1500]
    changes = {row[0]: row[4:7] for row in cells(page, "Changes")}
    assert changes["softmax"] == ["400 ns", "500 ns", "+25.0%"]
    assert changes["a new and longer scope"][0] == "absent"


def test_a_trace_shows_itself_in_a_notebook(page, trace, tmp_path):
    (tmp_path / "notebook.html").write_text(
        "<meta charset=utf-8>" + python_trace.load(two_kernels(trace))._repr_html_()
    )
    page.goto((tmp_path / "notebook.html").as_uri())
    inside = page.frame_locator("iframe")
    assert "softmax" in inside.get_by_role("table", name="Kernels").inner_text()
    inside.get_by_role("button", name="Zoom in").click()
    inside.get_by_role("link", name="Catalog").click()
    assert inside.get_by_role("region", name="Catalog").is_visible()
