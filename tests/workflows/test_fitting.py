import tomllib

import cv2
import numpy as np
import pytest

from stripescan.core import InputError
from stripescan.core.io.images import encode_image
from stripescan.core.progress import silent
from stripescan.recognizer.extraction import extract
from stripescan.scenes import load_scene
from stripescan.scenes.safety import hazard
from stripescan.sim import VirtualScanner
from stripescan.workflows.fitting import fit
from stripescan.workflows.fitting.appearance import appearance, mismatch
from stripescan.workflows.fitting.footage import gather
from stripescan.workflows.fitting.report import write_fit_report
from stripescan.workflows.fitting.strips import Sample


def drawn(seed, noise, speckle):
    """A stripe 7.06 px wide and 150 levels high, on a background of 30."""
    rng = np.random.default_rng(seed)
    rows, columns = np.indices((240, 640))
    light = (
        150 * np.exp(-0.5 * ((rows - 100 - columns / 40) / 3) ** 2) * rng.normal(1, speckle, 640)
    )
    return np.rint(30 + light + rng.normal(0, noise, rows.shape)).clip(0, 255).astype(np.uint8)


def look_of(frames):
    return appearance([Sample(frame, extract(frame[None])) for frame in frames], 0)


def test_the_statistics_are_those_that_were_drawn():
    found = look_of([drawn(seed, 2, 0.1) for seed in range(4)])
    assert (found.width, found.brightness, found.background) == pytest.approx((7.06, 150, 30), 0.03)
    # A Gaussian falls from 3/4 to 1/4 in 0.907 deviations, and is at 1/16 one width out.
    assert (found.edge, found.glow) == pytest.approx((2.72, 9.4), rel=0.15)
    # These come from the smoother pieces, and so read a little low.
    assert (found.speckle, found.noise, found.fine_noise) == pytest.approx((0.09, 1.9, 1.9), 0.1)


def test_a_grainy_stripe_is_told_from_a_smooth_one_whose_columns_hold_the_same_light():
    smooth = drawn(0, 1, 0.01)
    grains = np.random.default_rng(1).normal(0, 0.15, smooth.shape) * (light := smooth - 30.0).clip(
        0
    )
    grains -= light * grains.sum(axis=0) / light.sum(axis=0)
    grainy = np.rint(smooth + grains).clip(0, 255).astype(np.uint8)
    shares = look_of([smooth])._make(mismatch(look_of([grainy]), look_of([smooth])))
    assert abs(shares.speckle) < 0.15 and shares.grain > 2 and shares.wander > 0.5


def test_smeared_noise_is_told_from_white_noise():
    smeared = cv2.GaussianBlur(drawn(0, 12, 0), (0, 0), 1.2)
    found = look_of([smeared])
    assert found.fine_noise < 0.4 * found.noise


def test_a_scan_of_the_fitted_scene_has_them_too(tmp_path, read_report):
    for seed in range(4):
        (tmp_path / f"{seed}.png").write_bytes(encode_image(drawn(seed, 3, 0)))
    found = fit([tmp_path], tmp_path / "scene.toml")
    assert found.held_out and not found.misses
    frame = (
        VirtualScanner(load_scene(tmp_path / "scene.toml"), 5).capture().frames[16].astype(float)
    )
    wall = frame[:, :100]
    profile = wall.mean(axis=1) - np.median(wall)
    assert (np.median(wall), wall[:40].std()) == pytest.approx((30, 3), rel=0.15)
    assert (profile.max(), np.sum(profile > 75)) == pytest.approx((150, 7), rel=0.2)
    write_fit_report(found, tmp_path / "scene.html")
    assert (tmp_path / "scene.html").read_text(encoding="utf-8").count("<img") == 5
    assert read_report(tmp_path / "scene.html").conclusion == found.conclusion


def test_a_capture_lends_its_rig(tmp_path):
    source = load_scene("reference", {"laser.lines": 24, "room.wall": 3.6, "laser.speckle": 1})
    capture = VirtualScanner(source).capture()
    capture.save(tmp_path / "capture")
    assert not fit([tmp_path / "capture"], tmp_path / "out/scene.toml").misses
    scene = load_scene(tmp_path / "out/scene.toml")
    assert VirtualScanner(scene).shot(0).rig == capture.rig
    assert scene.typical.room.wall == pytest.approx(3.6, abs=0.01)
    assert scene.typical.subject.distance == pytest.approx(source.draw(0, 0).subject.distance, 0.1)
    assert "power_mw" not in tomllib.loads((tmp_path / "out/scene.toml").read_text())["laser"]


def test_a_base_keeps_its_design_and_takes_the_look(tmp_path):
    design = tmp_path / "designs/hall.toml"
    design.parent.mkdir()
    design.write_text(
        'base = "lobby"\n[laser]\npower_mw = 7\nlines = 24\n[camera]\nsize = [320, 240]\n'
    )
    unlike = {"laser.power_mw": 40, "laser.divergence_mrad": 25, "room.ambient_lux": 900}
    VirtualScanner(load_scene(design, unlike), 3).capture().save(tmp_path / "capture")
    found = fit([tmp_path / "capture"], tmp_path / "out/fitted.toml", base=design)
    assert not {"width", "brightness", "background", "noise"} & set(found.misses)
    before, after = load_scene(design), load_scene(tmp_path / "out/fitted.toml")
    ours, theirs = after.resolved(), before.resolved()
    low, high = ours["room"].pop("ambient_lux")["uniform"]
    assert high / low == pytest.approx(4, 0.01)  # the design's spread
    del theirs["room"]["ambient_lux"]
    assert all(ours[table] == theirs[table] for table in ("room", "subject", "surface", "camera"))
    kept = {"lens": ("filter_nm", "f_number"), "laser": ("power_mw", "wavelength_nm", "fan")}
    assert all(ours[table][key] == theirs[table][key] for table in kept for key in kept[table])
    assert hazard(after.typical).pupil_mw == pytest.approx(hazard(before.typical).pupil_mw, 0.01)


def test_the_base_is_never_the_output(tmp_path):
    (tmp_path / "on.png").write_bytes(encode_image(drawn(0, 2, 0.05)))
    (design := tmp_path / "design.toml").write_text('base = "lobby"\n')
    with pytest.raises(InputError, match=r"design\.toml"):
        fit([tmp_path / "on.png"], design, force=True, base=design)
    assert design.read_text() == 'base = "lobby"\n'


@pytest.mark.parametrize("quality", [30, 75, 95])
def test_jpeg_quality_is_read_from_the_files(quality, tmp_path):
    data = encode_image(drawn(0, 1, 0), ".jpg", cv2.IMWRITE_JPEG_QUALITY, quality)
    (tmp_path / "on.jpg").write_bytes(data)
    assert gather([tmp_path]).jpeg_quality == quality


def test_frames_with_no_stripe_are_refused(tmp_path):
    (tmp_path / "dark.png").write_bytes(encode_image(np.full((99, 99), 9, np.uint8)))
    with pytest.raises(InputError, match="no frame shows a stripe"):
        fit([tmp_path], tmp_path / "scene.toml")
    assert not (tmp_path / "scene.toml").exists()


@pytest.mark.parametrize("name", ["steps/step_3.68mm", "chess-green/laser"])
def test_real_frames_that_were_held_out_are_matched(data, name, tmp_path):
    found = fit([data / "stripes" / name], tmp_path / "scene.toml")
    shares = np.abs(list(found.differences.values()))
    assert found.held_out and np.median(shares) < 0.08 and shares.max() < 0.4
    halves = found.fitted._make(mismatch(found.fitted, found.held_out))
    for each in "width", "brightness", "background", "noise":  # the real halves differ too
        assert abs(found.differences[each]) < max(0.15, abs(getattr(halves, each)) + 0.05)


def test_grey_frames_saved_as_colour_take_a_grey_laser_off_frame(tmp_path):
    (tmp_path / "on.png").write_bytes(encode_image(np.dstack([drawn(0, 2, 0.05)] * 3)))
    (tmp_path / "off.png").write_bytes(encode_image(np.full((240, 640), 30, np.uint8)))
    assert len(gather([tmp_path], None, silent).samples) == 1
