"""A user's laser-off photograph in place of the rendered room: its light, and its reflectance."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ....core.arrays import FloatArray, IntArray
from ....core.caching import memoized
from ....core.errors import InputError
from ....core.io.files import modified
from ....core.io.images import IMAGE_SUFFIXES, read_image
from ....scenes.schema.imaging import SensorSettings
from ....scenes.schema.settings import Settings
from ...assets import files_in
from ...tracing.view import View
from ..surface import RGB_NM
from .colour import colour_matrix, mosaic
from .tone import linear

_BLACKEST = 0.02  # the reflectance of black, over that of the photograph's white
_DARK = 0.005  # of white: light under this says nothing of reflectance


class Overlay(NamedTuple):
    """Images in the view's frame."""

    electrons: FloatArray
    """The room light's charge, from which this camera would deliver the photograph again."""
    reflectance: FloatArray
    """At the laser's wavelength, over that of the photograph's brightest surfaces."""


def photograph_of(settings: Settings, index: int) -> Path | None:
    """A scan's photograph. Those of a folder take turns: one for each group, or each sequence."""
    path = settings.room.photograph
    if path is None or path.is_file():
        return path
    if not (files := files_in(path, IMAGE_SUFFIXES)):
        raise InputError(f"{path}: no images (PNG, JPEG, BMP or TIFF) in this folder")
    turn = index // (settings.subject.sequence.scans * (settings.group or 1))
    return files[turn % len(files)]


def overlay_of(settings: Settings, view: View, index: int) -> Overlay | None:
    """A scan's photograph, scaled to fill the frame, and taken to be from the scene's camera."""
    if not (path := photograph_of(settings, index)):
        return None
    shape = view.camera.size, view.vertical
    return _overlay(path, modified(path), *shape, settings.sensor, settings.laser.wavelength_nm)


@memoized(2)
def _overlay(
    path: Path,
    _: object,
    size: tuple[int, int],
    vertical: bool,
    sensor: SensorSettings,
    wavelength: float,
) -> Overlay:
    image = _filling(read_image(path), size)
    light = _linear(np.dstack([image] * 3) if image.ndim == 2 else image, sensor)
    light = light.swapaxes(0, 1) if vertical else light
    if sensor.colour:
        gains = np.array([sensor.white_balance[0], 1, sensor.white_balance[1]])
        undone = np.linalg.pinv(colour_matrix(sensor.saturation)) * (gains.min() / gains[:, None])
        # Any lens softens this much. Sharper edges would break up on the mosaic.
        soft = np.asarray(cv2.GaussianBlur(light, (3, 3), 0.6), np.float32)
        raw = mosaic(soft @ undone.T.astype(np.float32), light.shape[:2]).clip(0)
    else:
        raw = light @ np.full(3, 1 / 3, np.float32)
    bands = [np.interp(wavelength, RGB_NM[::-1], band[::-1]) for band in np.eye(3)]
    seen = np.asarray(
        cv2.GaussianBlur(light @ np.array(bands, np.float32), (3, 3), 0.7), np.float32
    )
    white = float(np.quantile(seen[::4, ::4], 0.95))  # the white-patch assumption
    floor = max(_BLACKEST * white, _DARK)
    reflectance = np.minimum((seen + floor) / (white + floor), 1)
    return Overlay(np.ascontiguousarray(raw * sensor.white_e, np.float32), reflectance)


def _filling(image: IntArray, size: tuple[int, int]) -> IntArray:
    """The middle of an image, cropped to the shape of `size` and then scaled to it."""
    (height, width), scale = image.shape[:2], min(np.divide(image.shape[1::-1], size))
    wide, tall = (max(round(scale * side), 1) for side in size)
    middle = image[(height - tall) // 2 :, (width - wide) // 2 :][:tall, :wide]
    method = cv2.INTER_AREA if scale > 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(middle, size, interpolation=method), image.dtype)


def _linear(image: IntArray, sensor: SensorSettings) -> FloatArray:
    """Pixels of 16 bits that fit the sensor's own are its raw levels; others span its range."""
    white, top = 2**sensor.bits - 1, np.iinfo(image.dtype).max
    is_raw = top > 255 and sensor.bits > 8 and image.max() <= white
    levels = np.arange(top + 1.0) * (1 if is_raw else white / top)
    return linear(levels, sensor).astype(np.float32)[image]
