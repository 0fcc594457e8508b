"""The image signal processor (ISP): from a raw frame to the one that the camera delivers."""

import cv2
import numpy as np

from ....core.arrays import IntArray
from ....core.io.images import encode_image
from ....scenes.schema.imaging import SensorSettings
from .colour import colour_matrix
from .detail import enhance, has_detail
from .metering import balanced
from .tone import toned

_DEMOSAICS = {"bilinear": cv2.COLOR_BayerRGGB2RGB, "edge_aware": cv2.COLOR_BayerRGGB2RGB_EA}


def has_isp(sensor: SensorSettings) -> bool:
    toning = sensor.gamma != 1 or sensor.contrast
    filters = sensor.denoise or has_detail(sensor) or sensor.jpeg_quality
    return bool(sensor.colour or toning or filters or sensor.varies_exposure)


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
        image = cv2.demosaicing(balanced(raw, sensor), _DEMOSAICS[sensor.demosaic])
        image = cv2.transform(image, colour_matrix(sensor.saturation))
    image = toned(np.asarray(image, np.uint16), sensor)
    if sensor.denoise and sensor.bits == 8:
        image = np.asarray(cv2.bilateralFilter(image, 5, sensor.denoise, 2), np.uint8)
    elif sensor.denoise:  # OpenCV's filter takes no other whole numbers
        smooth = np.asarray(cv2.bilateralFilter(image.astype(np.float32), 5, sensor.denoise, 2))
        image[:] = np.rint(smooth, out=smooth)
    if has_detail(sensor):
        enhance(image, sensor)
    if sensor.jpeg_quality is None:
        return image
    data = encode_image(image, ".jpg", cv2.IMWRITE_JPEG_QUALITY, sensor.jpeg_quality)
    form = cv2.IMREAD_COLOR_RGB if sensor.colour else cv2.IMREAD_GRAYSCALE
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), form))
