"""pyrender in a process of its own, so that a missing or crashing driver harms nothing else."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.rig import Camera
from .shapes import Lines, Surface

PACKAGES = "libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri"
_IDLE_SECONDS = 20
_PATIENCE_SECONDS = 300

Rendered = tuple[IntArray, FloatArray]


class NoOpenGL(InputError):
    """pyrender is installed, but cannot draw here."""


def get_ready() -> None:
    """Have OpenGL loaded meanwhile, which takes a second or two. Any fault shows in `render`."""
    with suppress(BrokenProcessPool):
        _worker().submit(_load)


def render(
    shapes: Iterable[Surface | Lines], cameras: Sequence[Camera], far: float, pixel: float = 0.005
) -> list[Rendered]:
    """For each camera, RGB (height, width, 3) and depths in metres, which are 0 where nothing is.

    The cameras have one size, no distortion, and see `far` metres. `pixel` is the metres that a
    unit of a line's width stands for.
    """
    try:
        job = _worker().submit(_draw, list(shapes), cameras, pixel, far)
        return job.result(_PATIENCE_SECONDS)
    except (NoOpenGL, BrokenProcessPool, TimeoutError) as error:
        _worker().shutdown(kill_workers=True)
        _worker.cache_clear()
        cause = error if isinstance(error, NoOpenGL) else "the driver crashed or hung"
        cure = f"on Debian or Ubuntu, run apt install {PACKAGES}"
        raise NoOpenGL(f"preview needs OpenGL: {cure} ({cause})") from None


@cache
def _worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, timeout=_IDLE_SECONDS)


def _load() -> None:
    if sys.platform == "linux":
        os.environ.setdefault("PYOPENGL_PLATFORM", "egl")  # which needs no display
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)  # drivers write their own complaints there
    import_module(".opengl", __package__)


def _draw(
    shapes: list[Surface | Lines], cameras: Sequence[Camera], pixel: float, far: float
) -> list[Rendered]:
    try:
        _load()
        from .opengl import draw

        return draw(shapes, cameras, pixel, far)
    except Exception as error:  # a missing library shows as almost any kind
        raise NoOpenGL(f"{type(error).__name__}: {' '.join(str(error).split()):.100}") from None
