"""The extractor among clutter, on drawn scenes and on other people's photographs."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stripescan.core.errors import InputError
from stripescan.core.io.images import read_image
from stripescan.recognizer.extraction import METHODS, WholeFramesNeeded, extract

ROWS, COLUMNS = np.indices((240, 320))
RED, GREEN, BLUE = np.array([[1, 0.1, 0.15], [0.05, 1, 0.3], [0.1, 0.1, 1]])


def beam(centre, sigma=1.6):
    return np.exp(-0.5 * ((ROWS - centre) / sigma) ** 2)


def camera(light, seed=0):
    noise = np.random.default_rng(seed).normal(0, 1.5, light.shape)
    return np.clip(np.rint(light + noise), 0, 255).astype(np.uint8)


def room():
    """A grey wall with a lamp, a white tube, a red box, a wooden slat and a sharp edge."""
    image = np.full((240, 320, 3), 70.0) + COLUMNS[..., None] / 10
    image[200:] = 25
    image[20:26, 40:280] = 250
    image[140:190, 30:120] = (200, 20, 20)
    image[44:49, 20:300] = (190, 150, 90)
    cv2.circle(image, (250, 160), 14, (255, 250, 230), -1)
    return cv2.GaussianBlur(image, (0, 0), 0.8)


@pytest.mark.parametrize("method", METHODS)
@given(st.floats(60, 61), st.floats(-0.3, 0.3), st.floats(1.2, 4), st.sampled_from([150, 900]))
def test_each_method_finds_a_sloping_stripe(method, start, slope, sigma, peak):
    truth = start + 60 + slope * (COLUMNS - 160)
    found = extract(camera(10 + peak * beam(truth, sigma))[None], vertical=False, method=method)
    error = np.sqrt(np.mean((found.centres[0] - truth[0])[8:-8] ** 2))
    assert error < (0.8 if method == "brightest" else 0.15)


@pytest.mark.parametrize("colour", [RED, GREEN, BLUE])
@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("with_off", [False, True])
def test_the_laser_is_followed_and_the_room_is_not(colour, turned, with_off):
    truth = np.where(abs(COLUMNS - 180) < 40, 80.3, 104.6)
    lit = beam(truth) * (COLUMNS > 60)
    frames = camera(room() + 120 * lit[..., None] * colour), camera(0.8 * room(), 1)
    on, off = (frame.swapaxes(0, 1) if turned else frame for frame in frames)
    found = extract(on[None], off if with_off else None, stripes=None)
    assert (found.vertical, len(found.centres)) == (turned, 1)
    assert np.isnan(found.centres[0, :58]).all()
    assert np.mean(abs(found.centres[0] - truth[0])[61:] < 0.25) > 0.97


def test_a_white_core_in_a_broad_glow_is_followed():
    light = (6000 * beam(120.4, 2.5) + 300 * beam(120.4, 18))[..., None] * RED
    assert extract(camera(light)[None], stripes=None).centres == pytest.approx(120.4, abs=0.3)


def test_a_room_alone_gives_nothing_even_if_the_camera_shook():
    frame, shaken = camera(room()), camera(1.2 * np.roll(room(), (1, 1), axis=(0, 1)), 1)
    dark = camera(np.full((240, 320), 8.0))
    for image, off in ((frame, None), (frame, shaken), (dark, None), (0 * frame, None)):
        assert np.isnan(extract(image[None], off, stripes=None).centres).all()


@given(st.integers(2, 12))
def test_stripes_are_counted_and_keep_their_numbers_across_a_gap(count):
    rows = np.linspace(25.3, 215.3, count)
    light = sum(beam(row) for row in rows[1:]) + beam(rows[0]) * (abs(COLUMNS - 100) > 30)
    found = extract(camera(8 + 150 * light)[None], stripes=None).centres
    assert np.nanmax(abs(found - rows[:, None])[:, 140:]) < 0.2
    assert np.isnan(found[0, 75:125]).all()
    assert found[1, 100] == pytest.approx(rows[1], abs=0.2)


def test_sixteen_bits_give_what_eight_do():
    frame = camera(room() + 120 * beam(99.4)[..., None] * RED)
    few, many = (extract(each[None], stripes=None) for each in (frame, frame * np.uint16(257)))
    assert many.centres == pytest.approx(few.centres, abs=0.1)


def test_other_methods_need_whole_frames_and_a_known_name():
    frames = camera(8 + 100 * beam(50))[None]
    with pytest.raises(WholeFramesNeeded):
        extract(frames, vertical=False, spans=np.zeros((0, 4), np.int32), method="steger")
    with pytest.raises(InputError, match="did you mean steger"):
        extract(frames, method="stegger")


# Model-labelled from overlays: the direction, the number of stripes, and a box round them.
@pytest.mark.parametrize(
    ("name", "vertical", "stripes", "least", "low", "high"),
    [
        ("bust/on.png", True, 1, 1000, 490, 800),
        ("two-stripes/on.png", True, 2, 1100, 260, 610),
        ("carpet/img0040.jpg", False, 1, 480, 250, 290),
        ("chess-green/laser/0_right.jpg", True, 1, 360, 275, 330),
        ("close-range/im5.png", False, 1, 400, 80, 110),
        ("clutter/2-on.jpg", False, 1, 220, 135, 150),
        ("monochrome/13Right4.jpg", True, 1, 800, 690, 780),
        ("many-lines/ori.jpg", False, 9, 5000, 0, 672),
    ],
)
def test_photographs(data, name, vertical, stripes, least, low, high):
    found = extract(read_image(data / "stripes" / name)[None], stripes=None)
    centres = found.points()[1][:, int(not vertical)]
    assert (found.vertical, min(len(found.centres), 9)) == (vertical, stripes)
    assert len(centres) >= least
    assert low <= centres.min() <= centres.max() <= high


def test_the_stripe_on_a_polished_floor_is_followed_from_end_to_end(data):
    """Its mirror images are reported too: they cross it as a second laser's line would."""
    frame = read_image(data / "stripes" / "polished-floor" / "line0.jpg")
    u, v = extract(frame[None], stripes=None).points()[1].T
    assert len(np.unique(u[(v > 460) & (v < 610)])) > 1700


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@given(st.integers(0, 999), st.integers(16, 70), st.integers(16, 70), st.booleans(), st.booleans())
def test_any_frame_gives_centres_within_it(method, seed, height, width, colour, with_off):
    rng = np.random.default_rng(seed)
    shape = (2, height, width, 3) if colour else (2, height, width)
    frames = rng.integers(0, rng.choice([1, 9, 256]), shape, np.uint8)
    frames[0, rng.integers(height, size=3), :, ...] = (255, 40, 40) if colour else 255
    found = extract(frames[:1], frames[1] if with_off else None, stripes=None, method=method)
    assert ((found.points()[1] >= 0) & (found.points()[1] <= (width - 0.5, height - 0.5))).all()
