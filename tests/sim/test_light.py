"""The beam, the surface and the lens, against closed forms."""

import numpy as np
import pytest
import trimesh
from scipy import ndimage, optimize, stats

from stripescan.core.labels import Part

# Laser and camera nearly together, square on to the wall.
SQUARE = {"laser__tilt": [0, 0], "laser__position": [0, 0, 1.001]}


def moments(frame, column=320):
    """The light in a column, its centre and its standard deviation, less the pixel's own."""
    light, rows = frame[:, column].astype(float), np.arange(len(frame))
    centre = np.average(rows, weights=light)
    return light.sum(), centre, np.sqrt(np.average((rows - centre) ** 2, weights=light) - 1 / 12)


def slab(mesh_file, size, at, pitch=0):
    box = trimesh.creation.box(size)
    box.apply_transform(trimesh.transformations.rotation_matrix(np.radians(pitch), [1, 0, 0]))
    return mesh_file(box.apply_translation(at))


def test_the_photon_count_follows_from_the_power(empty_shot):
    keys = {"laser__power_mw": 2, "laser__wavelength_nm": 520, "lens__f_number": 2}
    electrons = moments(empty_shot(**SQUARE, **keys).frames[0])[0] / 3.2
    watts = 2e-3 / np.radians(60) / 600  # on the strip of wall that one column sees
    pupil = np.pi / 4 * (600 * 7.4e-6 / 2) ** 2
    collected = watts * 0.8 / np.pi * pupil / 4**2 * 0.9
    photons = collected * 5.5e-3 / (6.62607e-34 * 2.99792e8 / 520e-9)
    assert electrons == pytest.approx(0.5 * photons, rel=0.003)


@pytest.mark.parametrize(
    ("keys", "factor"),
    [
        ({"laser__power_mw": 10}, 2),
        ({"room__wall": 8}, 1 / 4),
        ({"lens__f_number": 2.8}, 1 / 4),
        ({"surface__wall": [0.2, 0.9, 0.9]}, 1 / 4),
        ({"laser__fan": 120}, 1 / 2),
        ({"laser__mechanism": "mirrors", "laser__turns_per_second": 2000}, 1 / 6),
        ({"laser__mechanism": "projector", "laser__lines": 5, "laser__tilt": [1, -1]}, 1),
        ({"laser__slices": 5}, 1),
        ({"lens__blur_px": 3, "lens__glare": 0.3}, 1),
        ({"lens__filter_nm": 20, "lens__filter_centre_nm": 660}, 1 / 2),
    ],
)
def test_brightness_trades_off_as_on_the_bench(empty_shot, keys, factor):
    plain, changed = (moments(empty_shot(**SQUARE | k).frames[0])[0] for k in ({}, keys))
    assert changed / plain == pytest.approx(factor, rel=0.01)


@pytest.mark.parametrize(("share", "width"), [(0.03, 2), (0.5, 7)])
def test_glare_is_the_frame_convolved_with_exponential_tails(empty_shot, share, width):
    keys = {"laser__fan": 30, "camera__roll": 10}
    plain = empty_shot(**keys).frames[0].astype(float)
    taps = np.exp(-np.sqrt(2) * np.abs(np.arange(-4 * width, 4 * width + 1)) / width)
    halo = plain
    for axis in (0, 1):
        halo = ndimage.convolve1d(halo, taps / taps.sum(), axis, mode="constant")
    glared = empty_shot(**keys, lens__glare=share, lens__glare_px=width).frames[0]
    assert np.abs(glared - plain).max() > 50
    assert np.abs(glared - ((1 - share) * plain + share * halo)).max() < 1.1  # of 65,535, rounded


def test_the_fan_profile_and_vignetting_dim_the_ends(empty_shot):
    def along(**keys):
        return empty_shot(**SQUARE, **keys).frames[0].sum(axis=0)

    angle = np.arctan((np.arange(640) - 319.5) / 600)
    assert along() / along()[320] == pytest.approx(np.cos(angle) ** 2, rel=0.003)
    assert along(lens__vignetting=4) / along() == pytest.approx(np.cos(angle) ** 4, rel=0.003)
    rod = along(laser__fan_edge=0.135) / along()
    assert rod / rod[320] == pytest.approx(np.exp(-2 * (angle / np.radians(30)) ** 2), rel=0.01)


@pytest.mark.parametrize("slices", [1, 3, 9])
@pytest.mark.parametrize("wall", [1, 2, 6])
def test_the_width_is_that_of_a_gaussian_beam(empty_shot, wall, slices):
    beam = {"laser__waist_mm": 8, "laser__focus": 2, "laser__divergence_mrad": 10}
    frame = empty_shot(**SQUARE, **beam, laser__slices=slices, room__wall=wall, laser__power_mw=1)
    radius = np.hypot(8e-3, 5e-3 * (wall - 2))
    assert moments(frame.frames[0])[2] == pytest.approx(600 * radius / 2 / wall, rel=0.01)


def test_defocus_adds_the_variance_of_the_circle_of_confusion(empty_shot):
    keys = SQUARE | {"lens__focal_mm": 25, "lens__f_number": 2, "laser__divergence_mrad": 1}
    sharp, soft = (moments(empty_shot(**keys, lens__focus=at).frames[0])[2] for at in (4, 1.5))
    circle = 25e-3**2 / 2 * (1 / 1.5 - 1 / 4) / 7.4e-6
    assert soft**2 - sharp**2 == pytest.approx((circle / 4) ** 2, rel=0.02)


def test_grazing_light_widens_the_stripe(empty_shot, mesh_file):
    tilt, pitch = np.radians(-14), np.radians(55)  # the slab leans forward, away from the laser
    point = np.array([0, 3, 2 + 3 * np.tan(tilt)])
    shot = empty_shot(room__furniture=[slab(mesh_file, [1, 1e-4, 0.3], point, 55)])
    normal = np.array([0, -np.cos(pitch), -np.sin(pitch)])
    ray, sight = point - [0, 0, 2], point - [0, 0, 1]
    on_slab = (
        np.hypot(1e-3, 3.75e-3 * np.linalg.norm(ray)) / 2 * np.linalg.norm(ray) / (ray @ normal)
    )
    expected = 600 * on_slab * (sight @ normal) / 3**2
    assert expected > 2  # square on, it is 1.1
    assert moments(shot.frames[0])[2] == pytest.approx(expected, rel=0.02)


def test_an_edge_in_the_beam_splits_the_stripe_in_two(empty_shot, mesh_file):
    edge = 2 + 3 * np.tan(np.radians(-14))
    keys = {"room__furniture": [slab(mesh_file, [1, 1e-4, 0.1], [0, 3, edge - 0.05 - 0.004])]}
    column = empty_shot(**keys, laser__slices=15).frames[0, :, 320].astype(float)
    whole = empty_shot().frames[0, :, 320].sum()
    sigma = np.hypot(1e-3, 3.75e-3 * 3.09) / 2 / np.cos(np.radians(14))
    assert column[:215].sum() > 0.1 * whole
    assert column[215:].sum() / whole == pytest.approx(stats.norm.cdf(0.004 / sigma), abs=0.1)


def test_gloss_peaks_where_the_floor_mirrors_the_laser(empty_shot):
    facing = {
        "laser__position": [0, 6, 1],
        "laser__yaw": 180,
        "room__wall": 9,
        "laser__power_mw": 0.1,
    }
    keys = facing | {"laser__lines": 21, "laser__tilt": [-12, -24]}
    matt, glossy = (empty_shot(**keys, surface__specular=k) for k in (0, 1))
    gain = glossy.frames.sum(axis=1) / np.maximum(matt.frames.sum(axis=1), 1)
    line, column = np.unravel_index(gain.argmax(), gain.shape)
    truth = matt.truth
    brightest = truth.points[(truth.line == line) & (truth.pixels[:, 0] == column)][0]
    assert brightest == pytest.approx([0, 3, 0], abs=0.2)
    assert gain.max() > 3


@pytest.fixture(scope="module")
def on_skin(empty_shot, mesh_file):
    plate = slab(mesh_file, [1, 0.01, 2], [0, 0, 1])["mesh"]

    def measure(**keys):
        shot = empty_shot(**SQUARE, subject__mesh=plate, **keys)
        assert Part.SUBJECT in shot.truth.part
        return moments(shot.frames[0])

    return measure


def test_skin_spreads_red_light_more_than_green_and_loses_none(on_skin):
    (light, _, plain), (spread_light, _, red) = on_skin(), on_skin(surface__subsurface_mm=10)
    green = on_skin(surface__subsurface_mm=10, laser__wavelength_nm=520)[2]
    assert spread_light == pytest.approx(light, rel=0.003)
    assert red**2 - plain**2 == pytest.approx(0.5 * (600 * 0.01 / 3) ** 2, rel=0.05)
    assert plain < green < (plain + red) / 2


def test_dark_skin_returns_less_light_and_least_in_the_green(on_skin):
    def ratio(nm):
        dark, fair = (on_skin(surface__skin_tone=t, laser__wavelength_nm=nm)[0] for t in (1, 0))
        return dark / fair

    assert ratio(520) < 0.1 < ratio(650) < 0.35 < ratio(850) < 0.7


def true_speckle_contrast(wavelength, f_number, pitch):
    """Of a rough surface's image, computed from random phases in a round pupil."""
    finer, side = 8, 1024
    frequency = np.fft.fftfreq(side, pitch / finer)
    pupil = np.hypot(*np.meshgrid(frequency, frequency)) < 1 / (2 * wavelength * f_number)
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(pupil.shape))
    fine = np.abs(np.fft.ifft2(pupil * phases)) ** 2
    pixels = fine.reshape(-1, finer, side // finer, finer).mean(axis=(1, 3))
    return pixels.std() / pixels.mean()


@pytest.mark.parametrize(("nm", "f_number", "pitch"), [(650, 2, 7.4), (650, 8, 5), (450, 11, 3)])
def test_speckle_has_the_contrast_that_wave_optics_gives(empty_shot, nm, f_number, pitch):
    keys = {"laser__wavelength_nm": nm, "lens__f_number": f_number, "sensor__pixel_um": pitch}
    keys |= {"laser__divergence_mrad": 100, "laser__power_mw": 5 * (7.4 * f_number / pitch) ** 2}
    smooth, grainy = (empty_shot(**SQUARE, **keys, laser__speckle=c).frames[0] for c in (0, 1))
    ratio = grainy[225:255] / smooth[225:255]
    assert ratio.mean() == pytest.approx(1, abs=0.04)
    assert ratio.std() == pytest.approx(true_speckle_contrast(nm / 1e3, f_number, pitch), rel=0.1)


def test_speckle_stands_still_in_a_still_scene(empty_shot):
    first, second = (empty_shot(index, laser__speckle=1).frames for index in (0, 1))
    assert np.array_equal(first, second)
    assert not np.array_equal(first, empty_shot(seed=1, laser__speckle=1).frames)


def test_depth_noise_from_speckle_scales_as_the_closed_form(empty_shot):
    """δz ∝ C λ / (2π sin u sin θ), whatever the stripe's width, for a round spot."""
    ratios = []
    for contrast, nm, f_number, baseline, divergence in [
        (1, 650, 2, 0.4, 15),
        (0.5, 650, 2, 0.4, 15),
        (1, 450, 2, 0.4, 15),
        (1, 650, 4, 0.4, 15),
        (1, 650, 2, 0.8, 15),
        (1, 650, 2, 0.4, 30),
    ]:
        keys = {"laser__wavelength_nm": nm, "lens__f_number": f_number, "laser__speckle": contrast}
        keys |= {"laser__position": [0, 0, 1 + baseline], "laser__divergence_mrad": divergence}
        frames = empty_shot(**keys, laser__lines=40, laser__tilt=[0, 0]).frames[:, 80:220, 220:420]
        sigma = 600 * divergence / 4000
        window = stats.norm.pdf(np.arange(-20, 21), 0, sigma)
        light, moment = (
            np.apply_along_axis(np.convolve, 1, (frames * weight).sum(axis=1), window, "valid")
            for weight in (1.0, np.arange(140.0)[:, None])
        )
        depth_noise = (moment / light).std() * 4**2 / (600 * baseline)
        sin_u, sin_theta = 600 * 7.4e-6 / f_number / 2 / 4, baseline / np.hypot(baseline, 4)
        ratios.append(depth_noise / (contrast * nm * 1e-9 / (2 * np.pi * sin_u * sin_theta)))
    print(np.round(ratios, 2))
    # For a Gaussian spot and the centroid along one axis, the constant works out as 1/√2.
    assert ratios == pytest.approx([2**-0.5] * 6, rel=0.15)


def test_the_stripe_is_integrated_over_each_pixel(empty_shot):
    shot = empty_shot(laser__divergence_mrad=2, laser__tilt=[-14.03, -14.03], laser__power_mw=2)
    column, edges = shot.frames[0, :, 320].astype(float), np.arange(481) - 0.5

    def integrated(_, light, centre, sigma):
        return light * np.diff(stats.norm.cdf(edges, centre, sigma))

    guess = column.sum(), column.argmax() - 0.3, 0.4
    fitted = optimize.curve_fit(integrated, edges[1:], column, guess)[0]
    assert fitted[1] == pytest.approx(shot.truth.pixels[320, 1], abs=0.002)
    assert integrated(None, *fitted) == pytest.approx(column, abs=0.001 * column.max())
