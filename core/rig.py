"""The geometry of a scanner: cameras in OpenCV's model, a sheet for each line, and any stage."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import cv2
import numpy as np
import tomli_w
from pydantic import (
    BeforeValidator,
    Field,
    SerializerFunctionWrapHandler,
    StrictBool,
    model_serializer,
    model_validator,
)

from .arrays import FloatArray
from .errors import InputError
from .io.files import check_version, writing
from .stage import MotionStage
from .validation import Count, Number, Point, Section, plain, read_toml, validate

FORMAT = 2
MAX_CAMERAS = 64
MAX_LINES = 1024
MAX_SIDE = 8192

Side = Annotated[Count, Field(ge=16, le=MAX_SIDE), BeforeValidator(plain)]
Focal = Annotated[Number, Field(ge=10, le=1e6)]
Pixel = Annotated[Number, Field(ge=-1e6, le=1e6)]
Coefficient = Annotated[Number, Field(ge=-1e12, le=1e12)]  # a long lens's k3 can be millions
Distortion = tuple[Coefficient, Coefficient, Coefficient, Coefficient, Coefficient]
SensorTilt = Annotated[Number, Field(ge=-60, le=60)]


class _Versioned(Section):
    """A table whose later keys are written only if set, so that most files stay at version 1."""

    later_keys: ClassVar[tuple[str, ...]] = ()

    def _unset(self) -> list[str]:
        fields = type(self).model_fields
        return [key for key in self.later_keys if getattr(self, key) == fields[key].default]

    @property
    def _is_extended(self) -> bool:
        return len(self._unset()) < len(self.later_keys)

    def _as_stored(self, tables: dict[str, Any]) -> dict[str, Any]:
        unset = self._unset()
        return {key: value for key, value in tables.items() if key not in unset}

    @model_serializer(mode="wrap")
    def _serialize(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return self._as_stored(serialize(self))


class Camera(_Versioned):
    """x right, y down, z forward; pixel centres at whole numbers."""

    later_keys = "rational", "prism", "tilt", "mirrored"

    size: tuple[Side, Side]
    """Width and height, in pixels."""
    focal: tuple[Focal, Focal]
    """fx and fy, in pixels."""
    centre: tuple[Pixel, Pixel]
    """cx and cy, in pixels."""
    distortion: Distortion = (0, 0, 0, 0, 0)
    """k1, k2, p1, p2 and k3."""
    rational: tuple[Coefficient, Coefficient, Coefficient] = (0, 0, 0)
    """k4, k5 and k6, of the rational model."""
    prism: tuple[Coefficient, Coefficient, Coefficient, Coefficient] = (0, 0, 0, 0)
    """s1 to s4, of the thin-prism model."""
    tilt: tuple[SensorTilt, SensorTilt] = (0, 0)
    """The sensor's Scheimpflug tilt, tauX and tauY, in degrees. OpenCV has them in radians."""
    mirrored: Annotated[StrictBool, BeforeValidator(plain)] = False
    """Whether it delivers mirror images. They are flipped left to right as they enter a capture."""
    position: Point
    """The centre of projection in the world."""
    rotation: tuple[Point, Point, Point]
    """The camera's x, y and z axes in the world: the rows of the world-to-camera rotation."""

    @model_validator(mode="after")
    def _is_a_rotation(self) -> Self:
        axes = np.array(self.rotation)
        if np.abs(axes @ axes.T - np.eye(3)).max() > 1e-3 or np.linalg.det(axes) < 0:
            raise ValueError("rotation must hold three right-handed unit axes at right angles")
        return self

    @property
    def matrix(self) -> FloatArray:
        """OpenCV's 3 × 3 camera matrix."""
        (fx, fy), (cx, cy) = self.focal, self.centre
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])

    @property
    def coefficients(self) -> FloatArray:
        """OpenCV's `distCoeffs`: 5, 8, 12 or 14 of them, the fewest that hold this lens."""
        if not (any(self.rational) or any(self.prism) or any(self.tilt)):
            return np.array(self.distortion, float)
        every = np.array([*self.distortion, *self.rational, *self.prism, *np.radians(self.tilt)])
        return every[: 14 if any(self.tilt) else 12 if any(self.prism) else 8]

    @staticmethod
    def lens_keys(coefficients: Sequence[float] | FloatArray) -> dict[str, Any]:
        """OpenCV's `distCoeffs`, up to 14 of them, as the keys of a camera."""
        given = np.ravel(coefficients).astype(float)
        if len(given) > 14:
            raise InputError(f"OpenCV's model has up to 14 coefficients, not {len(given)}")
        radial, rational, prism, tilt = np.split(np.pad(given, (0, 14 - len(given))), [5, 8, 12])
        parts = {"distortion": radial, "rational": rational, "prism": prism}
        return {key: tuple(v.tolist()) for key, v in (parts | {"tilt": np.degrees(tilt)}).items()}

    def local(self, points: FloatArray) -> FloatArray:
        """World points (N, 3) in the camera's frame."""
        return (np.asarray(points, float) - self.position) @ np.transpose(self.rotation)

    def project(self, points: FloatArray) -> FloatArray:
        """Pixels (N, 2) of world points (N, 3). A point behind the camera gives NaN."""
        local = self.local(points)
        local[local[:, 2] <= 0] = np.nan
        if not self.coefficients.any() or not len(local):
            return local[:, :2] / local[:, 2:] * self.focal + self.centre
        still, lens = np.zeros(3), (self.matrix, self.coefficients)
        return np.asarray(cv2.projectPoints(local, still, still, *lens)[0], float).reshape(-1, 2)

    def normalized(self, pixels: FloatArray) -> FloatArray:
        """(x/z, y/z) in the camera's frame for each of `pixels` (N, 2), distortion removed."""
        pixels = np.asarray(pixels, float)
        if not self.coefficients.any() or not len(pixels):
            # NumPy is slow along an axis of two, so each coordinate is taken by itself.
            each = zip(pixels.T, self.centre, self.focal, strict=True)
            return np.stack([(values - centre) / focal for values, centre, focal in each], axis=-1)
        until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-5)
        # OpenCV 5 merged undistortPointsIter into undistortPoints.
        undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
        lens = (self.matrix, self.coefficients)
        found = undistort(pixels[:, None], *lens, R=np.eye(3), P=np.eye(3), criteria=until)
        return np.asarray(found, float)[:, 0]

    def rays(self, pixels: FloatArray) -> FloatArray:
        """World directions (N, 3) through `pixels` (N, 2), scaled to unit depth."""
        axes = np.array(self.rotation)
        return self.normalized(pixels) @ axes[:2] + axes[2]


class Sheet(_Versioned):
    """The light of one line: the rays from `origin` that lean `cone` degrees towards `normal`.

    At zero that is a plane. Otherwise it is the cone that a spinning mirror draws.
    """

    later_keys = "laser", "cameras"

    origin: Point
    normal: Point
    """The plane's normal, or the cone's axis."""
    forward: Point
    """The middle of the fan."""
    fan: Number = Field(default=60, ge=0.1, le=170)
    """The fan's full angle about `normal`, in degrees."""
    cone: Number = Field(default=0, ge=-85, le=85)
    laser: Count = Field(default=0, ge=0, lt=MAX_LINES)
    """Which laser draws it."""
    cameras: tuple[Annotated[Count, Field(ge=0)], ...] = Field(default=(), max_length=MAX_CAMERAS)
    """The cameras that film it. If none is named, they all do."""

    @model_validator(mode="after")
    def _spans_a_sheet(self) -> Self:
        (a, b, c), (x, y, z) = self.normal, self.forward
        if abs(b * z - c * y) + abs(c * x - a * z) + abs(a * y - b * x) < 1e-6:
            raise ValueError("normal and forward must be two different directions")
        return self


class Rig(_Versioned):
    """A calibrated scanner, real or simulated."""

    later_keys = "other_cameras", "stage"

    camera: Camera
    """Camera 0."""
    other_cameras: tuple[Camera, ...] = Field(default=(), max_length=MAX_CAMERAS - 1)
    """Cameras 1, 2 and so on."""
    sheets: tuple[Sheet, ...] = Field(min_length=1, max_length=MAX_LINES)
    """One for each line, in the order of the lines."""
    floor: StrictBool = True
    """Whether z = 0 is the floor. If not, the world is only the camera's frame."""
    stage: MotionStage | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_format(cls, values: Any) -> Any:
        if not isinstance(values, dict) or "format" not in values:
            return values
        if values["format"] not in range(1, FORMAT + 1):
            raise ValueError(f"format must be from 1 to {FORMAT}, not {values['format']!r:.20}")
        return {key: value for key, value in values.items() if key != "format"}

    @model_validator(mode="after")
    def _cameras_and_sheets_match(self) -> Self:
        count = len(self.cameras)
        for line, sheet in enumerate(self.sheets):
            if max(sheet.cameras, default=0) >= count:
                raise ValueError(f"sheets[{line}].cameras must be from 0 to {count - 1}")
        for camera in range(count):
            if not self.seen_by(camera):
                raise ValueError(f"camera {camera} films no sheet: name it in a sheet's cameras")
        return self

    def _as_stored(self, tables: dict[str, Any]) -> dict[str, Any]:
        # Stored files are compared by their text, and most of them have no such key.
        if self.floor:
            tables.pop("floor", None)
        if self.stage and self.stage.radius is None:  # TOML has no null
            tables.get("stage", {}).pop("radius", None)
        return {"format": self.format} | super()._as_stored(tables)

    @property
    def format(self) -> int:
        """The earliest version of the file that can hold this rig."""
        return 2 if any(each._is_extended for each in (self, self.camera, *self.sheets)) else 1

    def __hash__(self) -> int:
        # Rigs are cache keys in every scan, and hashing each of the sheets is slow.
        return hash((self.camera, len(self.sheets), self.sheets[0], self.sheets[-1]))

    def __repr__(self) -> str:
        cameras = f"{len(self.cameras)} cameras" if self.other_cameras else "camera"
        stage = f", {self.stage.kind} stage" if self.stage else ""
        return "<Rig: {} lines, {} of {}×{}{}>".format(
            self.lines, cameras, *self.camera.size, stage
        )

    @property
    def lines(self) -> int:
        return len(self.sheets)

    @property
    def cameras(self) -> tuple[Camera, ...]:
        return self.camera, *self.other_cameras

    @property
    def lasers(self) -> tuple[tuple[int, ...], ...]:
        """The lines of each laser."""
        lines: dict[int, list[int]] = {}
        for line, sheet in enumerate(self.sheets):
            lines.setdefault(sheet.laser, []).append(line)
        return tuple(map(tuple, lines.values()))

    @property
    def is_plain(self) -> bool:
        """Whether it has one camera and no stage."""
        return not (self.other_cameras or self.stage)

    def seen_by(self, camera: int) -> tuple[int, ...]:
        """The lines that a camera films."""
        each = enumerate(self.sheets)
        return tuple(line for line, sheet in each if camera in (sheet.cameras or (camera,)))

    def head(self, camera: int = 0, lines: Sequence[int] | None = None) -> "Rig":
        """A plain rig of one camera and some `lines`, by default all that it films.

        Its lines count from 0, in that order.
        """
        chosen = self.seen_by(camera) if lines is None else lines
        sheets = (Sheet(**dict(self.sheets[n]) | {"laser": 0, "cameras": ()}) for n in chosen)
        return Rig(camera=self.cameras[camera], sheets=tuple(sheets), floor=self.floor)

    @cached_property
    def _frames(self) -> bytes:
        # Bytes, since pydantic compares cached values too, and arrays have no truth value.
        normal = np.array([sheet.normal for sheet in self.sheets], float)
        side = np.cross([sheet.forward for sheet in self.sheets], normal)
        axes = np.stack([side, normal, np.cross(normal, side)], axis=1)
        return (axes / np.linalg.norm(axes, axis=2, keepdims=True)).tobytes()

    @property
    def axes(self) -> FloatArray:
        """Each sheet's unit vectors (lines, 3, 3): sideways, normal and forward."""
        return np.frombuffer(self._frames).reshape(-1, 3, 3)

    @property
    def origins(self) -> FloatArray:
        """Where each sheet starts (lines, 3)."""
        return np.array([sheet.origin for sheet in self.sheets], float)

    @cached_property
    def vertical(self) -> bool:
        """Whether the stripes run down camera 0's image rather than across it."""
        sideways = self.axes[list(self.seen_by(0)), 0]
        right, down, _ = np.abs(sideways @ np.transpose(self.camera.rotation)).sum(axis=0)
        return bool(down > right)

    def check_plain(self, job: str) -> None:
        """Refuse a rig with a stage or several cameras for a `job` that needs one still camera."""
        if not self.is_plain:
            has = f"a {self.stage.kind} stage" if self.stage else f"{len(self.cameras)} cameras"
            raise InputError(f"{job} needs one camera and no stage, but the rig has {has}")

    def check_floor(self) -> None:
        """Refuse a rig that cannot tell heights, as recognizing and training need to."""
        self.check_plain("recognizing postures")
        if not self.floor:
            raise InputError(
                "the rig has no floor, and postures are read from heights above it: calibrate "
                "again with photographs in floor/ or empty/, or with --height for a level camera"
            )

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a rig file, but for its `[hardware]` table, which is not geometry."""
        tables = read_toml(Path(path))
        tables.pop("hardware", None)
        check_version(tables.get("format", FORMAT), FORMAT, path, oldest=1)
        return validate(cls, tables, path)

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write a rig file. One that is replaced keeps its `[hardware]` table."""
        tables = self.model_dump(exclude_none=True)
        with writing(Path(path), force) as draft:
            with suppress(InputError, KeyError):  # there is no old rig file, or no such table
                tables["hardware"] = read_toml(Path(path))["hardware"]
            draft.write_text(tomli_w.dumps(tables), encoding="utf-8")
