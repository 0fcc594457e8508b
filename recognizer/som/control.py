"""The control part: hidden units that are set from sums of patterns, and never trained.

Each unit parts two groups of patterns. Its weights come from the difference of the groups' means,
and its offset lies between their weighted sums. The paper's equations are illegible, so this is
our reading of its text.
"""

import numpy as np

from ...core.arrays import FloatArray, IntArray
from .delta import sums

SEARCHED = 512  # patterns of a class, among which a group is sought
LARGEST_GROUP = 16
TRIED = 4  # units made for each that is kept


def codes(layer: FloatArray, patterns: FloatArray) -> FloatArray:
    """Each pattern's address (N, units): 1 where a unit is on, and −1 where it is off."""
    return (2 * (sums(layer, patterns) > 0).view(np.int8) - 1).astype(np.float32)


def controlled_layer(
    patterns: FloatArray, classes: IntArray, hidden: int, rng: np.random.RandomState
) -> FloatArray:
    """A layer (features + 1, hidden) for patterns whose mean is zero.

    The first units spell out the class, if planes can. Each later batch is made around the
    patterns whose addresses do not yet give their class by a linear map.
    """
    layer = _spelling(patterns, classes, hidden)
    single, targets = patterns.astype(np.float32), np.eye(classes.max() + 1, dtype=np.float32)
    targets = targets[classes] - targets[classes].mean(axis=0)
    members = [np.flatnonzero(classes == each) for each in range(targets.shape[1])]
    while (wanted := min(hidden - layer.shape[1], max(layer.shape[1] // 2, 1))) > 0:
        memory = _centred(codes(layer.astype(np.float32), single))
        inverse = np.linalg.inv(memory.T @ memory + 1e-2 * np.eye(memory.shape[1]))
        inverse = inverse.astype(np.float32)
        left = targets - memory @ (inverse @ (memory.T @ targets))
        need = np.vecdot(left, left).astype(float) + 1e-9
        anchors = rng.choice(len(need), max(TRIED * wanted, 32), p=need / need.sum())
        # The class that a pattern is most taken for; noise settles ties.
        rivals = (left[anchors] + 0.01 * rng.randn(len(anchors), len(members))).argmin(axis=1)
        made = [
            _parting(*(_group(patterns, members[c], n, rng) for c in (classes[n], rival)))
            for n, rival in zip(anchors, rivals, strict=True)
        ]
        offered = np.column_stack(made)
        new = _centred(codes(offered.astype(np.float32), single))
        shared = memory.T @ new
        novelty = np.vecdot(new.T, new.T) - np.vecdot(shared.T, shared.T @ inverse)
        gains = np.sum((left.T @ new) ** 2, axis=0) / np.maximum(novelty, 0.1)
        layer = np.hstack([layer, offered[:, np.argsort(-gains, kind="stable")[:wanted]]])
    return layer


def _spelling(patterns: FloatArray, classes: IntArray, most: int) -> FloatArray:
    """Units that each give one bit of a code for the class, where least squares does so exactly."""
    scatter = patterns.T @ patterns
    ridge = 1e-6 * np.trace(scatter) / len(scatter) or 1.0
    whitening = len(patterns) * np.linalg.inv(scatter + ridge * np.eye(len(scatter)))
    units: list[FloatArray] = [np.empty((len(scatter) + 1, 0))]
    for mask in sorted(range(1, 2 ** int(classes.max()).bit_length()), key=int.bit_count)[:most]:
        on = np.bitwise_count(classes & mask) % 2 == 1
        unit = _parting(patterns[on], patterns[~on], whitening)[:, None]
        if np.array_equal(codes(unit, patterns)[:, 0] > 0, on):
            units.append(unit)
    return np.hstack(units)


def _group(
    patterns: FloatArray, members: IntArray, anchor: int, rng: np.random.RandomState
) -> FloatArray:
    """From one to several of some patterns: those nearest to the anchor."""
    if len(members) > SEARCHED:
        members = members[rng.randint(len(members), size=SEARCHED)]
    gaps = patterns[members] - patterns[anchor]
    count = int((min(len(members), LARGEST_GROUP) + 2) ** rng.rand())
    return patterns[members[np.argsort(np.vecdot(gaps, gaps), kind="stable")[:count]]]


def _parting(on: FloatArray, off: FloatArray, whitening: FloatArray | None = None) -> FloatArray:
    """A unit's weights and offset, which lies in the gap between the groups if there is one."""
    weights = on.mean(axis=0) - off.mean(axis=0)
    weights = weights if whitening is None else whitening @ weights
    high, low = on @ weights, off @ weights
    ends = (high.min(), low.max()) if high.min() > low.max() else (high.mean(), low.mean())
    return np.append(weights, -sum(ends) / 2)


def _centred(columns: FloatArray) -> FloatArray:
    return columns - columns.mean(axis=0)
