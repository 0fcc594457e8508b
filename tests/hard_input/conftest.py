import copy
import os
import random
import re
import shutil
import signal
import traceback
import warnings
from pathlib import Path

import pytest

from stripescan.core.errors import InputError

EFFORT = int(os.environ.get("STRIPESCAN_FUZZ", "1"))
RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"
VALUES = [0, -1, 1, 2, 7, 255, 2**31, 2**64, 10**400, 0.0, 0.5, -1e30, 1e308, 1e-320, float("nan")]
VALUES += [
    True,
    "",
    "a\0",
    "~no-such-user/a",
    "../a",
    "한글",
    [],
    [[]],
    [0, 0, 0],
    {},
    {"choice": [0]},
]
WORDS = [b"", b"0", b"-1", b"0.0", b"1e11", b"1e999", b"nan", b"9" * 5000, b"{", b"}", b'"', b"\0"]


class Hang(BaseException):
    pass


class Fuzzer:
    """Seeded damage. Each kind of it is a method that returns a changed copy."""

    def __init__(self):
        self.rng = random.Random(0)

    def bytes(self, data):
        data, rng = bytearray(data), self.rng
        for _ in range(rng.choice([1, 1, 2, 6])):
            # Headers and indexes lie at the two ends.
            place = int(rng.betavariate(0.4, 0.6) * len(data))
            size = rng.choice([1, 1, 1, 2, 4])
            patch = rng.choice([rng.randbytes(size), bytes(size), b"\xff" * size])
            data[place : place + rng.choice([size] * 8 + [0, len(data)])] = patch
        return bytes(data)

    def words(self, data):
        words, rng = re.split(rb"([\s,=]+)", data), self.rng
        for _ in range(rng.choice([1, 1, 3])):
            words[rng.randrange(len(words))] = rng.choice([rng.choice(words), rng.choice(WORDS)])
        return b"".join(words)

    def tree(self, node):
        rng = self.rng
        if not node or not isinstance(node, dict | list):
            return rng.choice(VALUES)
        node = copy.copy(node)
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if rng.random() < 0.06:
            del node[key]
        else:
            node[key] = self.tree(node[key] if rng.random() < 0.9 else None)
        return node

    def run(self, rounds, attempt):
        """Each attempt succeeds or raises `InputError`, with no warning. Some must raise it."""
        faults, refused = {}, 0
        before = signal.signal(signal.SIGVTALRM, self._give_up)
        try:
            for seed in range(rounds * EFFORT):
                self.rng.seed(seed)
                signal.setitimer(signal.ITIMER_VIRTUAL, 120)  # the first may compile kernels
                try:
                    with warnings.catch_warnings(action="error", category=RuntimeWarning):
                        attempt()
                except InputError:
                    refused += 1
                except (Exception, Hang) as error:
                    frames = traceback.extract_tb(error.__traceback__)
                    ours = [frame for frame in frames if "site-packages" not in frame.filename][-1]
                    place = f"{ours.filename}:{ours.lineno} {type(error).__name__}"
                    faults.setdefault(place, f"seed {seed}: {error!s:.120}")
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, before)
        assert not faults, "\n".join(f"{place}, {cause}" for place, cause in faults.items())
        assert refused

    @staticmethod
    def _give_up(*_):
        raise Hang


@pytest.fixture
def fuzz():
    return Fuzzer()


@pytest.fixture
def files(tmp_path):
    """A small capture, dataset, rig and two models, in a folder with an awkward name."""
    return shutil.copytree(RELEASED, tmp_path / "내 자료 [1] 100%")
