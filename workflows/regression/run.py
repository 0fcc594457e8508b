"""A regression run, from the command line or from a test."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import InputError
from ...core.progress import Progress, counted, silent
from ...recognizer.recognizer import Recognizer
from .baseline import Baseline
from .cases import Case, find_cases
from .compare import Fault, Tolerances, Verdict, judge

BASELINE = "baseline.json"
_MOST_LISTED = 20


@dataclass(frozen=True, eq=False)
class Outcome:
    """Every case's verdict, with the records that it came from."""

    verdicts: list[Verdict]
    cases: dict[str, Case]
    now: Baseline
    accepted: Baseline

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.faults]

    @property
    def stages(self) -> dict[str, int]:
        """For each stage, in how many cases it was the first to move."""
        return dict(Counter(verdict.faults[0].stage for verdict in self.failures).most_common())

    @property
    def headline(self) -> str:
        checked = sum(verdict.checked for verdict in self.verdicts)
        if self.failures:
            stages = ", ".join(f"{stage} ({count})" for stage, count in self.stages.items())
            return f"{len(self.failures)} of {checked} cases regressed, first in: {stages}"
        new = len(self.verdicts) - checked
        cases = f"{checked} case{'s' * (checked != 1)}"
        return f"No regression in {cases}" + f"; {new} are not in the baseline" * (new > 0)

    def summary(self) -> str:
        """The first few failures, and then the headline."""
        return "\n".join([*map(str, self.failures[:_MOST_LISTED]), self.headline])


def regress(
    model: Recognizer | str | Path | None,
    captures: str | Path,
    baseline: str | Path | None = None,
    tolerances: Tolerances | None = None,
    accept: bool = False,
    progress: Progress = silent,
) -> Outcome:
    """Run a model over a folder, and compare with labels and with the accepted baseline.

    Without a model, only stripes are checked. The baseline is the folder's `baseline.json` unless
    another is named. `accept` first replaces it with this run's results.
    """
    folder = Path(captures)
    cases = {case.name: case for case in find_cases(folder)}
    path = Path(baseline or folder / BASELINE)
    # Read even before accepting, so that only a baseline is ever replaced.
    needed = path.exists() or (baseline and not accept)
    accepted = Baseline.load(path) if needed else Baseline(cases={})
    recognizer = Recognizer.load(model) if isinstance(model, str | Path) else model
    if not (accept or needed or (recognizer and any(case.label for case in cases.values()))):
        raise InputError(f"{path}: no baseline to compare with; record one with --accept")

    running = counted(cases.values(), len(cases), "Checking", progress)
    now = Baseline(cases={case.name: case.run(recognizer) for case in running})
    if accept:
        now.save(path, force=True)
        accepted = now
    within = tolerances or Tolerances()
    verdicts = [
        judge(name, case.label, now.cases[name], accepted.cases.get(name), within)
        for name, case in cases.items()
    ]
    gone = [Fault("frames", "it is in the baseline, but not in the folder")]
    verdicts += [Verdict(name, gone) for name in accepted.cases if name not in cases]
    return Outcome(verdicts, cases, now, accepted)


def assert_no_regression(
    model: Recognizer | str | Path | None,
    captures: str | Path,
    baseline: str | Path | None = None,
    tolerances: Tolerances | None = None,
    report: str | Path | None = None,
) -> None:
    """`regress` for a test: raises `AssertionError`, naming each case and the stage that moved.

    On failure, the page and the JUnit file go in the folder `report`, if one is given.
    """
    __tracebackhide__ = True
    outcome = regress(model, captures, baseline, tolerances)
    if outcome.failures:
        if report:
            from .report import write_regression_report

            write_regression_report(outcome, Path(report))
        raise AssertionError(outcome.summary())
