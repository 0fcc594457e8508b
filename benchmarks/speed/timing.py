"""Timing a job and its peer in turn, so that a host whose speed drifts slows both alike."""

import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import median
from typing import NamedTuple, Self

import numpy as np
from pytest_benchmark.fixture import BenchmarkFixture
from table import amount, duration

Job = Callable[[], object]
LEAST_ROUND = 0.04  # seconds; a quicker job is repeated within each round
LONG_ROUND = 2.0  # a job that takes this long has one round


class Peer(NamedTuple):
    """What a user would pick instead."""

    name: str
    seconds: Callable[[], float]
    """Does the job, and says how long it took."""

    @classmethod
    def of(cls, name: str, job: Job) -> Self:
        """A job that runs in this process."""
        repeats = _repeats(_cpu_seconds(job))
        return cls(name, lambda: _cpu_seconds(job, repeats) / repeats)


class Stopwatch:
    """Makes one row of the table, which pytest-benchmark keeps as `extra_info`."""

    def __init__(self, benchmark: BenchmarkFixture, most_rounds: int) -> None:
        self._benchmark, self._most_rounds, self.row = benchmark, most_rounds, benchmark.extra_info

    def __call__(
        self,
        job: str,
        size: str,
        ours: Job,
        peer: Peer | None = None,
        target: float | None = None,
        *,
        per: int = 1,
        rounds: int = 5,
        warm_up: Job | None = None,
        traffic: int | None = None,
    ) -> None:
        """Time `ours`, which does `per` units of work and must move `traffic` bytes for each.

        `target` is the least ratio to the peer. `warm_up` stands in for a first run of a long job.
        """
        (warm_up or ours)()
        once = LEAST_ROUND if warm_up else _cpu_seconds(ours)
        repeats, theirs = _repeats(once), []

        def repeated() -> None:
            for _ in range(repeats):
                ours()

        def between() -> None:
            if peer:
                theirs.append(peer.seconds())

        mine = self.median(repeated, 1 if once > LONG_ROUND else rounds, between) / repeats / per
        between()
        self.row |= {"Job": job, "Size": size, "Time": duration(mine)}
        if peer:
            ratio = median(theirs) / mine
            self.row |= {"Peer": peer.name, "Its time": duration(median(theirs))}
            self.row["Ratio"] = f"{amount(ratio)}×"
            if target:
                self.judge(f"{target:g}×", ratio >= target)
        if traffic:
            least = traffic / bandwidth()
            self.row["Memory limit"] = f"{duration(least)}, {amount(mine / least)}× away"

    def median(self, job: Job, rounds: int, setup: Callable[[], None] | None = None) -> float:
        """Seconds, by the benchmark's own clock. `setup` runs before each round, untimed."""
        self._benchmark.pedantic(job, setup=setup, rounds=min(rounds, self._most_rounds))
        return self._benchmark.stats["median"]

    def judge(self, target: str, met: bool) -> None:
        """Record a verdict. A miss is printed, and is never a failure."""
        self.row |= {"Target": target, "Result": "met" if met else "**missed**"}


@cache
def bandwidth() -> float:
    """The bytes read and written in a second, by one core that copies more than any cache holds."""
    source, target = np.ones((2, 2**28), np.uint8)
    return 2 * source.nbytes / min(_cpu_seconds(lambda: np.copyto(target, source)) for _ in "123")


@contextmanager
def remote(script: str, *words: object, **env: str) -> Iterator[Callable[[object], float]]:
    """A peer that cannot share this process. It answers each line with the CPU time of a job.

    Asking raises ChildProcessError if it has died.
    """
    command = [sys.executable, Path(__file__).parent / "remote" / script, *map(str, words)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with (
        _on_one_core(),
        subprocess.Popen(command, env=os.environ | env, bufsize=0, **pipes) as process,
    ):

        def ask(request: object) -> float:
            try:
                process.stdin.write(f"{request}\n".encode())
                return float(process.stdout.readline())
            except (BrokenPipeError, ValueError):
                raise ChildProcessError(f"{script} has ended") from None

        yield ask


@contextmanager
def _on_one_core() -> Iterator[None]:
    """Keep this process and its new children together: a shared host's cores differ in speed."""
    usual = os.sched_getaffinity(0) if sys.platform == "linux" else None
    if usual:
        os.sched_setaffinity(0, {min(usual)})
    try:
        yield
    finally:
        if usual:
            os.sched_setaffinity(0, usual)


def _cpu_seconds(job: Job, repeats: int = 1) -> float:
    start = time.process_time()
    for _ in range(repeats):
        job()
    return time.process_time() - start


def _repeats(seconds: float) -> int:
    return math.ceil(LEAST_ROUND / max(seconds, 1e-5))
