"""Which design a sweep's page tells its reader to choose."""

import pytest

from stripescan.scenes import load_scene
from stripescan.workflows.sweep.advice import advise
from stripescan.workflows.sweep.folder import Plan
from stripescan.workflows.sweep.measures import EyeCap, Row
from stripescan.workflows.sweep.report import write_results
from stripescan.workflows.sweep.search import SweepResult
from stripescan.workflows.sweep.space import Space

NAME = "\"'><blink>$\\frac$ 거실"


def row(lines, accuracy, excess=0.5, key="laser.lines", **more):
    figures = {"accuracy": accuracy, "accuracy_low": accuracy - 0.05, "accuracy_high": accuracy}
    figures |= {"depth_error_mm": 3 / excess, "scan_time_s": lines / 30}
    figures |= {"eye_mw": 0.39 * excess, "eye_limit_mw": 0.39}
    return Row({key: lines} | more, figures, laser_class="2" if excess > 1 else "1", excess=excess)


@pytest.mark.parametrize(
    ("rows", "kind", "lines"),
    [
        ([row(4, 0.46), row(16, 0.985), row(32, 0.99), row(8, 1, 2)], "choose", 16),
        ([row(4, 0.895), row(16, 0.9)], "choose", 16),
        ([row(4, 0.46), row(8, 0.6), row(32, 1, 2)], "weak", 8),
        ([row(4, 1, 3), row(8, 0.9, 2)], "unsafe", 8),
        ([row(4, 1, key="room.wall"), row(8, 0.5, key="room.wall")], "conditions", 4),
    ],
)
def test_only_a_safe_and_accurate_design_is_chosen(rows, kind, lines):
    advice = advise(rows)
    assert (advice.kind, *advice.best.design.values()) == (kind, lines)


def test_a_small_error_does_not_make_up_for_missing_the_surface():
    pairs = (0.01, 0.2), (0.05, 0.8), (0.09, 0.82)
    rows = [Row({"laser.yaw": 0}, {"rms_mm": rms, "coverage": share}) for rms, share in pairs]
    assert advise(rows).best is rows[1]
    assert advise([Row({"laser.yaw": 0}, {})]).kind == "nothing"


def test_the_page_opens_with_the_choice_and_stars_only_that(tmp_path, read_report):
    space = Space.parse(
        {"laser.lines": [4, 16], "room.mesh.path": [NAME, "b"]}, (), lambda *_: True
    )
    scores = (4, 0.46, 0.5, NAME), (16, 0.97, 0.5, NAME), (4, 0.5, 2, "b"), (16, 1, 2, "b")
    rows = [row(*figures, **{"room.mesh.path": path}) for *figures, path in scores]
    options = {"model": None, "drift": False, "eye": EyeCap(), "search": None, "designs": []}
    plan = Plan.of(load_scene("reference"), 0, count=16, method="thesis", **options)
    write_results(tmp_path, NAME, plan, space, SweepResult(rows, [], None), None, None)
    page = read_report(tmp_path / "report.html")
    assert page.conclusion.startswith(f"Choose laser.lines = 16, room.mesh.path = {NAME}: 97.0 %")
    assert "leaving out 2 over the limit for eyes" in page.conclusion
    assert page.text.count("★") == 1 and f"16, {NAME} ★" in page.text
    assert page.text.index("★") < page.text.index("Against laser.lines") and NAME in page.inputs
