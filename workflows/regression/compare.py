"""Judging a case against its label and its accepted record, stage by stage."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy.spatial import KDTree

from ...core.arrays import FloatArray
from ...core.validation import Number, Section
from .baseline import FrameRecord, Record


class Tolerances(Section):
    """How far a result may stray from the baseline."""

    pixels: Number = Field(default=0.25, ge=0, le=100)
    """How far a stripe centre may move."""
    share: Number = Field(default=0.1, ge=0, le=1)
    """Of a frame's centres that may move further, come or go; and of symbols that may change."""
    confidence: Number = Field(default=0.05, ge=0, le=1)
    """How far confidence may change. On a right answer, it may rise freely."""


class Fault(NamedTuple):
    """One thing that moved."""

    stage: str
    """frames, stripes, symbols, answer, confidence or label."""
    message: str


class Verdict(NamedTuple):
    """What came of one case."""

    name: str
    faults: list[Fault]
    """In the order of the stages, so the first is the likeliest cause of the rest."""
    remark: str = ""
    checked: bool = True
    frame: int = 0
    """The frame whose stripes moved most."""

    def __str__(self) -> str:
        return f"{self.name}: " + "; ".join(f"{stage}: {text}" for stage, text in self.faults)


def judge(
    name: str, label: str | None, now: Record, then: Record | None, within: Tolerances
) -> Verdict:
    """A wrong answer is a fault, unless the baseline accepted that very answer."""
    wrong = None not in (label, now.answer) and now.answer != label
    mislabelled = f"{now.answer}, but it is labelled {label}"
    if then is None:
        faults = [Fault("label", mislabelled)] if wrong else []
        return Verdict(name, faults, "not in the baseline", None not in (label, now.answer))
    faults, frame = _stripes(now, then, within)
    if now.answer is not None and then.answer is not None:
        faults += _answers(label, now, then, within)
    if wrong and now.answer != then.answer:
        faults.append(Fault("label", mislabelled))
    if faults and now.digest != then.digest:
        faults.insert(0, Fault("frames", "the images are not those that were accepted"))
    remark = ""
    if wrong and now.answer == then.answer:
        remark = f"still {mislabelled}"
    elif label and now.answer == label and then.answer not in (None, label):
        remark = f"now right; it was {then.answer}"
    return Verdict(name, faults, remark, frame=frame)


def shifts(these: FrameRecord, those: FrameRecord) -> FloatArray:
    """Pixels from each sampled centre of `these` to the nearest of `those`."""
    return np.asarray(KDTree(those.pixels).query(these.pixels)[0])


def _stripes(now: Record, then: Record, within: Tolerances) -> tuple[list[Fault], int]:
    if len(now.frames) != len(then.frames):
        return [Fault("stripes", f"{len(now.frames)} frames, but {len(then.frames)} before")], 0
    changes = [_change(*pair, within) for pair in zip(now.frames, then.frames, strict=True)]
    worst = max(range(len(changes)), key=lambda k: changes[k][0])
    if not (moved := sum(share > 0 for share, _ in changes)):
        return [], len(changes) // 2
    where = f"{moved} of {len(changes)} frames moved; in frame {worst}, " * (len(changes) > 1)
    return [Fault("stripes", where + changes[worst][1])], worst


def _change(now: FrameRecord, then: FrameRecord, within: Tolerances) -> tuple[float, str]:
    """The share of a frame's centres that changed, or 0 if that is tolerable, and how."""
    gained = abs(now.count - then.count) / max(now.count, then.count, 1)
    if gained > within.share and abs(now.count - then.count) > now.step:
        return gained, f"{now.count} centres, but {then.count} before"
    # Both ways round, since a centre that has gone is nobody's nearest.
    far = max((shifts(now, then), shifts(then, now)), key=lambda d: np.sum(d > within.pixels))
    moved = far[far > within.pixels]
    if len(moved) <= max(within.share * len(far), 1):
        return 0, ""
    how = f"{len(moved)} of {len(far)} sampled centres moved, by {np.median(moved):.2f} px"
    return len(moved) / len(far), how


def _answers(label: str | None, now: Record, then: Record, within: Tolerances) -> Iterator[Fault]:
    if now.symbols is not None and then.symbols is not None:
        alike = SequenceMatcher(None, then.symbols, now.symbols, autojunk=False).ratio()
        if 1 - alike > within.share:
            yield Fault("symbols", f"{then.symbols or 'none'} became {now.symbols or 'none'}")
    rise = (now.confidence or 0) - (then.confidence or 0)
    if now.answer != then.answer:
        if now.answer != label:
            yield Fault("answer", f"{then.answer} became {now.answer}")
    elif (-rise if now.answer == label else abs(rise)) > within.confidence:
        yield Fault("confidence", f"{then.confidence or 0:.2f} became {now.confidence or 0:.2f}")
