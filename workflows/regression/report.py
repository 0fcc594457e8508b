"""A regression run as JUnit XML, and as a page of overlays."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from types import MappingProxyType
from xml.etree import ElementTree

import cv2
import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.io.display import viewable
from ...core.io.files import check_shared_folder, writing
from ...core.io.signatures import Kind
from ..reports.overlays import MARK
from ..reports.pages import image_uri, write_report
from .baseline import Record
from .compare import Fault, Verdict, shifts
from .result import RegressionResult

JUNIT = "regress.xml"
PAGE = "report.html"
MOST_FAILURES = 24  # that get pictures
MOST_PASSES = 4
_BEFORE = (255, 200, 0)
_SIDE = 480
_CLOSE_UP = np.array([32, 24])
_OUTCOMES = ("answer", "people", "label", "fault")  # the stages that a user of the scanner meets
_CAUSES = {
    "stripes": "The stripes moved in {}, so look at the extractor.",
    "frames": "The frames were replaced or removed in {}.",
    "rig": "The rig is another in {}.",
    "baseline": "The baseline has nothing to compare in {}; accept it.",
}

Inputs = Mapping[str, object]
"""What a run was given, such as its `baseline`, by what the page calls each."""
_NONE: Inputs = MappingProxyType({})


def check_report_folder(folder: Path) -> None:
    """Refuse a folder unless it is new, empty or that of an earlier run."""
    check_shared_folder(folder, {JUNIT: Kind.JUNIT, PAGE: Kind.REPORT})


@contextmanager
def reporting(folder: Path, inputs: Inputs = _NONE) -> Iterator[None]:
    """Withdraw an earlier run's verdict at once, so that not even a killed run leaves it standing.

    If the block fails, the two files give the cause.
    """
    check_report_folder(folder)
    if not (folder / JUNIT).exists():
        yield
        return
    _write_error("the run did not finish", folder, inputs)
    try:
        yield
    except Exception as error:
        with suppress(InputError, OSError):
            _write_error(str(error) or type(error).__name__, folder, inputs)
        raise


def write_regression_report(
    outcome: RegressionResult, folder: Path, inputs: Inputs = _NONE
) -> None:
    """Write both files, in place of an earlier run's. Anything else in the folder stays."""
    check_report_folder(folder)
    verdicts = [
        each._replace(faults=sorted(each.faults, key=_urgency)) for each in outcome.verdicts
    ]
    verdicts.sort(key=lambda each: min(map(_urgency, each.faults), default=len(_OUTCOMES) + 1))
    failures = [each for each in verdicts if each.faults]
    shown = [each for each in failures if each.name in outcome.cases][:MOST_FAILURES]
    cases = [
        (each, _pictures(outcome, each), _changes(outcome, each.name))
        for each in shown or [each for each in verdicts if not each.faults][:MOST_PASSES]
    ]
    _write_junit(outcome.verdicts, "failure", folder)
    changed = [each for each in failures if each.faults[0].stage in _OUTCOMES]
    page = {"verdicts": verdicts, "changed": changed, "cases": cases, "cause": _cause(outcome)}
    write_report("regression.html", folder / PAGE, True, outcome=outcome, inputs=inputs, **page)


def _urgency(fault: Fault) -> int:
    return _OUTCOMES.index(fault.stage) if fault.stage in _OUTCOMES else len(_OUTCOMES)


def _cause(outcome: RegressionResult) -> str:
    """Where to look, by the stage that was most often the first to move."""
    for stage, count in outcome.stages.items():
        if stage in _CAUSES:
            return _CAUSES[stage].format(f"{count} of them" if outcome.failures[1:] else "it")
    return "The frames and their stripes are as accepted, so look at the model."


def _changes(outcome: RegressionResult, name: str) -> dict[str, tuple[str, str]]:
    """What the model said of a case, as accepted and as it is now."""
    then, now = outcome.accepted.cases.get(name), outcome.now.cases[name]
    before, after = _said(then) if then else {}, _said(now)
    return {key: (before.get(key, "–"), after.get(key, "–")) for key in after | before}


def _said(record: Record) -> dict[str, str]:
    people = ", ".join(each.label for each in record.people or ())
    said = {
        "Answer": record.answer,
        "Confidence": None if record.confidence is None else f"{100 * record.confidence:.0f} %",
        "People": people if record.people and record.people[1:] else None,
        "Symbols": record.symbols,
    }
    return {key: text for key, text in said.items() if text}


def _write_error(cause: str, folder: Path, inputs: Inputs) -> None:
    _write_junit([Verdict("regress", [Fault("error", cause)])], "error", folder)
    page = {"cause": _printable(cause), "inputs": inputs}
    write_report("regression_error.html", folder / PAGE, True, **page)


def _write_junit(verdicts: list[Verdict], element: str, folder: Path) -> None:
    """`element` is what a verdict with faults is: a "failure" or an "error"."""
    counts = {"tests": len(verdicts), "failures": 0, "errors": 0, "skipped": 0}
    counts[f"{element}s"] = sum(bool(verdict.faults) for verdict in verdicts)
    root, totals = ElementTree.Element("testsuites"), {key: str(n) for key, n in counts.items()}
    suite = ElementTree.SubElement(root, "testsuite", totals, name="stripescan regress")
    for verdict in verdicts:
        name = _printable(verdict.name)
        case = ElementTree.SubElement(suite, "testcase", classname="regress", name=name)
        if verdict.faults:
            stage, message = verdict.faults[0]
            failure = {"type": stage, "message": _printable(f"{stage}: {message}")}
            ElementTree.SubElement(case, element, failure).text = _printable(str(verdict))
    ElementTree.indent(root)
    with writing(folder / JUNIT, True) as draft:
        ElementTree.ElementTree(root).write(draft, encoding="utf-8", xml_declaration=True)


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else "?" for each in text)


def _pictures(outcome: RegressionResult, verdict: Verdict) -> dict[str, str]:
    """The frame that moved most: before, after, and both where they differ most.

    If its stripes have not moved, one picture says all.
    """
    image = viewable(outcome.cases[verdict.name].frame(verdict.frame))
    now = outcome.now.cases[verdict.name].frames[verdict.frame]
    accepted, whole = outcome.accepted.cases.get(verdict.name), np.array(image.shape[1::-1])
    after = _view(image, np.zeros(2), whole, {MARK: now.pixels})
    if not accepted or verdict.frame >= len(accepted.frames):
        return {f"Frame {verdict.frame}": after}
    if "stripes" not in dict(verdict.faults):
        return {f"Frame {verdict.frame}: its stripes have not moved": after}
    then = accepted.frames[verdict.frame]
    before = _view(image, np.zeros(2), whole, {_BEFORE: then.pixels})
    pictures = {f"Frame {verdict.frame}, as accepted": before, "Now": after}
    if len(then.pixels):
        middle = then.pixels[shifts(then, now).argmax()]
        marks = {_BEFORE: then.pixels, MARK: now.pixels}
        pictures["Both, close up"] = _view(image, np.rint(middle - _CLOSE_UP / 2), _CLOSE_UP, marks)
    return pictures


def _view(
    image: IntArray, corner: FloatArray, size: IntArray, marks: dict[tuple[int, ...], FloatArray]
) -> str:
    left, top = np.clip(corner, 0, np.maximum(image.shape[1::-1] - size, 0)).astype(int)
    scale = _SIDE / size.max()
    part = image[top : top + size[1], left : left + size[0]]
    how = cv2.INTER_NEAREST if scale > 1 else cv2.INTER_AREA
    picture = (0.7 * cv2.resize(part, None, fx=scale, fy=scale, interpolation=how)).astype(np.uint8)
    for colour, pixels in marks.items():
        for u, v in ((pixels - (left, top) + 0.5) * scale).astype(int).tolist():
            cv2.circle(picture, (u, v), 3, colour, -1, cv2.LINE_AA)
    return image_uri(picture, photograph=True)
