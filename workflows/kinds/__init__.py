"""What `train`, `evaluate` and `recognize` do with each kind of model.

A method's kind is in `recognizer.catalogue`. Each kind has a module here that fits `Kind`.
"""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast

from ...core.errors import InputError
from ...core.progress import Progress
from ...recognizer.catalogue import kind_of
from ...recognizer.header import ModelHeader
from ...recognizer.model_file import blaming, read_header
from ...recognizer.result import Result

if TYPE_CHECKING:
    from ..evaluation import Evaluation


class Model(Protocol):
    """A trained model of any kind."""

    @property
    def header(self) -> ModelHeader: ...

    def save(self, path: str | Path, force: bool = False) -> None: ...


class Kind(Protocol):
    """The functions of a module of this package."""

    def train(
        self,
        data: Sequence[Path],
        method: str,
        seed: int,
        settings: Mapping[str, Any],
        progress: Progress,
    ) -> Model: ...

    def load(self, path: Path) -> Model: ...

    def evaluate(self, model: Any, data: Path, progress: Progress) -> "Evaluation": ...

    def recognize(
        self, model: Any, inputs: Sequence[Path], progress: Progress
    ) -> Iterable[tuple[str, Result]]:
        """The name of each thing that was labelled, and the answer."""
        ...


def kind_for(method: str) -> Kind:
    """The module that serves a method."""
    return cast(Kind, import_module(f".{kind_of(method)}", __name__))


def open_model(path: Path) -> tuple[Kind, Model]:
    """A model of any kind, and the module that serves it."""
    method = read_header(path).get("method")
    with blaming(path):
        if not isinstance(method, str):
            raise InputError("names no method; open a bare estimator with load_estimator")
        kind = kind_for(method)
    return kind, kind.load(path)
