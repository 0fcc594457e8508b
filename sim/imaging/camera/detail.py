"""What an ISP does to luma and chroma apart: coring, sharpening, chroma blur and subsampling."""

import cv2
import numpy as np

from ....core.arrays import FloatArray, IntArray, Real, Whole
from ....core.jit.kernels import inlined, kernel
from ....scenes.schema.imaging import SensorSettings

_RED, _GREEN, _BLUE = np.array([0.299, 0.587, 0.114], np.float32)  # luma, by Rec. 601
_BLOCKS = {"4:2:2": (2, 1), "4:2:0": (2, 2)}
_ZERO, _HALF = np.float32(0), np.float32(0.5)


def has_detail(sensor: SensorSettings) -> bool:
    chroma = sensor.chroma_blur_px or sensor.chroma_subsampling in _BLOCKS
    return bool(sensor.sharpen or sensor.coring or (sensor.colour and chroma))


def enhance(image: IntArray, sensor: SensorSettings) -> None:
    """Rework a grey or RGB image in place."""
    white = np.float32(2**sensor.bits - 1)
    if image.ndim == 2:
        _rounded(_luma(image.astype(np.float32), sensor).ravel(), white, image.ravel())
        return
    planes = np.empty((3, *image.shape[:2]), np.float32)
    _split(image.ravel(), *planes.reshape(3, -1))
    red, blue = (_chroma(plane, sensor).ravel() for plane in planes[1:])
    _join(_luma(planes[0], sensor).ravel(), red, blue, white, image.ravel())


def _luma(plane: FloatArray, sensor: SensorSettings) -> FloatArray:
    if sensor.sharpen or sensor.coring:
        smooth = _blurred(plane, sensor.sharpen_px).ravel()
        _unsharp(plane.ravel(), smooth, np.float32(1 + sensor.sharpen), np.float32(sensor.coring))
    return plane


def _chroma(plane: FloatArray, sensor: SensorSettings) -> FloatArray:
    if sensor.chroma_blur_px:
        plane = _blurred(plane, sensor.chroma_blur_px)
    if sensor.chroma_subsampling in _BLOCKS:
        _share(plane, _BLOCKS[sensor.chroma_subsampling][1])
    return plane


def _blurred(plane: FloatArray, sigma: float) -> FloatArray:
    side = 2 * int(2.5 * sigma + 0.5) + 1
    return np.asarray(cv2.GaussianBlur(plane, (side, side), sigma), np.float32)


@kernel
def _share(plane: FloatArray, rows: int) -> None:
    """Give each block, two pixels wide and one or two `rows` tall, its mean."""
    for y in range(0, len(plane) - rows + 1, rows):
        upper, lower, quarter = plane[y], plane[y + rows - 1], np.float32(0.25)
        for x in range(len(upper) // 2):
            left, right = np.uintp(2 * x), np.uintp(2 * x + 1)
            mean = (upper[left] + upper[right] + lower[left] + lower[right]) * quarter
            upper[left] = upper[right] = lower[left] = lower[right] = mean


@kernel
def _unsharp(luma: FloatArray, smooth: FloatArray, gain: Real, coring: Real) -> None:
    """An unsharp mask with soft coring: small detail is taken for noise, and large is raised."""
    floor = coring * coring + np.float32(1e-6)
    for i in range(len(luma)):
        detail = luma[i] - smooth[i]
        luma[i] = smooth[i] + gain * detail * (detail * detail / (detail * detail + floor))


@kernel
def _split(rgb: IntArray, luma: FloatArray, red: FloatArray, blue: FloatArray) -> None:
    for i in range(len(luma)):
        r, g = np.float32(rgb[np.uintp(3 * i)]), np.float32(rgb[np.uintp(3 * i + 1)])
        b = np.float32(rgb[np.uintp(3 * i + 2)])
        y = _RED * r + _GREEN * g + _BLUE * b
        luma[i], red[i], blue[i] = y, r - y, b - y


@kernel
def _join(luma: FloatArray, red: FloatArray, blue: FloatArray, white: Real, rgb: IntArray) -> None:
    for i in range(len(luma)):
        y, r, b = luma[i], red[i], blue[i]
        rgb[np.uintp(3 * i)] = _nearest(y + r, white)
        rgb[np.uintp(3 * i + 1)] = _nearest(y - _RED / _GREEN * r - _BLUE / _GREEN * b, white)
        rgb[np.uintp(3 * i + 2)] = _nearest(y + b, white)


@kernel
def _rounded(luma: FloatArray, white: Real, grey: IntArray) -> None:
    for i in range(len(luma)):
        grey[i] = _nearest(luma[i], white)


@inlined
def _nearest(level: Real, white: Real) -> Whole:
    level = level if level > _ZERO else _ZERO
    return np.int32((level if level < white else white) + _HALF)
