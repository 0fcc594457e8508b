"""`scan` and `generate`."""

from pathlib import Path
from typing import Annotated

import typer

from ...core.errors import InputError
from ..common import (
    AsJson,
    Force,
    Overrides,
    SceneName,
    Scheduler,
    Seed,
    Workers,
    answer,
    notify,
    progress_bars,
    scene_keys,
)


def scan(
    scene: SceneName,
    output: Annotated[Path, typer.Option("--output", "-o", help="The capture folder to write.")],
    mesh: Annotated[Path | None, typer.Option(help="Scan this mesh file.")] = None,
    posture: Annotated[str | None, typer.Option(help="Scan a body in this posture.")] = None,
    motion: Annotated[
        Path | None, typer.Option(help="Scan a body posed by this clip.", metavar="FILE.bvh")
    ] = None,
    time: Annotated[
        float | None, typer.Option(help="The moment of the clip to hold.", metavar="SECONDS")
    ] = None,
    index: Annotated[int, typer.Option(min=0, help="Which scan of the seed to make.")] = 0,
    masks: Annotated[
        bool, typer.Option("--masks", help="Also write each frame's mask and sub-pixel centres.")
    ] = False,
    seed: Seed = 0,
    overrides: Overrides = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Make one simulated capture, with its ground truth.

    Example: stripescan scan reference --posture arms_out -o capture
    """
    from ...core.capture import MANIFEST
    from ...core.io.files import check_target
    from ...scenes.scene import load_scene
    from ...sim.scanner import VirtualScanner

    if sum(map(bool, (mesh, posture, motion))) > 1:
        raise InputError("give only one of --mesh, --posture and --motion")
    if time is not None:
        overrides = ["instants=1", *(overrides or ())]
    keys = scene_keys(overrides, mesh=mesh, labels=posture and [posture], motion=motion, time=time)
    chosen = load_scene(scene, keys)
    if chosen.typical.crowd and (mesh or posture or motion):
        chosen = load_scene(scene, {"crowd.count": 1, "crowd.in_view": 1} | keys)
    check_target(output, force, MANIFEST, inputs=chosen.files)
    if chosen.typical.people and (mesh or posture or motion):
        raise InputError(f"{scene}: it lists its people, so give them a label or a mesh there")
    scanner = VirtualScanner(chosen, seed)
    if posture and chosen.typical.subject.source:
        cause = "its subjects come from files or actions, which --posture cannot pose"
        raise InputError(f"{scene}: {cause}")
    made = scanner.scan(index, masks)
    made.save(output, force)
    frames, label = len(made.capture.frames), made.subject.label
    value = {"output": str(output), "frames": frames, "label": label}
    answer(as_json, value, f"{output}: {frames} frames of {label or mesh or 'a subject'}")


def generate(
    scene: SceneName,
    count: Annotated[int, typer.Option("--count", "-n", help="How many scans to make.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The dataset folder to write.")],
    frames: Annotated[bool, typer.Option("--frames", help="Keep every frame as a PNG.")] = False,
    layers: Annotated[
        list[str] | None,
        typer.Option(
            "--layer",
            metavar="NAME",
            help="Also keep frames, masks, stripes, parts, instances, depth, points or keypoints. "
            "May be repeated.",
        ),
    ] = None,
    meshes: Annotated[
        Path | None, typer.Option(help="Take the meshes in DIR/<label>/ in turn.", metavar="DIR")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    overrides: Overrides = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Make a labelled dataset. The same command resumes it, and a larger -n extends it.

    Example: stripescan generate reference -n 2000 --seed 1 -o train
    """
    from ...scenes.scene import load_scene
    from ...workflows.dataset.generation import generate

    chosen = load_scene(scene, scene_keys(overrides, meshes=meshes))
    with progress_bars() as progress:
        new = generate(
            chosen,
            count,
            output,
            seed,
            frames=frames,
            layers=[name for names in layers or () for name in names.split(",")],
            workers=workers,
            scheduler=scheduler,
            force=force,
            progress=progress,
            notify=notify,
        ).new
    kept = f", of which {count - new} were there already" * (new < count)
    value = {"count": count, "new": new, "output": str(output)}
    answer(as_json, value, f"{output}: {count} scans{kept}")
