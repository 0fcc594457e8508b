"""Domain randomisation of the camera and the laser's colour."""

from typing import NamedTuple

import numpy as np

from ....core.arrays import FloatArray, IntArray
from ....scenes.schema.imaging import LensSettings, SensorSettings
from ....sim.imaging.camera.photograph import photograph
from .distractors import Rng, log_uniform

# Wavelength, and the least and the most that each dye passes of it.
_LASERS = (
    (650, (1, 0.015, 0.015), (1, 0.35, 0.35)),
    (525, (0.03, 1, 0.06), (0.3, 1, 0.6)),
    (450, (0.02, 0.04, 1), (0.35, 0.45, 1)),
    (850, (1, 0.6, 0.7), (1, 1, 1)),
)
_ODDS = (0.67, 0.14, 0.13, 0.06), (0.73, 0.15, 0.12, 0)
_TOE = 4.5  # the tone curve's steepest slope


class RandomCamera(NamedTuple):
    """A lens, a sensor, and the wavelength that they see."""

    wavelength: float
    lens: LensSettings
    sensor: SensorSettings

    @property
    def is_colourless(self) -> bool:
        """Whether only its shape and brightness can tell the stripe."""
        return not self.sensor.colour or self.wavelength > 800

    def __call__(self, ambient: FloatArray, laser: FloatArray, rng: Rng) -> IntArray:
        return photograph(ambient, laser, *self, int(rng.integers(2**31)))

    def clarity(self, around: FloatArray, laser: FloatArray) -> FloatArray:
        """Roughly, the contrast of light (N,) over the least that is plain to see.

        `around` (K, N, 3) is the room's light at each place, and then at some pixels near it.
        """
        sensor, under = self.sensor, around[0]
        lit = under + laser[:, None] * (np.array(sensor.laser_rgb) if sensor.colour else 1)
        shaken = under + np.sqrt(under * sensor.white_e + sensor.read_noise_e**2) / sensor.white_e
        levels = np.clip([lit, shaken, *around], 0, 1)
        levels = 255 * np.minimum(levels ** (1 / sensor.gamma), _TOE * levels)
        if not sensor.colour:
            levels = levels.mean(axis=2, keepdims=True)
        added, noise = levels[:2] - levels[2]
        texture = np.abs(levels[3:] - levels[2]).mean(axis=(0, 2))
        least = np.hypot(1.2 * noise.mean(axis=1), (2 if self.is_colourless else 0.8) * texture)
        return added.max(axis=1) / np.hypot(least, 11)


def random_camera(rng: Rng, visible: bool) -> RandomCamera:
    """Its laser may be infrared, unless it has to be `visible`."""

    def sometimes(odds: float, low: float, high: float, otherwise: float = 0) -> float:
        return rng.uniform(low, high) if rng.random() < odds else otherwise

    wavelength, least, most = _LASERS[rng.choice(len(_LASERS), p=_ODDS[visible])]
    colour = rng.random() < 0.77
    lens = LensSettings(
        glare=sometimes(0.5, 0, 0.4),
        glare_px=rng.uniform(1, 4),
        halo=log_uniform(rng, 0.03, 0.55) * (rng.random() < 0.65),
        halo_px=log_uniform(rng, 5, 120),
        halo_falloff=rng.uniform(1.8, 3.2),
        fringe_px=sometimes(0.4, -1.3, 1.3),
    )
    red, green, blue = (log_uniform(rng, *span) for span in zip(least, most, strict=True))
    sensor = SensorSettings(
        colour=colour,
        gain=log_uniform(rng, *((0.15, 2) if rng.random() < 0.12 else (0.002, 0.15))),
        read_noise_e=log_uniform(rng, 0.5, 10),
        full_well_e=1e6,
        black_level=sometimes(0.4, 0, 16),
        laser_rgb=(red, green, blue),
        white_balance=tuple(np.exp(rng.normal(0, 0.1, 2)).tolist()),
        demosaic="edge_aware" if rng.random() < 0.5 else "bilinear",
        saturation=sometimes(0.07, 1.3, 2.5, sometimes(0.7, 0.45, 1.35, 1)),
        gamma=sometimes(0.88 if colour else 0.5, 1.6, 2.4, 1),
        contrast=sometimes(0.6, -0.2, 0.8),
        sharpen=sometimes(0.65, -0.7, 1.8),
        sharpen_px=rng.uniform(0.7, 2.2),
        coring=sometimes(0.4, 0, 6),
        chroma_blur_px=sometimes(0.4, 0, 1.8),
        chroma_subsampling=("4:4:4", "4:2:2", "4:2:0")[rng.integers(3)],
        jpeg_quality=int(rng.integers(35, 97)) if rng.random() < 0.6 else None,
    )
    return RandomCamera(wavelength, lens, sensor)
