"""Guided calibration: one step after another, until the rig is known well enough."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from ...core.arrays import IntArray
from ...core.errors import InputError
from ...core.io.files import check_target, writing
from ...core.io.signatures import Kind
from ...core.progress import Progress, silent
from ...core.validation import validate
from ...hardware.calibration.boards import Board
from ...hardware.calibration.detection import Marks, find_marks, why_missing
from ...hardware.calibration.laser import Mechanism
from ...hardware.calibration.lens import camera_from
from ...hardware.calibration.traces import Trace, on_board
from ...hardware.scanner import HardwareScanner
from ...hardware.settings import HardwareSettings
from ...recognizer.extraction import extract
from ...scenes.scene import Scene
from ..calibration.photographs import STILL, Photograph, Photographs, examine
from ..calibration.report import write_calibration_report
from ..calibration.run import Calibration, solve
from ..jobs.service import Service
from .album import DESIGN, Album, album_beside
from .devices import Devices, rig_kind
from .estimate import shape_doubt, with_fans_of
from .holding import Hold
from .planning import Planner
from .wiring import check_stepped

WITHIN = 0.003  # of the subjects' distance
LEAST_POSES, MOST_POSES = 10, 60
FLOOR_POSES = 2
REPEAT = 0.02  # of the picture's diagonal: a board this near to an earlier one adds nothing


class Step(NamedTuple):
    """What a person is asked to do."""

    kind: Literal["board", "room", "floor"]
    text: str
    hold: Hold | None = None


class Miss(InputError):
    """A step that gave nothing, and may be tried again."""


class Session(Service):
    """The devices are open for the length of a `with` block. Only `take` lights the laser.

    It aims at points that are sure to `within` metres, where the design's subjects stand.
    `height` is the camera's, if it is level and the floor is not to be measured.
    """

    def __init__(
        self,
        design: Scene,
        board: Board,
        devices: Devices,
        output: Path,
        photos: Path | None = None,
        within: float | None = None,
        height: float | None = None,
        force: bool = False,
    ) -> None:
        self.board, self.output, self.report = board, output, output.with_suffix(".html")
        self._devices, self._height, self._force = devices, height, force
        inputs = [*design.files, devices.file]
        check_target(output, force, kind=rig_kind(output), inputs=inputs)
        check_target(self.report, force, kind=Kind.REPORT, inputs=inputs)
        check_stepped(design.typical, design.name, "guided calibration")
        self._table = devices.table(design.typical)
        self.hardware = validate(HardwareSettings, self._table, "the devices")
        self.planner = Planner(design, board)
        rig, controller = self.planner.rig, self.hardware.controller
        places = controller.places(rig.lines) if controller else []
        if len(set(places)) < 2:
            raise InputError("the devices: positions must differ from the first line to the last")
        self._mechanism = Mechanism(bool(self.hardware.mirrors), rig.lines, tuple(places))
        subject = {"board": str(board), "size": list(rig.camera.size), "sweep": places}
        self.album = Album(photos or album_beside(output), subject)
        self.within = within or WITHIN * float(np.mean(self.planner.range))
        self.doubt: float | None = None
        """Metres, once the photographs fix a rig."""
        self.trouble = ""
        """Why they do not."""
        self.result: Calibration | None = None
        self._found, self._known = Photographs([], [], []), dict[str, Photograph]()
        self._skipped: list[Hold] = []
        self._is_enough = self._has_room = False
        self._floor_tries = 0

    @property
    def poses(self) -> list[Marks]:
        """The board in each photograph so far."""
        return [each.marks for each in self._found.boards if each.marks]

    @property
    def is_sure(self) -> bool:
        """Whether the uncertainty is as small as was asked."""
        return self.doubt is not None and self.doubt <= self.within

    @property
    def standing(self) -> str:
        """How far the calibration has come."""
        count, aim = len(self.poses), f"± {1000 * self.within:.3g} mm"
        poses = f"{count} pose{'s' * (count != 1)}"
        if self.doubt is None:
            return f"{poses}; {self.trouble or f'it takes {LEAST_POSES} or more'}."
        return f"{poses}; points are sure to ± {1000 * self.doubt:.1f} mm, and the aim is {aim}."

    @property
    def step(self) -> Step | None:
        """None when there is a `result` to save."""
        planner = self.planner
        if not self._is_enough:
            hold = planner.next([*map(planner.hold_of, self.poses), *self._skipped])
            return Step("board", hold.in_words(planner.camera), hold)
        if self.result:
            return None
        if not self._has_room:
            return Step("room", "Take the board away, and leave the camera's view.")
        hold = planner.on_the_floor(self._floor_tries)
        return Step("floor", hold.in_words(planner.camera), hold)

    def look(self) -> tuple[IntArray, Marks | None]:
        """A frame with the laser off, and the board in it."""
        image = self._scanner.look()
        return image, find_marks(image, self.board)

    def take(self, step: Step, progress: Progress = silent) -> None:
        """Photograph what a step asked for, and work out what that adds. It may raise `Miss`."""
        if step.kind == "board":
            self._take_board(progress)
            self._estimate()
            return
        if step.kind == "room":
            self.album.add_room(self._scanner.capture(progress))
            self._has_room = True
        else:
            self.album.add("floor", self._seen()[0], {})
            self._floor_tries += 1
            self._examine()
        if step.kind == "room" or len(self._found.floors) >= FLOOR_POSES:
            found = self._solved(None)
            self.result = found if found.rig.floor else None

    def skip(self, step: Step) -> None:
        """Ask for something else: another place, or the board on the floor for the empty room."""
        if step.kind == "board" and step.hold:
            self._skipped.append(step.hold)
        self._has_room |= step.kind == "room"
        self._floor_tries += step.kind == "floor"

    def finish(self) -> None:
        """Ask for no more poses, however unsure the rig is. After those, do without a floor."""
        try:
            found = self._solved(self._height or (None if self._is_enough else 1))
        except InputError as error:
            raise Miss(f"these photographs give no rig: {self._reason(error)}") from None
        self.doubt = shape_doubt(found.laser, *self.planner.probes)
        if self._is_enough or self._height:
            self.result = found
        self._is_enough = True

    def save(self) -> Calibration:
        """Write the rig, with its devices, and the report."""
        assert self.result and self.doubt is not None
        # Those on uncertainty are of the boards' distances, and count a turn of the whole rig.
        warnings = [each for each in self.result.warnings if "uncertain by" not in each]
        if not self.is_sure:
            warnings.append(
                f"Points are uncertain by {1000 * self.doubt:.1f} mm, and the aim was "
                f"{1000 * self.within:.3g} mm. To add poses, give --photos {self.album.folder}."
            )
        rig = with_fans_of(self.planner.rig, self.result.rig)
        found = replace(self.result, rig=rig, warnings=warnings)
        write_calibration_report(found, self.report, self._force)
        with writing(self.output, self._force, kind=rig_kind(self.output)) as draft:
            draft.write_text(self._devices.rig_text(rig, self._table, self.output), "utf-8")
        self.album.mark(finished=True)
        return found

    def _start(self, stack: ExitStack) -> None:
        path = self.album.folder / DESIGN
        self.album.mark(finished=False)
        text = self._devices.rig_text(self.planner.rig, self._table, path)
        self.album.write(DESIGN, text.encode())
        self._scanner = stack.enter_context(HardwareScanner(path))
        self._scanner.look()  # so that a device's fault shows before anybody is kept waiting
        if any(self.album.folder.glob("laser/*/*.png")):
            self._estimate()

    def _seen(self) -> tuple[IntArray, Marks]:
        image, marks = self.look()
        if not marks:
            raise Miss(why_missing(image, self.board))
        return image, marks

    def _take_board(self, progress: Progress) -> None:
        planner, (_, marks) = self.planner, self._seen()
        diagonal = np.hypot(*planner.camera.size)
        if any(_apart(marks, earlier) < REPEAT * diagonal for earlier in self.poses):
            raise Miss("the board is where it has been already")
        likely = planner.lines_on(planner.hold_of(marks), margin=1)
        # A rig that is far from its design puts other lines on the board.
        for lines in filter(None, (likely, planner.key_lines)):
            frames, off = self._scanner.photograph(lines, progress)
            after = None if off is None else find_marks(off, self.board)
            if off is None or not after or after.distance(marks) > STILL * diagonal:
                raise Miss("the board moved; hold it still, or lean it on something")
            each = zip(lines, frames, strict=True)
            if lit := {line: frame for line, frame in each if self._crosses(frame, off, after)}:
                self.album.add("board", off, lit)
                return
        raise Miss("no stripe shows on the board; check the laser, its positions and the exposure")

    def _crosses(self, frame: IntArray, off: IntArray, marks: Marks) -> bool:
        centres = extract(frame[None], off, stripes=None).points()[1]
        trace, camera = Trace("", 0, marks, centres), self.planner.camera
        lens = camera_from(camera.size, camera.matrix, np.array(camera.distortion))
        return bool(len(centres) and on_board(trace, lens, self.board.pitch))

    def _examine(self) -> None:
        self._found = examine(self.album.folder, self.board, silent, self._known)

    def _estimate(self) -> None:
        self._examine()
        if (count := len(self.poses)) < LEAST_POSES - 1:
            return
        was_sure, self.doubt, self.trouble = self.is_sure, None, ""
        try:
            self.doubt = shape_doubt(self._solved(1).laser, *self.planner.probes)
        except InputError as error:
            self.trouble = self._reason(error)
            if count >= MOST_POSES:
                raise
        # Twice running, as stopping at the first low estimate would favour a lucky one.
        if (was_sure and self.is_sure) or count >= MOST_POSES:
            self.finish()

    def _solved(self, height: float | None) -> Calibration:
        found = self._found
        parts = ([replace(e) for e in part] for part in (found.boards, found.lasers, found.floors))
        return solve(self.album.folder, Photographs(*parts), self.board, self._mechanism, height)

    def _reason(self, error: InputError) -> str:
        return str(error).removeprefix(f"{self.album.folder}: ")


def _apart(these: Marks, those: Marks) -> float:
    """Pixels between the boxes that hold them."""
    boxes = [np.quantile(each.pixels, (0, 1), axis=0) for each in (these, those)]
    return float(np.abs(boxes[0] - boxes[1]).max())
