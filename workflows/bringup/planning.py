"""Where to ask for the board next, and which lines to light on it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.rig import Camera
from ...core.streams import stream
from ...core.triangulation import triangulate
from ...hardware.calibration.boards import Board
from ...hardware.calibration.detection import Marks
from ...hardware.calibration.lens import locate
from ...scenes.geometry import build_rig
from ...scenes.scene import Scene
from ...sim.shot import Shot
from ...sim.truth.maps import surfaces
from .holding import Hold

LEAST_PITCH = {"chess": 10, "circles": 12, "acircles": 8, "charuco": 24}  # pixels, to be found
MOST_FILL = 0.6  # of the picture's width or height
BORDER = 0.05  # of the picture, which is left for the errors of the rig and the hand
TURNS = 10, 35  # degrees
REACH = 0.1, 2.0  # metres up: of the board's lowest corner, and of its middle
ELBOW_ROOM = 0.4  # metres behind the board
HEAD = 2.0
KEY_LINES = 4  # at least
_CANDIDATES = 1500


class Planner:
    """Farthest-point sampling of the holds that suit a design, from those that were taken.

    A sheet is fixed only by stripes at several distances, so the same few lines are lit each time.
    """

    def __init__(self, design: Scene, board: Board) -> None:
        self.board, self.rig = board, build_rig(design.typical)
        camera = self.camera
        self._room = surfaces(Shot(design.typical, 0, 0, subjects=())).depth
        distance = design.varying.get(("subject", "distance"))
        ends = distance.extremes if distance else [design.typical.subject.distance]
        self.range = 0.9 * min(ends), 1.1 * max(ends)
        """The metres within which the design's subjects are."""
        paper = np.ptp(board.points[:, :2], axis=0) + 4 * board.pitch
        near = float(np.max(paper * camera.focal / camera.size)) / MOST_FILL
        legible = board.pitch * min(camera.focal) / LEAST_PITCH[board.kind]
        if legible < self.range[0] / 2:
            pitch = np.ceil(200 * board.pitch * self.range[0] / legible) * 5
            raise InputError(
                f"{board} is too small: the camera can read it to {legible:.1f} m, but subjects "
                f"start at {min(ends):.1f} m; use a pitch of about {pitch:.0f}mm"
            )
        self._depths = max(near, self.range[0] / 3), min(legible, self.range[1])
        self.key_lines = self._key_lines()
        self._holds = self._candidates()
        if len(self._holds) < 20:
            raise InputError(
                f"{board} fits in view, in reach and under the lines in too few places; "
                "use a board with fewer marks, or check the design with assess"
            )
        self._spread = np.array([self._features(hold) for hold in self._holds])

    @property
    def camera(self) -> Camera:
        return self.rig.camera

    def next(self, visited: Sequence[Hold]) -> Hold:
        """The first is the most central, and so the easiest."""
        if not visited:
            return self._holds[np.linalg.norm(self._spread - self._spread.mean(0), axis=1).argmin()]
        been = np.array([self._features(hold) for hold in visited])
        gaps = np.linalg.norm(self._spread[:, None] - been, axis=2).min(axis=1)
        return self._holds[gaps.argmax()]

    def on_the_floor(self, number: int) -> Hold:
        """The nearest place where the board lies wholly in view: to the left, then the right."""
        for ahead in np.arange(0.3, 10, 0.1):
            aside = 0.2 * ahead * (number % 3 - 1)
            level = np.array(self.camera.rotation)[[0, 2], :2]
            x, y = self.camera.position[:2] + np.array([aside, ahead]) @ level
            hold = Hold(middle=(float(x), float(y), 0), lean=90)
            if self._pixels(hold.corners(self.board, self.camera)) is not None:
                return hold
        raise InputError("the camera sees no floor; if it is level, give its --height")

    def hold_of(self, marks: Marks) -> Hold:
        """Where a board is that shows these marks, if the rig is as designed."""
        pose, axes = locate(self.camera, marks), np.array(self.camera.rotation)
        middle = pose.place(self.board.points.mean(axis=0)) @ axes + self.camera.position
        return Hold.of(middle, pose.axes[2] @ axes, self.camera)

    def lines_on(self, hold: Hold, margin: float) -> list[int]:
        """The key lines that should pass within `margin` pitches of the board's marks."""
        rig, lines = self.rig, self.key_lines
        rays = hold.corners(self.board, self.camera, margin) - rig.origins[lines, None]
        sines = np.vecdot(rays, rig.axes[lines, 1, None]) / np.linalg.norm(rays, axis=2)
        above = sines > np.sin(np.radians([[rig.sheets[n].cone] for n in lines]))
        return [n for n, sides in zip(lines, above, strict=True) if 0 < sides.sum() < 4]

    @cached_property
    def probes(self) -> tuple[IntArray, FloatArray]:
        """The lines and pixels of points all through the space where subjects are."""
        rig, rng = self.rig, stream(0, 0, "probes")
        lines, pixels = rng.integers(rig.lines, size=20_000), rng.random((20_000, 2))
        pixels = (BORDER + (1 - 2 * BORDER) * pixels) * rig.camera.size
        points = triangulate(rig, lines, pixels)
        away = np.linalg.norm(points[:, :2] - rig.camera.position[:2], axis=1)
        inside = (self.range[0] < away) & (away < self.range[1])
        chosen = np.flatnonzero(inside & (points[:, 2] > 0) & (points[:, 2] < HEAD))[:500]
        if len(chosen) < 3:
            raise InputError("no line lights a subject that the camera sees; try assess")
        return lines[chosen], pixels[chosen]

    def _key_lines(self) -> list[int]:
        """So close that one crosses the board at its farthest."""
        rig = self.rig
        leans = np.radians([[sheet.cone] for sheet in rig.sheets])
        first, last = (rig.axes[:, 2] * np.cos(leans) + rig.axes[:, 1] * np.sin(leans))[[0, -1]]
        sweep = np.arccos(np.clip(first @ last, -1, 1))
        board = np.ptp(self.board.points[:, :2], axis=0).min() / self._depths[1]
        count = np.clip(np.ceil(sweep / board) + 1, min(KEY_LINES, rig.lines), rig.lines)
        return np.linspace(0, rig.lines - 1, int(count)).round().astype(int).tolist()

    def _candidates(self) -> list[Hold]:
        rng, camera, (near, far) = stream(0, 0, "holds"), self.camera, self._depths
        if near >= far:
            return []
        rays = camera.rays(rng.uniform(0, camera.size, (_CANDIDATES, 2)))
        middles = camera.position + rays * rng.uniform(near, far, (_CANDIDATES, 1))
        turns = rng.uniform(*TURNS, (_CANDIDATES, 2)) * rng.choice([-1, 1], (_CANDIDATES, 2))
        holds = []
        for middle, (swing, lean) in zip(middles.round(1), 5 * (turns / 5).round(), strict=True):
            if REACH[0] < middle[2] <= REACH[1]:
                up = camera.position - middle  # a board far below the camera must lean back
                down = np.arctan2(up[2], np.hypot(up[0], up[1]))
                if abs(lean - np.degrees(down)) <= TURNS[1]:
                    holds.append(Hold(middle=middle.tolist(), swing=swing, lean=lean))
        return [hold for hold in holds if self._is_free(hold) and self.lines_on(hold, -0.5)]

    def _is_free(self, hold: Hold) -> bool:
        corners = hold.corners(self.board, self.camera)
        if corners[:, 2].min() < REACH[0] or (pixels := self._pixels(corners)) is None:
            return False
        behind = self._room[pixels[:, 1], pixels[:, 0]] - self.camera.local(corners)[:, 2]
        return bool(behind[:2].min() > ELBOW_ROOM and behind.min() > 0)

    def _pixels(self, corners: FloatArray) -> IntArray | None:
        """None unless all of them are well within the picture."""
        shares = self.camera.project(corners) / self.camera.size
        is_in_view = ((shares > BORDER) & (shares < 1 - BORDER)).all()
        return (shares * self.camera.size).astype(int) if is_in_view else None

    def _features(self, hold: Hold) -> list[float]:
        """Each spans about 1, but the distance, which counts for most."""
        x, y, depth = self.camera.local(np.array([hold.middle]))[0]
        place = np.array([x, y]) / depth * self.camera.focal / self.camera.size
        near, far = self._depths
        turns = np.array([hold.swing, hold.lean]) / (2 * TURNS[1])
        return [*(1.5 * place), 1.5 * depth / (far - near), *(0.6 * turns)]
