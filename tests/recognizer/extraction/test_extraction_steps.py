"""The extractor's compiled steps, against NumPy and closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stripescan.core import Capture
from stripescan.recognizer.extraction import WholeFramesNeeded, extract
from stripescan.recognizer.extraction.learnt.runs import along
from stripescan.recognizer.extraction.planes import brightness, split
from stripescan.recognizer.extraction.reading import read

sides = st.integers(16, 70)


def noise(*shape):
    return np.random.default_rng(shape).integers(256, size=shape, dtype=np.uint8)


def stripe(rows, height=120):
    """A frame with a stripe at these rows, one for each column."""
    light = 9 + 150 * np.exp(-0.5 * ((np.arange(height)[:, None] - rows) / 1.3) ** 2)
    return np.rint(light).astype(np.uint8)[None]


@given(st.integers(0, 99), st.floats(0.5, 3))
def test_smoothing_along_a_run_is_a_weighted_line_fit(seed, sigma):
    values, weights = np.random.default_rng(seed).uniform(0.2, 1, (2, 30))
    column, run = np.arange(30), np.arange(30) // 15
    near = (abs(column - 13) <= int(2.5 * sigma)) & (run == 0)
    roots = np.sqrt(weights * np.exp(-0.5 * ((column - 13) / sigma) ** 2))
    expected = np.polyfit(column[near] - 13, values[near], 1, w=roots[near])[1]
    assert along(values, weights, column, run, sigma)[13] == pytest.approx(expected)


@given(sides, sides, st.integers(0, 2))
def test_planes(height, width, channel):
    image = noise(height, width, 3)
    blend = np.rint((image.sum(axis=2) + image[..., channel]) / 4)
    assert np.array_equal(brightness(split(image, vertical=True), channel), blend.T)


@given(sides, st.integers(0, 40))
def test_a_span_of_any_length_gives_just_its_columns(width, first):
    truth, first = 14.3 + np.arange(width) / 9, min(first, width - 9)
    spans = np.array([(0, row, first, width - 1) for row in range(40)], np.int32)
    (centres,) = extract(stripe(truth), vertical=False, spans=spans).centres
    truth[:first] = truth[-1] = np.nan
    assert centres == pytest.approx(truth, abs=0.05, nan_ok=True)


def test_spans_need_a_direction():
    with pytest.raises(WholeFramesNeeded):
        extract(stripe(np.full(32, 20)), spans=np.array([(0, 20, 0, 32)], np.int32))


def test_an_empty_room_is_read_once_for_each_method(empty_shot):
    rig, frames = empty_shot(camera__size=[32, 120]).rig, stripe(np.full(32, 20.3))
    room = Capture(frames, rig, (0,))
    one, other = (Capture(frames, rig, (0,), empty=room) for _ in range(2))
    assert read(one).empty is read(other).empty
    assert read(one, "brightest").empty.stripes.centres == pytest.approx(20)
