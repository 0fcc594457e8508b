"""`sweep`."""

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
    progress_bars,
)


def sweep(
    scene: SceneName,
    vary: Annotated[
        list[str],
        typer.Option(
            metavar="KEY=A,B,C",
            help="A key and its values. LOW:HIGH:COUNT spaces them evenly, and LOW:HIGH is a "
            "range for --random or --optimize. Several keys make a grid.",
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    count: Annotated[
        int | None,
        typer.Option(
            "--count",
            "-n",
            help="Scans a design: half to train on, half to score. The default is 1000, or 2 "
            "for a rig that moves.",
        ),
    ] = None,
    zipped: Annotated[bool, typer.Option("--zip", help="Move all keys together.")] = False,
    link: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY,KEY", help="Move these keys together. May be repeated."),
    ] = None,
    random: Annotated[int | None, typer.Option(metavar="N", help="Try N random designs.")] = None,
    optimize: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Search for the least of a key, or the best of a column."
        ),
    ] = None,
    require: Annotated[
        list[str] | None,
        typer.Option(
            metavar="'NAME>=X'",
            help="What a search must keep. For a recognizer the default is 'accuracy>=0.99'.",
        ),
    ] = None,
    particles: Annotated[int, typer.Option(min=2, help="Designs in each round of a search.")] = 6,
    rounds: Annotated[int, typer.Option(min=1, help="Rounds of a search.")] = 8,
    eye_limit: Annotated[
        float | None,
        typer.Option(metavar="MW", help="The most power in a pupil. The default is Class 1's."),
    ] = None,
    eye_distance: Annotated[
        float, typer.Option(metavar="METRES", help="The nearest that an eye comes to the laser.")
    ] = 0.1,
    drift: Annotated[
        bool, typer.Option("--drift", help="Keep the unchanged scene's model and calibration.")
    ] = False,
    model: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Score this model, or default, and train none."),
    ] = None,
    method: Annotated[str | None, typer.Option(metavar="NAME", help="As for train.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    overrides: Overrides = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Compare designs of a scanner on the same subjects, or search for the best.

    Example: stripescan sweep reference --vary laser.lines=4,8,16 -o lines
    """
    from ...core.validation import validate
    from ...workflows.sweep.folder import BEST, REPORT, RESULTS
    from ...workflows.sweep.measures import EyeCap, as_table
    from ...workflows.sweep.report import record, records
    from ...workflows.sweep.run import sweep
    from ...workflows.sweep.search import USUAL_REQUIREMENT, Search

    if require and not optimize:
        raise InputError("--require goes with --optimize")
    links = [[key.strip() for key in keys.split(",")] for keys in link or ()]
    search = (
        Search(optimize, require or [USUAL_REQUIREMENT], particles, rounds) if optimize else None
    )
    cap = {"distance": eye_distance, "limit_mw": eye_limit}
    with progress_bars() as progress:
        found = sweep(
            scene,
            vary,
            output,
            count,
            seed,
            overrides=overrides or (),
            links=[[text.partition("=")[0].strip() for text in vary]] if zipped else links,
            random=random,
            search=search,
            method=method,
            model=model,
            drift=drift,
            eye=validate(EyeCap, cap, "--eye-distance and --eye-limit"),
            workers=workers,
            scheduler=scheduler,
            force=force,
            progress=progress,
        )
    value = {
        "designs": records(found.tried),
        "no_effect": list(found.idle),
        "results": str(output / RESULTS),
        "report": str(output / REPORT),
    }
    lines = as_table(found.tried)
    lines += [
        f"{key} has no effect here: changing it alone changes no figure." for key in found.idle
    ]
    if search:
        value["confirmations"] = [record(row) for row in found.confirmations]
        value["best"] = found.winner and record(found.winner) | {"scene": str(output / BEST)}
        if found.confirmations:
            lines += ["", "On fresh subjects:", *as_table(found.confirmations)]
        lines += ["", str(output / BEST) if found.winner else "No design keeps the requirements."]
    answer(as_json, value, "\n".join([*lines, str(output / REPORT)]))
    worked = found.winner if search else any("points" in row.figures for row in found.tried)
    if not worked or found.compared_nothing:
        raise typer.Exit(1)
