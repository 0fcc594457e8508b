"""A sweep, from its options to its files."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.io.notices import collecting, ignoring
from ...core.progress import Progress, silent
from ...core.validation import plain
from ...recognizer.methods.catalogue import check_kind
from ...recognizer.methods.method import DEFAULT_METHOD
from ...recognizer.methods.model import model_path
from ...recognizer.methods.recognizer import Recognizer
from ...scenes.geometry import build_rig
from ...scenes.scene import Overrides, Scene, SceneLike, load_scene, overridden_keys
from ..jobs.checkpoints import checksum
from ..jobs.pool import open_pool
from .effects import idle_keys
from .folder import NO_METHOD, Plan, sweep_folder
from .measures import EyeCap
from .report import write_results
from .runner import Runner
from .search import USUAL_REQUIREMENT, Goal, Search, SweepResult, find_best
from .space import Design, Space, Vary

FEWEST_SCANS, USUAL_SCANS, MOST_SCANS = 16, 1000, 1_000_000
USUAL_MOVING_SCANS = 2


@collecting()
def sweep(
    scene: SceneLike,
    vary: Vary,
    folder: str | Path,
    count: int | None = None,
    seed: int = 0,
    *,
    overrides: Overrides = (),
    links: Iterable[Sequence[str]] = (),
    random: int | None = None,
    search: Search | None = None,
    method: str | None = None,
    model: Recognizer | str | Path | None = None,
    drift: bool = False,
    eye: EyeCap | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> SweepResult:
    """Try designs on the same `count` subjects, and write `results.csv` and `report.html`.

    `vary` maps keys to their values, or lists them as `--vary` does: "laser.lines=4,8,16".
    The designs are the grid of `vary`, in which the keys of each of `links` move together; or a
    `random` sample; or those that a `search` visits. Each gets a recognizer of its own, unless
    there is a `model`. With `drift`, one recognizer is told of the scene's own rig throughout.

    A rig with a stage or several cameras has no recognizer: its points are compared with the true
    surface. `count` is 2 for such a rig by default, and otherwise 1,000.
    """
    count, seed, random, workers = plain([count, seed, random, workers])
    folder, fixed = Path(folder), overridden_keys(overrides)

    @ignoring()  # a design is warned of when it is tried
    def scene_of(design: Design) -> Scene:
        return load_scene(scene, fixed | design)

    def refusal(design: Design) -> InputError | None:
        try:
            scene_of(design)
        except InputError as error:
            return error
        return None

    base = load_scene(scene, fixed)
    recognizes = build_rig(base.typical).is_plain
    count = (USUAL_SCANS if recognizes else USUAL_MOVING_SCANS) if count is None else count
    _check(count, random, search, method, model, recognizes)
    if search and not recognizes and tuple(search.requirements) == (USUAL_REQUIREMENT,):
        search = replace(search, requirements=())
    usual_method = DEFAULT_METHOD if recognizes else NO_METHOD
    space = Space.parse(vary, links, lambda key, value: not refusal({key: value}))
    goal = search and Goal(search, space, recognizes)
    designs = [] if search else space.grid() if random is None else space.sample(random, seed)
    probes = designs or space.sample(50, seed)
    if (error := refusal(probes[0])) and all(map(refusal, probes)):
        raise error  # such as a misspelt key
    file = model_path(model) if isinstance(model, str | Path) else None
    given = Recognizer.load(model) if isinstance(model, str | Path) else model
    searched: dict[str, Any] | None = search and asdict(search) | {"space": asdict(space)}
    plan = Plan.of(
        base,
        seed,
        count=count,
        method=given.header.method if given else method or usual_method,
        model=checksum(file) if file else given and _checksum(given),
        drift=drift,
        eye=eye or EyeCap(),
        search=searched,
        designs=designs,
    )
    if recognizes:
        check_kind(plan.method, "scans")
    jobs = search.particles if search else len(designs)
    with sweep_folder(folder, plan, force, [*base.files, file]) as folder:
        with open_pool(workers, scheduler, jobs) as pool:
            runner = Runner(folder, plan, scene_of, given, pool, progress)
            if search and goal:
                found = find_best(runner, space, search, goal)
            else:
                found = SweepResult(runner.rows(designs, "Designs"), [], None)
            controls = partial(runner.rows, stage="Controls")
            found = found._replace(idle=idle_keys(found.tried, space.axes, controls))
        best = found.winner and scene_of(found.winner.design)
        name = str(scene) if isinstance(scene, str | Path) else base.name
        write_results(folder, name, plan, space, found, goal, best)
    return found


def _checksum(model: Recognizer) -> str:
    """That of its file, as equal models give equal bytes."""
    with tempfile.TemporaryDirectory(prefix="stripescan-") as scratch:
        model.save(path := Path(scratch, "model.zip"))
        return checksum(path)


def _check(
    count: int,
    random: int | None,
    search: Search | None,
    method: str | None,
    model: object,
    recognizes: bool,
) -> None:
    if (method or model) and not recognizes:
        raise InputError("a rig with a stage or several cameras takes no --method or --model")
    if not (fewest := FEWEST_SCANS if recognizes else 1) <= count <= MOST_SCANS:
        raise InputError(f"a design takes from {fewest} to {MOST_SCANS} scans, not {count}")
    if search and random is not None:
        raise InputError("give --random or --optimize, not both")
    if method and model:
        raise InputError("give --method or --model, not both")
