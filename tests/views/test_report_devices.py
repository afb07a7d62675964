from test_report import SCOPE, SCOPE_SHOWN, point_at, report  # noqa: F401


def test_a_kernel_shows_its_shape_its_stack_and_its_call(report, trace):  # noqa: F811
    frame = SCOPE.replace(";", "").replace("=", "")
    kernel = f"@axpy;kind=kernel;grid=8x1x1;main (a.py:1);{frame}"
    trace.source("device", "gpu").source("host", "calls")
    trace.run(("span", "cudaLaunchKernel", 0, 50), source=2, stream=2, block=77, flow=9)
    trace.run(("span", kernel, 400, 600), source=1, stream=1, block=7, launch=5, flow=9)
    page = report(trace.close())
    assert "grid 8x1x1" in point_at(page, "track 7", 700)[0]
    page.mouse.down(), page.mouse.up()
    assert "grid\n8x1x1" in page.get_by_role("group", name="Details").inner_text()
    frames = page.get_by_role("list", name="Stack").get_by_role("listitem").all_text_contents()
    assert frames == [SCOPE_SHOWN.replace(";", "").replace("=", "").strip(), "main (a.py:1)"]
    assert page.evaluate("timeline.draw(), timeline.arrows.map(({ time }) => time)") == [400]
    page.get_by_role("table", name="Kernels").get_by_role("button", name="axpy").click()
    assert "grid 8x1x1" in page.get_by_role("table", name="Variants").inner_text()


def test_memory_has_owners_and_a_flame_graph_for_any_moment(report, trace):  # noqa: F811
    frame, shown = (text.replace(";", "").replace("=", "") for text in (SCOPE, SCOPE_SHOWN))
    context, block = "@context;library=a;main", f"@allocation;library=b;main;{frame}"
    changes = [(context, 0, 2**20), (block, 400, 3 * 2**20), (block, 600, -3 * 2**20)]
    trace.source("ledger", "gpu memory").scope("tile", 0, 1000)
    page = report(
        trace.run(*(("allocation", *change) for change in changes), source=1, stream=1).close()
    )
    boxes = page.get_by_role("group", name="Flame graph").get_by_role("button")
    assert boxes.all_text_contents() == [
        "4.0 MiB all",
        "4.0 MiB main",
        f"3.0 MiB {shown}",
        "3.0 MiB b: allocation",
        "1.0 MiB a: context",
    ]
    assert "b: allocation" not in point_at(page, "by owner", 800)[0]
    page.mouse.down(), page.mouse.up()
    assert boxes.all_text_contents() == ["1.0 MiB all", "1.0 MiB main", "1.0 MiB a: context"]
