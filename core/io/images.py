"""Image files. In memory, colour is RGB."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from PIL import Image, UnidentifiedImageError

from ..arrays import IntArray
from ..errors import InputError
from ..rig import MAX_SIDE
from .files import check_file
from .png import with_widest_window

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff"})
MAX_IMAGE_BYTES = 512 * 2**20
PILLOW_DAMAGE = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    IndexError,
    struct.error,
    Image.DecompressionBombError,
)
"""What Pillow raises for bytes that it cannot read."""


def read_image(path: Path) -> IntArray:
    """Pixels of 8 or 16 bits, (height, width) or (height, width, 3), turned upright by EXIF."""
    check_file(path, MAX_IMAGE_BYTES)
    return decode_image(path.read_bytes(), path)


def decode_image(data: bytes, path: Path | str, upright: bool = True) -> IntArray:
    """The same from a file's bytes. `path` is what an error calls them."""
    _check_size(io.BytesIO(data), path)
    form = (
        cv2.IMREAD_ANYDEPTH
        | cv2.IMREAD_ANYCOLOR
        | (0 if upright else cv2.IMREAD_IGNORE_ORIENTATION)
    )
    with opencv_silenced():
        image = cv2.imdecode(np.frombuffer(with_widest_window(data), np.uint8), form)
    if image is None:
        raise InputError(f"{path}: the image is truncated or damaged")
    if image.dtype not in (np.uint8, np.uint16):
        raise InputError(f"{path}: pixels must be integers of 8 or 16 bits, not {image.dtype}")
    return cast(IntArray, cv2.cvtColor(image, cv2.COLOR_BGR2RGB) if image.ndim == 3 else image)


def in_channels_of(frame: IntArray, image: IntArray | None) -> IntArray | None:
    """`image` in grey or in colour, as `frame` is. Video decodes to colour even when it is grey."""
    if image is None or image.ndim == frame.ndim:
        return image
    return image[..., 1] if image.ndim == 3 else np.dstack([image] * 3)


@contextmanager
def opencv_silenced() -> Iterator[None]:
    """Keep OpenCV from logging a fault that we name ourselves."""
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        yield
    finally:
        cv2.utils.logging.setLogLevel(level)


def check_side(pixels: float, path: Path | str) -> None:
    """Refuse an image whose longer side is over the limit."""
    if pixels > MAX_SIDE:
        raise InputError(f"{path}: the image is over {MAX_SIDE} pixels on a side, the limit")


def check_header(path: Path) -> None:
    """Pillow reads the size without decoding, and finds a short PNG without printing about it."""
    check_file(path, MAX_IMAGE_BYTES)
    _check_size(path, path)


def _check_size(file: Path | io.BytesIO, path: Path | str) -> None:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file) as image:
            size = image.size
            image.verify()
    except UnidentifiedImageError:
        raise InputError(f"{path}: not an image (PNG, JPEG, BMP or TIFF)") from None
    except Image.DecompressionBombError:
        size = (MAX_SIDE + 1,)
    except PermissionError:
        raise
    except PILLOW_DAMAGE:
        raise InputError(f"{path}: the image is truncated or damaged") from None
    check_side(max(size), path)


def encode_image(image: IntArray, suffix: str = ".png", *options: int) -> bytes:
    """An image as the bytes of a file. `options` are those of `cv2.imencode`."""
    ordered = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    return cv2.imencode(suffix, ordered, options)[1].tobytes()
