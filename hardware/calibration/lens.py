"""The camera's intrinsics and distortion, from views of a board (Zhang's method, in OpenCV)."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import FloatArray
from ...core.errors import InputError
from ...core.rig import Camera
from .detection import Marks

LEAST_VIEWS = 3
LEAST_TURN = 5.0  # degrees between the two boards that differ most
MOST_ERROR = 1 / 400  # of the image's diagonal: 2 px at 640 × 480
GOOD_DOUBT, MOST_DOUBT = 0.01, 0.05  # of the focal length
GROUPS = 8

# From the plainest lens to the most general.
_MODELS = (
    cv2.CALIB_ZERO_TANGENT_DIST | cv2.CALIB_FIX_K2 | cv2.CALIB_FIX_K3,
    cv2.CALIB_ZERO_TANGENT_DIST | cv2.CALIB_FIX_K3,
    cv2.CALIB_FIX_K3,
    0,
)


class Pose(NamedTuple):
    """Where a board, or another camera, is in the camera's frame."""

    axes: FloatArray  # (3, 3): its x, y and normal, as rows
    origin: FloatArray

    def place(self, points: FloatArray) -> FloatArray:
        """Points of the board (N, 3) in the camera's frame."""
        return points @ self.axes + self.origin

    def then(self, outer: "Pose") -> "Pose":
        """This pose in the frame where its own frame has the pose `outer`."""
        return Pose(self.axes @ outer.axes, outer.place(self.origin))

    @property
    def inverse(self) -> "Pose":
        return Pose(self.axes.T, -self.axes @ self.origin)

    def moved(self, change: FloatArray) -> "Pose":
        """Turned about its origin by the rotation vector `change[:3]`, and shifted by the rest."""
        return Pose(Rotation.from_rotvec(change[:3]).apply(self.axes), self.origin + change[3:])

    def meet(self, rays: FloatArray) -> FloatArray:
        """Where the camera's `rays` (N, 3) meet the board's plane."""
        return rays * (self.origin @ self.axes[2] / (rays @ self.axes[2]))[:, None]


class Lens(NamedTuple):
    """A calibrated camera, in its own frame."""

    camera: Camera
    errors: dict[str, float]
    """The RMS reprojection error of each view that was used, in pixels."""
    replicas: list[Camera]
    """The same fit without each group of the data in turn: a jackknife."""

    @property
    def error(self) -> float:
        return float(np.sqrt(np.mean(np.square(list(self.errors.values())))))

    @property
    def doubt(self) -> FloatArray:
        """The standard errors of fx, fy, cx, cy, k1, k2, p1, p2 and k3."""
        return jackknife([(*each.focal, *each.centre, *each.distortion) for each in self.replicas])


def jackknife(replicas: Sequence[Sequence[float] | FloatArray]) -> FloatArray:
    """The standard error of an estimate, from its values without each group of the data."""
    return np.array(replicas).std(axis=0) * np.sqrt(len(replicas) - 1)


def camera_from(size: tuple[int, int], matrix: FloatArray, distortion: FloatArray) -> Camera:
    """A camera whose frame is the world's."""
    (fx, _, cx), (_, fy, cy), _ = matrix.tolist()
    if not (10 <= min(fx, fy) <= max(fx, fy) <= 1e6 and np.isfinite([cx, cy, *distortion]).all()):
        raise InputError("these views do not fix the focal length; tilt the board more")
    lens = {"focal": (fx, fy), "centre": (cx, cy), "distortion": distortion.tolist()}
    frame = {"position": (0, 0, 0), "rotation": np.eye(3).tolist()}
    return Camera.model_validate({"size": size} | lens | frame)


def locate(camera: Camera, marks: Marks) -> Pose:
    """The pose of the board that shows these marks."""
    lens = camera.matrix, camera.coefficients
    _, turn, origin = cv2.solvePnP(marks.points, marks.pixels, *lens)
    return Pose(np.asarray(cv2.Rodrigues(turn)[0], float).T, np.asarray(origin, float).ravel())


def misses(camera: Camera, marks: Marks) -> FloatArray:
    """How far each mark is from where the camera would see it, in pixels."""
    seen = camera.project(locate(camera, marks).place(marks.points))
    return np.nan_to_num(np.linalg.norm(seen - marks.pixels, axis=1), nan=1e3)


def sound_marks(camera: Camera, marks: Marks) -> Marks:
    """The marks less those that a stripe, a finger or glare has displaced."""
    for _ in range(3):
        miss = misses(camera, marks)
        keep = miss <= max(4 * np.median(miss), 0.5)
        if keep.all() or keep.sum() < 8:
            break
        marks = Marks(marks.points[keep], marks.pixels[keep])
    return marks


def calibrate_lens(
    views: Mapping[str, Marks], size: tuple[int, int], left_out: dict[str, str]
) -> Lens:
    """Fit a camera to named views. Those that disagree with the rest are added to `left_out`."""
    views = dict(views)
    while True:
        if len(views) < LEAST_VIEWS:
            raise InputError(f"the camera needs {LEAST_VIEWS} views of the board, not {len(views)}")
        camera = _fit(list(views.values()), size, _MODELS[2])[0]
        errors = {name: float(np.median(misses(camera, each))) for name, each in views.items()}
        worst = max(errors, key=errors.__getitem__)
        if errors[worst] <= max(4 * np.median(list(errors.values())), 0.5):
            break
        left_out[worst] = f"its marks are {errors[worst]:.1f} px off: blurred, bent or misread"
        del views[worst]
    camera = _fit([sound_marks(camera, each) for each in views.values()], size, _MODELS[2])[0]
    sound = [sound_marks(camera, each) for each in views.values()]
    _check_turn(camera, sound)
    named = dict(zip(views, sound, strict=True))
    ranked = _ranked_models(sound, size)
    best = _lens(named, *ranked[0])
    if best.doubt[0] > GOOD_DOUBT * best.camera.focal[0]:
        # Weak views cannot tell a rich model's terms from the focal length.
        lenses = [best, *(_lens(named, *each) for each in ranked[1:])]
        least = min(lens.doubt[0] for lens in lenses)
        best = next(lens for lens in lenses if lens.doubt[0] <= 2 * least)
    return checked(best)


def _lens(views: Mapping[str, Marks], camera: Camera, flags: int) -> Lens:
    errors, groups = _errors(camera, views), min(len(views), GROUPS)
    subsets = [[v for i, v in enumerate(views.values()) if i % groups != g] for g in range(groups)]
    return Lens(camera, errors, [_fit(each, camera.size, flags, camera)[0] for each in subsets])


def known_lens(camera: Camera, views: Mapping[str, Marks]) -> Lens:
    """A camera that was calibrated before, and is taken to be exact, if the views agree with it."""
    errors = _errors(camera, {name: sound_marks(camera, each) for name, each in views.items()})
    if (lens := Lens(camera, errors, [camera] * GROUPS)).error > MOST_ERROR * np.hypot(
        *camera.size
    ):
        raise InputError(f"the marks miss --lens by {lens.error:.1f} px; is it this camera's?")
    return lens


def _errors(camera: Camera, views: Mapping[str, Marks]) -> dict[str, float]:
    return {name: float(np.sqrt(np.mean(misses(camera, v) ** 2))) for name, v in views.items()}


def checked(lens: Lens) -> Lens:
    """The lens, unless it fits badly or is poorly fixed."""
    if lens.error > MOST_ERROR * np.hypot(*lens.camera.size):
        raise InputError(
            f"the marks miss the camera model by {lens.error:.1f} px; "
            "check that the board is flat, and square to the camera for the two-plane method"
        )
    if (doubt := lens.doubt[0] / lens.camera.focal[0]) > MOST_DOUBT:
        raise InputError(
            f"these views fix the focal length only to {100 * doubt:.0f} %; "
            "add views with the board tilted 20° to 40° in several directions"
        )
    return lens


def _check_turn(camera: Camera, views: Sequence[Marks]) -> None:
    normals = np.array([locate(camera, each).axes[2] for each in views])
    turn = np.degrees(np.arccos(min(np.abs(normals @ normals.T).min(), 1)))
    if turn < LEAST_TURN:
        raise InputError(
            f"the board faces the same way in every view, to within {turn:.1f}°, which cannot "
            "fix the focal length; tilt it 20° to 40° in several directions"
        )


def _ranked_models(views: Sequence[Marks], size: tuple[int, int]) -> list[tuple[Camera, int]]:
    """Each model's fit, by Bayesian information. Those that fold the image over come last."""
    count = 2 * sum(len(each.points) for each in views)
    ranked = []
    for flags in _MODELS:
        camera, error = _fit(views, size, flags)
        information = 2 * count * np.log(error + 1e-9)
        information += np.count_nonzero(camera.distortion) * np.log(count)
        ranked.append((_folds(camera), information, flags, camera))
    return [(camera, flags) for *_, flags, camera in sorted(ranked)]


def _folds(camera: Camera) -> bool:
    """Whether the distortion polynomial turns back before it reaches the image's corners."""
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * camera.size
    return not np.abs(camera.project(camera.rays(corners)) - corners).max() < 0.5


def _fit(
    views: Sequence[Marks], size: tuple[int, int], flags: int, start: Camera | None = None
) -> tuple[Camera, float]:
    points = [each.points.astype(np.float32) for each in views]
    pixels = [each.pixels.astype(np.float32) for each in views]
    guess = (start.matrix, np.array(start.distortion)) if start else (np.eye(3), np.zeros(5))
    flags |= cv2.CALIB_USE_INTRINSIC_GUESS if start else 0
    try:
        error, matrix, distortion, *_ = cv2.calibrateCamera(
            points, pixels, size, *guess, flags=flags
        )
    except cv2.error:
        raise InputError("these views do not fix the camera; tilt the board more") from None
    camera = camera_from(size, np.asarray(matrix, float), np.asarray(distortion, float).ravel())
    return camera, error
