"""Constrained particle swarm optimisation of a design."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import InputError
from ...core.streams import stream
from ...core.validation import suggestion
from ...recognizer.estimators.tuning.swarm import minimise
from .measures import MEASURES, OF_SURFACES, Row, as_table
from .runner import Runner
from .space import Space, as_text, check_designs

USUAL_REQUIREMENT = "accuracy>=0.99"
MOST_CONFIRMATIONS = 5

_REQUIREMENT = re.compile(r"\s*([\w.]+)\s*([<>])=?\s*([-+]?(?:\d+\.?\d*|\.\d+))\s*(%?)\s*")


@dataclass(frozen=True)
class Search:
    """What `--optimize` is asked for."""

    objective: str
    """A key that varies, to make least; or a measure, to make best. `max:` or `min:` overrides."""
    requirements: Sequence[str] = (USUAL_REQUIREMENT,)
    """Such as "accuracy>=0.99" or "depth_error_mm<=5". A rig that moves ignores the default."""
    particles: int = 6
    rounds: int = 8


class SweepResult(NamedTuple):
    """Every design that a sweep tried, and what a search chose."""

    tried: list[Row]
    confirmations: list[Row]
    """The best of them again, in turn, each on fresh subjects."""
    winner: Row | None
    """The confirmation that kept every requirement, if one did."""
    idle: Sequence[str] = ()
    """The keys that varied and changed nothing."""

    def __repr__(self) -> str:
        winner = ["", "Best, on fresh subjects:", *as_table([self.winner])] if self.winner else []
        return "\n".join([*as_table(self.tried), *winner])

    @property
    def compared_nothing(self) -> bool:
        """Whether the designs differ only in keys that are `idle`."""
        rest = {as_text(row.design | dict.fromkeys(self.idle)) for row in self.tried}
        return bool(self.idle) and len(rest) == 1


class Goal:
    """Ranks rows: first by how far they are from the requirements, and then by the objective."""

    def __init__(self, search: Search, space: Space, recognizes: bool = True) -> None:
        check_designs(search.particles * search.rounds)
        numeric = (a for a in space.axes if all(isinstance(v, int | float) for v in a.values))
        own = (n for n in MEASURES if n not in OF_SURFACES or n in ("coverage", "points"))
        moving = (*OF_SURFACES, "baseline_m", "scan_time_s", "energy_mj", "eye_mw", "eye_limit_mw")
        self._names = [*(axis.key for axis in numeric), *(own if recognizes else moving)]
        way, _, name = search.objective.rpartition(":")
        if way not in ("", "min", "max"):
            raise InputError(f"--optimize {search.objective}: write NAME, min:NAME or max:NAME")
        self.name = self._known(name, "--optimize")
        usual = MEASURES[name].better if name in MEASURES else -1
        self.way = {"max": 1, "min": -1}.get(way, usual)
        self._bounds = [self._bound(text) for text in search.requirements]

    def cost(self, row: Row) -> tuple[float, ...]:
        """The first two are 0 only for a row that is within the eye's cap and the requirements."""
        values = row.design | row.figures
        over = row.excess if row.is_over_cap else 0
        if not row.figures or any(name not in values for name in (self.name, *self._required)):
            return over, math.inf, math.inf
        short = (way * (end - values[name]) / (abs(end) or 1) for name, way, end in self._bounds)
        missed, objective = sum(max(each, 0) for each in short), -self.way * values[self.name]
        return over, missed, objective, -values.get("accuracy", 0)

    def is_met(self, row: Row) -> bool:
        return self.cost(row)[:2] == (0, 0)

    @property
    def _required(self) -> list[str]:
        return [name for name, _, _ in self._bounds]

    def _bound(self, text: str) -> tuple[str, int, float]:
        if not (match := _REQUIREMENT.fullmatch(text)):
            raise InputError(f"--require {text}: write it as '{USUAL_REQUIREMENT}', in quotes")
        name, end = self._known(match[1], "--require"), float(match[3]) / (100 if match[4] else 1)
        if name in MEASURES and MEASURES[name].form.endswith("%") and end > 1:
            raise InputError(f"--require {text}: {name} is from 0 to 1; write 0.99 or 99%")
        return name, 1 if match[2] == ">" else -1, end

    def _known(self, name: str, option: str) -> str:
        if name not in self._names:
            cause = "neither a measure nor a number that varies"
            raise InputError(f"{option} {name:.60}: {cause}; {suggestion(name, self._names)}")
        return name


def find_best(runner: Runner, space: Space, search: Search, goal: Goal) -> SweepResult:
    """Optimise on one set of subjects, and confirm the best designs on held-out ones."""
    tried: dict[str, Row] = {}
    stages = (f"Round {n + 1} of {search.rounds}" for n in range(search.rounds))

    def costs(places: FloatArray) -> list[tuple[float, ...]]:
        rows = runner.rows([space.at(place) for place in places], next(stages))
        tried.update((repr(row.design), row) for row in rows)
        return [goal.cost(row) for row in rows]

    corner, rng = np.ones(len(space.groups)), stream(runner.plan.seed, 0, "swarm")
    minimise(costs, 0 * corner, corner, rng, search.particles, search.rounds)
    rows, confirmations = list(tried.values()), []
    # The best of many noisy scores flatters its design, so the runners-up may be needed.
    ranked = filter(goal.is_met, sorted(rows, key=goal.cost))
    for number, row in enumerate(islice(ranked, MOST_CONFIRMATIONS), 1):
        confirmations += runner.rows([row.design], f"Confirmation {number}", number)
        if goal.is_met(confirmations[-1]):
            return SweepResult(rows, confirmations, confirmations[-1])
    return SweepResult(rows, confirmations, None)
