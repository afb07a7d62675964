"""Sizes a KV cache across workers, as a tensor-parallel serving runtime does.

Usage: kv_cache.py [DEVICE...]    such as cuda:0 cuda:1; by default, two simulated chips
"""

import sys

import accelscope

GIB = 1 << 30
WEIGHT_BYTES = 15 * GIB
ACTIVATION_BYTES = 2 * GIB
TOKENS_PER_BLOCK = 16
# Keys and values, for 32 layers of 8 heads of 128 two-byte numbers.
BLOCK_BYTES = TOKENS_PER_BLOCK * 2 * 32 * 8 * 128 * 2
# How much of each device this server is allowed. What it needs beside its buffers is measured.
SHARE = 0.90


def blocks_that_fit(worker: accelscope.Worker, rank: int) -> int:
    # These answers come after the work sent before them, so nothing needs a barrier.
    free, total = worker.device_memory_info(rank)
    stats = worker.allocator_stats(rank)
    # Pooled bytes are ours to use again, and the next forward pass needs its peak back.
    pooled = stats.committed_bytes - stats.live_bytes
    activations = stats.peak_live_bytes - stats.live_bytes
    # The ledger also has the context, the kernels and the libraries. A simulated chip has none.
    held = max([stats.committed_bytes, *(device.bytes for device in worker.memory_ledger(rank))])
    budget = min(free, int(SHARE * total) - held) + pooled - activations
    return max(budget, 0) // (BLOCK_BYTES // len(worker))


def main(devices: list[str]) -> None:
    with accelscope.Worker(devices, memory_ledger=True) as worker:
        ranks = range(len(worker))
        weights = [worker.malloc_async(WEIGHT_BYTES // len(worker), rank) for rank in ranks]
        for rank in ranks:  # This stands for a forward pass of the largest batch.
            worker.free_async(worker.malloc(ACTIVATION_BYTES, rank))
        for loaded in weights:
            loaded.result()

        # Each rank holds a slice of every block, so the tightest one decides.
        blocks = min(blocks_that_fit(worker, rank) for rank in ranks)
        if blocks == 0:
            sys.exit("the model leaves no room for a cache")
        for rank in ranks:
            worker.malloc(blocks * (BLOCK_BYTES // len(worker)), rank)

        print(f"{blocks} blocks, {blocks * TOKENS_PER_BLOCK} tokens")
        for rank, info in enumerate(worker.all_device_memory_info()):
            print(
                f"{worker.device_id(rank)}: {worker.committed_device_memory(rank) / GIB:.1f} GiB "
                f"committed, {info.free / GIB:.1f} GiB free"
                + (" (simulated)" if info.simulated else "")
            )


if __name__ == "__main__":
    main(sys.argv[1:] or ["sim:mi300x", "sim:mi325x"])
