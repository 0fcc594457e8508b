"""What a trained model of any kind says of itself in `model.json`."""

from collections import Counter
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field

from ..core.errors import InputError
from ..core.labels import UNKNOWN
from ..core.validation import Section, validate
from .catalogue import check_kind
from .model_file import Arrays, blaming, read_model

MAX_LABELS = 256


class Provenance(Section):
    """What a model was trained on."""

    stripescan: str
    """The release that trained it."""
    seed: int
    sources: tuple[str, ...]
    """The datasets and folders."""
    counts: dict[str, int]
    """How many examples had each label."""
    subjects: tuple[str, ...]
    """Whom `evaluate` must leave out."""


class ModelHeader(Section):
    """The contents of `model.json`. A kind of model may add to them."""

    method: str
    settings: dict[str, Any]
    labels: tuple[str, ...] = Field(min_length=2, max_length=MAX_LABELS)
    provenance: Provenance


Head = TypeVar("Head", bound=ModelHeader)
Built = TypeVar("Built")


def load_model(
    path: str | Path, kind: str, schema: type[Head], build: Callable[[Head, Arrays], Built]
) -> Built:
    """Read a model of one kind. An `InputError` from `build` is given the file's name."""
    tables, arrays = read_model(Path(path))
    with blaming(path):
        if isinstance(method := tables.get("method"), str):
            check_kind(method, kind)
    header = validate(schema, tables, path)
    with blaming(path):
        return build(header, arrays)


class Census:
    """Notes what passes on its way to a method, and refuses what no method can learn from."""

    def __init__(self, unit: str = "scans") -> None:
        self._unit = unit
        self._counts: Counter[str] = Counter()
        self._subjects: set[str] = set()
        self._sources: set[str] = set()

    def note(self, label: str, subject: str, source: str) -> None:
        """Count one example. A source may end in "#" and the example's place within it."""
        if label == UNKNOWN:
            raise InputError(f"{source}: {UNKNOWN} is an answer, and cannot be a label")
        self._counts[label] += 1
        if len(self._counts) > MAX_LABELS:
            raise InputError(f"{source}: a model holds at most {MAX_LABELS} labels")
        self._subjects.add(subject)
        self._sources.add(source.rpartition("#")[0] or source)

    def labels(self) -> tuple[str, ...]:
        """The labels so far, sorted. There must be two or more."""
        if len(self._counts) < 2:
            found = f"only {min(self._counts)}" if self._counts else f"no labelled {self._unit}"
            raise InputError(f"training needs two labels or more, but the data has {found}")
        return tuple(sorted(self._counts))

    def header(self, method: str, settings: Section, seed: int) -> ModelHeader:
        """The header of a model that has learnt from all that was noted."""
        return ModelHeader(
            method=method,
            settings=settings.model_dump(mode="json"),
            labels=self.labels(),
            provenance=Provenance(
                stripescan=version("stripescan"),
                seed=seed,
                sources=tuple(sorted(filter(None, self._sources))),
                counts=dict(sorted(self._counts.items())),
                subjects=tuple(sorted(self._subjects)),
            ),
        )
