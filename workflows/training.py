"""Training a model of any kind on what some paths hold."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..core.files import check_target
from ..core.progress import Progress, silent
from ..recognizer.method import DEFAULT_METHOD
from .data import Joined
from .kinds import Model, kind_for

__all__ = ["Joined", "train"]


def train(
    data: Sequence[str | Path],
    output: str | Path,
    method: str | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Model:
    """Train on everything at the paths in `data`, and write the model to `output`."""
    check_target(Path(output), force)
    paths = [Path(each) for each in data]
    method = method or DEFAULT_METHOD
    model = kind_for(method).train(paths, method, seed, settings or {}, progress)
    model.save(output, force)
    return model
