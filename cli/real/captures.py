"""`import`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from ...core.errors import InputError
from ..common import AsJson, Force, answer, notify, progress_bars


def import_(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="FRAMES...",
            help="A folder of frames, a video or one image. Or one for each camera or laser.",
        ),
    ],
    rig: Annotated[Path, typer.Option(help="The rig file.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The capture folder to write.")],
    turn: Annotated[
        float | None,
        typer.Option(
            metavar="DEGREES", help="How far the table turns each time, anticlockwise from above."
        ),
    ] = None,
    shift: Annotated[
        str | None,
        typer.Option(metavar="LENGTH", help="How far a linear stage moves each time: 0.5mm."),
    ] = None,
    along: Annotated[
        str | None,
        typer.Option(metavar="X,Y,Z", help="The subject's direction, if the rig has no stage."),
    ] = None,
    label: Annotated[str | None, typer.Option(help="What it shows, such as arms_out.")] = None,
    subject: Annotated[str | None, typer.Option(help="Who it shows.")] = None,
    off: Annotated[Path | None, typer.Option(help="The same view with the laser off.")] = None,
    empty: Annotated[Path | None, typer.Option(help="The same frames of the empty room.")] = None,
    frames: Annotated[
        str, typer.Option(metavar="START:STOP:STEP", help="Which frames to take, counting from 0.")
    ] = ":",
    lines: Annotated[
        str | None,
        typer.Option(
            metavar="A,B,C",
            help="What each frame shows: a line's number, all or off. With a stage, list the "
            "frames of one pose.",
        ),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Turn recorded frames into a capture.

    Example: stripescan import scan.mp4 --rig rig.toml --label arms_out -o captures/001

    On a turntable: stripescan import frames --rig rig.toml --turn 1.8 -o bust
    """
    from ...core.capture import MANIFEST
    from ...core.io.files import check_target
    from ...core.rig import Rig
    from ...hardware.calibration.boards import parse_offset
    from ...workflows.captures.importing import assemble, recorded_files
    from ...workflows.captures.moving_import import StageSteps, import_scan

    chosen, shown = _slice(frames), None if lines is None else _lines(lines)
    steps = StageSteps(turn, None if shift is None else parse_offset(shift), _direction(along))
    check_target(output, force, MANIFEST, inputs=[rig, *recorded_files(*sources, off, empty)])
    scanner, span = Rig.load(rig), ""
    if scanner.is_plain and steps == StageSteps():
        if sources[1:]:
            raise InputError(f"{sources[1]}: a rig with one still camera takes one recording")
        capture = assemble(sources[0], scanner, off, empty, shown, chosen)
        capture.save(output, label, subject, force)
        count = len(capture.frames)
    else:
        if empty:
            raise InputError("--empty is for a rig with one camera and no stage")
        with progress_bars() as progress:
            scan = import_scan(
                sources, scanner, output, steps, shown, chosen, off, label, subject, force, progress
            )
        for remark in scan.remarks:
            notify(remark)
        count = scan.frames
        if scan.span is not None:
            span = f" over {scan.span:g}°" if turn else f" over {1000 * scan.span:g} mm"
    answer(as_json, {"output": str(output), "frames": count}, f"{output}: {count} frames{span}")


def _slice(text: str) -> slice:
    if not re.fullmatch(r"[0-9]{0,9}:[0-9]{0,9}(:([1-9][0-9]{0,8})?)?", text):
        raise InputError(
            f"--frames {text}: write it as START:STOP or START:STOP:STEP, as in 4:68:2"
        )
    return slice(*(int(part) if part else None for part in text.split(":")))


def _lines(text: str) -> list[int]:
    from ...core.capture import ALL_LINES, LASER_OFF

    words, parts = {"all": ALL_LINES, "off": LASER_OFF}, re.split(", ?", text)
    if not all(part in words or re.fullmatch("[0-9]{1,9}", part) for part in parts):
        raise InputError(f"--lines {text}: write numbers with commas between, as in 0,4,8")
    return [words[part] if part in words else int(part) for part in parts]


def _direction(text: str | None) -> tuple[float, float, float] | None:
    if text is None:
        return None
    try:
        x, y, z = map(float, text.split(","))
    except ValueError:
        raise InputError(f"--along {text}: write three numbers, as in 0,1,0") from None
    return x, y, z
