"""Training and scoring a model of any kind."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core.errors import InputError
from ...core.io.files import check_target
from ...core.io.notices import collecting
from ...core.io.signatures import Kind
from ...core.progress import Progress, silent
from ...core.validation import plain
from ...recognizer.methods.catalogue import methods_for
from ...recognizer.methods.model import Model, method_settings, model_path
from ..kinds import data_kind, testing_examples, training_examples

if TYPE_CHECKING:
    from ...scenes.scene import SceneLike
    from ..evaluation.scores import Evaluation


DataPath = str | os.PathLike[str]
"""A dataset, `DATASET:SPLIT`, or a folder of captures, images or clips. A `Dataset` is one."""


def train(
    data: DataPath | Sequence[DataPath],
    output: str | Path | None = None,
    method: str | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    force: bool = False,
    progress: Progress = silent,
    base: Model | str | Path | None = None,
) -> Any:
    """Train a model on datasets or labelled folders, and write it to `output` if that is given.

    Without a `method`, it is the default for the kind of data. The model is a `Recognizer` for
    scans, an `ActionRecognizer` for sequences, and so on. A `base` that finds people, such as
    `default`, is adapted to the data's labels instead.
    """
    paths = [Path(each) for each in ([data] if isinstance(data, str | os.PathLike) else data)]
    file, seed = model_path(base) if isinstance(base, str | Path) else None, plain(seed)
    if output:
        check_target(Path(output), force, kind=Kind.MODEL, inputs=[*paths, file])
    if base:
        if method or settings:
            raise InputError("a base keeps its method and settings; leave out --method and --set")
        model = _adapted(base, paths, seed, progress)
    else:
        method = method or _default_method(paths)
        chosen = method_settings(method, settings or {})
        examples = training_examples(method, paths, chosen, seed, progress)
        model = Model.train(examples, method, seed, progress, chosen)
    if output:
        model.save(output, force)
    return model


@collecting()
def evaluate(
    model: Model | str | Path,
    data: DataPath,
    report: str | Path | None = None,
    force: bool = False,
    progress: Progress = silent,
    empty_room: bool = True,
    scene: "SceneLike | None" = None,
) -> "Evaluation":
    """Score a model on all of `data` that it was not trained on, and write an HTML `report`.

    Without `empty_room`, the model is not shown any scan's empty room. Given a `scene`, captures
    are also set beside its scans, in the result's `gap`.
    """
    from ..evaluation.scores import score

    source, file = Path(data), None if isinstance(model, Model) else model_path(model)
    if report:
        check_target(Path(report), force, kind=Kind.REPORT, inputs=[file, source])
    name, model = (None, model) if isinstance(model, Model) else (model, Model.load(model))
    if scene is None:
        scores = score(testing_examples(model, source, progress), model, empty_room)
    else:
        from ..evaluation.simulation import score_beside  # it loads the simulator

        scores = score_beside(scene, model, source, empty_room, progress)
    if report:
        from ..evaluation.report import write_evaluation

        write_evaluation(scores, model, source, Path(report), force, name)
    return scores


def _adapted(
    base: Model | str | Path, paths: Sequence[Path], seed: int, progress: Progress
) -> Model:
    from .rehearsal import rehearsal_scans  # it loads the simulator

    model: Any = base if isinstance(base, Model) else Model.load(base)
    if not model.finds_people:
        raise InputError(f"{base}: only a model that finds people, such as default, can be a base")
    examples = training_examples(model.header.method, paths, model.settings, seed, progress)
    return model.adapted(examples, rehearsal_scans(progress), seed, progress)


def _default_method(paths: Sequence[Path]) -> str:
    kind = next(filter(None, map(data_kind, paths)), None)
    if kind is None and paths and paths[0].is_dir():
        raise InputError(f"{paths[0]}: holds no dataset, captures, images or clips")
    return methods_for(kind or "scans")[0]
