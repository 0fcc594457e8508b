"""Making a dataset, on one core, on several, or on a cluster."""

import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from ...core.errors import InputError, blaming
from ...core.progress import Progress, silent
from ...core.validation import plain, suggestion
from ...scenes.geometry import build_rig
from ...scenes.scene import SceneLike, load_scene
from ..jobs.pool import WorkerPool, open_pool
from .manifest import LAYERS, DatasetSpec
from .reader import Dataset
from .shards import ShardJob, write_shard
from .writer import DatasetWriter, open_dataset_writer

SHARD_SCANS = 250
LAYERED_SHARD_SCANS = 25  # with frames, about 120 MB
MOVING_SHARD_SCANS = 5
_MOVING_LAYERS = "frames", "masks", "points"  # the others are single pictures
MAX_SCANS = 10_000_000
STAGE = "Scanning"
_LONG_SHARDS = 4  # a run of this many shards gets a forecast
_TRIAL_SHARE = 18  # a trial is one part in this many of a shard: a scan of each of 14 labels


def generate(
    scene: SceneLike,
    count: int,
    folder: str | Path,
    seed: int = 0,
    *,
    frames: bool = False,
    layers: Iterable[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    progress: Progress = silent,
    notify: Callable[[str], None] | None = None,
) -> Dataset:
    """Make, resume or extend the dataset in `folder`, so that it holds `count` scans of a seed.

    Shards that an earlier run of the same scene left there are kept. The data depends neither on
    them nor on the workers. `notify` hears the expected size and time, and of damaged shards.
    """
    count, seed, workers = plain([count, seed, workers])
    if not 1 <= count <= MAX_SCANS:
        raise InputError(f"the number of scans must be from 1 to {MAX_SCANS}, not {count}")
    chosen = load_scene(scene)
    spec = DatasetSpec.of(chosen, seed, layers=_chosen({*layers, *["frames"] * frames}))
    size = LAYERED_SHARD_SCANS if spec.layers else SHARD_SCANS
    if not (rig := build_rig(chosen.typical)).is_plain:
        for name in set(spec.layers).difference(_MOVING_LAYERS):
            with blaming(chosen.name):
                rig.check_plain(f"the {name} layer")
        size = 1 if spec.layers else MOVING_SHARD_SCANS
    shards = [range(count)[first : first + size] for first in range(0, count, size)]
    with open_dataset_writer(Path(folder), spec, count, force) as writer:
        writer.resume(shards, progress, notify or (lambda _: None))
        jobs = [
            ShardJob(spec, n, s, writer.scratch)
            for n, s in enumerate(shards)
            if n not in writer.done
        ]
        new = sum(len(job.indices) for job in jobs)
        with open_pool(workers, scheduler, len(jobs)) as pool:
            if jobs:
                pool.start(partial(_dry_run, jobs[0]))
            if notify and len(jobs) >= _LONG_SHARDS:
                notify(_estimate(writer, jobs, pool.size))
            _fill(writer, pool, jobs, count - new, count, progress)
        writer.finish()
    return Dataset(folder, new=new)


def _chosen(layers: set[str]) -> tuple[str, ...]:
    for name in layers.difference(LAYERS):
        raise InputError(f"no layer is called {name:.40}; {suggestion(name, LAYERS)}")
    return tuple(name for name in LAYERS if name in layers)


def _fill(
    writer: DatasetWriter,
    pool: WorkerPool,
    jobs: Sequence[ShardJob],
    done: int,
    count: int,
    progress: Progress,
) -> None:
    begun = 0  # scans of the shard that this process is making

    def tick() -> None:
        nonlocal begun
        begun += 1
        progress(STAGE, done + begun, count)

    progress(STAGE, done, count)
    for made in pool.map(write_shard, jobs, partial(write_shard, tick=tick)):
        writer.accept(made)
        done, begun = done + made.files[0].count, 0
        progress(STAGE, done, count)


def _dry_run(job: ShardJob) -> tuple[float, float]:
    """The bytes and the seconds that a scan takes, from the first few of a job."""
    indices, start = job.indices[: len(job.indices) // _TRIAL_SHARE + 1], time.perf_counter()
    made = write_shard(job._replace(indices=indices))
    seconds = time.perf_counter() - start
    size = sum(path.stat().st_size for path in made.folder.iterdir())
    shutil.rmtree(made.folder)
    return size / len(indices), seconds / len(indices)


def _estimate(writer: DatasetWriter, jobs: Sequence[ShardJob], workers: int) -> str:
    """The size and the time of the jobs, in words. It refuses those that clearly will not fit."""
    scans = sum(len(job.indices) for job in jobs)
    _dry_run(jobs[0])  # loads the kernels, and draws the empty room
    size, seconds = (scans * each for each in _dry_run(jobs[0]))
    seconds /= min(workers, len(jobs))
    free = shutil.disk_usage(writer.folder).free
    if size > 1.2 * free:
        cause = f"{scans} scans need about {in_bytes(size)}, and the disk has {in_bytes(free)} free"
        raise InputError(f"{writer.folder}: {cause}")
    unit, length = ("s", 1) if seconds < 120 else ("min", 60) if seconds < 7200 else ("h", 3600)
    return (
        f"{scans} scans to make: about {in_bytes(size)} and {seconds / length:.0f} {unit} "
        f"on {workers} worker{'s' * (workers > 1)}; {in_bytes(free)} is free"
    )


def in_bytes(size: float) -> str:
    """A size for people to read."""
    power = min(max((len(str(int(size))) - 1) // 3, 1), 4)
    return f"{size / 1000**power:.1f} {' kMGT'[power]}B"
