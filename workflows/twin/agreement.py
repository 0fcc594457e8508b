"""How the stripes of simulated frames agree with those of the real ones, row by row."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.rig import MAX_SIDE
from ..reconstruction.profiles import Profiles, means

PIECE = 24  # rows, over which speckle is averaged


class Criterion(NamedTuple):
    title: str
    form: str
    limit: float
    way: int
    """1 if the figure must be at least the limit, and -1 if at most."""

    def text(self, value: float | None) -> str:
        return "–" if value is None else self.form.format(value).replace("%", " %")

    def is_met(self, value: float | None) -> bool:
        return value is not None and self.way * (value - self.limit) >= 0


CRITERIA = {
    "centre_px": Criterion("stripe centres, median distance", "{:.2f} px", 1, -1),
    "same_rows": Criterion("rows that are lit or dark alike", "{:.1%}", 0.95, 1),
    "width": Criterion("width along the stripe, median difference", "{:.1%}", 0.15, -1),
    "brightness": Criterion("brightness along the stripe, median difference", "{:.1%}", 0.15, -1),
}


class Pairs(NamedTuple):
    """Real centres, each with the nearest simulated one in its row of its frame."""

    real: Profiles
    simulated: Profiles

    def where(self, chosen: BoolArray) -> "Pairs":
        return Pairs(self.real.where(chosen), self.simulated.where(chosen))

    def ratios(self, field: str) -> FloatArray:
        """Simulated over real, of the means in each short piece of stripe."""
        piece, is_long = pieces_of(self.real)
        theirs, ours = (means(piece, getattr(each, field)) for each in self)
        return (ours / theirs.clip(1e-3))[is_long]

    @property
    def figures(self) -> dict[str, float]:
        if not len(self.real.frame):
            return {}
        gaps = np.abs(self.simulated.across - self.real.across)
        found = {"centre_px": np.median(gaps), "centre_p90_px": np.quantile(gaps, 0.9)}
        for name, field in ("width", "width"), ("brightness", "height"):
            shares = self.ratios(field) - 1
            found |= {name: np.median(np.abs(shares)), f"{name}_bias": np.median(shares)}
        return {name: float(value) for name, value in found.items()}


def pieces_of(profiles: Profiles) -> tuple[IntArray, BoolArray]:
    """The piece of stripe that each centre is in, and which pieces are long enough to count."""
    keys = profiles.runs().astype(np.int64) * MAX_SIDE + profiles.along // PIECE
    _, piece, rows = np.unique(keys, return_inverse=True, return_counts=True)
    return piece, rows >= min(PIECE // 2, rows.max())


def paired(real: Profiles, simulated: Profiles) -> tuple[Pairs, BoolArray]:
    """The pairs, and which real centres have one."""
    has_one = np.isin(real.row, simulated.row)
    real = real.where(has_one)
    wanted, keys = real.place, simulated.place
    after = keys.searchsorted(wanted).clip(max=len(keys) - 1)
    is_before = np.abs(keys[after - 1] - wanted) < np.abs(keys[after] - wanted)
    return Pairs(real, simulated.where(after - is_before)), has_one


def unlike_rows(real: IntArray, simulated: IntArray) -> tuple[IntArray, IntArray]:
    """Given the row of each stripe: those with more in the real frames, and those with fewer."""
    rows, row = np.unique(np.r_[real, simulated], return_inverse=True)
    more = np.bincount(row, np.r_[np.ones(len(real)), -np.ones(len(simulated))])
    return rows[more > 0], rows[more < 0]
