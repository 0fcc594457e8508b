"""The panels that both pages have: the 3-D view, the frame, the waveforms and the answer."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import viser

from ...core.arrays import FloatArray, IntArray
from ...core.capture import Capture
from ...core.io.display import overlaid, shrunk, viewable
from ...recognizer.features.thesis.stages import Stages
from ..preview.parts import KEY, LASER
from ..preview.shapes import Lines, Parts, Surface, box_round, viewpoint
from ..reports.pages import fill
from .analysis import Analysis, Observation, middle_of
from .scenery import SKELETON, bones_of, scenery

_WIDTH = 400  # of the panel of results, in pixels
_PLOT = (640, 270)  # the waveforms' own coordinates
_MOST_POINTS = 12000  # of all waveforms together
_JPEG_QUALITY = 85
_GAMMA = np.rint(255 * np.linspace(0, 1, 256) ** (1 / 1.7)).astype(np.uint8)
# Yaw, pitch and distance, as `viewpoint` takes them.
_VIEWS = {
    "Subject": (25, 14, 1.8),
    "Room": (50, 20, 1.5),
    "Side": (90, 2, 1.3),
    "Top": (0, 88, 1.4),
}
_OVER_FURNITURE = (15, 42, 1.7)


class Screen:
    """Shows an observation on every page. `changed` is called when another frame is chosen."""

    def __init__(self, server: viser.ViserServer, title: str, changed: Callable[[], None]) -> None:
        self._server, gui = server, server.gui
        self._handles: dict[str, Any] = {}
        self._labels: list[Any] = []
        self._parts: Parts | None = None
        self._views, self._view, self._is_aimed = _VIEWS, "", False
        gui.configure_theme(show_logo=False, show_share_button=False, brand_color=LASER)
        gui.set_panel_label(title)
        gui.main_panel.dock_left()
        gui.main_panel.set_width(330)
        panel = gui.add_panel()
        with panel.add_tab("What the scanner sees"):
            self._answer = gui.add_html("")
            blank = np.zeros((3, 4, 3), np.uint8)
            self._frame = gui.add_image(blank, format="jpeg", jpeg_quality=_JPEG_QUALITY)
            hint = "One exposure, from 1. At 0, all lines at once, or a moving scan's middle frame"
            self._number = gui.add_slider("Camera frame", 0, 1, 1, 0, marks=(), hint=hint)
            self._waves = gui.add_html("")
        panel.dock_right()
        panel.set_width(_WIDTH)
        self._number.on_update(lambda _: changed())
        views = gui.add_button_group("Look at", list(_VIEWS), order=1e9)
        self._key = gui.add_html("", order=1e9)
        views.on_click(lambda event: self._look(views.value, event.client and event.client.camera))
        server.scene.configure_environment_map(None)
        server.scene.configure_default_lights(False, cast_shadow=False)
        server.scene.add_light_ambient("/ambient", intensity=1.9)
        server.scene.add_light_directional("/key", intensity=1.5, position=(-0.4, -1, 0.9))
        server.scene.add_light_directional("/fill", intensity=0.6, position=(1, 0.3, 0.5))
        server.initial_camera.fov = np.radians(50)

    def say(self, *notes: str) -> None:
        """Put a message in place of the answer."""
        self._answer.content = fill(
            "studio_answer.html", observation=None, result=None, notes=notes
        )

    def look_again(self) -> None:
        """Aim the 3-D view anew at the next observation, whose subjects may be elsewhere."""
        self._is_aimed = False

    def show(self, observation: Observation, analysis: Analysis) -> None:
        """Redraw the panels, and then the 3-D view, which is less urgent."""
        self.show_panels(observation, analysis)
        parts = self._parts = scenery(observation, analysis)
        with self._server.atomic():
            for name in self._handles.keys() - parts.shapes.keys():
                self._handles[name].visible = False
            for name, shape in parts.shapes.items():
                self._draw(name, shape)
            self._name_people(analysis)
            key = KEY if observation.shot else KEY[:2]
            key = key if observation.is_of_shape else [*key, ("skeleton, as found", SKELETON)]
            self._key.content = fill("studio_key.html", key=key)
        if not self._is_aimed:
            is_furnished = observation.shot and observation.shot.setup.plan.is_enclosed
            self._views = _VIEWS | ({"Subject": _OVER_FURNITURE} if is_furnished else {})
            self._view = self._view or ("Room" if observation.is_of_shape else "Subject")
            self._is_aimed, clients = True, self._server.get_clients().values()
            for camera in self._server.initial_camera, *(each.camera for each in clients):
                self._look(self._view, camera)
        self._server.flush()

    def show_panels(self, observation: Observation, analysis: Analysis) -> None:
        """Redraw the frame, the waveforms, the symbols and the answer."""
        capture = observation.capture
        number = min(max(int(self._number.value), 0), len(capture.frames))
        picture = _picture(capture, number)
        ends = capture.rig.camera.project(bones_of(analysis).reshape(-1, 3))
        picture = _marked(picture, ends.reshape(-1, 2, 2))
        with self._server.atomic():
            self._number.max = len(capture.frames)
            self._frame.image = shrunk(picture, 2 * _WIDTH)
            self._answer.content = fill(
                "studio_answer.html",
                observation=observation,
                result=analysis.result,
                notes=analysis.notes,
            )
            stages = analysis.stages
            self._waves.content = _waveforms(stages, number - 1) if stages else ""
        self._server.flush()

    def _name_people(self, analysis: Analysis) -> None:
        """Each one's posture over their head, if there are several to tell apart."""
        people = analysis.result.people if analysis.result and analysis.result.people[1:] else ()
        while len(self._labels) < len(people):
            name = f"/label {len(self._labels)}"
            self._labels.append(self._server.scene.add_label(name, "", anchor="bottom-center"))
        for label, person in zip(self._labels, people, strict=False):
            low, high = box_round(person.skeleton)
            label.text, label.position = person.label, (*(low + high)[:2] / 2, high[2] + 0.25)
        for number, label in enumerate(self._labels):
            label.visible = number < len(people)

    def _draw(self, name: str, shape: Surface | Lines) -> None:
        """A shape that is there already is changed, as viser then sends only what differs."""
        scene, handle = self._server.scene, self._handles.get(name)
        if isinstance(shape, Lines):
            ends = shape.ends.astype(np.float32)
            if handle:
                handle.points = ends
            elif len(ends):
                handle = scene.add_line_segments(
                    f"/{name}", ends, shape.colour, thickness=shape.width, thickness_units="screen"
                )
        elif handle:
            handle.vertices, handle.faces = shape.vertices, shape.faces
        else:
            handle = scene.add_mesh_simple(
                f"/{name}",
                shape.vertices,
                shape.faces,
                color=shape.colour,
                opacity=shape.opacity if shape.opacity < 1 else None,
                flat_shading=not shape.smooth,
                side="front" if shape.one_sided else "double",
                cast_shadow=False,
                receive_shadow=False,
            )
        if handle:
            handle.visible, self._handles[name] = bool(len(shape[0])), handle

    def _look(self, view: str, camera: Any) -> None:
        if self._parts and camera and view in _VIEWS:
            self._view, box, subject = view, self._parts.box, self._parts.subject
            box = subject if view == "Subject" and subject is not None else box
            with self._server.atomic():
                camera.position, camera.look_at = (
                    viewpoint(box, *self._views[view]),
                    box.mean(axis=0),
                )


def _picture(capture: Capture, number: int) -> IntArray:
    """Frame `number` from 1, or at 0 an overview. A monochrome camera is linear, and looks dark."""
    frames = capture.frames
    if number:
        picture = viewable(frames[number - 1])
    else:
        picture = overlaid(frames) if capture.rig.is_plain else viewable(frames[middle_of(capture)])
    return picture if len(frames.shape) == 4 else np.asarray(cv2.LUT(picture, _GAMMA), np.uint8)


def _marked(picture: IntArray, ends: FloatArray) -> IntArray:
    """A frame with segments (N, 2, 2) drawn on it. Those from behind the camera are left out."""
    pixels = ends[(np.abs(ends) < 2**15).all(axis=(1, 2))].round().astype(np.int32)
    width = max(round(max(picture.shape) / _WIDTH), 1)
    cv2.polylines(picture, list(pixels), False, SKELETON, width, cv2.LINE_AA)
    return picture


def _waveforms(stages: Stages, chosen: int) -> str:
    """Every line's waveform, one below the other, with its pulses and its symbol."""
    (width, height), (count, columns) = _PLOT, stages.filtered.shape
    pitch = height / (count + 0.5)
    levels = pitch * (np.arange(count) + 1)
    heights = stages.filtered * (min(0.85 * pitch, 60) / max(stages.filtered.max(), 1))
    x = np.rint(np.arange(columns) * (10 * width / columns)).astype(int)
    y = np.rint(10 * levels[:, None] - 4 * np.rint(2.5 * heights)).astype(int)  # noise rounds away
    step = stages.filtered.size // _MOST_POINTS + 1

    points = np.stack(np.broadcast_arrays(x, y), axis=2)

    def path(line: int, which: Any) -> str:
        return " ".join(map(str, points[line, which].ravel().tolist()))

    # Most of a waveform is flat, and needs no points.
    bends = np.diff(y[:, ::step], 2, prepend=-(2**30), append=-(2**30)) != 0
    pulses = stages.pulses
    spans = zip(pulses.line.tolist(), pulses.start.tolist(), pulses.stop.tolist(), strict=True)
    return fill(
        "studio_waves.html",
        size=_PLOT,
        waves=[path(line, step * np.flatnonzero(bends[line])) for line in range(count)],
        chosen=chosen,
        pulses=[
            (x[start], path(line, slice(start, stop, step)), round(10 * levels[line]))
            for line, start, stop in spans
        ],
        symbols=stages.symbols,
    )
