"""Every command and report that meets a scene above Class 1 says so, in one line."""

import inspect
import json
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import stripescan as ss
from stripescan.cli import hardware
from stripescan.cli.commands import COMMANDS, app
from stripescan.cli.common import answer
from stripescan.workflows.emulators.scanner import Bench
from stripescan.workflows.studio.page import Page

SAID = "Class 3R by estimate"
SMALL = "--set laser.lines=6 --set camera.size=160,120"
HOT = f"{SMALL} --set laser.power_mw=30"
MEETINGS = [
    "init hot.toml -o out.toml",
    "scan hot.toml -o out",
    "assess hot.toml -o out.html",
    "generate hot.toml -n 4 --workers 2 -o out",
    "preview hot.toml --width 128 -o out.png",
    "sweep cool.toml --vary laser.power_mw=30,40 -n 16 --workers 1 --method thesis -o out",
    f"demo -n 24 {HOT} -o out",
    "bench hot.toml -o out.toml",
    "inspect scans",
    "redraw scans 0 -o out",
    "train scans --method thesis -o out.zip",
    "evaluate model.zip scans -o out.html",
    "studio hot.toml --port 0",
    "studio hot.toml --port 0 --watch wave",
]
GUIDED = (
    "calibrate-guided hot.toml --set camera.size=640,480 --devices bench.toml "
    "--board chess:8x5:100mm -o out.toml"
)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hot")
    for name, keys in ("hot", HOT), ("cool", SMALL):
        run(f"init reference {keys} -o {folder}/{name}.toml")
    run(f"generate {folder}/hot.toml -n 24 --workers 1 -o {folder}/scans")
    run(f"generate {folder}/cool.toml -n 24 --seed 1 --workers 1 -o {folder}/others")
    run(f"train {folder}/others --method thesis -o {folder}/model.zip")
    return folder


@pytest.fixture
def here(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in inputs.iterdir():
        Path(path.name).symlink_to(path)
    return tmp_path


def run(words):
    return CliRunner().invoke(app, words.split(), catch_exceptions=False)


@pytest.mark.parametrize("words", MEETINGS)
def test_a_command_says_so_once_and_so_do_its_pages(words, here, monkeypatch):
    pages = []

    def show_once(page):
        page.update()
        pages.append(page.screen._answer.content)

    def answer_and_end(*result):
        answer(*result)
        raise typer.Exit

    monkeypatch.setattr(Page, "run", show_once)
    monkeypatch.setattr(hardware, "answer", answer_and_end)  # a bench would run for ever
    result = run(f"{words} --json")
    json.loads(result.stdout)
    assert [SAID in line for line in result.stderr.splitlines() if "Class" in line] == [True]
    pages += [path.read_text(encoding="utf-8") for path in here.rglob("*.html")]
    assert bool(pages) == words.startswith(("sweep", "demo", "evaluate", "studio", "assess"))
    assert all(page.count("Do not point it at people") == 1 for page in pages)


def test_guided_calibration_says_so_before_it_asks_for_the_board(here):
    with Bench("cool.toml", {"camera.size": (640, 480)}) as bench:
        bench.save_rig(Path("bench.toml"), triggered=True)
        said = run(GUIDED).stderr  # the input is at its end, so it quits
    assert said.count(SAID) == 1 and said.index(SAID) < said.index("Hold the board")


def test_every_command_that_takes_a_scene_is_tried():
    takes = {"scene", "overrides"}
    names = {each.__name__ for each in COMMANDS if takes & set(inspect.signature(each).parameters)}
    assert names <= {words.split()[0].replace("-", "_") for words in (*MEETINGS, GUIDED)}


def test_class_1_says_nothing_even_after_a_scene_that_was_not(here):
    run("scan hot.toml -o first")
    run("generate cool.toml -n 4 --seed 2 --workers 1 -o more")
    result = run("evaluate model.zip more -o out.html")
    assert "Class" not in result.stderr + Path("out.html").read_text(encoding="utf-8")


def test_a_report_from_python_says_so_too(here, capfd):
    ss.evaluate("model.zip", "scans", "out.html")
    assert SAID in Path("out.html").read_text(encoding="utf-8")
    assert SAID not in capfd.readouterr().err


def test_a_refusal_stays_one_line(here):
    result = CliRunner().invoke(app, ["scan", "hot.toml", "-o", "scans"])
    assert isinstance(result.exception, ss.InputError) and not result.stderr
