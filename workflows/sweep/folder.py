"""A sweep's folder, and its record of what was asked for."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from ...core.errors import InputError
from ...core.validation import Count
from ..recipe import Recipe
from ..resuming import checksum, claimed, load_record, save_record
from .eye import EyeCap
from .space import Design
from .trial import FORMAT

PLAN, RESULTS, REPORT, BEST = "sweep.json", "results.csv", "report.html", "best.toml"
TRIALS, MODEL = "trials", "model.zip"


class Plan(Recipe):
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


@contextmanager
def sweep_folder(folder: Path, plan: Plan, force: bool) -> Iterator[None]:
    """The folder, locked. It may hold the start of this sweep, or one of fewer designs."""
    with claimed(folder, [PLAN], force):
        if (folder / PLAN).exists():
            try:
                _check_plan(load_record(Plan, folder / PLAN, FORMAT), plan, folder)
                restarts = force and (folder / REPORT).exists()
            except InputError:
                if not force:
                    raise
                restarts = True
            if restarts:
                _clear(folder, plan)
        save_record(plan, folder / PLAN)
        try:
            yield
        finally:
            if not any((folder / name).exists() for name in (TRIALS, MODEL, REPORT)):
                (folder / PLAN).unlink()


def _check_plan(old: Plan, new: Plan, folder: Path) -> None:
    change = old.differs_from(new.model_copy(update={"designs": old.designs}))
    for design in old.designs:
        if not change and design not in new.designs:
            change = f"the design {json.dumps(design):.80}"
    if change:
        advice = "choose another folder, or use --force to replace it"
        raise InputError(f"{folder}: already holds a sweep with {change}; {advice}")


def _clear(folder: Path, plan: Plan) -> None:
    """Remove an earlier sweep's files, except its model if the new one is to score that."""
    for name in REPORT, RESULTS, BEST:
        (folder / name).unlink(missing_ok=True)
    if (folder / MODEL).is_file() and checksum(folder / MODEL) != plan.model:
        (folder / MODEL).unlink()
    shutil.rmtree(folder / TRIALS, ignore_errors=True)
