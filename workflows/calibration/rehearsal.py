"""Synthetic calibration photographs, to try a board and its poses before building."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.capture import ALL_LINES, LASER_OFF, Capture
from ...core.errors import InputError
from ...core.frames import lazy_frames
from ...core.io.images import encode_image
from ...core.labels import Part
from ...core.rig import Rig
from ...core.streams import stream
from ...core.triangulation import triangulate
from ...hardware.calibration.boards import Board
from ...scenes.geometry import build_rig
from ...scenes.scene import Scene
from ...scenes.schema.room import SurfaceSettings
from ...scenes.schema.settings import Settings
from ...scenes.schema.stage import StageSettings
from ...scenes.schema.subjects.subject import SubjectSettings
from ...sim.meshes.mesh import Material, Mesh
from ...sim.moving.shot import MovingShot
from ...sim.shot import Shot
from ...sim.subjects import Subject

_PAPER, _INK = Material.WALL, Material.SHOES
_SCALE = {"chess": 2, "charuco": 168, "circles": 48, "acircles": 48}
_TRIES = 2000
_STAGE_VIEWS, _SHARED_VIEWS = 9, 4
_PAPER_THICKNESS = np.array([0, 0, 1e-4])


def board_mesh(board: Board, middle: FloatArray, axes: FloatArray) -> Mesh:
    """A board in the world. `axes` are its right and its down, as rows."""
    flat, inked = _rectangles(board)
    faces = (4 * np.arange(len(inked))[:, None, None] + [[0, 1, 2], [0, 2, 3]]).reshape(-1, 3)
    mesh = Mesh.uniform(middle + flat @ axes, faces, Part.OBJECT, _PAPER)
    mesh.materials[np.repeat(inked, 2)] = _INK
    return mesh


@lru_cache(maxsize=1)
def _rectangles(board: Board) -> tuple[FloatArray, BoolArray]:
    """A board's runs of one colour: their corners (4 N, 2) from its middle, and which are ink."""
    scale = _SCALE[board.kind]
    picture = board.picture(scale)
    edges = np.flatnonzero([True, *(picture[1:] != picture[:-1]).any(axis=1), True])
    band, first = np.nonzero(np.diff(picture[edges[:-1]].astype(int), prepend=-1))
    end = np.where(np.roll(first, -1) > first, np.roll(first, -1), picture.shape[1])
    top, bottom = edges[band], edges[band + 1]
    corners = np.transpose([[first, top], [end, top], [end, bottom], [first, bottom]], (2, 0, 1))
    flat = (corners.reshape(-1, 2) - np.array(picture.shape[::-1]) / 2) * board.pitch / scale
    return flat, picture[top, first] < 128


def photograph(settings: Settings, mesh: Mesh, seed: int = 0, index: int = 0) -> Shot:
    """A scan of a board, held still, with neither the scene's subject nor its furniture."""
    return Shot(_bare(settings), seed, index, [_subject(mesh)])


def _subject(mesh: Mesh) -> Subject:
    return Subject((mesh,), None, "board", (0, 0), 0)


def _bare(settings: Settings) -> Settings:
    _check_lit(settings)
    # Paper and ink borrow two materials, whose colours in the scene could hide the pattern.
    usual = SurfaceSettings()
    bare = {
        "subject": SubjectSettings(),
        "room": settings.room.model_copy(update={"furniture": ()}),
        "surface": settings.surface.model_copy(update={"wall": usual.wall, "shoes": usual.shoes}),
    }
    return settings.model_copy(update=bare)


def _check_lit(settings: Settings) -> None:
    if not settings.room.ambient_lux:
        raise InputError("a board cannot be seen in the dark: set room.ambient_lux")


def rehearse(
    scene: Scene,
    board: Board,
    folder: Path,
    lines: Sequence[int],
    views: int = 20,
    poses: int = 4,
    depths: tuple[float, float] = (1.5, 3.5),
    seed: int = 0,
) -> None:
    """Fill a new calibration folder: `views` of the board alone, and `poses` in each of `lines`.

    Boards are held `depths` metres from the camera. A still scanner's `empty/` gets the empty room.
    One with a projector, a stage or several cameras gets `floor/`, and what it needs besides.
    """
    settings, rng = scene.typical, stream(seed, 0, "board poses")
    rig = build_rig(settings)
    # Marks are located to a fraction of a pixel, so their edges must be drawn that finely.
    room: dict[str, Any] = {"antialiasing": max(settings.room.antialiasing, 8)}
    is_lifted = rig.stage is not None and rig.stage.carries == "heads"
    room |= {"floor": False} if is_lifted else {}  # the heads may start at its level
    settings = settings.model_copy(update={"room": settings.room.model_copy(update=room)})
    _check_lit(settings)
    if not all(0 <= line < rig.lines for line in lines):
        raise InputError(f"lines must be from 0 to {rig.lines - 1}, not {list(lines)}")
    if folder.exists():
        raise InputError(f"{folder}: it exists already; name a new folder")
    bounds = -np.inf if is_lifted else 0, settings.room.wall
    at_once, plan = settings.laser.mechanism == "projector", []
    for camera in range(len(rig.cameras)):
        seen = rig.seen_by(camera)
        own = [seen.index(line) for line in lines if line in seen for _ in range(poses)]
        for number, line in enumerate([None] * views + own):
            names = {f"board/{number}": LASER_OFF}
            if line is not None:
                name = f"laser/{number}" if at_once else f"laser/{line}/{number}"
                names[name] = ALL_LINES if at_once else seen[line]
            plan.append((_held(board, rig.head(camera), bounds, line, depths, rng), camera, names))
    if at_once or not rig.is_plain:
        for name, mesh, cameras in _placed(board, rig, float(np.mean(depths)), rng):
            plan += [(mesh, camera, {name: LASER_OFF}) for camera in cameras]

    def save(name: str, image: IntArray | None, camera: int = 0) -> None:
        assert image is not None
        path = folder / (f"camera{camera}" if rig.other_cameras else "") / f"{name}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_image(image))

    for index, (mesh, camera, names) in enumerate(plan):
        images = _exposures(settings, mesh, (seed, index), camera, list(names.values()))
        for name, image in zip(names, images, strict=True):
            save(name, image, camera)
    if rig.is_plain and not at_once:
        empty = Shot(settings, seed, 0, subjects=())
        save("empty/off", empty.off)
        for line, frame in enumerate(empty.frames):
            save(f"empty/{line}", frame)


def _exposures(
    settings: Settings, mesh: Mesh, key: tuple[int, int], camera: int, lines: Sequence[int]
) -> Sequence[IntArray | None]:
    """One camera's frames of a board: for each of `lines`, which may be none or all."""
    if (rig := build_rig(settings)).is_plain:
        shot = photograph(settings, mesh, *key)
        return [shot.off if line == LASER_OFF else shot.frames[max(line, 0)] for line in lines]
    count = len(lines)
    frames, poses = lazy_frames(count, np.zeros), (0.0,) * count if rig.stage else None
    wanted = Capture(frames, rig, tuple(lines), cameras=(camera,) * count, poses=poses)
    # The board is put in place by hand, so the stage has no errors to add.
    stage = settings.stage and StageSettings(**dict(settings.stage.geometry))
    bare = _bare(settings).model_copy(update={"stage": stage})
    return list(MovingShot(bare, *key, [_subject(mesh)], like=wanted).frames)


def _placed(
    board: Board, rig: Rig, depth: float, rng: np.random.Generator
) -> Iterator[tuple[str, Mesh, list[int]]]:
    """The board on the floor, riding the stage, and between cameras; with those that see it."""
    first, stage = rig.camera, rig.stage
    right, _, ahead = np.array(first.rotation)
    foot = np.array(stage.origin) if stage else (first.position + depth * ahead) * [1, 1, 0]
    back = np.cross([0, 0, 1], right)
    yield (
        "floor/0",
        board_mesh(board, foot + _PAPER_THICKNESS, np.array([right, -back], float)),
        [0],
    )
    if stage:
        turns = stage.kind == "turntable"
        middle = first.position + ahead * ((foot - first.position) @ ahead)
        along = right if turns else np.cross(np.cross(ahead, stage.direction), ahead)
        along = along / np.linalg.norm(along)
        flat = board_mesh(board, middle, np.array([along, np.cross(ahead, along)]))
        lift = max(_PAPER_THICKNESS[2] - flat.vertices[:, 2].min(), 0) * (stage.carries != "heads")
        reach = 40 if turns else 0.12 * depth * min(np.divide(first.size, first.focal))
        for number, pose in enumerate(np.linspace(-reach, reach, _STAGE_VIEWS)):
            vertices = stage.to_world(flat.vertices + np.array([0, 0, lift]), pose)
            yield f"{stage.kind}/{number}", replace(flat, vertices=vertices), [0]
    count = len(rig.cameras)
    for pair in sorted({tuple(sorted((n, (n + 1) % count))) for n in range(count) if count > 1}):
        cameras = [rig.cameras[n] for n in pair]
        middle = np.mean(
            [each.position + depth * np.array(each.rotation[2]) for each in cameras], 0
        )
        facing = Rotation.from_matrix([each.rotation for each in cameras]).mean()
        for number in range(_SHARED_VIEWS):
            turn = Rotation.from_euler("xyz", rng.uniform(-1, 1, 3) * (20, 8, 20), degrees=True)
            place = middle + rng.uniform(-0.05, 0.05, 3) * depth
            mesh = board_mesh(board, place, (turn * facing).as_matrix()[:2])
            yield "shared/{}-{}-{}".format(*pair, number), mesh, list(pair)


def _held(
    board: Board,
    rig: Rig,
    bounds: tuple[float, float],
    line: int | None,
    depths: tuple[float, float],
    rng: np.random.Generator,
) -> Mesh:
    """A board at random: tilted, wholly in view, clear of floor and wall, and crossed by `line`."""
    camera, (floor, wall) = rig.camera, bounds
    for _ in range(_TRIES):
        pixel = rng.uniform(0, camera.size, (1, 2))
        if line is None:
            middle = camera.position + camera.rays(pixel)[0] * depths[0] * rng.uniform(1, 1.3)
        else:
            middle = triangulate(rig, line, pixel)[0]
            if not depths[0] <= camera.local(middle[None])[0, 2] <= depths[1]:
                continue
        turn = Rotation.from_euler("xyz", rng.uniform(-1, 1, 3) * (30, 35, 20), degrees=True)
        mesh = board_mesh(board, middle, turn.as_matrix()[:2] @ camera.rotation)
        pixels = camera.project(mesh.vertices)
        clear = mesh.vertices[:, 2].min() > floor and mesh.vertices[:, 1].max() < wall
        if clear and (pixels > 0).all() and (pixels < camera.size).all():
            return mesh
    raise InputError(f"{board} does not fit in view and in the room at {depths} m, for line {line}")
