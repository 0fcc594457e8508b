"""Measure the memory of `generate`'s processes, and the size of what it writes. It needs Linux.

python benchmarks/datasets.py 10000 100000 --workers 2
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil


def memory(scene: str, count: int, workers: int) -> None:
    peaks: dict[int, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        words = f"-m stripescan.cli generate {scene} -n {count} --workers {workers} -o".split()
        run = psutil.Popen([sys.executable, *words, folder], stdout=subprocess.DEVNULL)
        while run.poll() is None:
            with suppress(psutil.Error, OSError):
                for process in run, *run.children():
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    for peak in re.findall(r"VmHWM:\s*(\d+) kB", status):
                        peaks[process.pid] = int(peak) * 1024 / 1e6
            time.sleep(0.1)
        size = sum(path.stat().st_size for path in Path(folder).iterdir())
    main = peaks.pop(run.pid)
    print(
        f"{count} scans, exit status {run.returncode}: peak {main:.0f} MB in the command, "
        f"{max(peaks.values(), default=0):.0f} MB in a worker; {size / count / 1000:.1f} kB a scan"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure the memory of generate.")
    parser.add_argument("counts", type=int, nargs="*", default=[10_000])
    parser.add_argument("--scene", default="reference")
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    for count in arguments.counts:
        memory(arguments.scene, count, arguments.workers)
