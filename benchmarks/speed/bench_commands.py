"""Every command as a whole process, by the wall clock, with all the cores that it cares to use."""

import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import typer
from inputs import Inputs, data
from table import duration
from timing import Stopwatch

from stripescan.cli.main import app
from stripescan.workflows.papers.study import DATA_VARIABLE, STUDIES

STRIPES = "{data}/stripes"
# Each command's size and arguments. `{i.x}` is an attribute of `Inputs`.
COMMANDS = {
    "demo": ("200 scans", "-n 100 -o out"),
    "init": ("`lobby`", "lobby -o out.toml"),
    "scan": ("`reference`", "reference -o out"),
    "generate": ("100 scans", "reference -n 100 -o out"),
    "inspect": ("250 scans", "{i.train}"),
    "redraw": ("one scan", "{i.train} 7 -o out"),
    "assess": ("`lobby`", "lobby -o out.html"),
    "sweep": (
        "2 designs of 50 scans, `thesis`",
        "reference --vary laser.lines=8,16 -n 50 --method thesis --workers 1 -o out",
    ),
    "studio": ("until it serves", "--model {i.model} --port 0"),
    "preview": ("`reference`", "reference -o out.png"),
    "import-makehuman": ("the wheel", "{i.anny} -o out.zip"),
    "train": ("250 scans", "{i.train} -o out.zip"),
    "evaluate": ("250 scans", "{i.model} {i.test}"),
    "recognize": ("one capture", "{i.model} {i.capture}"),
    "detect": ("one photograph", "{i.street} -m {i.detector}"),
    "reproduce": ("`thesis`, 40 scans", "thesis -n 40 --workers 1 -o out.html"),
    "extract": ("one photograph", f"{STRIPES}/bust/on.png --off {STRIPES}/bust/off.png -o out.csv"),
    "calibrate": (
        "15 photographs",
        f"{STRIPES}/chess-white-margin --board chess:6x7:10mm -o out.toml",
    ),
    "import-rig": ("FabScanPi's file", "{data}/turntable/config.json -o out.toml"),
    "export-rig": ("32 lines", "{i.rig} --to opencv -o out.yaml"),
    "board": ("a PDF", "chess:8x5:24mm -o out.pdf"),
    "import": ("32 frames", "{i.capture}/frames --rig {i.rig} -o out"),
    "export": ("one capture", "{i.capture} -o out.ply"),
    "compare": ("`conveyor`", "{i.moving}/conveyor {i.moving}/part.stl -o out.html"),
    "measure": ("`booth`", "{i.moving}/booth"),
    "twin": ("`conveyor`, 8 frames", "{i.moving}/conveyor --frames 8 -o out"),
    "fit": ("4 photographs", f"{STRIPES}/chess-white-margin/laser -o out.toml"),
    "regress": ("4 captures", "{i.model} {i.captures} --accept --baseline out.json"),
    "capture": ("32 lines, emulated", "{i.rig_on_bench} -o out"),
    "watch": ("one such scan", "{i.rig_on_bench} {i.model} -n 1"),
    "check": ("no rig", ""),
    "firmware": ("sdcc", "-o out.hex"),
    "bench": ("until it serves", "reference -o out.toml"),
}
OTHER_SIZES = {
    ("scan", "3 lines, 320×240"): "reference --set laser.lines=3 --set camera.size=320,240 -o out",
    ("scan", "512 lines"): "reference --set laser.lines=512 -o out",
    ("scan", "5 megapixels"): "reference --set camera.size=2592,1944 -o out",
    ("scan", "a million triangles"): "reference --mesh {i.large_body} -o out",
    ("scan", "`home`"): "home -o out",
    ("scan", "`home`, 520 lines"): "home --set laser.lines=520 -o out",
    ("assess", "`lobby`, 440 lines"): "lobby --set laser.lines=440 -o out.html",
    ("assess", "`home`"): "home -o out.html",
    ("recognize", "`default`, one capture"): "default {i.capture}",
    ("evaluate", "`default`, 250 scans"): "default {i.test}",
}
# Each one's command, arguments and target in seconds.
FIRST_RUNS = {
    "4,000 scans": ("demo", "-o out", 25),
    "`lobby`": ("scan", "lobby -o out", 15),
    "one capture": ("recognize", COMMANDS["recognize"][1], None),
}
# Training takes hours, and the others need someone at a bench.
UNTIMED = "train-default", "train-extractor", "calibrate-guided", "bench-show"
NAMES = [name for name in typer.main.get_command(app).commands if name not in UNTIMED]
STUDY_SECONDS = 180
SERVERS = ("studio", "bench")
RECOGNIZE_SECONDS = 1.5


def walled(group: str) -> pytest.MarkDecorator:
    return pytest.mark.benchmark(group=group, timer=time.perf_counter)


class Command:
    """Runs in an empty folder. A server is stopped once it has printed its address."""

    def __init__(self, name: str, words: str, inputs: Inputs, folder: Path) -> None:
        filled = [word.format(i=inputs, data=data(".")) for word in words.split()]
        self._command = [Path(sys.executable).with_name("stripescan"), name, *filled]
        self._serves = name in SERVERS and "--help" not in words
        self._folder, self._log = folder / "run", folder / "stderr.txt"
        self.env = os.environ | {"XDG_DATA_HOME": str(folder / "user")}
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        self.peak = 0
        """The most bytes that its processes held together. A library counts once for each."""

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        self.peak = 0

    def __call__(self) -> None:
        options = {"cwd": self._folder, "env": self.env, "stdout": subprocess.PIPE}
        with self._log.open("w") as log, psutil.Popen(self._command, stderr=log, **options) as run:
            threading.Thread(target=self._watch, args=[run], daemon=True).start()
            if self._serves and run.stdout.readline():
                run.kill()
                return
            run.communicate()
        assert not run.returncode, self._log.read_text()

    @property
    def compiled(self) -> bool:
        return "Compiling" in self._log.read_text()

    def _watch(self, run: psutil.Process) -> None:
        while run.is_running():
            with suppress(psutil.Error):
                held = sum(each.memory_info().rss for each in [run, *run.children()])
                self.peak = max(self.peak, held)
            time.sleep(0.1)


def report(stopwatch: Stopwatch, name: str, size: str, seconds: float, command: Command) -> None:
    stopwatch.row |= {"Job": f"`{name}`", "Size": size, "Time": duration(seconds)}
    stopwatch.row["Peak memory"] = f"{command.peak / 1e6:,.0f} MB"


def warm(stopwatch: Stopwatch, name: str, size: str, command: Command, rounds: int = 1) -> float:
    """If the timed run has to compile, it is run again."""
    seconds = stopwatch.median(command, rounds, command.clear)
    if command.compiled:
        command.clear()
        start = time.perf_counter()
        command()
        seconds = time.perf_counter() - start
    report(stopwatch, name, size, seconds, command)
    return seconds


def cold(stopwatch: Stopwatch, name: str, size: str, command: Command, folder: Path) -> float:
    command.env["NUMBA_CACHE_DIR"] = str(folder / "kernels")
    seconds = stopwatch.median(command, 1, command.clear)
    report(stopwatch, name, size, seconds, command)
    return seconds


@walled("Commands")
@pytest.mark.parametrize("name", NAMES)
def bench_warm(stopwatch: Stopwatch, inputs: Inputs, tmp_path: Path, name: str) -> None:
    size, words = COMMANDS[name]
    rounds = 3 if name in ("scan", "recognize") else 1
    seconds = warm(stopwatch, name, size, Command(name, words, inputs, tmp_path), rounds)
    if name == "recognize":
        stopwatch.judge(duration(RECOGNIZE_SECONDS), seconds < RECOGNIZE_SECONDS)


@walled("Commands")
@pytest.mark.parametrize("name", NAMES)
def bench_help(stopwatch: Stopwatch, inputs: Inputs, tmp_path: Path, name: str) -> None:
    command = Command(name, "--help", inputs, tmp_path)
    seconds = stopwatch.median(command, 1, command.clear)
    stopwatch.row |= {"Job": f"`{name}`", "Size": COMMANDS[name][0], "`--help`": duration(seconds)}


@walled("Commands")
@pytest.mark.parametrize(("name", "size"), OTHER_SIZES)
def bench_other_size(
    stopwatch: Stopwatch, inputs: Inputs, tmp_path: Path, name: str, size: str
) -> None:
    warm(stopwatch, name, size, Command(name, OTHER_SIZES[name, size], inputs, tmp_path))


@pytest.mark.long
@walled("Studies")
@pytest.mark.parametrize("study", STUDIES)
def bench_study(stopwatch: Stopwatch, inputs: Inputs, tmp_path: Path, study: str) -> None:
    command = Command("reproduce", study, inputs, tmp_path)
    command.env[DATA_VARIABLE] = str(data("."))
    seconds = warm(stopwatch, "reproduce", f"`{study}`", command)
    stopwatch.judge(duration(STUDY_SECONDS), seconds < STUDY_SECONDS)


@walled("First runs")
@pytest.mark.parametrize("size", FIRST_RUNS)
def bench_first_run(stopwatch: Stopwatch, inputs: Inputs, tmp_path: Path, size: str) -> None:
    name, words, target = FIRST_RUNS[size]
    seconds = cold(stopwatch, name, size, Command(name, words, inputs, tmp_path), tmp_path)
    if target:
        stopwatch.judge(duration(target), seconds < target)


@pytest.mark.long
@walled("Every command, cold")
@pytest.mark.parametrize("name", NAMES)
def bench_cold(stopwatch: Stopwatch, inputs: Inputs, tmp_path: Path, name: str) -> None:
    size, words = COMMANDS[name]
    cold(stopwatch, name, size, Command(name, words, inputs, tmp_path), tmp_path)


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(
    "scans",
    [
        pytest.param(1000, marks=walled("Commands")),
        *(
            pytest.param(scans, marks=[pytest.mark.long, walled("Large datasets")])
            for scans in (10_000, 100_000)
        ),
    ],
)
def bench_dataset(
    stopwatch: Stopwatch, inputs: Inputs, tmp_path: Path, scans: int, workers: int
) -> None:
    command = Command(
        "generate", f"reference -n {scans} --workers {workers} -o out", inputs, tmp_path
    )
    warm(stopwatch, "generate", f"{scans:,} scans, `--workers {workers}`", command)
    command.clear()
