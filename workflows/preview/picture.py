"""A scene as a picture, or as a turntable animation."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.io.files import check_target, writing
from ...core.io.signatures import Kind
from ...core.rig import Camera
from ...sim.shot import Shot
from ..jobs.extras import require
from .moving import shot_parts
from .parts import KEY, LEGEND
from .renderer import get_ready, render
from .shapes import Lines, Surface, axes_towards, box_round, viewpoint

SIZE = (960, 600)
YAW = 45.0
STILL, ANIMATED = ".png", (".gif", ".webp")
MAX_SIDE = 2048
MAX_PIXELS = 2**28  # of all frames together
_TURN_MS = 6000
_DISTANCE = 1.6
_SAMPLES = 2  # each way, in a pixel
_BATCH = 4
_CLOSE_UP = 0.28  # of the width
_OF_SUBJECT = {"stripes", *(name for name, _ in LEGEND.values())}


def preview(
    shot: Shot, size: tuple[int, int] = SIZE, yaw: float = YAW, frames: int = 1
) -> list[IntArray]:
    """RGB pictures of a scan's rig and room, with its subject close up beside them.

    They go round a circle, starting `yaw` degrees anticlockwise from behind the scanner.
    """
    require("preview", "preview")
    if not (min(size) >= 64 and max(size) <= MAX_SIDE):
        raise InputError(f"a preview's sides must be from 64 to {MAX_SIDE} pixels, not {size}")
    if not 1 <= frames <= (most := MAX_PIXELS // (size[0] * size[1])):
        raise InputError(f"a preview of this size may have 1 to {most} frames, not {frames}")
    get_ready()
    parts = shot_parts(shot)
    yaws, (width, height) = yaw + np.linspace(0, 360, frames, endpoint=False), size
    side = 0 if parts.subject is None else round(_CLOSE_UP * width)
    views = [_views(parts.shapes, yaws, 20, (width - side, height), width)]
    if side:
        shapes = {name: parts.shapes[name] for name in parts.shapes if name in _OF_SUBJECT}
        views.append(_views(shapes, yaws, 8, (side, height), width))
    return [_labelled(np.hstack(pair)) for pair in zip(*views, strict=True)]


def write_preview(
    shot: Shot,
    path: str | Path,
    size: tuple[int, int] = SIZE,
    yaw: float = YAW,
    frames: int = 36,
    force: bool = False,
) -> int:
    """Write a PNG, or a turntable as a GIF or WebP. Returns how many frames it has."""
    path = Path(path)
    if path.suffix.lower() not in (STILL, *ANIMATED):
        raise InputError(f"{path}: a preview is a .png, or a turntable in .gif or .webp")
    check_target(path, force, kind=Kind.PREVIEW)
    turns = path.suffix.lower() in ANIMATED
    first, *rest = map(Image.fromarray, preview(shot, size, yaw, frames if turns else 1))
    with writing(path, force, kind=Kind.PREVIEW) as draft:
        duration = max(_TURN_MS // frames, 20)
        first.save(draft, save_all=turns, append_images=rest, duration=duration, loop=0)
    return 1 + len(rest)


def _views(
    shapes: dict[str, Surface | Lines],
    yaws: FloatArray,
    pitch: float,
    size: tuple[int, int],
    width: int,
) -> Iterator[IntArray]:
    """The shapes from each side. Lines are as thick as suits a whole picture of this `width`."""
    points = np.concatenate([s.vertices for s in shapes.values() if isinstance(s, Surface)])
    box = box_round(points)
    eyes = [viewpoint(box, yaw, pitch, _DISTANCE) for yaw in yaws]
    cameras = _cameras(points, eyes, box.mean(axis=0), (_SAMPLES * size[0], _SAMPLES * size[1]))
    distance = float(np.linalg.norm(eyes[0] - box.mean(axis=0)))
    pixel = _SAMPLES * distance / cameras[0].focal[0] * width / SIZE[0]
    for first in range(0, len(cameras), _BATCH):
        for image, _ in render(shapes.values(), cameras[first:][:_BATCH], 2 * distance, pixel):
            yield np.asarray(Image.fromarray(image).reduce(_SAMPLES))


def _cameras(
    points: FloatArray, eyes: list[FloatArray], target: FloatArray, size: tuple[int, int]
) -> list[Camera]:
    """Cameras with one lens, which just fits `points` into every view, above the legend."""
    turns = [axes_towards(eye, target) for eye in eyes]
    seen = ((points - eye) @ axes.T for eye, axes in zip(eyes, turns, strict=True))
    low, high = box_round(np.concatenate([box_round(each / each[:, 2:]) for each in seen]))[:, :2]
    focal = float((np.multiply(size, (0.95, 0.86)) / (high - low)).min())
    centre = np.multiply(size, (0.5, 0.47)) - focal * (low + high) / 2
    lens: Any = {"size": size, "focal": (focal, focal), "centre": tuple(centre.tolist())}
    return [
        Camera.model_construct(**lens | {"position": eye, "rotation": axes})
        for eye, axes in zip(eyes, turns, strict=True)
    ]


def _labelled(pixels: IntArray) -> IntArray:
    """The picture with a legend along its foot."""
    picture = Image.fromarray(pixels)
    unit = picture.width / 68
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(unit)
    x, y = unit, picture.height - 1.2 * unit
    for name, colour in KEY:
        pen.rectangle((x, y - unit / 2, x + unit, y + unit / 2), colour)
        pen.text((x + 1.4 * unit, y), name, (60, 66, 76), font, anchor="lm")
        x += pen.textlength(name, font) + 3 * unit
    return np.asarray(picture)
