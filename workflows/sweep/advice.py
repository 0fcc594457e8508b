"""What a sweep's designs come to: which one to choose, if any."""

import math
from itertools import compress
from typing import Literal, NamedTuple

from .measures import MEASURES, Row

TIE = 0.01  # of accuracy
GOOD_ENOUGH = 0.9
_COVERAGE_TIE = 0.05
_DECIDING = ("accuracy", "rms_mm", "depth_error_mm")
_CONDITIONS = ("subject", "room", "surface", "crowd", "people")


class Advice(NamedTuple):
    """`best` is the design to choose, or else the one that comes nearest."""

    kind: Literal["choose", "weak", "unsafe", "conditions", "nothing"]
    best: Row | None = None
    worst: Row | None = None
    ties: int = 1
    """How many designs were about as accurate as `best`, which is the quickest of them."""


def advise(rows: list[Row], drift: bool = False) -> Advice:
    """The most accurate design that is within the cap for eyes; of near ties, the quickest.

    Without postures to score, the least error decides, of those that cover about the most.
    Drift, rooms and subjects are met rather than chosen,
    so a sweep of those has a best and a worst case, and no choice.
    """
    scored = (n for n in _DECIDING if any(n in row.figures for row in rows))
    if not (name := next(scored, None)):
        return Advice("nothing")
    rows = [row for row in rows if name in row.figures]
    rows.sort(key=lambda row: (-MEASURES[name].better * row.figures[name], *_cost(row)))
    if drift or all(key.partition(".")[0] in _CONDITIONS for key in rows[0].design):
        return Advice("conditions", rows[0], rows[-1])
    if not (safe := [row for row in rows if not row.is_over_cap]):
        return Advice("unsafe", min(rows, key=lambda row: row.excess))
    if name != "accuracy":
        covered = [row.figures.get("coverage", 0) for row in safe]
        wide = (share >= max(covered) - _COVERAGE_TIE for share in covered)
        return Advice("choose", next(compress(safe, wide)))
    if (most := safe[0].figures[name]) < GOOD_ENOUGH:
        return Advice("weak", safe[0])
    ties = [row for row in safe if row.figures[name] >= max(most - TIE, GOOD_ENOUGH) - 1e-9]
    return Advice("choose", min(ties, key=lambda row: _cost(row)[0]), ties=len(ties))


def _cost(row: Row) -> list[float]:
    return [row.figures.get(name, math.inf) for name in ("scan_time_s", "depth_error_mm")]
