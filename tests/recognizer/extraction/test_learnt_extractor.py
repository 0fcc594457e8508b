"""The learnt extractor: any direction, videos, and photographs that defeated rules."""

import csv

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stripescan import VirtualScanner, generate, load_scene
from stripescan.core import Capture, read_image
from stripescan.core.stripes import Stripes
from stripescan.recognizer.extraction import extract, read
from stripescan.recognizer.extraction.learnt.network import SHIPPED
from stripescan.workflows.captures.extraction import extract_files

V, U = np.indices((240, 320))


def off_line(u, v, degrees):
    """The signed distance from a line through the frame's middle."""
    angle = np.radians(degrees)
    return (v - 120.3) * np.cos(angle) - (u - 160.2) * np.sin(angle)


def lit(*distances, seed=0):
    """A grey wall with a red stripe where any of the distances is zero."""
    light = np.max([np.exp(-0.5 * (each / 1.4) ** 2) for each in distances], axis=0)
    image = 60 + U[..., None] / 8 + 150 * light[..., None] * (1, 0.12, 0.2)
    return np.rint(image + np.random.default_rng(seed).normal(0, 1.5, image.shape)).astype("u1")


def test_the_network_is_under_a_megabyte():
    assert SHIPPED.stat().st_size < 1e6


@given(st.floats(0, 180))
def test_a_line_is_followed_in_any_direction(degrees):
    u, v = extract(lit(off_line(U, V, degrees))[None], stripes=None).points()[1].T
    inner = (abs(u - 160) < 150) & (abs(v - 120) < 110)
    assert inner.sum() > 210
    assert abs(off_line(u, v, degrees))[inner].max() < 0.25


@pytest.mark.parametrize("degrees", [0, 12, 45])
def test_both_arms_of_a_cross_are_followed(degrees):
    arms = degrees, degrees + 90
    found = extract(lit(*(off_line(U, V, each) for each in arms))[None], stripes=None)
    trace, pixels = found.points()
    apart = np.abs([off_line(*pixels.T, each) for each in arms])
    assert ((apart < 0.3).sum(axis=1) > 200).all()
    assert np.mean(apart.min(axis=0) < 0.5) > 0.95
    assert len(found.intensities()) == len(found.frames[trace]) == len(pixels)


def test_a_given_direction_keeps_to_its_traces():
    frame = lit(off_line(U, V, 0), off_line(U, V, 90))
    found = extract(frame[None], vertical=True, stripes=None)
    assert found.crosswise is None
    assert np.nanmedian(abs(found.centres - 160.2)) < 0.1


def test_a_diagonal_stripe_keeps_its_direction_through_a_video(tmp_path):
    (folder := tmp_path / "frames").mkdir()
    frames = [lit(off_line(U, V, 45 + 4 * (-1) ** n), seed=n) for n in range(4)]
    for n, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"{n}.png"), frame[..., ::-1])
    assert {extract(each[None], stripes=None).vertical for each in frames} == {False, True}
    extract_files([folder], tmp_path / "centres.csv")
    with (tmp_path / "centres.csv").open() as file:
        assert all(float(row["v"]).is_integer() for row in csv.DictReader(file))


def test_a_frame_too_large_for_the_network_is_still_measured_at_full_size():
    frame = cv2.resize(lit(off_line(U, V, 5)), None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC)
    u, v = (extract(frame[None], stripes=None).points()[1].T + 0.5) / 5 - 0.5
    assert len(u) > 1550
    assert np.median(abs(off_line(u, v, 5))) < 0.05


def test_joined_batches_keep_their_frames_and_crosswise_traces():
    cross = extract(lit(off_line(U, V, 0), off_line(U, V, 90))[None], stripes=None)
    both, own = Stripes.joined([cross, cross], [1, 1]), len(cross.points()[0])
    assert np.bincount(both.frames[both.points()[0]]).tolist() == [own, own]


def test_a_reading_records_its_extractor(tmp_path):
    scene = load_scene("reference", {"laser.lines": 2, "camera.size": [320, 240]})
    capture = VirtualScanner(scene).capture()
    sloping = np.minimum(capture.frames + np.array([0 * V, V // 4]), 255).astype(np.uint8)
    assert read(capture).extractor == "even"
    mixed = read(Capture(sloping, capture.rig, capture.lines))
    assert (mixed.extractor, mixed.stripes.learnt.tolist()) == ("both", [False, True])
    assert next(iter(generate(scene, 1, tmp_path / "data", workers=1))).reading.extractor == "even"


HARD = "bent-cylinder blue-on-board burnt-orange cross faint-weld glow-box glow-cap pale-tape-roll"


@pytest.mark.parametrize("name", HARD.split())
def test_hard_stripes_pass_through_their_labelled_points(data, name):
    (path,) = (data / "hard_stripes").glob(f"{name}.*")
    pixels = extract(read_image(path)[None], stripes=None).points()[1]
    with (data / "hard_stripes" / "points.csv").open() as file:
        points = [
            (int(r["u"]), int(r["v"])) for r in csv.DictReader(file) if r["image"] == path.name
        ]
    # One point of blue-on-board lies on a black square, over 4 px from where any stripe shows.
    assert max(np.hypot(*(pixels - each).T).min() for each in points) < 5


def test_photographs_with_no_laser_have_no_stripe(data):
    paths = [*data.glob("stripes/*/board/*"), *data.glob("stripes/*/*off.*")]
    for path in [*paths, data / "hard_stripes" / "no-laser-red-bar.jpg"]:
        assert not len(extract(read_image(path)[None], stripes=None).points()[0]), path
    assert len(paths) == 30


def test_a_lit_room_in_colour_needs_no_laser_off_frame():
    keys = {"sensor.preset": "webcam", "sensor.exposure_ms": 20, "room.ambient_lux": 20}
    keys |= {"laser.power_mw": 20, "laser.lines": 7}
    shot = VirtualScanner(load_scene("reference", keys), seed=3).shot(0)
    truth = shot.truth.traces(7)[1][:7]
    found = extract(shot.frames, vertical=False).centres
    assert np.sum(abs(found - truth) < 1.5) > 0.93 * np.isfinite(truth).sum()
    assert np.isnan(extract(shot.off[None], vertical=False).centres).all()
