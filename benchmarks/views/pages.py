"""Measures the report of a large trace against `trace summary` and against a small trace.

Usage: pages.py [BUILD [MILLIONS]]
"""

import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

# Reading a pixel back makes the browser finish the frame.
PAN_AND_ZOOM = """async () => {
  const { timeline } = await import("#trace_view");
  return Array.from({ length: 120 }, (_, frame) => {
    const start = performance.now();
    timeline.press([frame % 30 < 15 ? "+" : "-", "ArrowRight", "ArrowLeft"][frame % 3]);
    timeline.draw();
    timeline.painter.context.getImageData(0, 0, 1, 1);
    return performance.now() - start;
  });
}"""
PAINTED = """() => import("#trace_view").then(({ timeline }) => new Promise((done) =>
    requestAnimationFrame(() => setTimeout(() => done(timeline.visible && performance.now())))))"""


def seconds(*command: str | Path) -> tuple[float, float]:
    """By the clock, and of the processor."""
    start, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.monotonic() - start, sum(after[:2]) - sum(before[:2])


def browse(browser: Browser, report: Path) -> tuple[float, float]:
    """The first paint and the median frame, in milliseconds."""
    page = browser.new_page(viewport={"width": 1600, "height": 1000})
    page.goto(report.as_uri())
    painted = page.evaluate(PAINTED)
    frame = statistics.median(page.evaluate(PAN_AND_ZOOM))
    page.close()
    return painted, frame


def measure(programs: Path, events: int, kernels: list[str], folder: Path) -> None:
    command = programs / "accelscope"
    trace, small, large = folder / "t.ascope", folder / "small.html", folder / "large.html"
    seconds(programs / "synthetic_trace", "100000", trace)
    seconds(command, "report", trace, "-o", small)
    seconds(programs / "synthetic_trace", str(events), trace, *kernels)
    summary = min(seconds(command, "trace", "summary", trace) for _ in range(3))
    report = min(seconds(command, "report", trace, "-o", large) for _ in range(3))
    print(f"{events:,} events" + "".join(f" in {int(number):,} kernels" for number in kernels))
    print(f"report: {large.stat().st_size / 1e6:.1f} MB (target: under 20)")
    for clock, ours, theirs in zip(("elapsed", "processor"), report, summary, strict=True):
        print(f"{clock}: {ours:.2f} s against {theirs:.2f} s, {ours / theirs:.2f} times (3)")
    chromium = shutil.which("chromium")
    if chromium is None:
        print("skipped the browser's part: chromium is not installed")
        return
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        (_, baseline), (painted, frame) = browse(browser, small), browse(browser, large)
    print(f"first paint: {painted:.0f} ms (2000)")
    print(f"frame: {frame:.1f} ms against {baseline:.1f} ms, {frame / baseline:.2f} times (2)")


if __name__ == "__main__":
    build = Path(sys.argv[1] if len(sys.argv) > 1 else "build")
    millions = int(sys.argv[2]) if len(sys.argv) > 2 else 100
    with tempfile.TemporaryDirectory() as scratch:
        for kernels in ([], [str(millions * 10**4)]):
            measure(build / "bin", millions * 10**6, kernels, Path(scratch))
