"""Rebuilding the shipped model from the simulator alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, get_args

from ...core.io.files import check_target
from ...core.io.signatures import Kind
from ...core.labels import POSTURES
from ...core.progress import Progress, counted, silent
from ...recognizer.methods.example import Example
from ...recognizer.methods.people.method import People
from ...recognizer.methods.people.settings import PeopleSettings
from ...recognizer.methods.recognizer import Recognizer
from ...scenes.scene import load_scene
from ...scenes.schema.subjects.motion import Action
from ..dataset.generation import generate
from ..inputs.labelled_scans import ConcatenatedScans
from ..jobs.extras import require
from .outliers import write_assemblies
from .run import train


class Ingredient(NamedTuple):
    """One dataset of a mixture."""

    scene: str
    scans: int
    keys: dict[str, Any]


class Round(NamedTuple):
    """One cycle of the learning rate, on scans of its own."""

    seed: int
    """That of its first dataset: far from any seed that a user tests with."""
    mixture: dict[str, Ingredient]
    settings: PeopleSettings


ASSEMBLIES = "assemblies"
_OPEN_FLOOR = {
    "subject.labels": [*POSTURES, "any", "any", "any"],
    "subject.yaw": {"uniform": [-180, 180]},
    "subject.distance": {"uniform": [1.8, 5]},
}
_OTHER_RIGS = {"group": 10, "laser.lines": {"choice": [20, 24, 32, 56, 72]}}
_EPISODES = {"subject.sequence": {"scans": 24, "interval": 0.8}}
_LOW = {
    "subject.labels": [
        *["lying"] * 6,
        "bending",
        "kneeling",
        "crouching",
        "sitting_on_floor",
        "any",
    ],
    "crowd.count": {"choice": [2, 3, 4]},
}
_ACTING = {"subject.actions": list(get_args(Action))}
ROUNDS = (
    Round(
        1_900_000_001,
        {
            "home": Ingredient("home", 24_000, {"group": 10}),
            "other-rigs": Ingredient("home", 6_000, _OTHER_RIGS),
            "lobby": Ingredient("lobby", 16_000, _OPEN_FLOOR),
            "objects": Ingredient("lobby", 4_000, _OPEN_FLOOR | {"subject.labels": ["object"]}),
            "snapshot": Ingredient("snapshot", 4_000, _OPEN_FLOOR),
            "daily-life": Ingredient("daily_life", 4_800, _EPISODES),
        },
        PeopleSettings(),
    ),
    Round(
        1_900_000_101,
        {
            "home-2": Ingredient("home", 26_000, {"group": 10}),
            "near-the-floor": Ingredient("home", 8_000, {"group": 10} | _LOW),
            "other-rigs-2": Ingredient("home", 3_000, _OTHER_RIGS),
            "lobby-2": Ingredient("lobby", 14_000, _OPEN_FLOOR),
            "acting": Ingredient("lobby", 4_000, _OPEN_FLOOR | _ACTING),
            "objects-2": Ingredient("lobby", 1_500, _OPEN_FLOOR | {"subject.labels": ["object"]}),
            ASSEMBLIES: Ingredient("lobby", 2_000, _OPEN_FLOOR),
            "snapshot-2": Ingredient("snapshot", 5_000, _OPEN_FLOOR),
            "daily-life-2": Ingredient("daily_life", 2_400, _EPISODES),
        },
        PeopleSettings(windows=200_000, crops=1_500_000),
    ),
)


def generate_round(
    each: Round, folder: Path, scale: float, workers: int | None, progress: Progress
) -> list[Path]:
    """Make a round's datasets in `folder`, or go on doing so."""
    for seed, (name, (scene, scans, keys)) in enumerate(each.mixture.items(), each.seed):
        count = max(round(scans * scale), 1)
        if name == ASSEMBLIES:
            write_assemblies(folder / "meshes", count, seed)
            keys = keys | {"subject.meshes": folder / "meshes"}
        chosen = load_scene(scene, keys)
        generate(chosen, count, folder / name, seed, workers=workers, progress=progress)
    return [folder / name for name in each.mixture]


def train_default(
    folder: Path,
    output: Path,
    scale: float = 1.0,
    workers: int | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Recognizer:
    """Generate each round's scans in `folder`, or go on doing so, and train on them.

    `scale` multiplies the scans and the steps.
    """
    check_target(output, force, kind=Kind.MODEL, inputs=[folder])
    require("torch", "train-default")  # before the scans are made
    model = None
    for each in ROUNDS:
        paths = generate_round(each, folder, scale, workers, progress)
        steps = {key: max(round(value * scale), 64) for key, value in each.settings}
        if model:
            model = restarted(model, paths, PeopleSettings(**steps), progress)
        else:
            model = train(paths, None, "people", 0, steps, progress=progress)
    assert model
    model.save(output, force)
    return model


def restarted(
    model: Recognizer, paths: Sequence[Path], settings: PeopleSettings, progress: Progress
) -> Recognizer:
    """The model after a further round, with the provenance of the whole mixture."""
    assert isinstance(model.method, People)
    scans, counts = ConcatenatedScans(paths), Counter(model.header.provenance.counts)

    def tallied() -> Iterator[Example]:
        for example in counted(scans, len(scans), "Reading scans", progress):
            counts[example.label] += 1
            yield example

    arrays = model.method.refit(tallied(), settings, 1, progress)
    # Its seeds keep its subjects apart from everyone else's, in less room than their names would.
    slim = {"subjects": (), "fingerprints": None, "counts": dict(sorted(counts.items()))}
    sources = tuple(name for each in ROUNDS for name in each.mixture)
    provenance = model.header.provenance.model_copy(update=slim | {"sources": sources})
    return Recognizer(model.header.model_copy(update={"provenance": provenance}), arrays)
