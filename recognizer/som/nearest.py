"""Finding the nearest word of a codebook."""

import numpy as np

from ...core.arrays import FloatArray, IntArray, kernel
from ..learning.batches import batches

_SINGLE = np.finfo(np.float32)


def squared_distances(rows: FloatArray, words: FloatArray) -> FloatArray:
    """From each row to each word, (rows, words)."""
    middle = words.mean(axis=0)
    rows, words = rows - middle, words - middle
    squares = rows @ (-2 * words.T)
    squares += np.vecdot(words, words)
    squares += np.vecdot(rows, rows)[:, None]
    return np.maximum(squares, 0, out=squares)


def nearest_words(rows: FloatArray, words: FloatArray) -> IntArray:
    """The number of each row's nearest word.

    Single precision is twice as fast, and settles nearly every row. Where the winner's lead is
    within its rounding, the row is done again in double precision.
    """
    # A row's own length is the same for every word, so it is left out of its scores.
    middle = words.mean(axis=0)
    apart = words - middle
    offsets, reach = np.vecdot(apart, words + middle), 2 * abs(apart).sum(axis=1).max()
    rounding = float(_SINGLE.eps) * (rows.shape[1] ** 0.5 + 2)
    found, sure = np.empty(len(rows), int), np.empty(len(rows), bool)
    with np.errstate(all="ignore"):  # what overflows is done again
        weights = -2 * apart.astype(np.float32)
        for batch in batches(len(rows), 1, len(words)):
            single = rows[batch].astype(np.float32)
            found[batch], leads = _winners(weights @ single.T, offsets)
            largest = float(max(single.max(), -single.min()))
            in_range = reach * max(largest, 1) < _SINGLE.max
            sure[batch] = in_range & (leads > rounding * reach * largest + _SINGLE.tiny)
    if not sure.all():
        found[~sure] = (offsets - 2 * (rows[~sure] @ apart.T)).argmin(axis=1)
    return found


@kernel
def _winners(scores: FloatArray, offsets: FloatArray) -> tuple[IntArray, FloatArray]:
    """For each column of `scores` + `offsets[:, None]`: the row of its least, and by how much."""
    count = scores.shape[1]
    winners, least, second = np.empty(count, np.int64), np.empty(count), np.empty(count)
    for n in range(count):
        winners[n], least[n], second[n] = 0, np.inf, np.inf
    for word in range(len(scores)):
        offset = offsets[word]
        for n in range(count):
            score, best, winner = scores[word, n] + offset, least[n], winners[n]
            winners[n] = word if score < best else winner
            least[n], second[n] = min(score, best), min(max(score, best), second[n])
    for n in range(count):
        second[n] -= least[n]
    return winners, second
