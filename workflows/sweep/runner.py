"""Running a sweep's trials, or finding them in its folder."""

import hashlib
import json
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from ...core.errors import InputError
from ...core.io.notices import warn
from ...core.progress import Progress
from ...recognizer.methods.recognizer import Recognizer
from ...scenes.safety import laser_warning
from ...scenes.scene import Scene
from ..jobs.checkpoints import load_record, save_record
from ..jobs.pool import WorkerPool
from ..jobs.recipe import SceneRecipe
from .folder import MODEL, TRIALS, Plan
from .measures import Row
from .scans import SOURCE, Scans
from .space import Design, as_text
from .trial import FORMAT, Trial, TrialResult, run_trial, train_on_half, warm_up


class Runner:
    """Tries designs. Results are cached on disk, under a digest of their inputs."""

    def __init__(
        self,
        folder: Path,
        plan: Plan,
        scene_of: Callable[[Design], Scene],
        model: Recognizer | None,
        pool: WorkerPool,
        progress: Progress,
    ) -> None:
        self.plan, self._scene_of = plan, scene_of
        self._folder, self._pool, self._progress = folder, pool, progress
        self._run = uuid.uuid4().hex
        if plan.drift and plan.recognizes and not model:
            model = self._calibrated_model()
        self._model = model and (model.header, model.arrays)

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
            scene = self._scene_of(design)
            row = plan.eye.row(design, scene)
        except InputError as error:
            return Row(design, {}, str(error).rpartition(" with overrides: ")[2]), None
        if plan.search and row.is_over_cap:
            return row._replace(reason=f"over the cap for eyes, {row.excess:.3g} times"), None
        keys = ", ".join(f"{key} = {as_text(value)}" for key, value in design.items())
        warn(lambda: laser_warning(scene, f"the design {keys}"))
        recipe = SceneRecipe.of(scene, plan.seed + confirming)
        recipe = SceneRecipe.of(scene, plan.seed + confirming)
        count, believed = plan.count * (2 if confirming else 1), plan if plan.drift else None
        facts = [recipe.model_dump(), count, plan.method, plan.model, plan.drift]
        name = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:20]
        return row, Trial(name, self._run, recipe, count, plan.method, self._model, believed)

    def _stored(self, name: str) -> TrialResult | None:
        """The outcome of an earlier run, unless its file is damaged or is another trial's."""
        with suppress(InputError):
            if (outcome := load_record(TrialResult, self._path(name), FORMAT)).name == name:
                return outcome
        return None

    def _path(self, name: str) -> Path:
        return self._folder / TRIALS / f"{name}.json"

    def _calibrated_model(self) -> Recognizer:
        """The model of the rig before it drifts."""
        path, plan = self._folder / MODEL, self.plan
        if path.exists():
            model = Recognizer.load(path)
            made = model.header.provenance
            is_ours = made.sources == (SOURCE,) and made.seed == plan.seed
            if not is_ours or model.header.method != plan.method:
                raise InputError(f"{path}: not this sweep's model; move it, or give it as --model")
            return model
        self._progress("Training", 0, 1)
        with threadpool_limits(1):
            model = train_on_half(Scans(plan.scanner(), range(plan.count)), plan.method)[0]
        model.save(path)
        self._progress("Training", 1, 1)
        return model


def _joined(row: Row, outcome: TrialResult) -> Row:
    figures = outcome.figures | row.figures
    return row._replace(figures=figures, reason=outcome.reason, picture=outcome.picture)
