"""The image signal processor (ISP): demosaicing, colour matrix, gamma, denoising and JPEG."""

import cv2
import numpy as np

from ....core.arrays import IntArray
from ....core.caching import memoized
from ....core.io.images import encode_image
from ....core.jit.kernels import kernel
from ....scenes.schema.imaging import SensorSettings
from .colour import CROSSTALK

_UNMIX = np.linalg.inv(CROSSTALK)
_TOE = 4.5  # the curve's steepest slope, as in Rec. 709: a pure power would blow up dark noise


def has_isp(sensor: SensorSettings) -> bool:
    return bool(sensor.colour or sensor.gamma != 1 or sensor.denoise or sensor.jpeg_quality)


def deliver(frames: IntArray, sensor: SensorSettings, vertical: bool) -> IntArray:
    """Raw frames in the view's frame, as the camera delivers them. The result may be strided."""
    frames = frames.swapaxes(1, 2) if vertical else frames
    if not has_isp(sensor):
        return frames
    shape = frames.shape + (3,) * sensor.colour
    processed = np.empty(shape, np.uint8 if sensor.bits == 8 else np.uint16)
    for number, raw in enumerate(frames):
        processed[number] = _process(np.ascontiguousarray(raw), sensor)
    return processed


def _process(raw: IntArray, sensor: SensorSettings) -> IntArray:
    """A finished frame from one of 16 bits."""
    image = raw
    if sensor.colour:
        # Undoing the dyes' crosstalk is what turns a red laser crimson. Greys stay as they are.
        image = cv2.transform(cv2.demosaicing(raw, cv2.COLOR_BayerRGGB2RGB), _UNMIX)
    curve = _curve(sensor.bits, sensor.black_level, sensor.gamma)
    image = _looked_up(curve, np.asarray(image, np.uint16).ravel()).reshape(image.shape)
    if sensor.denoise:
        smooth = np.asarray(cv2.bilateralFilter(image.astype(np.float32), 5, sensor.denoise, 2))
        image[:] = np.rint(smooth, out=smooth)
    if sensor.jpeg_quality is None:
        return image
    data = encode_image(image, ".jpg", cv2.IMWRITE_JPEG_QUALITY, sensor.jpeg_quality)
    form = cv2.IMREAD_COLOR_RGB if sensor.colour else cv2.IMREAD_GRAYSCALE
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), form))


@kernel
def _looked_up(table: IntArray, levels: IntArray) -> IntArray:
    """NumPy would first widen every index to 64 bits."""
    found = np.empty(len(levels), table.dtype)
    for i in range(len(levels)):
        found[i] = table[levels[i]]
    return found


@memoized(2)
def _curve(bits: int, black: float, gamma: float) -> IntArray:
    white = 2**bits - 1
    signal = (np.arange(2**16) / 2 ** (16 - bits) - black) / (white - black)
    bent = np.sign(signal) * np.minimum(abs(signal) ** (1 / gamma), _TOE * abs(signal))
    levels = np.clip(np.rint(black + bent * (white - black)), 0, white)
    return levels.astype(np.uint8 if bits == 8 else np.uint16)
