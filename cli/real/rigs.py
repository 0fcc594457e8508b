"""`import-rig` and `export-rig`."""

import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from ...core.errors import InputError
from ..common import AsJson, Force, answer, notify


def import_rig(
    source: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A calibration of OpenCV, ROS, Horus or FabScanPi."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The rig file to write.")],
    plane: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NX,NY,NZ,D",
            help="A laser's plane n · X = d in the camera's frame, as in 0.8,0,0.6,77.5mm. "
            "Repeat it for each line.",
        ),
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="The frames' size, if the file lacks it.")
    ] = None,
    upright: Annotated[
        bool,
        typer.Option(
            "--upright", help="Your frames are as Horus or FabScanPi turns and flips them."
        ),
    ] = False,
    rectified: Annotated[
        bool, typer.Option("--rectified", help="Your frames are ROS's image_rect.")
    ] = False,
    distortion: Annotated[
        bool, typer.Option(help="Keep the lens's distortion, which Horus and FabScanPi ignore.")
    ] = True,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Turn another program's calibration into a rig.

    A turntable's axis becomes the world's Z.

    Example: stripescan import-rig config.json -o rig.toml
    """
    from ...core.io.files import check_target
    from ...core.io.signatures import Kind
    from ...workflows.exchange import import_rig

    check_target(output, force, kind=Kind.RIG, inputs=[source])
    planes = [_plane(text) for text in plane or ()]
    found = import_rig(source, planes, _size(size), upright, rectified, distortion)
    rig = found.rig
    rig.save(output, force)
    for remark in found.remarks:
        notify(remark)
    value = {
        "output": str(output),
        "program": found.program,
        "size": rig.camera.size,
        "lines": rig.lines,
        "stage": rig.stage and rig.stage.kind,
        "remarks": found.remarks,
    }
    lines = f"{rig.lines} line{'s' * (rig.lines > 1)}"
    stage = f", {rig.stage.kind} stage" if rig.stage else ""
    text = "{}: from {}; frames of {}×{}, {}{}".format(
        output, found.program, *rig.camera.size, lines, stage
    )
    answer(as_json, value, text)


def _size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"([0-9]{1,5}) ?[xX×] ?([0-9]{1,5})", text.strip())):
        raise InputError(f"--size {text}: write it as WIDTHxHEIGHT, as in 1280x960")
    return int(match[1]), int(match[2])


def _plane(text: str) -> list[float]:
    from ...hardware.calibration.boards import parse_offset

    *normal, distance = text.split(",")
    try:
        x, y, z = map(float, normal)
        return [x, y, z, parse_offset(distance)]
    except ValueError:
        raise InputError(
            f"--plane {text}: write NX,NY,NZ,D with a unit on D, as in 0.8,0,0.6,77.5mm"
        ) from None


def export_rig(
    rig: Annotated[Path, typer.Argument(help="A rig file.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The YAML, XML or JSON file to write.")
    ],
    to: Annotated[
        Literal["opencv", "ros"], typer.Option(help="The program that will read it.")
    ] = "opencv",
    camera: Annotated[int, typer.Option(help="Which of the rig's cameras, counting from 0.")] = 0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Write a rig as a calibration for OpenCV or ROS.

    Example: stripescan export-rig rig.toml --to ros -o camera.yaml
    """
    from ...core.io.files import check_target
    from ...core.io.signatures import Kind
    from ...core.rig import Rig
    from ...workflows.exchange import export_rig

    check_target(output, force, kind=Kind.CALIBRATION, inputs=[rig])
    whole = Rig.load(rig)
    export_rig(whole, output, to, camera, force)
    if whole.other_cameras:
        notify(f"This is camera {camera} of {len(whole.cameras)}; --camera gives the others.")
    answer(as_json, {"output": str(output), "camera": camera}, str(output))
