"""`compare` and `measure`."""

from pathlib import Path
from typing import Annotated

import typer

from ..common import AsJson, Force, answer, progress_bars
from .export import CaptureFolder


def compare(
    capture: CaptureFolder,
    mesh: Annotated[Path, typer.Argument(metavar="MESH", help="What it should be, in any pose.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The page to write. The deviation map goes beside it."),
    ] = None,
    units: Annotated[
        str | None,
        typer.Option(
            metavar="UNIT", help="The mesh's: m, cm, mm or in. They are found by default."
        ),
    ] = None,
    align: Annotated[bool, typer.Option(help="Move the scan to fit the mesh.")] = True,
    within: Annotated[
        float | None,
        typer.Option(
            metavar="MM",
            help="How near a point covers the surface. The default is 1 % of the mesh's size.",
        ),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Align a capture with a mesh, and give its error and coverage.

    Exits with 1 if they do not show the same thing.

    Example: stripescan compare capture part.stl -o part.html
    """
    from ...workflows.comparison.run import compare, map_beside

    with progress_bars() as progress:
        found = compare(
            capture,
            mesh,
            output,
            units=units,
            align=align,
            within_mm=within,
            force=force,
            progress=progress,
        )
    figures = found.figures
    value = figures | {"matches": found.matches, "units": found.units}
    value["transform"] = None if found.transform is None else found.transform.tolist()
    lines = [
        "RMS error {rms_mm:.3g} mm; 95 % of {points:,} points within {p95_mm:.3g} mm".format(
            **figures
        )
        + f"; {figures['strays']:,} strays left out" * bool(figures["strays"]),
        f"{100 * figures['coverage']:.1f} % of the surface covered; mesh read in {found.units}",
    ]
    lines += ["The scan does not match the mesh."] * (not found.matches)
    if output:
        value |= {"report": str(output), "deviation_map": str(map_beside(output))}
        lines += [str(map_beside(output)), str(output)]
    answer(as_json, value, "\n".join(lines))
    if not found.matches:
        raise typer.Exit(1)


def measure(capture: CaptureFolder, as_json: AsJson = False) -> None:
    """Give a standing person's stature, and chest, waist and hip girths.

    Example: stripescan measure capture
    """
    from ...workflows.comparison.run import measure

    with progress_bars() as progress:
        body = measure(capture, progress)
    lines = [f"stature {100 * body.stature:6.1f} cm"]
    lines += [
        f"{name:7} {100 * getattr(body, name):6.1f} cm, at a height of {100 * height:.0f} cm"
        for name, height in body.heights.items()
    ]
    answer(as_json, body._asdict(), "\n".join(lines))
