"""A sweep's folder, and its record of what was asked for."""

import json
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from ...core.errors import InputError
from ...core.io.atomic import replacing
from ...core.io.files import check_target
from ...core.io.signatures import Kind, kind_of
from ...core.validation import Count
from ..jobs import STAGING
from ..jobs.checkpoints import (
    check_staging,
    checksum,
    claimed,
    clear_staging,
    load_record,
    save_record,
)
from ..jobs.recipe import SceneRecipe
from .measures import EyeCap
from .space import Design
from .trial import FORMAT

PLAN, RESULTS, REPORT, BEST = "sweep.json", "results.csv", "report.html", "best.toml"
NO_METHOD = "none"
TRIALS, MODEL = "trials", "model.zip"
_OUTPUTS = {RESULTS: Kind.RESULTS, BEST: Kind.SCENE, REPORT: Kind.REPORT}
_STAGED = "|".join([TRIALS, MODEL, *_OUTPUTS])
_TRIAL = r"[0-9a-f]{20}\.json"


class Plan(SceneRecipe):
    """`sweep.json`: the scene before any key is varied, and what is done with it."""

    format: Literal[1] = FORMAT
    count: Count
    method: str
    model: str | None
    """The checksum of a model that was given."""
    drift: bool
    eye: EyeCap
    search: dict[str, Any] | None
    designs: tuple[Design, ...]

    @property
    def recognizes(self) -> bool:
        """Whether its designs recognize postures, and do not scan surfaces."""
        return self.method != NO_METHOD


@contextmanager
def sweep_folder(
    folder: Path, plan: Plan, force: bool, inputs: Collection[Path | None]
) -> Iterator[Path]:
    """Lock the folder, and give the place to work in.

    That is the folder itself, if it holds the start of this sweep or one of fewer designs. Another
    sweep stays whole until its successor, which is made in the staging folder, is complete.
    """
    with claimed(folder, [PLAN]):
        for name, kind in _OUTPUTS.items():
            check_target(folder / name, True, kind=kind, inputs=inputs)
        check_staging(folder, PLAN, _STAGED)
        _publish(folder)
        home = folder
        if _restarts(folder, plan, force):
            if _trains(plan) and (folder / MODEL).exists() and not _own_model(folder, plan):
                raise InputError(f"{folder / MODEL}: not this sweep's model; move it")
            home = folder / STAGING
            if _restarts(home, plan, force):
                clear_staging(folder, PLAN, _STAGED)
        save_record(plan, home / PLAN)
        try:
            yield home
            _publish(folder)  # and again, if Ctrl-C comes during this
        finally:
            if not any((home / name).exists() for name in (TRIALS, MODEL, REPORT)):
                (home / PLAN).unlink(missing_ok=True)
                if home != folder:
                    clear_staging(folder, PLAN, _STAGED)
            _publish(folder)


def _restarts(folder: Path, plan: Plan, force: bool) -> bool:
    """Whether the folder holds a sweep that is to be replaced, rather than resumed."""
    if not (folder / PLAN).exists():
        return False
    try:
        _check_plan(load_record(Plan, folder / PLAN, FORMAT), plan, folder)
    except InputError:
        if not force:
            raise
        return True
    return force and (folder / REPORT).exists()


def _check_plan(old: Plan, new: Plan, folder: Path) -> None:
    change = old.differs_from(new.model_copy(update={"designs": old.designs}))
    for design in old.designs:
        if not change and design not in new.designs:
            change = f"the design {json.dumps(design):.80}"
    if change:
        advice = "choose another folder, or use --force to replace it"
        raise InputError(f"{folder}: already holds a sweep with {change}; {advice}")


def _trains(plan: Plan) -> bool:
    return plan.drift and not plan.model


def _own_model(folder: Path, successor: Plan) -> bool:
    """Whether the folder's sweep trained the model that is there, and the next does not use it."""
    with suppress(InputError):
        old = load_record(Plan, folder / PLAN, FORMAT)
        is_model = kind_of(folder / MODEL) is Kind.MODEL
        return _trains(old) and is_model and checksum(folder / MODEL) != successor.model
    return False


def _publish(folder: Path) -> None:
    """Put a complete successor in place. It is copied, so any run can finish what one began."""
    staging = folder / STAGING
    if not (staging / REPORT).exists():
        return
    stale = [path for path in folder.glob(f"{TRIALS}/*") if re.fullmatch(_TRIAL, path.name)]
    stale += [folder / BEST]
    if _own_model(folder, load_record(Plan, staging / PLAN, FORMAT)):
        stale += [folder / MODEL]
    for path in stale:
        if not (staging / path.relative_to(folder)).exists():
            path.unlink(missing_ok=True)
    trials = (path.relative_to(staging) for path in staging.glob(f"{TRIALS}/*.json"))
    for name in *trials, MODEL, *_OUTPUTS, PLAN:
        if (staging / name).exists():
            with replacing(folder / name) as draft:
                shutil.copyfile(staging / name, draft)
    (staging / REPORT).unlink()
    clear_staging(folder, PLAN, _STAGED)
