"""`calibrate` and `board`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ...core.errors import InputError
from ..common import AsJson, Force, answer, notify, progress_bars

if TYPE_CHECKING:
    from ...workflows.calibration import Calibration

BOARD_HELP = (
    "KIND:COLUMNSxROWS:PITCH, such as chess:10x8:7mm. KIND is chess, charuco, circles or acircles. "
    "Count inner corners, or circles."
)


def calibrate(
    folder: Annotated[
        Path, typer.Argument(help="Holds board/ and laser/, or camera0/, camera1/ and so on.")
    ],
    board: Annotated[str, typer.Option(help=BOARD_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", help="The rig file to write.")],
    sheet: Annotated[
        Literal["plane", "cone"], typer.Option(help="A spinning mirror draws cones.")
    ] = "plane",
    lines: Annotated[
        int | None,
        typer.Option(
            min=1, max=1024, help="The number of evenly stepped lines, if laser/ has few."
        ),
    ] = None,
    height: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="The camera is level, and this high: 1.2m.")
    ] = None,
    two_plane: Annotated[
        str | None,
        typer.Option(
            metavar="LENGTH", help="Use the thesis's method, on two boards this far apart."
        ),
    ] = None,
    projector: Annotated[
        bool, typer.Option("--projector", help="Each photograph in laser/ has all the lines lit.")
    ] = False,
    clearance: Annotated[
        str | None,
        typer.Option(metavar="LENGTH", help="The board's lowest marks' height over a turntable."),
    ] = None,
    carries: Annotated[
        Literal["subject", "heads"], typer.Option(help="What a linear stage moves.")
    ] = "subject",
    lens: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Take the camera from a rig or another program's file."),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Calibrate cameras, lasers and a stage from photographs of a board.

    The report goes beside the rig file, as HTML.

    Example: stripescan calibrate photos --board chess:10x8:7mm -o rig.toml
    """
    from ...core.io.files import check_target
    from ...hardware.calibration.boards import parse_length
    from ...workflows.calibration import calibrate
    from ...workflows.calibration.report import write_calibration_report

    report = report_beside(output)
    for path in (output, report):
        check_target(path, force, inputs=[lens])
    lengths = height, two_plane, clearance
    up, gap, lowest = (None if text is None else parse_length(text) for text in lengths)
    known = {"projector": projector, "clearance": lowest, "carries": carries, "lens": lens}
    with progress_bars() as progress:
        found = calibrate(folder, board, sheet == "cone", lines, up, gap, progress, **known)
    write_calibration_report(found, report, force)
    found.rig.save(output, force)
    for name, reason in found.left_out.items():
        notify(f"Left out {name}: {reason}")
    for warning in found.warnings:
        notify(warning)
    heads = [_figures(head) for head in found.heads or (found,)]
    value = heads[0] | {
        "floor": found.rig.floor,
        "left_out": found.left_out,
        "warnings": found.warnings,
        "output": str(output),
        "report": str(report),
    }
    told = [f"{output}: {_told(found)}"]
    if placed := found.registration:
        doubts = placed.doubts.tolist()
        value["cameras"] = [h | {"placement_error": d} for h, d in zip(heads, doubts, strict=True)]
        told = [f"{output}: {len(heads)} cameras, which agree to ± {1000 * max(doubts):.2f} mm"]
        told += [f"Camera {n}: {_told(head)}" for n, head in enumerate(found.heads)]
    if stage := found.stage:
        errors = {"tilt_error": stage.tilt_doubt, "offset_error": stage.offset_doubt}
        value["stage"] = {"kind": stage.stage.kind, "step": stage.step} | errors
        told.append(
            f"Axis ± {stage.tilt_doubt:.3f}° and {1000 * stage.offset_doubt:.2f} mm; "
            f"{stage.step:.2f}° from one photograph to the next"
            if stage.stage.kind == "turntable"
            else f"Direction ± {stage.tilt_doubt:.3f}°; "
            f"{1000 * stage.step:.2f} mm from one photograph to the next"
        )
    answer(as_json, value, "\n".join([*told, str(report)]))


def _figures(head: "Calibration") -> dict[str, Any]:
    camera = head.lens.camera
    return dict(zip(("fx", "fy", "cx", "cy"), camera.focal + camera.centre, strict=True)) | {
        "distortion": camera.distortion,
        "planes": head.planes,
        "fx_error": head.lens.doubt[0],
        "point_error": head.laser.point_doubt,
    }


def _told(head: "Calibration") -> str:
    return (
        f"fx {head.lens.camera.focal[0]:.1f} ± {head.lens.doubt[0]:.1f} px; points "
        f"± {1000 * head.laser.point_doubt:.2f} mm at {head.laser.distance:.2f} m"
    )


def report_beside(output: Path) -> Path:
    """Where the page about a file goes."""
    if not output.name or output.suffix.lower() == ".html":
        raise InputError(f"{output}: name a .toml file; its report goes beside it, as .html")
    return output.with_suffix(".html")


def board(
    name: Annotated[str, typer.Argument(metavar="BOARD", help=BOARD_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", help="The PDF or PNG to write.")],
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Draw a calibration board to print.

    Example: stripescan board chess:8x5:24mm -o board.pdf
    """
    from ...hardware.calibration.boards import Board

    width, height = Board.parse(name).save(output, force)
    text = f"{output}: {1000 * width:.0f} × {1000 * height:.0f} mm; print it at 100 %"
    answer(as_json, {"output": str(output), "width": width, "height": height}, text)
