"""The golden baseline: measured numbers only, in a JSON file with a line for each case."""

import json
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import Field

from ...core.arrays import FloatArray
from ...core.io.files import MAX_TEXT_BYTES, check_version, read_json, writing
from ...core.labels import JOINTS
from ...core.stripes import Stripes
from ...core.validation import Count, Number, Section, validate

FORMAT = 1
SAMPLES = 48  # columns of each frame whose centres are kept
STEPS = 16  # to a pixel
MOST_PEOPLE = 255


class FrameRecord(Section):
    """The stripes of one frame, in brief."""

    count: Count = Field(ge=0)
    """How many centres it has in all."""
    step: Count = Field(ge=1)
    """Columns from one sample to the next. The first is half of this from the edge."""
    vertical: bool = False
    centres: tuple[tuple[Count, ...], ...] = ()
    """For each stripe, its sampled centres in 1/16 px, with -1 where it is missing."""

    @classmethod
    def of(cls, stripes: Stripes, frame: int) -> Self:
        traces = stripes.centres[stripes.frames == frame]
        step = -(-traces.shape[1] // SAMPLES)
        sampled = np.nan_to_num(np.rint(STEPS * traces[:, step // 2 :: step]), nan=-1).astype(int)
        kept = tuple(map(tuple, sampled[(sampled >= 0).any(axis=1)].tolist()))
        count = int(
            np.sum(stripes.frames[stripes.points()[0]] == frame)
            if stripes.crosswise
            else np.isfinite(traces).sum()
        )
        return cls(count=count, step=step, vertical=stripes.vertical and count > 0, centres=kept)

    @property
    def pixels(self) -> FloatArray:
        """u and v (N, 2) of the sampled centres."""
        found = [
            (self.step // 2 + k * self.step, centre / STEPS)
            for trace in self.centres
            for k, centre in enumerate(trace)
            if centre >= 0
        ]
        return np.reshape(found, (-1, 2))[:, :: -1 if self.vertical else 1].astype(float)


class PersonRecord(Section):
    """One person whom a model found."""

    label: str
    support: str
    joints: tuple[tuple[Number, Number, Number], ...] = Field(
        min_length=len(JOINTS), max_length=len(JOINTS)
    )
    """In metres, in the skeleton's order."""


class Record(Section):
    """What came of one capture, photograph or video."""

    digest: str
    """Of the input, to tell changed frames from a changed extractor."""
    symbols: str | None = None
    answer: str | None = None
    confidence: Number | None = None
    scores: dict[str, Number] = Field(default_factory=dict)
    """The probability of each label that has any to speak of."""
    position: tuple[Number, Number] | None = None
    people: tuple[PersonRecord, ...] | None = Field(default=None, max_length=MOST_PEOPLE)
    """None unless the model finds people."""
    fault: str | None = None
    rig: str | None = None
    """A digest of a capture's rig and lines. Releases up to 0.3 kept nothing from `scores` on."""
    room: str | None = None
    """A digest of its laser-off frame and its empty room."""
    frames: tuple[FrameRecord, ...]


class Baseline(Section):
    """Records by the path of their case, from the folder of captures."""

    format: Literal[1] = FORMAT
    cases: dict[str, Record]

    @property
    def has_stripes(self) -> bool:
        return any(frame.count for record in self.cases.values() for frame in record.frames)

    @property
    def has_answers(self) -> bool:
        return any(record.answer is not None for record in self.cases.values())

    @classmethod
    def load(cls, path: Path) -> Self:
        tables = read_json(path, MAX_TEXT_BYTES)
        if isinstance(tables, dict):
            check_version(tables.get("format", FORMAT), FORMAT, path)
        return validate(cls, tables, path)

    def save(self, path: Path, force: bool = False) -> None:
        rows = ",\n".join(
            f"{json.dumps(name)}:{record.model_dump_json(exclude_defaults=True)}"
            for name, record in self.cases.items()
        )
        with writing(path, force) as draft:
            draft.write_text(f'{{"format":{FORMAT},"cases":{{\n{rows}\n}}}}\n', encoding="utf-8")
