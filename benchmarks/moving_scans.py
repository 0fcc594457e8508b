"""Time `scan` on the scanners that move, and measure its memory at two lengths. It needs Unix.

python benchmarks/moving_scans.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

SCANS = (
    "turntable",
    "turntable --set stage.steps=800",
    "turntable --set room.ambient_lux=300",
    "conveyor",
    "booth",
)


def measure(words: str) -> str:
    """A row of the table, for a whole process from its start."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "stripescan.cli", "scan", *words.split(), "-o", folder]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        if status:
            sys.exit(f"scan {words} failed")
        sizes = [path.stat().st_size for path in Path(folder).glob("frames/*")]
    seconds, memory = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    disk = sum(sizes) / 1e6
    return f"| `{words}` | {len(sizes):,} | {seconds:.1f} s | {memory:.0f} MB | {disk:.0f} MB |"


if __name__ == "__main__":
    for each in SCANS:  # so that every kernel is compiled
        measure(f"{each} --set stage.steps=2")
    print("| `stripescan scan` | Frames | CPU time | Peak memory | Frames on disk |")
    print("|---|---|---|---|---|")
    for each in SCANS:
        print(measure(each), flush=True)
