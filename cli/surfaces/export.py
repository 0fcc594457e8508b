"""`export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..common import AsJson, Force, answer, progress_bars

CaptureFolder = Annotated[Path, typer.Argument(metavar="CAPTURE", help="A capture folder.")]


class ExportForm(StrEnum):
    cloud = "cloud"
    mesh = "mesh"
    range = "range"


def export(
    capture: CaptureFolder,
    output: Annotated[
        Path,
        typer.Option(
            "--output",
            "-o",
            help="The file to write: a cloud (.ply), a mesh (.stl, .obj) or a range image "
            "(.tiff, .png).",
        ),
    ],
    form: Annotated[
        ExportForm | None,
        typer.Option("--as", help="What to write, such as a mesh in a .ply file."),
    ] = None,
    units: Annotated[str, typer.Option(metavar="UNIT", help="Of the file: m, cm, mm or in.")] = "m",
    everything: Annotated[
        bool, typer.Option("--everything", help="Keep the table or the belt, and the room.")
    ] = False,
    watertight: Annotated[
        bool, typer.Option("--watertight", help="Close the mesh where nothing was measured.")
    ] = False,
    pixel: Annotated[
        float | None, typer.Option(metavar="MM", help="The side of a range image's pixel.")
    ] = None,
    travel: Annotated[
        tuple[float, float, float],
        typer.Option(
            metavar="X Y Z", help="Metres that the subject moves between frames, with no stage."
        ),
    ] = (0, 0, 0),
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Merge a capture into a point cloud, a mesh or a range image.

    Example: stripescan export capture -o cloud.ply
    """
    from ...workflows.exporting.run import export

    with progress_bars() as progress:
        facts = export(
            capture,
            output,
            form.value if form else None,
            units=units,
            everything=everything,
            watertight=watertight,
            pixel=pixel,
            travel=travel,
            force=force,
            progress=progress,
        )
    text = f"{facts['points']:,} points" + " in colour" * facts["colour"]
    if facts["form"] == "mesh":
        text = f"{facts['triangles']:,} triangles, from {text}"
    elif facts["form"] == "range":
        text = "{}×{} pixels of {}, from {}".format(*facts["size"], facts["measures"], text)
    answer(as_json, facts, f"{output}: {text}")
