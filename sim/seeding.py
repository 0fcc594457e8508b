"""The generators of `core.streams`, started in a third of the time."""

from typing import Any

import numpy as np
from numpy.random.bit_generator import ISeedSequence

from ..core.arrays import IntArray, inlined, kernel
from ..core.streams import key

_WORD = 0xFFFFFFFF


def quick_stream(seed: int, index: int, purpose: str) -> np.random.Generator:
    """The very numbers of `stream`, for draws that are made in every scan. It cannot spawn."""
    state: Any = _State(key(seed, index, purpose))
    return np.random.Generator(np.random.PCG64(state))


class _State(ISeedSequence):
    def __init__(self, entropy: int) -> None:
        self._words = _spread(entropy & _WORD, entropy >> 32)

    def generate_state(self, n_words: int, dtype: Any = None) -> Any:
        return self._words.view(np.uint64)


@kernel
def _spread(low: int, high: int) -> IntArray:
    """`np.random.SeedSequence(high << 32 | low).generate_state(8)`."""
    pool, words, salt = np.empty(4, np.int64), np.empty(8, np.uint32), 0x43B0D7E5
    for n in range(4):
        pool[n], salt = _hashed((low, high, 0, 0)[n], salt, 0x931E8875)
    for source in range(4):
        for target in range(4):
            if source != target:
                value, salt = _hashed(pool[source], salt, 0x931E8875)
                value = (0xCA01F9DD * pool[target] - 0x4973F715 * value) & _WORD
                pool[target] = value ^ value >> 16
    salt = 0x8B51F9DD
    for n in range(8):
        words[n], salt = _hashed(pool[n % 4], salt, 0x58F38DED)
    return words


@inlined
def _hashed(value: int, salt: int, step: int) -> tuple[int, int]:
    """A word's hash, and the next salt."""
    after = salt * step & _WORD
    value = (value ^ salt) * after & _WORD
    return value ^ value >> 16, after
