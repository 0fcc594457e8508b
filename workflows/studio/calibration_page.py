"""The page that guides a calibration, with the camera's picture and the place to put the board."""

import logging
import queue
import time
from contextlib import ExitStack, suppress
from typing import Any

import cv2
import numpy as np
import viser

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.io.display import shrunk, viewable
from ...hardware.errors import BeamUncertain
from ..bringup.guide import Choice, guide
from ..bringup.holding import Hold
from ..bringup.session import Session, Step
from ..calibration.run import Calibration
from ..jobs.service import Service
from ..preview.parts import LASER
from ..reports.pages import fill
from .page import on_click
from .server import HOST, serving

PORT = 8080
DOUBLE_CLICK = 0.7  # seconds after a step appears in which a click was meant for the one before
_TICK = 0.2
_OFF = "The laser is off."
_WIDTH = 560
_WANTED, _FOUND, _TAKEN = (255, 170, 0), (0, 190, 70), (130, 130, 130)


class _Stopped(Exception):
    """Ends a countdown, or a scan in mid-sweep."""


class CalibrationPage(Service):
    """An `Operator`. The laser is lit only after a click, and only while a page is open."""

    is_attended = True

    def __init__(self, session: Session, wait: float = 0, port: int = PORT) -> None:
        self.session, self._wait, self._port = session, wait, port
        self._choices = queue.SimpleQueue[Choice]()
        self._listens_from, self._is_stopping = np.inf, False
        self._is_cancelled = self._is_faulty = False
        self._alarms: dict[str, None] = {}
        self._at_rest = _OFF

    def run(self) -> Calibration | None:
        """Guide until the rig is saved, or `stop` is called. A device's fault does not end it."""
        while True:
            try:
                found = guide(self.session, self)
            except _Stopped:
                self.tell("Stopped.")
            except (InputError, OSError) as error:
                self._alarm(error)
                time.sleep(1)
            else:
                self._conclude(found)
                return found
            if self._is_stopping:
                return None

    def stop(self) -> None:
        """End `run`, from another thread."""
        self._is_stopping = True

    def ask(self, step: Step) -> Choice:
        self._draw_room(step.hold)
        self._say(step.text, self._at_rest)
        self._take.label = "Take it" + ": the laser comes on" * (step.kind != "floor")
        self._listens_from = time.monotonic() + DOUBLE_CLICK
        choice = self._chosen(step)
        self._is_cancelled = self._is_faulty = False
        if choice == "take":
            until = time.monotonic() + self._timer.value
            while (left := until - time.monotonic()) > 0:
                self._say(step.text, f"Taking it in {np.ceil(left):.0f} s.")
                self.progress("", 0, 1)
                self._look(step)
                time.sleep(min(left, _TICK))
            self._say(step.text, "Keep still: the laser may be on.")
        return choice

    def tell(self, text: str, is_bad: bool = False) -> None:
        self._status.content = fill("studio_status.html", text=text, is_bad=is_bad)

    def progress(self, stage: str, done: int, total: int) -> None:
        if self._is_cancelled or self._is_stopping or not self.server.get_clients():
            raise _Stopped

    def _chosen(self, step: Step) -> Choice:
        try:
            while not self._is_stopping:
                self._set_listening(time.monotonic() >= self._listens_from)
                with suppress(queue.Empty):
                    return self._choices.get(timeout=_TICK)
                if self.server.get_clients():
                    self._look(step)
            return "quit"
        finally:
            self._listens_from = np.inf
            self._choices = queue.SimpleQueue[Choice]()
            self._set_listening(False)

    def _set_listening(self, is_listening: bool) -> None:
        for button in self._buttons:
            button.disabled = not is_listening
        self._cancel.disabled = is_listening

    def _start(self, stack: ExitStack) -> None:
        self.server = server = stack.enter_context(serving(self._port))
        self.url, gui = f"http://{HOST}:{server.get_port()}/", server.gui
        gui.configure_theme(show_logo=False, show_share_button=False, brand_color=LASER)
        gui.set_panel_label("stripescan studio: calibrate")
        gui.main_panel.dock_left()
        gui.main_panel.set_width(360)
        self._text = gui.add_html("")
        self._take = self._button("Take it", "take")
        self._cancel = gui.add_button("Stop", icon=viser.Icon.PLAYER_STOP, disabled=True)
        on_click(self._cancel, self._cancelled)
        hint = "Seconds from the click to the photograph, in which to walk to the place"
        self._timer = gui.add_number("Self-timer (s)", self._wait, min=0, max=3600, hint=hint)
        self._buttons = [
            self._take,
            self._button("Skip: I cannot do this one", "skip", color="gray"),
            self._button("Finish with these poses", "finish", color="gray"),
        ]
        self._status = gui.add_html("")
        self.tell(self.session.standing)
        panel = gui.add_panel()
        with panel.add_tab("The camera, mirrored"):
            self._picture = gui.add_image(np.zeros((3, 4, 3), np.uint8), format="jpeg")
            key = ("where to put the board", _WANTED), ("the board, as found", _FOUND)
            gui.add_html(fill("studio_key.html", key=[*key, ("poses so far, in 3-D", _TAKEN)]))
        panel.dock_right()
        panel.set_width(_WIDTH)
        self._draw_scanner()

    def _button(self, label: str, choice: Choice, **look: Any) -> viser.GuiButtonHandle:
        def choose() -> None:
            if time.monotonic() >= self._listens_from:
                self._choices.put(choice)

        button = self.server.gui.add_button(label, disabled=True, **look)
        on_click(button, choose)
        return button

    def _cancelled(self) -> None:
        self._is_cancelled = True

    def _say(self, text: str, state: str) -> None:
        page = fill("studio_guide.html", text=text, state=state, alarms=self._alarms)
        self._text.content = page

    def _alarm(self, error: Exception) -> None:
        """It stays. The devices are left alone until the next click, as opening them homes."""
        if str(error) not in self._alarms:
            logging.getLogger("stripescan").warning("%s", error)
        if isinstance(error, BeamUncertain):
            self._at_rest = "The laser may be on."
        self._alarms[str(error)], self._is_faulty = None, True
        self._say("Mend the fault, and then go on.", "")

    def _conclude(self, found: Calibration | None) -> None:
        session = self.session
        said = f"Saved {session.output} and {session.report}." if found else "Ended."
        self._say(said, f"{self._at_rest} This page may be closed.")
        self.tell(" ".join([session.standing, *(found.warnings if found else ())]))
        self._cancel.disabled = True
        self.server.flush()
        time.sleep(3 * _TICK)  # for that to arrive before the server goes

    def _look(self, step: Step) -> None:
        if self._is_faulty:
            return
        image, marks = self.session.look()
        self._at_rest = _OFF  # a board that has answered again has been reset
        picture, camera = _stretched(image), self.session.planner.camera
        width = max(round(max(camera.size) / _WIDTH), 1)
        if step.hold:
            outline = camera.project(step.hold.corners(self.session.board, camera))
            cv2.polylines(picture, [outline.astype(np.int32)], True, _WANTED, 2 * width)
        for u, v in marks.pixels if marks else ():
            cv2.circle(picture, (round(u), round(v)), 2 * width, _FOUND, -1)
        self._picture.image = shrunk(np.ascontiguousarray(picture[:, ::-1]), 2 * _WIDTH)

    def _draw_scanner(self) -> None:
        planner, scene = self.session.planner, self.server.scene
        eye, far = np.array(planner.camera.position), planner.range[1]
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * planner.camera.size
        frame = eye + 0.08 * far * planner.camera.rays(corners)
        rays = [(eye, corner) for corner in frame]
        self._draw("camera", np.concatenate([_edges(frame), rays]), (40, 40, 40))
        scene.add_grid("/floor", 2 * far, 2 * far)
        self.server.initial_camera.position = eye + far * np.array([0.6, -1.1, 0.7])
        self.server.initial_camera.look_at = eye * (1, 1, 0.6) + (0, far / 3, 0)

    def _draw_room(self, wanted: Hold | None) -> None:
        planner = self.session.planner
        taken = [planner.hold_of(marks) for marks in self.session.poses]
        for name, holds, colour in ("taken", taken, _TAKEN), ("wanted", [wanted], _WANTED):
            outlines = [_edges(h.corners(planner.board, planner.camera)) for h in holds if h]
            self._draw(name, np.reshape(outlines, (-1, 2, 3)), colour)

    def _draw(self, name: str, ends: FloatArray, colour: tuple[int, int, int]) -> None:
        self.server.scene.add_line_segments(
            f"/{name}", ends.astype(np.float32), colour, thickness=3, thickness_units="screen"
        )


def _edges(corners: FloatArray) -> FloatArray:
    return np.stack([corners, np.roll(corners, -1, axis=0)], axis=1)


def _stretched(image: IntArray) -> IntArray:
    """Brighter, since a camera that is set for the laser shows little else."""
    gain = min(230 / max(float(np.quantile(image[::4, ::4], 0.999)), 1), 8)
    return viewable(np.asarray(cv2.convertScaleAbs(image, alpha=max(gain, 1)), np.uint8))
