"""Captures beside a scene from which they differ in one known way."""

import pytest

from stripescan import InputError, VirtualScanner, evaluate, load_scene

KEYS = {"subject.labels": ["arms_out", "hands_up"]}


@pytest.mark.parametrize(
    ("change", "statistic"),
    [({"sensor.black_level": 60}, "background"), ({"laser.power_mw": 2}, "brightness")],
)
def test_the_statistic_that_was_changed_is_named(change, statistic, tmp_path, monkeypatch):
    monkeypatch.setattr("stripescan.workflows.evaluation.simulation.SCANS", 6)
    scanner = VirtualScanner(load_scene("reference", KEYS | change), seed=4)
    for index, label in enumerate(["arms_out", "hands_up", "arms_out", "waving"]):
        scanner.scan(index).capture.save(tmp_path / "captures" / str(index), label)
    page = tmp_path / "page.html"
    gap = evaluate("default", tmp_path / "captures", page, scene="reference").gap
    assert gap.greatest.name == statistic and gap.greatest.is_visible
    counts = [(label, real.count, other and other.count) for label, real, other in gap.rows]
    assert counts == [("arms_out", 2, 4), ("hands_up", 1, 2), ("waving", 1, None)]
    assert gap.overall[0].count == 3 and gap.conclusion in page.read_text("utf-8")


def test_only_captures_are_set_beside_a_scene(tmp_path):
    with pytest.raises(InputError, match="only a folder of single captures"):
        evaluate("default", tmp_path, scene="reference")
