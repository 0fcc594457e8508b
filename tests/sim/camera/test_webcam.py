"""What a webcam does, each against its closed form."""

import cv2
import numpy as np
import pytest

from stripescan.scenes import load_scene
from stripescan.scenes.schema.imaging import LensSettings, SensorSettings
from stripescan.sim import VirtualScanner
from stripescan.sim.imaging.camera.glare import add_halo
from stripescan.sim.imaging.camera.photograph import photograph
from stripescan.sim.imaging.camera.tone import linear, toned

SIDE = 96
DARK = np.zeros((SIDE, SIDE), np.float32)
QUIET = {"shot_noise": False, "read_noise_e": 0, "black_level": 0, "colour": True}


def even(*colour):
    return np.full((SIDE, SIDE, 3), colour, np.float32)


def stripe(peak, sigma=2.0):
    return DARK + peak * np.exp(-0.5 * ((np.arange(SIDE)[:, None] - 48) / sigma) ** 2)


def taken(ambient, laser=DARK, lens=None, seed=0, **sensor):
    camera = LensSettings(**lens or {}), SensorSettings(**QUIET | sensor)
    return photograph(ambient, laser, 650, *camera, seed).astype(float)


def test_a_plain_camera_gives_back_the_colour_that_it_was_shown():
    assert taken(even(0.6, 0.3, 0.1))[48, 48] == pytest.approx([153, 76.5, 25.5], abs=1)


@pytest.mark.parametrize("light", [0.02, 0.2, 30])
def test_automatic_exposure_brings_any_room_to_its_target(light):
    assert taken(even(light), auto_exposure=0.25).mean() == pytest.approx(0.25 * 255, abs=1)


def test_it_lengthens_the_exposure_before_it_raises_the_gain():
    noisy = {"auto_exposure": 0.25, "shot_noise": True, "colour": False, "exposure_ms": 1000 / 120}
    bright, dim, dark = (taken(even(0.25 / less), **noisy).std() for less in (1, 4, 16))
    assert (dim / bright, dark / bright) == pytest.approx((1, 2), rel=0.08)
    assert taken(even(0.25 / 64), **noisy).mean() == pytest.approx(0.25 * 255 / 2, abs=1)


def test_a_stripe_darkens_the_room_by_what_the_meter_sees_of_it():
    laser = DARK.copy()
    laser[40:52] = 100  # an eighth of the frame, which counts only as white
    on = taken(even(0.2), laser, auto_exposure=0.2, colour=False)
    assert on[:30].mean() == pytest.approx(255 * (0.2 - 1 / 8) * 8 / 7, abs=2)


def test_a_hunting_exposure_varies_by_its_rms():
    means = [taken(even(0.4), seed=seed, exposure_jitter=0.1).mean() for seed in range(200)]
    assert np.std(np.log(means)) == pytest.approx(0.1, rel=0.15)


def test_white_balance_makes_a_tinted_room_grey_and_leaves_a_burnt_core_white():
    frame = taken(even(0.3, 0.2, 0.12), stripe(200), auto_white_balance=1)
    assert np.ptp(frame[8, 48]) <= 2 and frame[48, 48].tolist() == [255] * 3


@pytest.mark.parametrize(("leaks", "more"), [((0.3, 0.05), 1), ((0.05, 0.3), 2)])
def test_a_cores_colour_follows_the_dye_that_leaks(leaks, more):
    core = taken(even(0), stripe(3), laser_rgb=(1, *leaks))[48, 48]
    assert core[0] > 200 and core[more] > 200 and core[3 - more] < 40


def test_no_saturation_is_grey_of_the_same_luminance():
    grey = 255 * np.dot([0.2126, 0.7152, 0.0722], [0.6, 0.3, 0.1])
    assert taken(even(0.6, 0.3, 0.1), saturation=0)[48, 48] == pytest.approx([grey] * 3, abs=1)


def test_the_tone_curve_is_its_formula_and_has_an_inverse():
    rng, raw = np.random.default_rng(0), np.arange(2**16, dtype=np.uint16)
    for bits in (8, 8, 8, 10, 12):
        black, gamma, contrast = rng.uniform([0, 1, -1], [20, 2.6, 1])
        sensor = SensorSettings(bits=bits, black_level=black, gamma=gamma, contrast=contrast)
        span = 2**bits - 1 - black
        signal = (raw / 2 ** (16 - bits) - black) / span
        inside = (signal >= 0) & (signal <= 1)
        v = np.minimum(signal[inside] ** (1 / gamma), 4.5 * signal[inside])
        exact = black + span * (v + contrast * (v * v * (3 - 2 * v) - v))
        assert np.abs(toned(raw, sensor)[inside] - exact).max() <= 0.5 + 1e-6
        assert linear(exact, sensor) == pytest.approx(signal[inside], abs=2e-3)


@pytest.mark.parametrize("falloff", [2, 3])
def test_a_halo_keeps_the_light_and_falls_as_its_power(falloff):
    light = np.zeros((768, 768), np.float32)
    light[384, 384] = 1
    add_halo(light, 0.4, 100, falloff)
    assert light.sum() == pytest.approx(1, rel=0.01) and light[384, 384] > 0.6
    radii = np.array([4, 8, 16, 32])
    assert np.polyfit(np.log(radii), np.log(light[384, 384 + radii]), 1)[0] == pytest.approx(
        -falloff, abs=0.2
    )


def test_fringes_part_the_colours_of_an_edge_and_leave_the_stripe_where_it_is():
    room = even(0.1)
    room[:, 84:] = 0.7
    room = cv2.GaussianBlur(room, (0, 0), 2)
    plain, fringed = (taken(room, lens={"fringe_px": px})[40:56, 66:94] for px in (0, 2))
    inwards = (fringed - plain).mean(axis=0).sum(axis=0) / (0.6 * 255)
    # The dyes' matrix widens the gap between red and blue by about a tenth.
    assert inwards[2] - inwards[0] == pytest.approx(1.1 * 2 * 36 / np.hypot(48, 48), rel=0.15)
    assert (taken(even(0), stripe(0.5), {"fringe_px": 2}) == taken(even(0), stripe(0.5))).all()


def test_sharpening_is_an_unsharp_mask_and_coring_spares_a_stripe():
    plain = taken(even(0.2), stripe(0.3), colour=False)
    masked = 2.5 * plain - 1.5 * cv2.GaussianBlur(plain, (0, 0), 2)
    sharp = taken(even(0.2), stripe(0.3), colour=False, sharpen=1.5, sharpen_px=2)
    assert sharp == pytest.approx(masked, abs=1.5)
    noisy = {"colour": False, "read_noise_e": 40, "sharpen_px": 2}
    rough, cored = (taken(even(0.2), stripe(0.7), coring=k, **noisy) for k in (0, 8))
    assert cored[:30].std() < 0.4 * rough[:30].std()
    assert cored[48].mean() == pytest.approx(rough[48].mean(), rel=0.02)


def test_subsampled_chroma_is_shared_by_pairs_and_luma_is_not():
    room = np.random.default_rng(0).uniform(0.3, 0.5, (SIDE, SIDE, 3)).astype(np.float32)
    full, halved = (
        cv2.cvtColor(taken(room, chroma_subsampling=form).astype(np.float32), cv2.COLOR_RGB2YCrCb)
        for form in ("4:4:4", "4:2:2")
    )
    assert halved[..., 0] == pytest.approx(full[..., 0], abs=0.6)
    assert halved[:, ::2, 1:] == pytest.approx((full[:, ::2, 1:] + full[:, 1::2, 1:]) / 2, abs=0.8)


def test_any_size_and_any_settings_give_a_frame_and_leave_the_light_alone():
    rng = np.random.default_rng(0)
    for seed in range(60):
        shape, u = rng.integers(4, 40, 2), rng.uniform
        ambient, laser = (rng.random((*shape, 3)) * (seed % 3), 9 * rng.random(shape, np.float32))
        lens = LensSettings(halo=u(0, 0.9), halo_px=u(2, 500), glare=0.2, fringe_px=u(-10, 10))
        form = ("4:4:4", "4:2:2", "4:2:0")[seed % 3]
        sensor = SensorSettings(preset="auto_webcam", colour=seed % 5 > 0, chroma_subsampling=form)
        before = laser.copy()
        frame = photograph(ambient, laser, u(400, 1000), lens, sensor, seed)
        assert frame.shape == (*shape, 3)[: 2 + sensor.colour] and (laser == before).all()


@pytest.mark.parametrize("roll", [0, 90])
def test_the_scanner_draws_what_the_bare_camera_does(roll):
    keys = {"laser.lines": 2, "laser.roll": roll, "laser.tilt": [-3, 3], "laser.power_mw": 60}
    keys |= {"camera.size": [160, 120], "lens.halo": 0.3, "subject.labels": ["nobody"]}
    keys |= {"sensor": QUIET | {"gamma": 2.2, "sharpen": 1}, "laser.position": [0.2, 0, 1.2]}
    shot = VirtualScanner(load_scene("reference", keys)).shot(0)
    lens, sensor = shot.settings.lens, shot.settings.sensor
    laser = shot.laser_light().direct[0] / sensor.white_e
    bare = photograph(np.zeros((120, 160, 3)), laser, 650, lens, sensor)
    assert bare.max() > 100 and np.abs(shot.frames[0] - bare.astype(int)).max() <= 1
