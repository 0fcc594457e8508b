"""Settings of the lens and the sensor, in the units of their data sheets."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, StrictBool, model_validator

from ...core.caching import memoized
from ...core.rig import Distortion, SensorTilt
from ...core.validation import Count, Number, Section, read_toml, suggestion
from .instrument import Share

Nanometres = Annotated[Number, Field(ge=200, le=1200)]
Balance = Annotated[Number, Field(ge=0.2, le=5)]


class LensSettings(Section):
    """The `[lens]` table."""

    focal_mm: Number | None = Field(default=None, ge=0.5, le=1000)
    """The focal length. It overrides `camera.fov`."""
    f_number: Number = Field(default=1.4, ge=0.7, le=64)
    """Focal length over aperture. It sets brightness, depth of field and speckle."""
    transmission: Number = Field(default=0.9, ge=0, le=1)
    """The share of the light that passes the glass and the filter."""
    distortion: Distortion = (0, 0, 0, 0, 0)
    """OpenCV's k1, k2, p1, p2 and k3."""
    tilt: tuple[SensorTilt, SensorTilt] = (0, 0)
    """OpenCV's tauX and tauY, in degrees: a Scheimpflug tilt. It tilts the plane of focus too."""
    focus: Number | None = Field(default=None, ge=0.02, le=1e4)
    """The distance that is sharp, in metres. Unset, there is no defocus and no diffraction."""
    blur_px: Number = Field(default=0, ge=0, le=20)
    """The standard deviation of the blur that aberrations add everywhere."""
    speckle_px: Number | None = Field(default=None, ge=0.05, le=8)
    """The standard deviation of a speckle's grain. Unset, it follows from the f-number."""
    glare: Number = Field(default=0, ge=0, le=0.9)
    """The share of the stripe's light that scatters into a halo."""
    glare_px: Number = Field(default=4, ge=1, le=100)
    """The halo's standard deviation."""
    halo: Number = Field(default=0, ge=0, le=0.9)
    """The share of the stripe's light in a second halo, whose long tail is a power law."""
    halo_px: Number = Field(default=30, ge=1.5, le=500)
    """How far that tail reaches: the standard deviation of its widest part."""
    halo_falloff: Number = Field(default=2.5, ge=1, le=4)
    """The tail of a point's halo falls as this power of the distance."""
    fringe_px: Number = Field(default=0, ge=-10, le=10)
    """Lateral chromatic aberration: how far red lies outside blue at the frame's corners."""
    vignetting: Number = Field(default=0, ge=0, le=20)
    """Brightness falls as this power of the cosine off the axis: 4 is natural, 0 off."""
    filter_nm: Number | None = Field(default=None, ge=1, le=600)
    """The full width at half maximum of a band-pass filter. Unset, there is none."""
    filter_centre_nm: Number | None = Field(default=None, ge=400, le=1000)
    """The middle of the pass band. The default is the laser's wavelength."""
    filter_index: Number | None = Field(default=None, ge=1.2, le=5)
    """The filter's effective index, about 2. Unset, its band does not shift with angle."""
    filter_mount: Literal["front", "rear"] = "front"
    """Before the lens, where rays come at the field's angles, or behind it, in the f-cone."""
    exit_pupil_mm: Number | None = Field(default=None, ge=0.5, le=1e6)
    """From the exit pupil to the sensor, for a rear filter. The default is the focal length."""


class SensorSettings(Section):
    """The `[sensor]` table: the linear model of EMVA 1288, and what a camera does after it."""

    preset: str | None = None
    """Defaults for this table: `ideal`, `ccd`, `cmos`, `infrared`, `webcam` or `auto_webcam`."""
    pixel_um: Number = Field(default=7.4, ge=0.5, le=50)
    """The pixel pitch."""
    exposure_ms: Number = Field(default=5.5, ge=0.001, le=1e5)
    """The exposure time."""
    frame_rate: Number = Field(default=30, ge=0.01, le=1e5)
    """Exposures a second, at most."""
    quantum_efficiency: Share | None = None
    """Electrons for each photon, at the laser's wavelength. It rescales `efficiency_curve`."""
    efficiency_curve: tuple[tuple[Nanometres, Share], ...] = Field(
        default=((650, 0.5),), min_length=1, max_length=1000
    )
    """Quantum efficiency as [nm, efficiency] pairs, joined by lines and level beyond the ends."""
    sensitivity: Number = Field(default=1, ge=1e-6, le=1e9)
    """Multiplies all the light collected. `fit` puts here what the other keys do not explain."""
    full_well_e: Number = Field(default=20000, ge=10, le=1e7)
    """The electrons that a pixel holds."""
    gain: Number = Field(default=0.05, ge=1e-5, le=1000)
    """The system gain K, in grey levels an electron."""
    bits: Count = Field(default=8, ge=8, le=16)
    """Bits a pixel. Over 8, frames are uint16 and hold the raw grey levels."""
    black_level: Number = Field(default=8, ge=0, le=20000)
    """The grey level of no charge."""
    shot_noise: StrictBool = True
    """Whether the number of electrons varies from exposure to exposure."""
    read_noise_e: Number = Field(default=40, ge=0, le=1e4)
    """Temporal dark noise, in electrons RMS."""
    dark_current_e_s: Number = Field(default=0, ge=0, le=1e7)
    """Electrons a second in an unlit pixel."""
    dsnu_e: Number = Field(default=0, ge=0, le=1e4)
    """Fixed-pattern noise of the dark signal, in electrons RMS."""
    prnu: Number = Field(default=0, ge=0, le=0.2)
    """Fixed-pattern noise of the response, as a relative RMS."""
    hot_pixels: Number = Field(default=0, ge=0, le=0.01)
    """The share of pixels that leak charge."""
    hot_current_e_s: Number = Field(default=1e5, ge=0, le=1e9)
    """The mean dark current of a hot pixel."""
    blooming: Number = Field(default=0, ge=0, le=1)
    """The share of the charge over a full well that spills along the column."""
    smear: Number = Field(default=0, ge=0, le=0.01)
    """The share of a column's laser charge that a CCD's read-out adds to each of its pixels."""
    readout_ms: Number = Field(default=0, ge=0, le=1000)
    """A rolling shutter's delay from the first row to the last. 0 is a global shutter."""
    auto_exposure: Number | None = Field(default=None, ge=0.005, le=0.9)
    """Each frame's mean signal is brought to this share of white. Unset, exposure is manual."""
    max_auto_gain: Number = Field(default=8, ge=1, le=1000)
    """The most that it multiplies `gain` by, once the exposure fills the frame period."""
    exposure_jitter: Number = Field(default=0, ge=0, le=1)
    """RMS of the relative change in exposure from frame to frame, as when a camera hunts."""
    colour: StrictBool = False
    """An RGGB mosaic, demosaiced and corrected to RGB."""
    laser_rgb: tuple[Share, Share, Share] | None = None
    """What each dye passes of the laser, which colours a burnt core. Unset, typical dyes do."""
    white_balance: tuple[Balance, Balance] = (1, 1)
    """The gains of red and of blue, over that of green."""
    auto_white_balance: Share = 0
    """How far each frame's gains go towards making its mean grey."""
    demosaic: Literal["bilinear", "edge_aware"] = "bilinear"
    """How the missing colours are interpolated."""
    saturation: Number = Field(default=1, ge=0, le=3)
    """Multiplies each colour's distance from grey."""
    gamma: Number = Field(default=1, ge=0.2, le=5)
    """Grey levels go as the signal to the power 1/gamma."""
    contrast: Number = Field(default=0, ge=-1, le=1)
    """An S-curve after gamma. 1 steepens the middle greys by half, and -1 flattens them."""
    denoise: Number = Field(default=0, ge=0, le=20000)
    """A bilateral filter smooths away differences of about this many grey levels."""
    sharpen: Number = Field(default=0, ge=-1, le=5)
    """The amount of an unsharp mask on luma. Under 0 it softens."""
    sharpen_px: Number = Field(default=1, ge=0.3, le=8)
    """The mask's standard deviation, which is also the size of what `coring` removes."""
    coring: Number = Field(default=0, ge=0, le=20000)
    """Noise reduction of luma: detail under about this many grey levels is removed."""
    chroma_blur_px: Number = Field(default=0, ge=0, le=8)
    """Noise reduction of chroma: the standard deviation of its blur."""
    chroma_subsampling: Literal["4:4:4", "4:2:2", "4:2:0"] = "4:4:4"
    """Of the video format: YUYV is 4:2:2. JPEG adds its own 4:2:0."""
    jpeg_quality: Count | None = Field(default=None, ge=1, le=100)
    """Frames pass through JPEG at this quality. Unset, they do not."""

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, values: Any) -> Any:
        name = values.get("preset") if isinstance(values, dict) else None
        if not isinstance(name, str):
            return values
        if name not in _presets():
            raise ValueError(f"unknown preset {name!r}; {suggestion(name, list(_presets()))}")
        return _presets()[name] | values

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.jpeg_quality and self.bits != 8:
            raise ValueError(f"jpeg_quality needs bits = 8, not {self.bits}")
        if self.black_level >= 2**self.bits - 1:
            raise ValueError(f"black_level must be under {2**self.bits - 1} at {self.bits} bits")
        if any(a[0] >= b[0] for a, b in pairwise(self.efficiency_curve)):
            raise ValueError("the wavelengths of efficiency_curve must rise")
        return self

    def efficiency(self, laser_nm: float) -> float:
        """The quantum efficiency at the laser's wavelength."""
        given = self.quantum_efficiency
        return _on_curve(self.efficiency_curve, laser_nm) if given is None else given

    def scaled_curve(self, laser_nm: float) -> tuple[tuple[float, float], ...]:
        """`efficiency_curve`, scaled to pass through any `quantum_efficiency`, and at most 1."""
        if self.quantum_efficiency is None:
            return self.efficiency_curve
        scale = self.quantum_efficiency / max(_on_curve(self.efficiency_curve, laser_nm), 1e-6)
        return tuple((nm, min(scale * value, 1)) for nm, value in self.efficiency_curve)

    @property
    def white_e(self) -> float:
        """The electrons that give white, if the well holds them."""
        return (2**self.bits - 1 - self.black_level) / self.gain

    @property
    def varies_exposure(self) -> bool:
        return bool(self.auto_exposure or self.exposure_jitter)

    @property
    def period(self) -> float:
        """Seconds from one exposure to the next."""
        return max(1 / self.frame_rate, self.exposure_ms / 1000)


@memoized(8)
def _on_curve(curve: tuple[tuple[float, float], ...], nm: float) -> float:
    knots, efficiencies = np.transpose(curve)
    return float(np.interp(nm, knots, efficiencies))


@memoized()
def _presets() -> dict[str, Any]:
    return read_toml(Path(__file__).with_name("sensor-presets.toml"))
