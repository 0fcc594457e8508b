"""Stripes over a user's photographs, and the masks that label them."""

import cv2
import numpy as np
import pytest

import stripescan as ss
from stripescan.core import InputError
from stripescan.core.io.images import encode_image, read_image
from stripescan.sim.truth.masks import DIRECT, REFLECTED
from stripescan.workflows.dataset import Samples

SMALL = {"camera.size": [160, 120], "laser.lines": 2, "laser.tilt": [-8, -16]}
SMALL |= {"subject.labels": ["nobody"], "laser.divergence_mrad": 60, "laser.power_mw": 100}
QUIET = {"shot_noise": False, "read_noise_e": 0, "black_level": 0, "colour": True, "gamma": 2.2}
UPRIGHT = {"laser.roll": 90, "laser.position": [0.5, 0, 1], "laser.tilt": [-12, -4]}


def scanner(keys, base="reference"):
    return ss.VirtualScanner(ss.load_scene(base, SMALL | keys))


def halves(path, left, right):
    image = np.full((240, 400, 3), left, np.uint8)  # wider than the camera's shape
    image[:, 200:] = right
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(encode_image(image))
    return path


@pytest.mark.parametrize("keys", [{}, UPRIGHT])
def test_the_laser_off_frame_is_the_photograph(keys, tmp_path):
    path = halves(tmp_path / "room.png", (150, 90, 60), (40, 120, 170))
    sensor = QUIET | {"saturation": 1.2, "white_balance": [1.3, 0.9], "contrast": 0.4}
    off = scanner(keys | {"room.photograph": path, "sensor": sensor}).capture().off
    assert off[60, [40, 120]] == pytest.approx(np.array([(150, 90, 60), (40, 120, 170)]), abs=2)


def test_the_stripe_is_added_in_linear_light_by_the_photographs_reflectance(tmp_path):
    path = halves(tmp_path / "room.png", 160, 100)
    keys = {"room.photograph": path, "sensor": QUIET | {"colour": False}, "laser.power_mw": 30}
    capture = scanner(keys).capture()
    added = ((capture.frames[0] / 255) ** 2.2 - (capture.off / 255) ** 2.2).sum(axis=0)
    plain = scanner(keys | {"room.photograph": None}).shot(0)
    whole = plain.laser_light().direct[0].sum(axis=0) / plain.settings.sensor.white_e
    assert (added / whole)[[60, 100]] == pytest.approx([1, (100 / 160) ** 2.2], abs=0.04)


def test_a_folders_photographs_take_turns_and_each_has_its_own_empty_room(tmp_path):
    for level in (60, 120):
        halves(tmp_path / f"rooms/{level}.png", level, level)
    made = scanner({"room.photograph": tmp_path / "rooms", "sensor": QUIET, "empty_room": True})
    for capture, level in zip((made.capture() for _ in range(3)), (60, 120, 60), strict=True):
        assert (capture.off.mean(), capture.empty.off.mean()) == pytest.approx((level,) * 2, abs=1)


def test_a_black_photograph_does_not_dim_the_stripe(tmp_path):
    keys = {"room.photograph": halves(tmp_path / "night.png", 0, 0)}
    assert (scanner(keys).capture().frames == scanner({}).capture().frames).mean() > 0.99


@pytest.mark.parametrize(("name", "cause"), [("", "no images"), ("gone.png", "no such file")])
def test_a_photograph_that_is_not_there_is_named(name, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        scanner({"room.photograph": tmp_path / name}).capture()


@pytest.mark.parametrize("keys", [{}, UPRIGHT, {"laser.mechanism": "projector"}])
def test_a_mask_is_where_a_linear_frame_is_over_half_its_peak(keys):
    scan = scanner(keys | {"sensor.preset": "ideal", "laser.power_mw": 20}).scan(0, masks=True)
    for frame, (mask, centres) in zip(scan.capture.frames, scan.masks, strict=True):
        axis = 1 if scan.capture.rig.vertical else 0
        half = (frame >= frame.max(axis=axis, keepdims=True) / 2) & (frame > 50)
        assert ((mask == DIRECT) & half).sum() > 0.9 * ((mask == DIRECT) | half).sum() > 100
        u, v = np.rint(centres[:, 1:3]).astype(int).T
        assert (mask[v, u] == DIRECT).all()
        assert np.median(3.2 * centres[:, 5] / frame[v, u]) == pytest.approx(1, 0.02)


def test_a_mirror_image_is_marked_as_reflected():
    floor = {"roughness": 0.05, "metalness": 1}
    keys = {"surface.second_bounce": True, "surface.material.floor": floor, "laser.lines": 1}
    scan = scanner(keys | {"laser.tilt": [-24, -24], "sensor.preset": "ideal"}).scan(0, masks=True)
    (mask, centres), frame = next(iter(scan.masks)), scan.capture.frames[0]
    # The sheet meets the wall 0.219 m up, and the camera is 1 m up and 4 m away.
    for kind, height in (DIRECT, 0.219), (REFLECTED, -0.219):
        row = 59.5 + 150 * (1 - height) / 4
        assert np.nonzero(mask[:, 80] == kind)[0].mean() == pytest.approx(row, abs=0.7)
        assert np.median(centres[centres[:, 4] == kind, 2]) == pytest.approx(row, abs=0.5)
        assert frame[mask == kind].mean() > 5 * frame[mask == 0].mean()


def test_a_turntables_masks_follow_its_frames():
    keys = {"stage.steps": 2, "camera.size": [120, 160]}
    scan = ss.VirtualScanner(ss.load_scene("turntable", keys)).scan(0, masks=True)
    for number, (mask, centres) in enumerate(scan.masks):
        own = scan.truth.frame == number
        assert centres[:, 1:3] == pytest.approx(scan.truth.pixels[own], abs=1e-3)
        assert (centres[:, 3] == scan.truth.line[own]).all() and mask.any() == own.any()


def test_scan_and_generate_keep_the_same_masks(tmp_path):
    keys = {
        "room.photograph": halves(tmp_path / "room.png", 90, 30),
        "sensor.preset": "auto_webcam",
    }
    made = scanner(keys)
    ss.generate(made.scene, 2, tmp_path / "set", layers=["frames", "masks"], workers=1)
    for _ in range(2):
        made.scan(1, masks=True).save(tmp_path / "one", force=True)
    sample = Samples(tmp_path / "set", layers=["frames", "masks"])[1]
    for kind in "frames", "masks":
        assert (sample[kind][1] == read_image(tmp_path / f"one/{kind}/001.png")).all()
    table = np.loadtxt(tmp_path / "one/masks/centres.csv", delimiter=",", skiprows=1)
    rows = sample["true_centres"][table[:, 0].astype(int), table[:, 1].astype(int)]
    assert rows == pytest.approx(table[:, 2], abs=1 / 64) and cv2.countNonZero(sample["masks"][1])
