"""`calibrate-guided`."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core.progress import silent
from ..common import AsJson, Force, Overrides, answer, notify, scene_keys, warn_of_laser
from .calibrate import BOARD_HELP, report_beside

if TYPE_CHECKING:
    from ...workflows.bringup.guide import Choice
    from ...workflows.bringup.session import Session, Step
    from ...workflows.calibration.run import Calibration

_KEYS: dict[str, "Choice"] = {"": "take", "s": "skip", "f": "finish", "q": "quit"}


def calibrate_guided(
    design: Annotated[str, typer.Argument(help="The scene that the scanner was built from.")],
    board: Annotated[str, typer.Option(help=BOARD_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", help="The rig file to write.")],
    port: Annotated[str | None, typer.Option(help="The board's serial port.")] = None,
    camera: Annotated[
        str | None, typer.Option(help="A camera's number or a stream's URL. The default is 0.")
    ] = None,
    devices: Annotated[
        Path | None,
        typer.Option(metavar="RIG", help="Use this file's [hardware] table, such as a bench's."),
    ] = None,
    device: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Set a key of [hardware], such as grbl.home=false."),
    ] = None,
    within: Annotated[
        str | None,
        typer.Option(
            metavar="LENGTH", help="Stop when points are this sure. The default is 0.3 % of range."
        ),
    ] = None,
    height: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="The camera is level, and this high: 1.2m.")
    ] = None,
    photos: Annotated[
        Path | None, typer.Option(help="The photographs' folder. The default is beside the rig.")
    ] = None,
    wait: Annotated[
        float | None,
        typer.Option(
            min=0, max=3600, metavar="SECONDS", help="Take each pose after this long, unprompted."
        ),
    ] = None,
    studio: Annotated[
        bool, typer.Option("--studio", help="Guide on a local page, with a live picture.")
    ] = False,
    overrides: Overrides = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Calibrate a new scanner, told where to hold the board. This switches its laser on.

    It stops when points are sure enough, and writes a rig that capture can use, with its report.
    A run that was interrupted goes on where it was. Exits with 1 if it ends short of its aim.

    Example: stripescan calibrate-guided lobby --port COM3 --board chess:8x5:100mm -o rig.toml
    """
    from ...hardware.calibration.boards import Board, parse_length
    from ...scenes.scene import load_scene, overridden_keys
    from ...workflows.bringup.devices import Devices
    from ...workflows.bringup.guide import guide
    from ...workflows.bringup.session import Session
    from ...workflows.jobs.extras import require

    report_beside(output)
    if studio:
        require("studio", "calibrate-guided --studio")
    scene = load_scene(design, scene_keys(overrides))
    wired = Devices(port, camera, devices, overridden_keys(device or ()))
    aim, up = (None if text is None else parse_length(text) for text in (within, height))
    with Session(scene, Board.parse(board), wired, output, photos, aim, up, force) as session:
        warn_of_laser()
        notify(f"Photographs go in {session.album.folder}. After Ctrl-C, the same command goes on.")
        if session.poses:
            notify(f"Going on from {session.standing}")
        if studio:
            from ...workflows.studio.calibration_page import CalibrationPage

            with CalibrationPage(session, wait or 0) as page:
                notify(f"Open {page.url} in a browser.")
                found = page.run()
        else:
            found = guide(session, _Terminal(session, wait))
    _conclude(session, found, as_json)


class _Terminal:
    progress = staticmethod(silent)

    def __init__(self, session: "Session", wait: float | None) -> None:
        from ...hardware.bench import assistant_of

        self._wait = 0 if wait is None and assistant_of(session.hardware) else wait
        self.is_attended = self._wait is None

    def ask(self, step: "Step") -> "Choice":
        notify(step.text)
        if self._wait is not None:
            time.sleep(self._wait)
            return "take"
        take = "takes it" if step.kind == "floor" else "lights the laser"
        while True:
            notify(f"  Enter {take}; s skips this, f finishes now, q quits.")
            line = sys.stdin.readline()
            if choice := _KEYS.get(line.strip().lower()[:1] if line else "q"):
                return choice

    def tell(self, text: str, is_bad: bool = False) -> None:
        notify(f"  {text}")


def _conclude(session: "Session", found: "Calibration | None", as_json: bool) -> None:
    folder, poses = session.album.folder, len(session.poses)
    value = {"photos": str(folder), "poses": poses, "aim": session.within, "output": None}
    if not found:
        answer(as_json, value, f"{folder}: {poses} poses are kept; the same command goes on")
        raise typer.Exit(1)
    for warning in found.warnings:
        notify(warning)
    value |= {"output": str(session.output), "report": str(session.report)}
    value |= {"point_error": session.doubt, "floor": found.rig.floor, "warnings": found.warnings}
    value["left_out"] = found.left_out
    answer(as_json, value, f"{session.output}: {session.standing}\n{session.report}")
    if not session.is_sure:
        raise typer.Exit(1)
