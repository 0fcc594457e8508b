"""The page on which sliders change a rig and its subject."""

from collections import deque
from collections.abc import Callable
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import viser

from ...core.errors import InputError
from ...recognizer.methods.recognizer import Recognizer
from ...scenes.scene import Scene
from ..reports.pages import fill
from .design.editable import EditableScene
from .design.merits import Merit, RigMerits
from .design.parameters import (
    POSTURE,
    RIG_PARAMETERS,
    SUBJECT_PARAMETERS,
    Parameter,
    is_stored,
)
from .page import Page, on_click

_SAVED = {"this very scan": False, "the rig, for all subjects": True}
_RESET = "Reset"
_REST = 0.15  # seconds


class DesignPage(Page):
    """Scenes are saved in `folder`. With no `model`, `default` answers.

    Whatever the user does is done in that order, so a button acts on what the sliders show.
    """

    title = "stripescan studio: design"

    def __init__(
        self,
        scene: Scene,
        model: Recognizer | None = None,
        folder: str | Path = "stripescan-studio",
        port: int = 0,
        seed: int = 0,
    ) -> None:
        super().__init__(model, folder, port)
        self.design = EditableScene(scene, seed)
        self.observation = self.design.observation()  # a bad scene is refused before it is served
        self.controls: dict[str, Any] = {}
        self.merits, self.last_merits = RigMerits(self.design), None
        self._requests: deque[tuple[str, Any] | Callable[[], None]] = deque()
        self._held: set[str] = set()
        """The controls that are being dragged or typed in, which we must not write to."""
        self._is_new_gesture, self._is_stale = True, True
        self._unfinished: tuple[str, Any] | None = None
        self._figures: dict[str, Merit] = {}
        self._saved: dict[object, Path] = {}

    def wish(self, parameter: str, value: Any) -> None:
        """Set a parameter at the next update, unless another value for it follows at once."""
        self._request((parameter, value))

    def let_go(self) -> None:
        """End a drag, or the typing of a number."""
        self._held.clear()
        self._request(self._end_gesture)

    def update(self) -> None:
        before = self.observation
        for _ in range(len(self._requests)):
            request = self._requests.popleft()
            following = self._requests[0] if self._requests else None
            with self._reporting():
                if callable(request):
                    request()
                elif not (isinstance(following, tuple) and following[0] == request[0]):
                    self._set(*request)
        self._sync()
        assert self.observation
        if self.observation is not before or not self.analysis:
            self._show(self.observation)
        else:
            self.screen.show_panels(self.observation, self.analysis)
        if self._is_stale:
            self._assess()

    def _request(self, request: tuple[str, Any] | Callable[[], None]) -> None:
        self._requests.append(request)
        self.wake()

    def _set(self, key: str, value: Any) -> None:
        control, self._unfinished = self.controls[key], None
        if key == POSTURE or control.min <= value <= control.max:
            self._change(lambda design: design.set(key, value))
        elif key not in self._held:  # or it may be on the way to another, as 2 is to 22
            limits = f"from {control.min:g} to {control.max:g}"
            raise InputError(f"{control.label} must be {limits}, not {value:g}")
        else:
            self._unfinished = key, value

    def _change(self, change: Callable[[EditableScene], None]) -> None:
        """Keep a change only if it can be scanned."""
        change(design := copy(self.design))
        observation = design.observation()
        if design.assessed is not self.merits.scene:
            merits = RigMerits(design)
            if design.room != self.design.room:
                self.last_merits = None  # figures of another room would not compare
            elif self._is_new_gesture:
                self.last_merits = self.merits
            self.merits, self._is_new_gesture = merits, False
        self.design, self.observation, self._is_stale = design, observation, True
        self._tell("")

    def _end_gesture(self) -> None:
        self._is_new_gesture = True
        if self._unfinished:
            self._set(*self._unfinished)

    def _draw_again(self, change: Callable[[EditableScene], None]) -> None:
        self._end_gesture()
        self._change(change)
        self._end_gesture()
        self.screen.look_again()

    def _save_scene(self, population: bool) -> None:
        design = self.design
        scene = design.for_everyone if population else design.shown
        path = self._saved.get(scene)
        if not (path and path.exists()):  # a second press saves no second copy
            path = self._saved[scene] = design.save(self.folder, population)
        index = "" if population or not design.index else f". Scan it with --index {design.index}"
        self._tell(f"Saved {path}{index}")

    def _sync(self) -> None:
        """Show the design's values, as one parameter may move others, or be refused."""
        values = self.design.values
        waiting = {each[0] for each in self._requests.copy() if isinstance(each, tuple)}
        for key, control in self.controls.items():
            control.visible = key in values
            if key in values and key not in self._held and key not in waiting:
                control.value = _shown(values[key])

    def _assess(self) -> None:
        """Show the class at once, and the slower figures when the sliders rest."""
        assert self.observation and self.observation.shot
        now, last, subjects = self.merits, self.last_merits, self.observation.shot.subjects
        differences = last.differences(now) if last else []
        panel = partial(fill, "studio_assessment.html", hazard=now.hazard, differences=differences)
        was = last.figures(subjects) if last and differences and last.is_assessed else {}
        if not now.is_assessed:
            waiting = dict.fromkeys(self._figures, Merit("…")) | now.at_once()
            self.assessment.content = panel(now=waiting, last=was)
        if not self._wanted.wait(_REST):
            was = last.figures(subjects) if last and differences else {}
            self._figures, self._is_stale = now.figures(subjects), False
            self.assessment.content = panel(now=self._figures, last=was)

    def _add_controls(self, gui: viser.GuiApi) -> None:
        settings = self.design.settings
        values, parameters = self.design.values, self.design.parameters
        self.assessment = gui.add_html("")
        for title, keys in {"Rig": RIG_PARAMETERS, "Subject": SUBJECT_PARAMETERS}.items():
            own = [key for key in keys if key in parameters]
            with gui.add_folder(title, visible=bool(own)):
                for key in own:
                    self.controls[key] = _slider(gui, parameters[key], _shown(values[key]))
                if keys is SUBJECT_PARAMETERS and (postures := self.design.postures):
                    name = "Action" if settings.subject.actions else "Posture"
                    self.controls[POSTURE] = gui.add_dropdown(
                        name, postures, initial_value=values[POSTURE]
                    )
        for key, control in self.controls.items():
            control.on_update(partial(self._moved, key))
        draws = {}
        if not is_stored(settings):
            name = "Other people" if settings.has_company else "Another person"
            draws[name] = EditableScene.next_subject
        if settings.room.interior and not settings.room.mesh:
            draws["Another room"] = EditableScene.next_room
        draws[_RESET] = EditableScene.reset
        again = gui.add_button_group("", list(draws))
        on_click(again, lambda: self._request(partial(self._draw_again, draws[again.value])))
        kind = gui.add_dropdown("Save", list(_SAVED))
        hint = "To a new file in the folder that --output names"
        save = gui.add_button("Save scene", icon=viser.Icon.DEVICE_FLOPPY, hint=hint)
        on_click(save, lambda: self._request(partial(self._save_scene, _SAVED[kind.value])))
        gui.add_html('<i id="let-go"></i>')  # the page hides the next button, and presses it
        on_click(gui.add_button("Let go"), self.let_go)

    async def _moved(self, parameter: str, event: viser.GuiEvent[Any]) -> None:
        if event.client:  # our own changes have none
            self._held.add(parameter)
            self.wish(parameter, event.target.value)


def _slider(gui: viser.GuiApi, parameter: Parameter, value: Any) -> Any:
    kind = int if isinstance(value, int) else float
    # The ends lie on whole steps, so that every stop between them is a round number.
    steps = np.round(np.divide((parameter.low, parameter.high), parameter.step), 6)
    low, high = (
        kind(round(parameter.step * n, 6)) for n in (np.floor(steps[0]), np.ceil(steps[1]))
    )
    return gui.add_slider(
        parameter.title, low, high, kind(parameter.step), value, marks=(), hint=parameter.hint
    )


def _shown(value: Any) -> Any:
    return round(value, 3 if abs(value) < 1 else 2) if isinstance(value, float) else value
