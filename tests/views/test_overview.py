import json

from machines import GIB, amd_card, drm_client, owned_by, write_tree
from viewing import HOSTILE, request, until


def test_eight_devices_fit_and_a_sick_one_stands_out(page, serve, nvml):
    nvml.script({"nvml.count": 8, "nvml.5.uncorrected": 2, "nvml.1.processes": 1})
    server = serve("--interval", 0.02, env=nvml.env)
    until(lambda: len(json.loads(request(server.port, "/page/history")[1])["host"]["memory"]) > 60)
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(server.url)
    # The page polls four times a second, so a longer history can only be the server's.
    page.evaluate("import('#overview').then(({ histories }) => { window.histories = histories; })")
    page.wait_for_function(
        "() => histories.get('nvidia:0').utilization.length > 60", timeout=10_000
    )
    tiles = page.evaluate(
        """[...document.querySelectorAll('.tile')].map((tile) =>
        [tile.getBoundingClientRect().bottom, getComputedStyle(tile).backgroundColor,
         tile.innerText])"""
    )
    bottoms, colours, texts = zip(*tiles, strict=True)
    assert len(tiles) == 8 and max(bottoms) <= 720
    assert colours.count(colours[5]) == 1
    assert "2 uncorrected ECC errors" in texts[5] and "0000:e5:00.0" in texts[5]
    assert ["held but idle" in text for text in texts] == [i == 1 for i in range(8)]


def test_it_names_owners(page, serve, tmp_path):
    files = drm_client(7, HOSTILE, GIB) | owned_by(7, 1000, "0::/slurm/job_4711")
    page.goto(serve("--root", write_tree(tmp_path, amd_card() | files)).url)
    assert "1000, job 4711" in page.inner_text("#overview-view")
