"""Every command that writes, against its own input and against other people's files."""

import inspect
import io
import shutil
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import trimesh
from PIL import Image
from typer.testing import CliRunner

from stripescan.cli.main import app
from stripescan.core import Capture, InputError

RELEASED = Path(__file__).parents[1] / "released" / "0.2.0"
SMALL = 'base = "reference"\n[laser]\nlines = 2\n[camera]\nsize = [160, 120]\n'


class Case(NamedTuple):
    words: str
    """The command, up to the option that names its output."""
    output: str
    also: str = ""
    """The files that it writes beside its output, or within it."""
    reads: str = ""
    """The inputs that `words` do not name."""
    is_quick: bool = True
    """Whether it can be run to its end here. The others' own tests do that."""


CAPTURE = "out/capture.toml out/off.png out/frames/000.png out/truth.csv out/subject.json"
GUIDED = "calibrate-guided lobby --port none --board chess:8x5:100mm"
CASES = [
    Case("assess child.toml -o", "out.html", reads="parent.toml"),
    Case("bench -o", "out.toml", is_quick=False),
    Case("board chess:4x3:24mm -o", "out.pdf"),
    Case("board charuco:4x3:24mm -o", "out.png"),
    Case("calibrate photos --board chess:4x3:24mm -o", "out.toml", "out.html", is_quick=False),
    Case(
        f"{GUIDED} -o",
        "out.toml",
        "out.html out-photos/notes.txt out-photos/guide.json",
        is_quick=False,
    ),
    Case(f"{GUIDED} -o x.toml --photos", "out", "out/guide.json", is_quick=False),
    Case("capture replay.toml --empty still -o", "out", CAPTURE, "take"),
    Case("compare take box.ply -o", "out.html", "out.deviations.ply", is_quick=False),
    Case("demo -n 8 -o", "out", "out/model.zip out/report.html", is_quick=False),
    Case("detect marked.png -m detector.zip -o", "out.jpg"),
    Case("detect copies -m detector.zip -o", "out", "out/detections.json out/photo.png"),
    Case("evaluate model.zip take -o", "out.html"),
    Case("export take -o", "out.ply"),
    Case("export take -o", "out.png"),
    Case("export take -o", "out.stl", is_quick=False),
    Case("export-rig rig.toml -o", "out.xml"),
    Case("export-rig rig.toml --to ros -o", "out.yaml"),
    Case("extract marked.png --off photo.png -o", "out.csv"),
    Case("extract overlays/000-000.png -o x.csv --overlays", "out", "out/overlays.csv", "overlays"),
    Case("firmware -o", "out.hex"),
    Case("fit seen -o", "out.toml", "out.html out.rig.toml"),
    Case(
        "generate child.toml -n 2 --workers 1 --layer keypoints -o",
        "out",
        "out/dataset.json out/keypoints.json out/scans-00007.parquet out/.lock "
        "out/.partial/notes.txt out/.partial/order.json out/.partial/dataset.json",
        "parent.toml",
    ),
    Case("import take/frames --rig rig.toml --empty empty -o", "out", CAPTURE, "take"),
    Case("import links --rig rig.toml -o", "out", reads="take"),
    Case(
        "import photos --rig rig.toml --shift 1mm --along 0,1,0 -o", "out", "out/frames/00000.jpg"
    ),
    Case("import-rig camera.yml -o", "out.toml"),
    Case("import-makehuman model.zip -o", "out.npz", is_quick=False),
    Case("init child.toml -o", "out.toml", reads="parent.toml"),
    Case("inspect dataset -o", "out.png", reads="dataset/dataset.json"),
    Case("preview child.toml --width 128 -o", "out.png", is_quick=False),
    Case("redraw dataset 0 -o", "out", CAPTURE),
    Case("regress none take --accept -o", "out", "out/report.html out/regress.xml"),
    Case("regress none take -o pages --accept --baseline", "out.json"),
    Case("reproduce thesis --data dataset -o", "out.html", is_quick=False),
    Case("scan child.toml --mesh box.ply -o", "out", CAPTURE, "parent.toml"),
    Case(
        "sweep swept/best.toml --vary laser.lines=2 -n 16 --workers 1 --method thesis -o",
        "out",
        "out/sweep.json out/report.html out/results.csv out/best.toml out/.partial/notes.txt",
        "swept",
    ),
    Case("train-extractor scenes --scale 0.0001 -o", "out.onnx", is_quick=False),
    Case("train-default scans --scale 0.001 --workers 1 -o", "out.zip", is_quick=False),
    Case("train dataset --method thesis -o", "out.zip", reads="dataset/scans-00000.parquet"),
    Case("twin take -o", "out", "out/rig.toml out/twin.toml out/report.html", is_quick=False),
]
REPLACE_NOTHING = {
    "bench-show",
    "check",
    "measure",
    "recognize",
    "watch",
    "studio",
}  # the studio saves under new names
ONLY_READ = {  # the parameters, of any command, that name a path and never write to it
    *(
        "capture",
        "captures",
        "data",
        "devices",
        "empty",
        "folder",
        "gate",
        "images",
        "inputs",
        "mesh",
    ),
    *("lens", "meshes", "model", "motion", "off", "rig", "source", "sources", "wheel"),
}
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.words} {case.output}")


def run(words):
    """The message that a command is refused with, or None."""
    result = CliRunner().invoke(app, words.split())
    if isinstance(result.exception, InputError):
        return str(result.exception)
    if result.exit_code:
        raise AssertionError(result.output) from result.exception
    return None


def attempts(case, output):
    words = f"{case.words} {output}"
    return [words] if words.startswith("regress") else [words, f"{words} --force"]


def files():
    paths = (path for path in Path().rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in paths if path.name != ".lock" or path.read_bytes()}


def plant(name):
    """Write a file of somebody else's, as like one of ours as such a file is likely to be."""
    path, buffer = Path(name), io.BytesIO()
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix in (".png", ".jpg", ".pdf"):
        Image.new("1", (96, 72)).save(path)
    elif path.suffix in (".zip", ".npz"):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("model.json", '{"format": "layers-model"}')
        path.write_bytes(buffer.getvalue())
    else:
        texts = {
            ".csv": "frame,u,v\n0,1,2\n",
            ".hex": ":0300000002000CEF\n:00000001FF\n",
            ".html": "<!doctype html>\n<title>My notes on stripescan</title>\n",
            ".json": '{"format": 1, "seed": 0, "count": 2}',
            ".ply": "ply\nformat ascii 1.0\ncomment for stripescan\nend_header\n",
            ".toml": f"format = 1\n{SMALL}",
            ".xml": '<?xml version="1.0"?><testsuites><testsuite name="pytest"/></testsuites>',
        }
        path.write_text(texts.get(path.suffix, "mine"))


@pytest.fixture(scope="module")
def inputs(made_once):
    """Inputs that are, wherever they can be, earlier outputs of the command that reads them."""

    def fill(folder):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            Path("small.toml").write_text(SMALL)
            shutil.copy(RELEASED / "thesis.zip", "model.zip")
            shutil.copy(RELEASED / "pedestrians.zip", "detector.zip")
            shutil.copytree(RELEASED / "dataset", "dataset")
            for name in "take", "empty":
                shutil.copytree(RELEASED / "captures/one", name)
            manifest = Path("take/capture.toml")
            manifest.write_text(manifest.read_text().replace('subject = "', 'subject = "unseen'))
            Capture.load("take").rig.save("rig.toml")
            replay = '\n[hardware.camera]\nsource = "take/frames"\n'
            Path("replay.toml").write_text(Path("rig.toml").read_text() + replay)
            Image.fromarray(np.zeros((160, 120, 3), np.uint8)).save("photo.png")
            trimesh.creation.box((0.4, 0.3, 1.7)).apply_translation((0, 0, 0.85)).export("box.ply")
            plant("photos/board/0.png")
            plant("photos/1.jpg")
            for words in (
                "import empty/frames/000.png --rig rig.toml -o still",
                "export-rig rig.toml -o camera.yml",
                "scan small.toml -o seen",
                "init small.toml -o parent.toml",
                "init small.toml -o child.toml",
                "init small.toml -o swept/best.toml",
                "detect photo.png -m detector.zip -o marked.png",
                "detect photo.png -m detector.zip -o copies",
                "extract take/frames/000.png -o centres.csv --overlays overlays",
            ):
                assert not run(words)
            shutil.copy("dataset/dataset.json", "swept/sweep.json")
            child = Path("child.toml")
            child.write_text(child.read_text().replace("format = 1", 'base = "parent.toml"'))
            Path("links").mkdir()
            for frame in Path("take/frames").iterdir():
                Path("links", frame.name).symlink_to(".." / frame)

    return made_once("inputs-to-lose", fill)


@pytest.fixture
def desk(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "desk", symlinks=True))
    monkeypatch.setattr("stripescan.workflows.sweep.figures.draw", lambda *_: [])


@pytest.fixture
def refused(desk, monkeypatch):
    """Asserts that a command is refused before any long work, and that no file changes."""

    def begin(stage, *_):
        raise AssertionError(f"{stage} began before the refusal")

    monkeypatch.setattr("stripescan.cli.common._log_lines", lambda: begin)

    def check(case, output):
        before = files()
        for words in attempts(case, output):
            message = run(words) or ""
            assert Path(output).stem in message and "--force" not in message, (words, message)
            assert files() == before, words

    return check


def test_every_command_has_a_case_or_replaces_nothing():
    commands = {each.name: each.callback for each in app.registered_commands}
    assert set(commands) - REPLACE_NOTHING == {case.words.split()[0] for case in CASES}
    for name in REPLACE_NOTHING:
        assert "force" not in inspect.signature(commands[name]).parameters, name
    assert not app.registered_groups, "look into groups of commands here too"


@pytest.mark.parametrize("command", app.registered_commands, ids=lambda each: each.name)
def test_every_path_of_a_command_has_a_case_or_is_only_read(command):
    parameters = inspect.signature(command.callback).parameters.values()
    paths = {each.name for each in parameters if "Path" in str(each.annotation)}
    words = [case.words.split() for case in CASES]
    options = {each[-1].lstrip("-").replace("-", "_") for each in words if each[0] == command.name}
    written = {"output" if option == "o" else option for option in options}
    assert paths - ONLY_READ == ({"output"} if command.name == "studio" else written)


@each_case
def test_no_command_replaces_its_input(case, refused):
    names = [name for name in f"{case.words} {case.reads}".split()[1:] if Path(name).exists()]
    for number, name in enumerate(names):
        refused(case, name)
        link = Path(f"link{number}{Path(name).suffix}")
        link.symlink_to(name)
        refused(case, link)


@each_case
def test_no_command_replaces_a_file_of_somebody_elses(case, refused):
    for name in case.output, f"{case.output}/notes.txt", *case.also.split():
        plant(name)
        if (case.words.split()[0], name) != ("demo", "out/notes.txt"):  # it adds to any folder
            refused(case, case.output)
        top = Path(Path(name).parts[0])
        shutil.rmtree(top) if top.is_dir() else top.unlink()


@pytest.mark.parametrize("case", [case for case in CASES if case.is_quick], ids=lambda c: c.words)
def test_force_replaces_our_output_and_nothing_that_was_put_in_it(case, desk):
    first, again = attempts(case, case.output)[0], attempts(case, case.output)[-1]
    assert not run(first)
    assert not run(again)
    assert not list(Path().rglob(".partial*"))
    if Path(case.output).is_dir():
        shutil.copytree("out", "pristine")
        for name in "out/notes.txt", "out/sitting/capture.toml", *case.also.split():
            if name.endswith("photo.png"):  # a copy that is listed cannot be told from ours
                continue
            plant(name)
            theirs = Path(name).read_bytes()
            run(again)
            assert Path(name).read_bytes() == theirs, name
            shutil.rmtree("out")
            shutil.copytree("pristine", "out")
