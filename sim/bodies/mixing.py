"""Bodies as weighted sums of a few shapes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...core.arrays import FloatArray, IntArray, kernel
from .skeleton import JOINTS
from .skinning import Skin

_BLOCK = 256
_JOINTS = len(JOINTS)


@dataclass(frozen=True, eq=False)
class Shapes:
    """Reading these is what takes the time, so they have 16 bits, and no blocks of zeros."""

    blocks: IntArray
    """(B, 256) int16: pieces of the shapes. A shape is a skin's points and then its joints."""
    places: IntArray
    """(B, 2): which piece each block is, and of which shape."""

    @classmethod
    def of(cls, skin: Skin, shapes: IntArray) -> Self:
        """From `shapes` (K, V + J, 3), each of which is the vertices and then the joints."""
        points = shapes[:, skin.vertices].swapaxes(1, 2)
        rows = np.hstack([part.reshape(len(shapes), -1) for part in (points, shapes[:, -_JOINTS:])])
        rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % _BLOCK)))
        blocks = rows.reshape(len(shapes), -1, _BLOCK).swapaxes(0, 1)
        used = blocks.any(axis=2)
        return cls(blocks[used], np.ascontiguousarray(np.argwhere(used), np.uint32))

    def mixed(self, skin: Skin, shares: FloatArray, unit: float) -> tuple[FloatArray, FloatArray]:
        """The points (3, S) and the joints (J, 3) of a sum with these `shares` (K,) of `unit`."""
        end = 3 * len(skin.vertices)
        total = _summed(self.blocks, self.places, shares, unit, end + 3 * _JOINTS + _BLOCK)
        joints = total[end : end + 3 * _JOINTS].astype(float)
        return total[:end].reshape(3, -1), joints.reshape(-1, 3)


@kernel
def _summed(
    blocks: IntArray, places: IntArray, shares: FloatArray, unit: float, size: int
) -> FloatArray:
    total = np.zeros(size, np.float32)
    for block in range(len(blocks)):
        start, factor = places[block, 0] * _BLOCK, np.float32(shares[places[block, 1]] * unit)
        if factor != 0:
            for value in range(blocks.shape[1]):
                total[np.uintp(start + value)] += factor * np.float32(blocks[block, value])
    return total
