"""Calibration photographs from the simulator, to try a board and its poses before building."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.images import encode_image
from ...core.labels import Part
from ...core.rig import Rig
from ...core.streams import stream
from ...core.triangulation import triangulate
from ...hardware.calibration.boards import Board
from ...scenes.geometry import build_rig
from ...scenes.scene import Scene
from ...scenes.settings import Settings
from ...sim.mesh import Material, Mesh
from ...sim.shot import Shot
from ...sim.subjects import Subject

_PAPER, _INK = Material.WALL, Material.SHOES
_SCALE = {"chess": 2, "charuco": 28, "circles": 48, "acircles": 48}
_TRIES = 2000


def board_mesh(board: Board, middle: FloatArray, axes: FloatArray) -> Mesh:
    """A board in the world. `axes` are its right and its down, as rows."""
    scale = _SCALE[board.kind]
    picture = board.picture(scale)
    # One rectangle for each run of one colour along a row.
    row, first = np.nonzero(np.diff(picture.astype(int), prepend=-1))
    end = np.where(np.roll(first, -1) > first, np.roll(first, -1), picture.shape[1])
    corners = np.transpose([[first, row], [end, row], [end, row + 1], [first, row + 1]], (2, 0, 1))
    flat = (corners.reshape(-1, 2) - np.array(picture.shape[::-1]) / 2) * board.pitch / scale
    faces = (4 * np.arange(len(row))[:, None, None] + [[0, 1, 2], [0, 2, 3]]).reshape(-1, 3)
    mesh = Mesh.uniform(middle + flat @ axes, faces, Part.OBJECT, _PAPER)
    mesh.materials[np.repeat(picture[row, first] < 128, 2)] = _INK
    return mesh


def photograph(settings: Settings, mesh: Mesh, seed: int = 0, index: int = 0) -> Shot:
    """A scan of a board. The room must be lit for its `off` frame to show the pattern."""
    if not settings.room.ambient_lux:
        raise InputError("a board cannot be seen in the dark: set room.ambient_lux")
    shot = Shot(settings, seed, index)
    shot.subject = Subject((mesh,), None, "board", (0, 0), 0)
    return shot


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

    `empty/` gets the empty room. Boards are held `depths` metres from the camera.
    """
    settings, rng = scene.typical, stream(seed, 0, "board poses")
    # Marks are located to a fraction of a pixel, so their edges must be drawn that finely.
    finer = settings.room.model_copy(update={"antialiasing": max(settings.room.antialiasing, 8)})
    settings = settings.model_copy(update={"room": finer})
    rig = build_rig(settings)
    folder.mkdir(parents=True)

    def save(name: str, image: IntArray | None) -> None:
        assert image is not None
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encode_image(image))

    for index, line in enumerate([None] * views + [line for line in lines for _ in range(poses)]):
        shot = photograph(settings, _held(board, rig, line, depths, rng), seed, index)
        save(f"board/{index}.png", shot.off)
        if line is not None:
            save(f"laser/{line}/{index}.png", shot.frames[line])
    room = Shot(settings, seed, 0, vacant=True)
    save("empty/off.png", room.off)
    for line, frame in enumerate(room.frames):
        save(f"empty/{line}.png", frame)


def _held(
    board: Board, rig: Rig, line: int | None, depths: tuple[float, float], rng: np.random.Generator
) -> Mesh:
    """A board at random: tilted, wholly in view, above the floor, and crossed by `line`."""
    camera = rig.camera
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
        if (pixels > 0).all() and (pixels < camera.size).all() and mesh.vertices[:, 2].min() > 0:
            return mesh
    raise InputError(f"{board} does not fit in view at {depths} m, for line {line}")
