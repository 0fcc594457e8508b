"""Reports open with their conclusion, and can be read on a phone.

The pages of slower jobs are read in the same way by those jobs' own tests.
"""

import json
from pathlib import Path

import pytest

import stripescan as ss
from stripescan.workflows.demo.run import run_demo
from stripescan.workflows.reports import pages

SMALL = {"camera.size": [320, 240], "laser.lines": 24}
KOREAN = "팔을 벌리고 서 있음"
TEMPLATES = sorted(Path(pages.__file__).with_name("templates").glob("*.html"))


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    """Three, of which the last has a label that the model does not know."""
    folder = tmp_path_factory.mktemp("a_folder_with_a_long_name_" * 2)
    scanner = ss.VirtualScanner(ss.load_scene("reference", SMALL))
    for number, label in enumerate(["attention", "arms_out", KOREAN]):
        scanner.scan(number).capture.save(folder / f"take_{number}", label)
    return folder


def test_every_report_has_a_conclusion_and_inputs():
    sources = {path.name: path.read_text(encoding="utf-8") for path in TEMPLATES}
    reports = {name: text for name, text in sources.items() if "{% extends" in text}
    blocks = "{% block conclusion %}", "{% block inputs %}"
    assert [name for name, text in reports.items() if not all(b in text for b in blocks)] == []


def test_an_evaluation_tells_the_truth_from_the_answer(captures, tmp_path, read_report):
    ss.evaluate("default", captures, tmp_path / "page.html")
    page = read_report(tmp_path / "page.html")
    assert f"The weakest label is {KOREAN}" in page.conclusion
    assert f"Truth: {KOREAN} The model said:" in page.text
    assert str(captures) in page.inputs and "The model default" in page.inputs


def test_a_changed_answer_comes_first_and_is_not_pictured_twice(captures, tmp_path, read_report):
    baseline = tmp_path / "baseline.json"
    ss.regress("default", captures, baseline, accept=True, report=tmp_path / "out")
    assert "No regression in 3 cases" in read_report(tmp_path / "out/report.html").conclusion
    accepted = json.loads(baseline.read_text(encoding="utf-8"))
    accepted["cases"]["take_0"]["position"] = [1, 1]
    accepted["cases"]["take_2"] |= {"answer": KOREAN, "position": [1, 1]}
    baseline.write_text(json.dumps(accepted), encoding="utf-8")
    ss.regress("default", captures, baseline, report=tmp_path / "out")
    page = read_report(tmp_path / "out/report.html")
    assert f"changed in 1: in take_2, {KOREAN} became" in page.conclusion
    assert page.conclusion.endswith("look at the model.")
    assert "What changed" in page.text and page.text.index("answer:") < page.text.index("position:")
    assert (tmp_path / "out/report.html").read_text(encoding="utf-8").count("<img") == 2
    assert all(str(each) in page.inputs for each in ("default", captures, baseline))


@pytest.mark.parametrize("scene", ["reference", "conveyor"])
def test_an_assessment_says_whether_to_build(scene, tmp_path, read_report):
    ss.assess(scene, tmp_path / "page.html", {"camera.size": [160, 120]})
    page = read_report(tmp_path / "page.html")
    assert page.conclusion.startswith("It can be built") and scene in page.inputs


def test_the_demo_explains_the_scanner_and_its_symbols(tmp_path, read_report, monkeypatch):
    monkeypatch.setattr("stripescan.workflows.demo.run.compile_ahead", lambda scene: None)
    run_demo(ss.load_scene("reference", SMALL), tmp_path, count=8)
    page = read_report(tmp_path / "report.html")
    assert "a line laser and one camera" in page.conclusion
    assert "1 m from the laser" in page.text and "a to j two legs" in page.text
