"""What a bench can put before its camera: a subject, an empty room or a calibration board."""

from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, StrictBool, model_validator

from ...core.arrays import IntArray
from ...core.errors import InputError
from ...core.streams import stream
from ...core.validation import Section
from ...hardware.calibration.boards import Board
from ...scenes.geometry import build_rig
from ...scenes.scene import Scene, load_scene
from ...scenes.schema.settings import Settings
from ...sim.imaging.optics import ambient_electrons
from ...sim.scanner import VirtualScanner
from ...sim.shot import Shot
from ..bringup.holding import Hold
from ..calibration.rehearsal import board_mesh, photograph

HAND_METRES, HAND_DEGREES = 0.05, 5.0  # standard deviations
PAPER = 0.4  # of white: a board is lit at least so brightly
BOARD_DISTANCE = 1.5


class Sight(Section):
    """With neither a label nor a board, it is the scene's next subject."""

    label: str | None = Field(default=None, max_length=200)
    """A posture, `object`, or `nobody` for the empty room."""
    board: str | None = Field(default=None, max_length=200)
    hold: Hold | None = None
    """Unset, the board is on the camera's axis."""
    by_hand: StrictBool = False
    """Whether the board misses its hold, as a person's would."""

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if self.board is None and self.hold:
            raise ValueError("only a board is held at a place")
        if self.board is not None and self.label is not None:
            raise ValueError("give a label or a board, not both")
        return self


class Reel(NamedTuple):
    """A sight under each line of a scene, and in the dark."""

    frames: IntArray
    dark: IntArray
    label: str | None


def film(scene: Scene, sight: Sight, seed: int, index: int) -> Reel:
    """Each `index` gives another subject, or another error of the hand."""
    if sight.board is not None:
        shot = _of_board(scene.typical, sight, seed, index)
    elif sight.label == "nobody":
        shot = Shot(scene.typical, seed, index, subjects=())
    else:
        shot = VirtualScanner(_showing(scene, sight.label), seed).shot(index)
    dark = shot.off
    if dark is None:
        unlit = shot.settings.laser.model_copy(update={"power_mw": 0, "lines": 1})
        settings = shot.settings.model_copy(update={"laser": unlit})
        dark = Shot(settings, seed, index, subjects=()).frames[0]
    return Reel(shot.frames, dark, sight.board or sight.label or shot.subject.label)


def _showing(scene: Scene, label: str | None) -> Scene:
    """The scene with one subject, who has this label."""
    if label is None:
        return scene
    try:
        scene.typical.subject.check_label(label, scene.name)
    except ValueError as error:
        raise InputError(str(error)) from None
    return load_scene(scene, {"subject.labels": [label], "crowd": None, "people": []})


def _of_board(settings: Settings, sight: Sight, seed: int, index: int) -> Shot:
    board, camera = Board.parse(sight.board or ""), build_rig(settings).camera
    ahead = camera.position + BOARD_DISTANCE * np.array(camera.rotation[2])
    hold = sight.hold or Hold.of(ahead, np.array(camera.rotation[2]), camera)
    if sight.by_hand:
        hold = _by_hand(hold, stream(seed, index, "hand"))
    lift = max(0.002 - hold.corners(board, camera)[:, 2].min(), 0)  # it cannot sink into the floor
    mesh = board_mesh(board, np.add(hold.middle, (0, 0, lift)), hold.axes(camera))
    return photograph(_lit_for_a_board(settings), mesh, seed, index)


def _by_hand(hold: Hold, rng: np.random.Generator) -> Hold:
    shift, (swing, lean, roll) = rng.normal(0, HAND_METRES, 3), rng.normal(0, HAND_DEGREES, 3)
    if hold.lean >= 80:  # the floor keeps it level
        shift[2] = lean = 0
    angles = {"swing": hold.swing + swing, "lean": hold.lean + lean, "roll": hold.roll + roll}
    return hold.model_copy(update={"middle": tuple(hold.middle + shift)} | angles)


def _lit_for_a_board(settings: Settings) -> Settings:
    """With a halogen lamp, which passes any filter, if the room is too dark to see paper in."""

    def paper(lit: Settings) -> float:
        return ambient_electrons(lit, build_rig(lit).camera) / lit.sensor.white_e

    def changed(**keys: object) -> Settings:
        # Marks are located to a fraction of a pixel, so their edges must be drawn that finely.
        keys["antialiasing"] = max(settings.room.antialiasing, 8)
        return settings.model_copy(update={"room": settings.room.model_copy(update=keys)})

    if paper(settings) >= PAPER:
        return changed()
    lux = PAPER / paper(changed(lamp="halogen", ambient_lux=1))
    return changed(lamp="halogen", ambient_lux=lux)
