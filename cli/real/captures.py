"""`import`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from ...core.errors import InputError
from ..common import AsJson, Force, answer


def import_(
    source: Annotated[
        Path, typer.Argument(metavar="FRAMES", help="A folder of frames, a video or one image.")
    ],
    rig: Annotated[Path, typer.Option(help="The rig file.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The capture folder to write.")],
    label: Annotated[str | None, typer.Option(help="What it shows, such as arms_out.")] = None,
    subject: Annotated[str | None, typer.Option(help="Who it shows.")] = None,
    off: Annotated[Path | None, typer.Option(help="The same view with the laser off.")] = None,
    empty: Annotated[Path | None, typer.Option(help="The same frames of the empty room.")] = None,
    frames: Annotated[
        str, typer.Option(metavar="START:STOP:STEP", help="Which frames to take, counting from 0.")
    ] = ":",
    lines: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="The line that is lit in each frame.")
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Turn recorded frames into a capture.

    Example: stripescan import scan.mp4 --rig rig.toml --label arms_out -o captures/001
    """
    from ...core.capture import MANIFEST
    from ...core.io.files import check_target
    from ...core.rig import Rig
    from ...workflows.captures.importing import assemble, recorded_files

    if not re.fullmatch(r"[0-9]{0,9}:[0-9]{0,9}(:([1-9][0-9]{0,8})?)?", frames):
        raise InputError(
            f"--frames {frames}: write it as START:STOP or START:STOP:STEP, as in 4:68:2"
        )
    if lines is not None and not re.fullmatch(r"[0-9]{1,9}(, ?[0-9]{1,9})*", lines):
        raise InputError(f"--lines {lines}: write numbers with commas between, as in 0,4,8")
    check_target(output, force, MANIFEST, inputs=[rig, *recorded_files(source, off, empty)])
    chosen = slice(*(int(part) if part else None for part in frames.split(":")))
    numbers = [int(part) for part in lines.split(",")] if lines else None
    capture = assemble(source, Rig.load(rig), off, empty, numbers, chosen)
    capture.save(output, label, subject, force)
    count = len(capture.frames)
    answer(as_json, {"output": str(output), "frames": count}, f"{output}: {count} frames")
