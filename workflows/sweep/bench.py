"""A sweep's folder, and the trials that are run for it or found in it."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

from threadpoolctl import threadpool_limits

from ...core.errors import InputError
from ...core.progress import Progress
from ...core.validation import Count
from ...recognizer.recognizer import Recognizer
from ...scenes.scene import Scene
from ..pool import Pool
from ..recipe import Recipe
from ..resuming import claimed, load_record, save_record
from .eye import EyeCap
from .measures import Row
from .space import Design
from .trial import FORMAT, Outcome, Scans, Trial, run_trial, train_on_half, warm_up

PLAN, RESULTS, REPORT, BEST = "sweep.json", "results.csv", "report.html", "best.toml"
_TRIALS, _MODEL = "trials", "model.zip"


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
                _clear(folder)
        save_record(plan, folder / PLAN)
        try:
            yield
        finally:
            if not any((folder / name).exists() for name in (_TRIALS, _MODEL, REPORT)):
                (folder / PLAN).unlink()


def _check_plan(old: Plan, new: Plan, folder: Path) -> None:
    change = old.differs_from(new.model_copy(update={"designs": old.designs}))
    for design in old.designs:
        if not change and design not in new.designs:
            change = f"the design {json.dumps(design):.80}"
    if change:
        advice = "choose another folder, or use --force to replace it"
        raise InputError(f"{folder}: already holds a sweep with {change}; {advice}")


def _clear(folder: Path) -> None:
    for name in REPORT, RESULTS, BEST, _MODEL:
        (folder / name).unlink(missing_ok=True)
    shutil.rmtree(folder / _TRIALS, ignore_errors=True)


class Bench:
    """Tries designs. Each outcome is stored under a digest of all that decides it."""

    def __init__(
        self,
        folder: Path,
        plan: Plan,
        scene_of: Callable[[Design], Scene],
        model: Recognizer | None,
        pool: Pool,
        progress: Progress,
    ) -> None:
        self.plan, self.scene_of = plan, scene_of
        self._folder, self._pool, self._progress = folder, pool, progress
        self._run = uuid.uuid4().hex
        if plan.drift and not model:
            model = self._calibrated_model()
        self._model = model and (model.header, model.method.arrays)

    def rows(self, designs: Sequence[Design], stage: str, confirming: int = 0) -> list[Row]:
        """How each design does. Confirmation n is on twice as many subjects, of a seed n higher.

        In a search, a design that is over the eye's cap is not tried.
        """
        started = [self._start(design, confirming) for design in designs]
        trials = {trial.name: trial for _, trial in started if trial}
        outcomes = {name: found for name in trials if (found := self._stored(name))}
        waiting = [trial for name, trial in trials.items() if name not in outcomes]
        self._progress(stage, len(outcomes), len(trials))
        if waiting:
            self._pool.start(partial(warm_up, waiting[0].recipe))
        for outcome in self._pool.map(run_trial, waiting):
            save_record(outcome, self._path(outcome.name))
            outcomes[outcome.name] = outcome
            self._progress(stage, len(outcomes), len(trials))
        return [_joined(row, outcomes[trial.name]) if trial else row for row, trial in started]

    def _start(self, design: Design, confirming: int) -> tuple[Row, Trial | None]:
        plan = self.plan
        try:
            scene = self.scene_of(design)
            power, limit = plan.eye.judge(scene)
        except InputError as error:
            return Row(design, {}, str(error).rpartition(" with overrides: ")[2]), None
        row = Row(design, {"eye_mw": power, "eye_limit_mw": limit})
        if plan.search and row.is_over_cap:
            return row._replace(reason=f"over the cap of {limit:g} mW in a pupil"), None
        recipe = Recipe.of(scene, plan.seed + confirming)
        count, believed = plan.count * (2 if confirming else 1), plan if plan.drift else None
        facts = [recipe.model_dump(), count, plan.method, plan.model, plan.drift]
        name = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:20]
        return row, Trial(name, self._run, recipe, count, plan.method, self._model, believed)

    def _stored(self, name: str) -> Outcome | None:
        with suppress(InputError):
            return load_record(Outcome, self._path(name), FORMAT)
        return None

    def _path(self, name: str) -> Path:
        return self._folder / _TRIALS / f"{name}.json"

    def _calibrated_model(self) -> Recognizer:
        """The model of the rig before it drifts."""
        path = self._folder / _MODEL
        if not path.exists():
            self._progress("Training", 0, 1)
            scans = Scans(self.plan.scanner(), range(self.plan.count))
            with threadpool_limits(1):
                train_on_half(scans, self.plan.method)[0].save(path)
            self._progress("Training", 1, 1)
        return Recognizer.load(path)


def _joined(row: Row, outcome: Outcome) -> Row:
    return Row(row.design, row.figures | outcome.figures, outcome.reason, outcome.picture)
