"""Several cameras in one frame of reference, by bundle adjustment of boards that they share."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from ...core.arrays import FloatArray
from ...core.errors import InputError
from ...core.rig import Camera
from .boards import Board
from .detection import Marks
from .lens import MOST_ERROR, Lens, Pose, jackknife, locate, sound_marks

LEAST_SHARED = 3
MOST_SHARED = 60
GOOD_DOUBT, MOST_DOUBT = 0.005, 0.03  # of the boards' distance
_SAME = Pose(np.eye(3), np.zeros(3))

Sightings = dict[str, dict[int, Marks]]
"""For each place of the board, its marks as each camera saw them."""


class Registration(NamedTuple):
    """Where each camera is in the frame of camera 0. Each doubt is a standard error."""

    cameras: list[Pose]
    errors: dict[str, float]
    """The RMS reprojection error of each shared view that was used, in pixels."""
    doubts: FloatArray
    """(cameras,) metres: of a point on the boards, as that camera measures it against camera 0."""
    distance: float
    """The boards' median distance from the cameras."""


def labellings(camera: Camera, marks: Marks, board: Board) -> list[tuple[Marks, Pose]]:
    """Each way to name the marks of a board that is seen from its front, with the pose then."""
    if board.kind == "charuco":
        return [(marks, locate(camera, marks))]
    middle, places, found = board.points.mean(axis=0), KDTree(board.points), []
    for side, angle in product((1, -1), (0, 90, 180, 270)):
        turn = Rotation.from_euler("z", angle, degrees=True).as_matrix() * [side, 1, 1]
        if np.max(places.query((board.points - middle) @ turn + middle)[0]) < board.pitch / 100:
            named = Marks((marks.points - middle) @ turn + middle, marks.pixels)
            found.append((named, locate(camera, named)))
    # A detector may count a symmetric grid as if from behind.
    return [each for each in found if each[1].axes[2] @ each[1].origin > 0] or found


def reprojection(camera: Camera, points: FloatArray, marks: Marks) -> FloatArray:
    """How far `points` appear from their marks (N, 2), in pixels."""
    return np.nan_to_num(camera.project(points) - marks.pixels, nan=1e3)


def rms(misses: FloatArray) -> float:
    return float(np.sqrt(np.mean(np.vecdot(misses, misses))))


def adjusted(misses: Callable[[FloatArray], Sequence[FloatArray]], count: int) -> FloatArray:
    """The `count` changes to a model that make its `misses` least, with large ones discounted."""

    def residuals(values: FloatArray) -> FloatArray:
        return np.concatenate(misses(values)).ravel()

    start = np.zeros(count)
    return least_squares(residuals, start, loss="soft_l1", f_scale=0.3, x_scale=0.1, max_nfev=25).x


def worst_view(errors: Mapping[str, float]) -> str | None:
    """The view that disagrees with the rest, if one does."""
    worst = max(errors, key=errors.__getitem__)
    return worst if errors[worst] > max(4 * np.median(list(errors.values())), 0.7) else None


def register(
    lenses: Sequence[Lens],
    views: Sequence[Mapping[str, Marks]],
    board: Board,
    left_out: dict[str, str],
) -> Registration:
    """Views of one name show the board in one place. Any that disagree are added to `left_out`."""
    cameras, shared = [lens.camera for lens in lenses], defaultdict[str, dict[int, Marks]](dict)
    for number, own in enumerate(views):
        for name, marks in own.items():
            shared[name][number] = sound_marks(cameras[number], marks)
    left_out |= {name: "no other camera found it" for name, seen in shared.items() if len(seen) < 2}
    # In this order, the jackknife takes a pair's views away one at a time.
    names = sorted(shared.keys() - left_out.keys(), key=lambda name: (list(shared[name]), name))
    if len(names) > MOST_SHARED:
        raise InputError(f"shared/ has {len(names)} views; the limit is {MOST_SHARED}")
    sightings = {name: shared[name] for name in names}
    while True:
        poses = _chained(cameras, sightings, board)
        poses, errors = _bundled(cameras, sightings, poses)
        if not (worst := worst_view(errors)):
            break
        left_out[worst] = f"the cameras disagree by {errors[worst]:.1f} px: the board moved"
        del sightings[worst]
    if (error := np.median(list(errors.values()))) > MOST_ERROR * np.hypot(*cameras[0].size) / 2:
        raise InputError(
            f"the cameras disagree about shared/ by {error:.1f} px; photographs of one name must "
            "show the board in one place, and no camera may move"
        )
    doubts, distance = _doubts(lenses, sightings, poses)
    if doubts.max() > MOST_DOUBT * distance:
        raise InputError(
            f"shared/ places camera {doubts.argmax()} only to {1000 * doubts.max():.0f} mm; add "
            "views, with the board nearer or larger and tilted in several directions"
        )
    return Registration(poses, errors, doubts, distance)


def _chained(cameras: Sequence[Camera], sightings: Sightings, board: Board) -> list[Pose]:
    """A first pose for each camera, along the best links. This makes the marks' names agree."""
    options = {
        name: {n: labellings(cameras[n], marks, board) for n, marks in seen.items()}
        for name, seen in sightings.items()
    }
    poses = {0: _SAME}
    while unplaced := [n for n in range(len(cameras)) if n not in poses]:
        links = {
            (old, new): [
                (each[old], each[new]) for each in options.values() if {old, new} <= {*each}
            ]
            for old, new in product(poses, unplaced)
        }
        (old, new), pairs = max(links.items(), key=lambda link: len(link[1]))
        if len(pairs) < LEAST_SHARED:
            raise InputError(
                f"camera {new} shares {len(pairs)} views with the cameras that are linked to "
                f"camera 0; put {LEAST_SHARED} or more in shared/, under the same names"
            )
        poses[new] = _link([([p for _, p in a], [p for _, p in b]) for a, b in pairs]).then(
            poses[old]
        )
    for name, seen in options.items():
        axes = next(each[0][1].then(poses[n]).axes for n, each in seen.items())
        for n, each in seen.items():
            likeness = [np.vdot(pose.then(poses[n]).axes, axes) for _, pose in each]
            sightings[name][n] = each[int(np.argmax(likeness))][0]
    return [poses[n] for n in range(len(cameras))]


def _link(pairs: Sequence[tuple[list[Pose], list[Pose]]]) -> Pose:
    """The second camera in the first's frame: of all that the views allow, the one they share."""
    allowed = [[pose.inverse.then(first[0]) for pose in second] for first, second in pairs]

    def discord(guess: Pose) -> float:
        each = ([np.linalg.norm(guess.axes - pose.axes) for pose in view] for view in allowed)
        return float(np.quantile(list(map(min, each)), 0.6))

    return min((pose for view in allowed for pose in view), key=discord)


def _bundled(
    cameras: Sequence[Camera], sightings: Sightings, start: Sequence[Pose]
) -> tuple[list[Pose], dict[str, float]]:
    """Bundle adjustment by variable projection, so that only the cameras are unknowns."""
    located = {
        name: {n: locate(cameras[n], marks) for n, marks in seen.items()}
        for name, seen in sightings.items()
    }

    def model(values: FloatArray) -> list[Pose]:
        changes = zip(start[1:], values.reshape(-1, 6), strict=True)
        return [_SAME, *(pose.moved(change) for pose, change in changes)]

    def misses(values: FloatArray) -> list[FloatArray]:
        poses = model(values)
        return [_view_misses(cameras, poses, sightings[name], located[name]) for name in sightings]

    values = adjusted(misses, 6 * (len(cameras) - 1))
    return model(values), dict(zip(sightings, map(rms, misses(values)), strict=True))


def _view_misses(
    cameras: Sequence[Camera], poses: Sequence[Pose], seen: dict[int, Marks], own: dict[int, Pose]
) -> FloatArray:
    """The misses of one view, once a Gauss-Newton step has put its board where it fits best."""
    first, terms, misses = next(iter(seen)), [], []
    board = own[first].then(poses[first])
    for n, marks in seen.items():
        points = board.place(marks.points)
        local = poses[n].inverse.place(points)
        misses.append(reprojection(cameras[n], local, marks).ravel())
        # How a pixel follows its point, as for a pinhole, and the point the board's turn and shift.
        x, y, z = local.T
        slopes = np.transpose([[z, 0 * z, -x], [0 * z, z, -y]] / z**2, (2, 0, 1))
        slopes = np.array(cameras[n].focal)[:, None] * slopes @ poses[n].axes
        arms = (points - board.origin)[:, None]
        terms.append(np.concatenate([np.cross(arms, slopes), slopes], axis=2).reshape(-1, 6))
    jacobian, miss = np.concatenate(terms), np.concatenate(misses)
    return (miss - jacobian @ np.linalg.lstsq(jacobian, miss)[0]).reshape(-1, 2)


def _doubts(
    lenses: Sequence[Lens], sightings: Sightings, poses: Sequence[Pose]
) -> tuple[FloatArray, float]:
    """By a jackknife: how far each camera's idea of the boards' middle moves against camera 0's."""
    boards = [(n, marks) for seen in sightings.values() for n, marks in seen.items()]
    places = [locate(lenses[n].camera, marks).place(marks.points).mean(0) for n, marks in boards]
    middle = np.mean([poses[n].place(p) for (n, _), p in zip(boards, places, strict=True)], axis=0)
    groups, clouds = min(len(lens.replicas) for lens in lenses), []
    for group in range(groups):
        cameras = [lens.replicas[group] for lens in lenses]
        some = {k: seen for n, (k, seen) in enumerate(sightings.items()) if n % groups != group}
        moved, points = _bundled(cameras, some, poses)[0], []
        for lens, camera, pose, other in zip(lenses, cameras, poses, moved, strict=True):
            points.append(other.place(_remeasured(pose.inverse.place(middle), lens.camera, camera)))
        clouds.append(np.subtract(points, points[0]))
    distance = float(np.median(np.linalg.norm(places, axis=1)))
    return np.linalg.norm(jackknife(clouds), axis=1), distance


def _remeasured(point: FloatArray, camera: Camera, other: Camera) -> FloatArray:
    """Where another calibration of a camera would put a board that this one puts at `point`."""
    pixel = point[:2] / point[2] * camera.focal + camera.centre
    depth = point[2] * other.focal[0] / camera.focal[0]
    return np.append((pixel - other.centre) / other.focal, 1) * depth
