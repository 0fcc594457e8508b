"""A frame's background and noise, judged from a few short patches."""

from functools import lru_cache

import numpy as np

from ...core.arrays import FloatArray, IntArray, inlined, kernel

PATCHES = 16
LENGTH = 32
LEVEL, NOISE, SPREAD, OFF_LEVEL = range(4)
# Which of the patches to believe: the median, unless many stripes light most of them.
MEDIAN, LOW = PATCHES // 2 - 1, 2
SIGMAS = 4.0  # of one pixel's noise, which is about 7 of the three-row mean that is tested
LEAST = 4.0  # grey levels


@lru_cache(maxsize=8)
def probes(height: int, width: int) -> IntArray:
    """The patches, as (row, first column, end column), for stripes that run along the rows."""
    number = np.arange(PATCHES)
    rows = (2 * number + 1) * height // (2 * PATCHES)
    # Seven has no factor in common with their count, which scatters them across the frame.
    first = (number * 7 % PATCHES) * max(width // LENGTH, 1) // PATCHES * LENGTH
    return np.column_stack([rows, first, np.minimum(first + LENGTH, width)]).astype(np.int32)


@kernel
def threshold_of(noise: float, sigmas: float) -> float:
    """The least height of a stripe in a frame with this noise."""
    return max(sigmas * noise, LEAST)


@kernel
def levels(frames: IntArray, off: IntArray | None, patches: IntArray, rank: int) -> FloatArray:
    """For each frame less `off`: its `LEVEL`, `NOISE`, the level's `SPREAD`, and the `OFF_LEVEL`.

    Level and noise are the patch values of this `rank`, so stripes through the rest do no harm.
    """
    found = np.zeros((len(frames), 4))
    means, deviations, offs = np.empty(PATCHES), np.empty(PATCHES), np.empty(PATCHES)
    for frame in range(len(frames)):
        for patch in range(PATCHES):
            y, first, last = patches[patch, 0], patches[patch, 1], patches[patch, 2]
            total = squares = under = 0
            for x in range(np.uintp(first), np.uintp(last)):
                value = np.int64(frames[frame, y, x])
                if off is not None:
                    value -= off[y, x]
                    under += np.int64(off[y, x])
                total += value
                squares += value * value
            count = last - first
            _insert(means, patch, total / count)
            _insert(deviations, patch, np.sqrt((squares - total * total / count) / (count - 1)))
            _insert(offs, patch, under / count)
        middle, quarter = PATCHES // 2, PATCHES // 4
        found[frame, LEVEL], found[frame, NOISE] = means[rank], deviations[rank + 1]
        found[frame, SPREAD] = means[rank + quarter] - means[max(rank - quarter, 0)]
        found[frame, OFF_LEVEL] = offs[middle]
    return found


@inlined
def _insert(ordered: FloatArray, count: int, value: float) -> None:
    while count and ordered[count - 1] > value:
        ordered[count] = ordered[count - 1]
        count -= 1
    ordered[count] = value
