"""The page that recognises captures as they come, and stores them with labels."""

import logging
import threading
import time
from pathlib import Path
from typing import Any

import viser

from ...core.errors import InputError
from ...core.labels import NOT_A_PERSON, POSTURES, UNKNOWN
from ...core.progress import silent
from ...hardware.errors import BeamUncertain, CameraLost
from ...hardware.series import RECONNECT_PAUSE, numbered_folders
from ...recognizer.methods.recognizer import Recognizer
from ..reports.pages import fill
from .analysis import Observation
from .page import Page, on_click
from .sources import Source

MAX_TEXT = 200  # characters of a label or a subject's name
_CHOOSE = "choose…"


class _Paused(Exception):
    """Ends a scan in mid-sweep."""


class WatchPage(Page):
    """Captures are stored in `folder`. With no `model`, `default` answers.

    Nothing is taken from hardware until the user starts it, or while no page is open. A fault
    never lights the laser again by itself, since whoever mends it is then beside the laser.
    """

    title = "stripescan studio: watch"

    def __init__(
        self,
        source: Source,
        model: Recognizer | None = None,
        folder: str | Path = "stripescan-studio",
        port: int = 0,
    ) -> None:
        super().__init__(model, folder, port)
        numbered_folders(self.folder)  # it refuses a folder that is itself a capture
        self.source, self.is_playing = source, False
        self.fault = ""
        """Why scanning stopped, until it starts again."""
        self.alarm = ""
        """Why the beam may be on, until the user says that its power is cut."""
        self._is_step_wanted, self._storing = False, threading.Lock()
        self._stored: tuple[tuple[Observation, str, str], Path] | None = None
        if not source.has_laser:
            self.observation = source.take(silent)

    def play(self, once: bool = False) -> None:
        """Take captures until `pause`, or just one. During an alarm, take none."""
        if not (self.alarm or self.is_playing):
            self._is_step_wanted, self.is_playing = once, True
            self.wake()

    def acknowledge(self) -> None:
        """End the alarm. Nothing starts."""
        self.alarm = ""
        self._set_state(False)

    def pause(self) -> None:
        """Stop. A scan that is under way ends after its current line."""
        self.is_playing = False
        self.wake()

    def store(self, label: str, subject: str = "") -> Path:
        """Add the capture on show to the folder, under the next free number, unless it just was."""
        observation, label, subject = self.observation, label.strip(), subject.strip()
        if not observation:
            raise InputError("there is no capture to store yet")
        if label in ("", _CHOOSE, UNKNOWN):
            raise InputError(f"choose or type a label, other than {UNKNOWN}")
        if max(len(label), len(subject)) > MAX_TEXT:
            raise InputError(f"a label or a subject may have {MAX_TEXT} characters")
        with self._storing:
            request, last = (observation, label, subject), self._stored
            if last and last[0] == request and last[1].exists():
                return last[1]
            path = next(numbered_folders(self.folder))
            observation.capture.save(path, label, subject or observation.subject)
            self._stored = request, path
        return path

    def update(self) -> None:
        if self._goes_on():
            self._play()
        if self.observation:
            self._show(self.observation)
        else:
            self.screen.say("Press Start to scan.")

    def _play(self) -> None:
        self.fault = ""
        self._set_state(True)
        try:
            while self._goes_on():
                started = time.monotonic()
                is_taken = self._take()
                if is_taken and self._is_step_wanted:
                    break
                self._wait_until(started + max(self._gap.value, RECONNECT_PAUSE * (not is_taken)))
        except _Paused:
            pass
        except (InputError, OSError) as error:
            logging.getLogger("stripescan").warning("%s", error)
            if isinstance(error, BeamUncertain):
                self.alarm = str(error)
            else:
                self.fault = f"{str(error).rstrip('.')}. Press Start to go on."
        finally:
            self.is_playing = False
            try:
                self.source.rest()
            finally:
                self._set_state(False)

    def _take(self) -> bool:
        """Show the next capture, unless the camera is away and will be tried again."""
        try:
            observation, fault = self.source.take(self._progress), ""
        except CameraLost as error:
            if not self.source.reconnects:
                raise
            observation, fault = None, f"{str(error).rstrip('.')}. Trying again."
        self.fault = fault
        self._set_state(True)
        if observation:
            self._show(observation)
        return bool(observation)

    def _wait_until(self, moment: float) -> None:
        while self._goes_on() and (left := moment - time.monotonic()) > 0:
            self._wanted.wait(min(left, 0.1))
            self._wanted.clear()

    def _goes_on(self) -> bool:
        if self._is_stopping or not self.server.get_clients():
            self.is_playing = False
        return self.is_playing

    def _progress(self, stage: str, done: int, total: int) -> None:
        if not self._goes_on():
            raise _Paused
        self._bar.value = 100 * done / total

    def _set_state(self, is_playing: bool) -> None:
        """No button ever takes another's place, so no stray click on Pause can land on Start."""
        self._go.disabled = self._step.disabled = is_playing or bool(self.alarm)
        self._pause.disabled, self._bar.value = not is_playing, 0
        self._cut.visible = bool(self.alarm)
        state = {"is_playing": is_playing, "fault": self.fault, "alarm": self.alarm}
        self._state.content = fill("studio_source.html", source=self.source, **state)

    def _add_controls(self, gui: viser.GuiApi) -> None:
        laser = self.source.has_laser
        with gui.add_folder("Source"):
            start = "Start: the laser comes on" if laser else "Start"
            self._go = gui.add_button(start, icon=viser.Icon.PLAYER_PLAY)
            self._pause = gui.add_button("Pause", icon=viser.Icon.PLAYER_PAUSE)
            self._step = gui.add_button(
                "One scan", icon=viser.Icon.PLAYER_SKIP_FORWARD, color="gray"
            )
            hint = "The least time from one scan to the next"
            interval = self.source.interval
            self._gap = gui.add_slider("Interval (s)", 0, 10, 0.1, interval, marks=(), hint=hint)
            self._bar = gui.add_progress_bar(0, visible=laser)
            self._state = gui.add_html("")
            self._cut = gui.add_button("I have cut the laser's power", color="dark")
        with gui.add_folder("Store for regress"):
            known = [*(self.model.labels if self.model else ()), *POSTURES, *NOT_A_PERSON]
            self._label = gui.add_dropdown("Label", [_CHOOSE, *dict.fromkeys(known)])
            self._own = gui.add_text("or your own", "")
            subject = gui.add_text("Subject", "", hint="Who it shows. This may be left empty")
            hint = "To a new numbered folder, in the one that --output names"
            store = gui.add_button("Store this capture", icon=viser.Icon.DEVICE_FLOPPY, hint=hint)
        self._set_state(False)
        on_click(self._go, self.play)
        on_click(self._step, lambda: self.play(once=True))
        on_click(self._pause, self.pause)
        on_click(self._cut, self.acknowledge)
        self._label.on_update(self._labelled)
        self._own.on_update(self._labelled)
        store.on_click(lambda _: self._store(subject.value))  # in a thread, so Pause need not wait
        # A page that is reloaded may be back before the next look at who is there.
        self.server.on_client_disconnect(self._left)

    async def _labelled(self, event: viser.GuiEvent[Any]) -> None:
        """Choosing a label clears the typed one, and typing one clears the choice."""
        if event.client and event.target is self._own:
            self._label.value = _CHOOSE
        elif event.client:
            self._own.value = ""

    def _store(self, subject: str) -> None:
        label = self._own.value.strip() or self._label.value
        with self._reporting():
            self._tell(f"Saved {self.store(label, subject)} as {label}")

    async def _left(self, _: viser.ClientHandle) -> None:
        if not self.server.get_clients():
            self.pause()
