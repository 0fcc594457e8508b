"""Lanes give what NumPy gives."""

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from stripescan.core import lanes
from stripescan.core.lanes import LANES, bits, cast, first_true, larger, load, store, total, where


@numba.njit(boundscheck=True)
def mixed(pixels, start, out):
    a = cast(load(pixels, (0, start)), np.float32)
    b = cast(cast(load(pixels, (1, start)), np.int32) - 300, np.float32)
    mask = ((a > b) & ~(a == 7)) | (b <= -299)
    store(out, (0, 0), where(mask, lanes.sqrt(a) / 3 - b, -a * b + 1))
    store(out, (1, 0), larger(a, b))
    return bits(mask), first_true(mask), total(b)


@given(arrays(np.uint16, (2, LANES + 5)), st.integers(0, 5))
def test_arithmetic_and_masks(pixels, start):
    out = np.empty((2, LANES), np.float32)
    a, b = pixels[:, start : start + LANES].astype(np.float32) - np.float32([[0], [300]])
    mask = ((a > b) & (a != 7)) | (b <= -299)
    number = sum(1 << k for k in np.flatnonzero(mask).tolist())
    assert mixed(pixels, start, out) == (number, np.append(mask, True).argmax(), b.sum())
    assert np.array_equal(out, [np.where(mask, np.sqrt(a) / 3 - b, -a * b + 1), np.maximum(a, b)])


@pytest.mark.parametrize("start", [-1, 6])
def test_bounds_checks_see_both_ends(start):
    with pytest.raises(IndexError):
        mixed(np.zeros((2, LANES + 5), np.uint16), start, np.empty((2, LANES), np.float32))
