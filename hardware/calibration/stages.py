"""A turntable's axis or a linear stage's direction, from a board that rides on it.

Everything is in the camera's frame. The stage's poses need not be known: the board measures them.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import FloatArray
from ...core.errors import InputError
from ...core.rig import Camera
from ...core.stage import MotionStage
from .boards import Board
from .detection import Marks
from .lens import MOST_ERROR, Lens, Pose, jackknife, locate, sound_marks
from .registration import adjusted, labellings, reprojection, rms, worst_view

LEAST_VIEWS = 4
LEAST_TURN = 30.0  # degrees
LEAST_TRAVEL = 0.05  # of the board's distance
GOOD_TILT, MOST_TILT = 0.3, 2.0  # degrees
GOOD_OFFSET, MOST_OFFSET = 0.005, 0.03  # of the board's distance

StageKind = Literal["turntable", "linear"]


class StageFit(NamedTuple):
    """A stage, and the evidence for it. Each doubt is a standard error."""

    stage: MotionStage
    """Its origin is the axis's nearest point to the board's middle."""
    board: Pose
    """At the first view."""
    poses: FloatArray
    """Of each view, from the first: degrees or metres."""
    errors: dict[str, float]
    """The RMS reprojection error of each view that was used, in pixels."""
    tilt_doubt: float = 0
    """Degrees."""
    offset_doubt: float = 0
    """Metres, of a turntable's axis."""

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(self.board.origin))

    @property
    def step(self) -> float:
        """The median change of pose from one view to the next."""
        return float(np.median(np.diff(self.poses)))

    @property
    def is_weak(self) -> bool:
        return self.tilt_doubt > GOOD_TILT or self.offset_doubt > GOOD_OFFSET * self.distance

    def reversed(self) -> "StageFit":
        """The same motion, about or along the opposite direction."""
        stage = MotionStage.model_validate(
            dict(self.stage) | {"axis": (-self.stage.direction).tolist()}
        )
        return self._replace(stage=stage, poses=-self.poses)


def calibrate_stage(
    kind: StageKind, views: Mapping[str, Marks], lens: Lens, board: Board, left_out: dict[str, str]
) -> StageFit:
    """Fit one rigid motion to views in order. Those that disagree are added to `left_out`."""
    camera = lens.camera
    views = _labelled({name: sound_marks(camera, v) for name, v in views.items()}, camera, board)
    while True:
        if len(views) < LEAST_VIEWS:
            raise InputError(f"{kind}/ needs {LEAST_VIEWS} views of the board, not {len(views)}")
        fit = _fitted(camera, views, _guess(kind, camera, list(views.values()), board), board)
        if not (worst := worst_view(fit.errors)):
            break
        left_out[worst] = f"{fit.errors[worst]:.1f} px from the others' path: the board slipped"
        del views[worst]
    _check_motion(fit, camera)
    replicas, pixels = [], np.concatenate([each.pixels for each in views.values()])
    for group, replica in enumerate(lens.replicas):
        kept = np.arange(len(views)) % len(lens.replicas) != group
        some = {name: each for (name, each), keep in zip(views.items(), kept, strict=True) if keep}
        stage = _fitted(replica, some, fit._replace(poses=fit.poses[kept]), board).stage
        # An error in the principal point turns the lasers with the stage, and so does no harm.
        back = Rotation.align_vectors(camera.rays(pixels), replica.rays(pixels))[0]
        replicas.append(back.apply([stage.origin, stage.direction]))
    origins, axes = np.moveaxis(np.array(replicas), 1, 0)
    tilt = np.degrees(np.linalg.norm(jackknife(list(axes))))
    aside = list(np.cross(origins, fit.stage.direction))
    offset = np.linalg.norm(jackknife(aside)) * (kind == "turntable")
    if tilt > MOST_TILT or offset > MOST_OFFSET * fit.distance:
        raise InputError(
            f"the views in {kind}/ fix its axis only to {tilt:.1f}°"
            + f" and {1000 * offset:.1f} mm" * (kind == "turntable")
            + "; add more, over a longer travel"
        )
    return fit._replace(tilt_doubt=float(tilt), offset_doubt=float(offset))


def _labelled(views: Mapping[str, Marks], camera: Camera, board: Board) -> dict[str, Marks]:
    """A symmetric board's marks, named so that it turns least from each view to the next."""
    chosen, axes = {}, np.eye(3)
    for name, marks in views.items():
        options = labellings(camera, marks, board)
        chosen[name], pose = max(options, key=lambda each: np.vdot(each[1].axes, axes))
        axes = pose.axes
    return chosen


def _guess(kind: StageKind, camera: Camera, views: Sequence[Marks], board: Board) -> StageFit:
    poses = [locate(camera, each) for each in views]
    middles = np.array([pose.place(board.points.mean(axis=0)) for pose in poses])
    if kind == "linear":
        axis = np.linalg.svd(middles - middles.mean(axis=0))[2][0]
        axis *= np.sign((middles[-1] - middles[0]) @ axis) or 1
        origin, travel = middles[0], (middles - middles[0]) @ axis
    else:
        turns = Rotation.from_matrix([pose.axes.T @ poses[0].axes for pose in poses])
        steps = (turns[1:] * turns[:-1].inv()).as_rotvec(degrees=True)
        axis = np.linalg.svd(steps)[2][0]
        travel = np.cumsum([0, *steps @ axis])
        if np.ptp(travel) < LEAST_TURN:
            raise InputError(
                f"the board turns by only {np.ptp(travel):.0f}° in turntable/, which cannot fix "
                f"an axis; turn it through {LEAST_TURN:.0f}° at least, and 90° if you can"
            )
        # The axis is what every turn leaves in place.
        terms = np.vstack([*(np.eye(3) - turns.as_matrix()), axis])
        origin = middles[0] + np.linalg.lstsq(terms, np.append(middles - middles[0], 0))[0]
    if not np.abs(origin).max() < 100:
        raise InputError(f"the board's path in {kind}/ has no axis within 100 m")
    stage = MotionStage(kind=kind, origin=origin.tolist(), axis=axis.tolist())
    return StageFit(stage, poses[0], travel, {})


def _fitted(camera: Camera, views: Mapping[str, Marks], start: StageFit, board: Board) -> StageFit:
    """Bundle adjustment of the axis, the board's place on the stage, and the stage's poses."""
    across = np.linalg.svd(start.stage.direction[None])[2][1:]

    def model(values: FloatArray) -> StageFit:
        lean, slide, place, poses = np.split(values, [2, 4, 10])
        axis, origin = start.stage.direction + lean @ across, start.stage.origin + slide @ across
        stage = start.stage.model_copy(update={"axis": axis, "origin": origin})
        return StageFit(stage, start.board.moved(place), start.poses + np.append(0, poses), {})

    def misses(values: FloatArray) -> list[FloatArray]:
        stage, pose, travels = model(values)[:3]
        seen = zip(views.values(), travels, strict=True)
        return [reprojection(camera, stage.to_world(pose.place(v.points), t), v) for v, t in seen]

    values = adjusted(misses, 9 + len(views))
    fit = model(values)
    axis, middle = fit.stage.direction, fit.board.place(board.points.mean(axis=0))
    origin = fit.stage.origin + (middle - fit.stage.origin) @ axis * axis
    origin = origin if fit.stage.kind == "turntable" else middle
    stage = MotionStage(kind=fit.stage.kind, origin=origin.tolist(), axis=axis.tolist())
    return fit._replace(stage=stage, errors=dict(zip(views, map(rms, misses(values)), strict=True)))


def _check_motion(fit: StageFit, camera: Camera) -> None:
    kind, error = fit.stage.kind, float(np.median(list(fit.errors.values())))
    if error > MOST_ERROR * np.hypot(*camera.size) / 2:
        motion = "turn about one axis" if kind == "turntable" else "slide along one line"
        raise InputError(
            f"the board does not {motion} in {kind}/, by {error:.1f} px; fix it to the stage, and "
            "name the photographs in the order of their poses"
        )
    if kind == "linear" and np.ptp(fit.poses) < LEAST_TRAVEL * fit.distance:
        raise InputError(
            f"the board moves only {1000 * np.ptp(fit.poses):.1f} mm in linear/, which cannot fix "
            "a direction; move it across the view"
        )
    if kind == "linear" and (np.diff(fit.poses) < -0.02 * np.ptp(fit.poses)).any():
        raise InputError("the board goes both ways in linear/; name the photographs by rising pose")
