"""The subjects' textures: each person's own clothes, skin and face."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from ...core.arrays import FloatArray
from ...core.caching import memoized
from ...core.labels import JOINTS, Part
from ...scenes.scene import Scene
from ...scenes.schema.settings import Settings
from ..bodies.rigged import RiggedBody
from ..meshes.mesh import Material, Mesh
from ..subjects import Subject
from .appearance import Coat, Texturing, flat
from .dressing import Dresser, unplaced
from .mipmap import Mipmap

_HEAD, _CROWN = JOINTS.index("head"), JOINTS.index("crown")
_PERSONAL = "top", "bottom", "shoes", "skin_tone", "hair_tone"
# The face's picture is in millimetres, for a head whose crown is 160 above its joint.
_SIDE, _BELOW, _SKULL = 256, 90, 160
_SKIN, _SHADED, _WHITE = (255, 0, 0), (150, 0, 0), (255, 255, 255)
_DARK, _LIP = (20, 150, 0), (90, 0, 130)


def dressed_subjects(
    subjects: tuple[Subject, ...], settings: Settings, scene: Scene | None, seed: int, index: int
) -> tuple[Subject, ...]:
    """Those after the first draw colours of their own from the `scene`."""
    number, dressed = index // settings.subject.sequence.scans, []
    for turn, subject in enumerate(subjects):
        palette = settings.palette
        if turn and scene:
            own = scene.redraw("surface", seed, number, f"colours {turn}")
            colours = {key: getattr(own, key) for key in _PERSONAL}
            palette = palette._replace(surface=palette.surface.model_copy(update=colours))
        dresser = Dresser(settings, palette, (seed, number))
        dressed.append(replace(subject, meshes=tuple(_outfit(subject, turn, dresser, settings))))
    return tuple(dressed)


def _outfit(subject: Subject, turn: int, dresser: Dresser, settings: Settings) -> Iterator[Mesh]:
    """Its meshes, dressed. The first is the skin, if it has a body."""
    body, figure, name = subject.body, settings.subject.gltf, f"subject {turn}"
    for number, mesh in enumerate(subject.meshes):
        if number or not body or mesh.appearance:
            local = unplaced(mesh.vertices, subject.position, subject.yaw)
            yield dresser.dressed(
                mesh, f"bag {turn}" if Part.BAG in mesh.parts[:1] else name, local
            )
            continue
        rest = body.mesh.vertices  # cloth stays on the skin that it was laid on
        worn = dresser.dressed(replace(mesh, source=figure), name, rest)
        is_done = (figure and worn.appearance) or not (settings.look and settings.look.textures)
        yield worn if is_done else _with_skin(worn, body, rest, dresser)


def _with_skin(mesh: Mesh, body: RiggedBody, rest: FloatArray, dresser: Dresser) -> Mesh:
    """A coat for the skin, and one with a face that is projected on the head from the front."""
    count, skin, hair = len(mesh.faces), *dresser.colours[[Material.SKIN, Material.HAIR]]
    worn = mesh.appearance or Texturing(
        (), np.full(count, -1, np.int32), np.zeros((count, 3, 2), np.float32)
    )
    plain = Coat(flat(skin), infrared=float(dresser.fades[Material.SKIN]))
    inks = np.column_stack([skin, np.minimum(hair, 0.25 * skin), skin * (0.85, 0.45, 0.5)])
    coats = *worn.coats, plain, plain._replace(palette=inks.astype(np.float32), image=_face())
    head, bare = body.joints[_HEAD], body.materials == Material.SKIN
    front = np.flatnonzero(bare & (mesh.parts == Part.HEAD))
    front = front[rest[mesh.faces[front], 1].max(axis=1) < head[1]]
    millimetres = _SKULL / (body.joints[_CROWN, 2] - head[2])
    places = (rest[mesh.faces[front]] - head)[..., ::2] * millimetres + (_SIDE / 2, _BELOW)
    worn.coat_of[bare], worn.coat_of[front] = len(coats) - 2, len(coats) - 1
    worn.uv[front] = np.clip(places / _SIDE, 0.01, 0.99)
    return replace(mesh, appearance=replace(worn, coats=coats))


@memoized(1)
def _face() -> Mipmap:
    """Weights of skin, of dark hair and of lips."""
    half = np.full((_SIDE, _SIDE // 2, 3), _SKIN, np.uint8)

    def oval(
        x: int, height: int, size: tuple[int, int], ink: tuple[int, ...], arc: int = 360
    ) -> None:
        place = x, _SIDE - _BELOW - height
        cv2.ellipse(half, place, size, 0, 360 - arc, 360, ink, 4 if arc < 360 else -1, cv2.LINE_AA)

    oval(30, 48, (20, 10), _SHADED)  # the eye's socket
    oval(0, 3, (17, 5), _SHADED)  # under the nose
    half[:] = cv2.GaussianBlur(half, (0, 0), 4)
    oval(32, 46, (14, 5), _WHITE)
    oval(32, 46, (6, 6), _DARK)
    oval(32, 45, (14, 6), _DARK, 180)  # the lashes
    oval(33, 60, (21, 7), _DARK, 180)  # the brow
    oval(9, 5, (5, 2), _DARK)
    oval(0, -22, (25, 8), _LIP)
    oval(0, -22, (24, 1), _DARK)
    return Mipmap.of(cv2.GaussianBlur(np.hstack([half[:, ::-1], half]), (0, 0), 1) / 255)
