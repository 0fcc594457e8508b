"""Every report keeps users' text as text and stands alone; objects show in notebooks."""

import io
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace as Some

import jinja2
import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image

from stripescan.recognizer.methods.result import Result
from stripescan.scenes import load_scene
from stripescan.sim import VirtualScanner
from stripescan.workflows.dataset.generation import generate
from stripescan.workflows.dataset.reader import Dataset
from stripescan.workflows.evaluation.report import write_evaluation
from stripescan.workflows.evaluation.scores import Evaluation, Prediction
from stripescan.workflows.papers.study import Table
from stripescan.workflows.reports import pages

MARKUP = "\"'><blink onload=x>$\\frac$&amp;"
FOLDER = Path(pages.__file__).with_name("templates")
SMALL = {"camera.size": [160, 120], "laser.lines": 6}
PICTURE = pages.image_uri(np.zeros((2, 2), np.uint8))
SCORES = Evaluation([Prediction(MARKUP, MARKUP + "?", 0.9, {}, None)], 0, [])
RESULT = Result(MARKUP, 0.9, {MARKUP: 0.9, "other": 0.1}, MARKUP)
RIG = VirtualScanner(load_scene("reference", SMALL)).shot(0).rig


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *(name for name, _ in attributes)}
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    def check(self):
        assert MARKUP in self.text
        assert not self.tags & {"blink", "onload", "script", "link"}
        assert all(link.startswith("data:image/") for link in self.links)
        return self


def _values():
    """For each template that takes users' text, values that have markup wherever that can go."""
    laser = Some(distance=1, point_doubt=1, traces=[], error=1)
    lens, photograph = (
        Some(errors=[], error=1, camera=RIG.camera),
        Some(name=MARKUP, fault=MARKUP, remark=MARKUP),
    )
    calibration = Some(laser=laser, lens=lens, rig=RIG, board=MARKUP, floor_source=MARKUP)
    vars(calibration).update(warnings=[MARKUP], left_out={MARKUP: MARKUP})
    vars(calibration).update(stage=None, registration=None)
    head = Some(laser=laser, lens=lens, intrinsics=[], sheets=[], step=None)
    head.pictures = [(photograph, PICTURE, None)]
    fit = Some(misses=[MARKUP], held_out=None, differences={}, keys={MARKUP: MARKUP})
    fault = type("Fault", (tuple,), {"stage": MARKUP, "message": MARKUP})((MARKUP, MARKUP))
    verdict = Some(name=MARKUP, frame=0, faults=[fault])
    example = {"truth": MARKUP, "result": RESULT, "line": 0}
    example |= dict.fromkeys(("frame", "overlaid", "waveforms"), PICTURE)
    demo = {"scene": Some(name=MARKUP), "seed": 0, "baseline": 1}
    vars(fit).update(conclusion=MARKUP, sources=[MARKUP], base=MARKUP)
    yield (
        "calibration",
        Some(found=calibration, heads=[head], pitch=0, photographs=1, folder=MARKUP),
    )
    yield (
        "demo",
        Some(scores=SCORES, trained=1, rig=RIG, examples=[example], scene_picture=None, **demo),
    )
    yield "fit", Some(found=fit, tolerance=1, sides=[(MARKUP, PICTURE, PICTURE)], profiles=PICTURE)
    regression = Some(outcome=Some(failures=[verdict]), verdicts=[verdict], changed=[verdict])
    cases = [(verdict, {MARKUP: PICTURE}, {MARKUP: (MARKUP, MARKUP)})]
    vars(regression).update(cases=cases, cause="", inputs={"model": MARKUP})
    yield "regression", regression
    yield "regression_error", Some(cause=MARKUP, inputs={"model": MARKUP})
    findings = Some(title=MARKUP, tables=[Table(MARKUP, [MARKUP], [[MARKUP]], MARKUP)])
    vars(findings).update(conclusion=MARKUP, inputs=MARKUP)
    yield "study", Some(findings=findings, figures={MARKUP: [PICTURE]}, seed=0)
    yield "studio_source", Some(source=Some(name=MARKUP), alarm=MARKUP, fault=MARKUP)
    yield "studio_status", Some(text=MARKUP, is_bad=True)
    observation = Some(warning=MARKUP, label=MARKUP, caption=MARKUP, people=())
    yield "studio_answer", Some(observation=observation, result=RESULT, notes=[MARKUP])


@pytest.mark.parametrize(("name", "values"), list(_values()))
def test_markup_in_labels_and_paths_stays_text(name, values):
    Page(pages.fill(f"{name}.html", **vars(values))).check()


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.html")), ids=lambda path: path.name)
def test_every_report_has_the_shared_look_and_never_stops_escaping(path):
    source = path.read_text(encoding="utf-8")
    tree = jinja2.Environment().parse(source)
    unescaped = [each for each in tree.find_all(jinja2.nodes.Filter) if each.name == "safe"]
    assert len(unescaped) == (path.name == "studio_answer.html")  # the card escapes for itself
    assert "autoescape" not in source
    if path.name != "base.html":  # the others extend it, or are pieces of a page
        bases = [each.template.value for each in tree.find_all(jinja2.nodes.Extends)]
        assert bases == ["base.html"] * ("{% block" in source)
        assert not any(f"<{tag}" in source for tag in ("html", "style", "script", "link"))


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / MARKUP
    generate(load_scene("reference", SMALL), 4, folder, workers=1)
    return Dataset(folder)


@pytest.mark.parametrize(("switch", "pictures"), [("1", 1), ("0", 0)])
def test_an_evaluation_shows_its_datasets_scene(dataset, tmp_path, monkeypatch, switch, pictures):
    monkeypatch.setenv("STRIPESCAN_PREVIEW", switch)
    model = Some(header=Some(method=MARKUP, provenance=Some(counts={MARKUP: 1})))
    write_evaluation(SCORES, model, dataset.folder, tmp_path / "report.html")
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8")).check()
    assert str(dataset.folder) in page.text
    assert len(page.links) == pictures


def shown(thing):
    png = DisplayFormatter().format(thing)[0]["image/png"]
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), int)


def test_objects_show_as_pictures_in_a_notebook(dataset):
    scan = VirtualScanner(load_scene("reference", SMALL)).scan(0)
    assert np.array_equal(shown(scan.capture)[..., 0], scan.capture.frames.max(axis=0))
    assert np.array_equal(shown(scan)[:, :160], shown(scan.capture))
    for picture in shown(scan)[:, 160:], shown(dataset):
        assert np.ptp(picture, axis=2).max() > 50  # something is drawn in colour
    assert MARKUP + "?" in Page(DisplayFormatter().format(SCORES)[0]["text/html"]).check().text
    assert "90%" in Page(DisplayFormatter().format(RESULT)[0]["text/html"]).check().text


def test_a_scenes_sketch_agrees_with_the_rig_that_the_simulator_builds(tmp_path):
    keys = {"laser.roll": 30, "laser.yaw": 8, "camera.pitch": -9, "lens.focal_mm": 7}
    described = load_scene("reference", keys)
    VirtualScanner(described).shot(0).rig.save(tmp_path / "rig.toml")
    built = shown(load_scene("reference", {"rig": tmp_path / "rig.toml"}))
    assert np.mean(abs(shown(described) - built) > 9) < 0.003
    assert np.mean(abs(shown(load_scene("reference")) - built) > 9) > 0.05
