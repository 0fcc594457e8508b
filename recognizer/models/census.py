"""Keeping count of what a model is trained on."""

from collections import Counter
from importlib.metadata import version

from ...core.errors import InputError
from ...core.labels import UNKNOWN
from ...core.validation import Section
from .model import MAX_LABELS, ModelHeader, Provenance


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
