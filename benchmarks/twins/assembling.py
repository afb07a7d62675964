"""What ptxas makes of kernels' twins, beside the originals. It needs no GPU.

Usage: assembling.py BUILD PTX_FILE...
Each file holds one kernel, as those in Triton's cache do. A twin may take the registers that its
original leaves unused on an SM, not counting what shared memory leaves unused.
"""

import dataclasses
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SITES = ("blocks", "loops", "waits")


@dataclasses.dataclass
class Assembled:
    registers: int
    local_bytes: int
    serialises: bool
    seconds: float


def timed(*command: str | Path) -> tuple[str, float]:
    start = time.perf_counter()
    output = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
    return output, time.perf_counter() - start


def number(pattern: str, text: str) -> int:
    return int(re.findall(pattern, text)[0])


def assemble(path: Path) -> Assembled:
    target = re.findall(r"\.target (\w+)", path.read_text())[0]
    log, seconds = timed("ptxas", "-v", f"-arch={target}", path, "-o", "/dev/null")
    used, local = number(r"Used (\d+) reg", log), number(r"(\d+) bytes stack", log)
    return Assembled(used, local, "are serialized" in log, seconds)


def registers_to_spare(registers: int, warps_in_block: int) -> int:
    warps = min(64, 512 // (-(-registers // 8) * 8) * 4)
    blocks = min(32, warps // warps_in_block)
    return min(255, 512 // -(-blocks * warps_in_block // 4) // 8 * 8)


def report(command: Path, path: Path, twin: Path) -> list[float]:
    original = assemble(path)
    threads = number(r"\.(?:req|max)ntid (\d+)", path.read_text())
    most = registers_to_spare(original.registers, -(-threads // 32))
    row, ratios = f"{path.stem[:34]:34}{original.registers:4}", []
    for sites in SITES:
        listing, seconds = timed(
            command, "instrument", path, "--sites", sites, "-o", twin, "--json"
        )
        (kernel,) = json.loads(listing)["kernels"]
        text = twin.read_text()
        if not re.search(r"\.maxnreg|\.minnctapersm", text):
            twin.write_text(re.sub(r"\.(req|max)ntid", rf".maxnreg {most} \g<0>", text))
        made = assemble(twin)
        faults = {
            "spills": made.local_bytes > original.local_bytes,
            "serial": made.serialises and not original.serialises,
            "partial": any(site["left_out"] for site in kernel["sites"]),
        }
        said = " ".join(fault for fault, is_found in faults.items() if is_found)
        row += f"{made.registers - original.registers:+5} {said:14}"
        ratios.append((seconds + made.seconds) / made.seconds)
    print(row.rstrip(), flush=True)
    return ratios


def main(build: str, *files: str) -> None:
    print(f"{'Registers of':30}original" + "".join(f"  {sites:18}" for sites in SITES).rstrip())
    command = Path(build, "bin", "accelscope")
    with tempfile.TemporaryDirectory() as folder:
        rows = [report(command, Path(file), Path(folder, "twin.ptx")) for file in files]
    print(f"Making a twin takes at most {max(map(max, rows)):.2f} times its assembling alone")


if __name__ == "__main__":
    main(*sys.argv[1:])
