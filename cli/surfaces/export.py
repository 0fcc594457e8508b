"""`export`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from ...core.errors import InputError
from ..common import AsJson, Force, answer


def export(
    capture: Annotated[Path, typer.Argument(help="A capture folder.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The PLY file to write.")],
    travel: Annotated[
        tuple[float, float, float],
        typer.Option(metavar="X Y Z", help="Metres that the subject moves between frames."),
    ] = (0, 0, 0),
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Write a capture's points as a PLY point cloud.

    Example: stripescan export capture -o cloud.ply
    """
    from ...workflows.captures.point_clouds import export_points

    if not all(map(math.isfinite, travel)):
        raise InputError("--travel must be three finite numbers")
    count = len(export_points(capture, output, travel, force).points)
    answer(as_json, {"output": str(output), "points": count}, f"{output}: {count} points")
