"""`twin`."""

from pathlib import Path
from typing import Annotated

import typer

from ..common import AsJson, Force, answer, progress_bars
from .export import CaptureFolder


def twin(
    capture: CaptureFolder,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    frames: Annotated[
        int | None, typer.Option(min=8, metavar="N", help="Simulate only N of the odd frames.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Measure how well the simulator reproduces a real moving scan.

    It builds a mesh and a look from the even frames, and simulates the odd ones. It exits with 1
    if they miss a criterion.

    Example: stripescan twin capture -o twin
    """
    from ...workflows.twin.agreement import CRITERIA
    from ...workflows.twin.report import conclusion_of, differences_of
    from ...workflows.twin.run import REPORT, SCENE, twin

    with progress_bars() as progress:
        trial = twin(capture, output, frames=frames, force=force, progress=progress)
    figures, differences = trial.figures, differences_of(trial)
    value = figures | {
        "frames": len(trial.frames),
        "misses": trial.misses,
        "parts": trial.parts,
        "differences": differences,
        "scene": str(output / SCENE),
        "report": str(output / REPORT),
    }
    rows = (
        f"  {each.title:48}{each.text(figures.get(name)):>8}" for name, each in CRITERIA.items()
    )
    lines = [conclusion_of(trial), *rows, *differences, value["scene"], value["report"]]
    answer(as_json, value, "\n".join(lines))
    if trial.misses:
        raise typer.Exit(1)
