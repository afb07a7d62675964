"""Small programs whose every time is known, with a fault planted or without."""

US = 1000
KERNEL = "void ns::gemm<float>(int)"
LOOP = "@loop f.py:31;site=loop;file=/src/f.py;line=31;source=for k in range(n):"
WAIT = "@wait f.py:34;site=wait;file=/src/f.py;line=34;source=a = load(k)"


def span(trace, name, start, length, *attributes, **fields):
    """A kernel on stream 7 of source 1."""
    detailed = ";".join([f"@{name}", "kind=kernel", *attributes])
    fields = {"source": 1, "stream": 1, "block": 7} | fields
    return trace.run(("span", detailed, start, length), **fields)


def kernel(trace, grid_id, start, length, name=KERNEL):
    """Gives the fields for the runs of its warps."""
    span(trace, name, start, length, launch=grid_id)
    return {"launch": grid_id << 24, "last": True}


def specialised(trace, consumer_waits=10 * US, launches=1):
    """Two blocks. Warp 0 produces and mostly waits; warps 1 and 2 consume. Each lasts 100 us."""
    trace.source("device", "gpu")
    for launch in range(launches):
        at = launch * 101 * US
        inside = kernel(trace, launch + 1, at, 100 * US)
        for block, warp in ((block, warp) for block in range(2) for warp in range(3)):
            role, waited = ("consumer", consumer_waits) if warp else ("producer", 80 * US)
            turns = [("B", LOOP, at + 10 * US), ("E", LOOP, at + 50 * US)]
            turns += [("B", LOOP, at + 50 * US), ("E", LOOP, at + 100 * US)]
            place = inside | {"block": block, "sm": block, "warp": warp}
            trace.run(("B", "kernel", at), ("role", role, at + US), **place | {"last": False})
            end = at + 100 * US
            trace.run(*turns, ("counter", WAIT, end, waited), ("E", "kernel", end), **place)
    return trace


def barrier(trace, work):
    """Each warp of four blocks works for `work[warp]`, and then waits for the others."""
    inside = kernel(trace.source("device", "gpu"), 1, 0, max(work) + US)
    for block, warp in ((block, warp) for block in range(4) for warp in range(len(work))):
        events = [("B", "work", 0), ("E", "work", work[warp])]
        events += [("B", "barrier", work[warp]), ("E", "barrier", max(work) + US)]
        trace.run(*events, block=block, sm=block, warp=warp, **inside)
    return trace
