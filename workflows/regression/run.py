"""A regression run, and the checks that it has something to compare."""

from collections.abc import Mapping
from pathlib import Path

from ...core.errors import InputError
from ...core.progress import Progress, counted, silent
from ...core.validation import validate
from ...recognizer.methods.recognizer import Recognizer
from .baseline import Baseline
from .cases import find_cases
from .compare import Fault, Tolerances, Verdict, judge
from .result import RegressionResult

BASELINE = "baseline.json"


def regress(
    model: Recognizer | str | Path | None,
    captures: str | Path,
    baseline: str | Path | None = None,
    tolerances: Tolerances | Mapping[str, float] | None = None,
    accept: bool = False,
    progress: Progress = silent,
    *,
    accept_faults: bool = False,
    report: str | Path | None = None,
) -> RegressionResult:
    """Run a model over a folder, and compare with labels and with the accepted baseline.

    Without a model, only rigs and stripes are checked. The baseline is the folder's `baseline.json`
    unless another is named. `accept` first replaces it with this run's results, but refuses a
    capture with a new fault; `accept_faults` accepts those too. The page and the JUnit file go in
    the folder `report`, if one is given.
    """
    if report:
        from .report import reporting, write_regression_report

        named = model.header.method if isinstance(model, Recognizer) else model or "none"
        inputs = {"model": named, "captures": captures}
        inputs["baseline"] = baseline or Path(captures) / BASELINE
        with reporting(Path(report), inputs):
            result = regress(
                model, captures, baseline, tolerances, accept, progress, accept_faults=accept_faults
            )
            write_regression_report(result, Path(report), inputs)
        return result
    within = validate(Tolerances, dict(tolerances or {}), "tolerances")
    folder, accept = Path(captures), accept or accept_faults
    cases = {case.name: case for case in find_cases(folder)}
    path = Path(baseline or folder / BASELINE)
    recognizer = Recognizer.load(model) if isinstance(model, str | Path) else model
    if recognizer and not any(case.path.is_dir() for case in cases.values()):
        raise InputError(f"{folder}: holds no capture for a model to answer; give none for MODEL")
    # Read even before accepting, so that only a baseline is ever replaced.
    accepted = Baseline.load(path) if path.exists() else Baseline(cases={})
    if not accept:
        _check_comparable(accepted, path, answers=recognizer is not None)

    running = counted(cases.values(), len(cases), "Checking", progress)
    now = Baseline(cases={case.name: case.run(recognizer) for case in running})
    if accept:
        if not accept_faults:
            _check_no_new_fault(now, accepted, folder)
        if not (now.has_stripes or now.has_answers):
            raise InputError(f"{folder}: no stripe is found in it, so there is nothing to accept")
        now.save(path, force=True)
        accepted = now
    verdicts = [
        judge(name, case.label, now.cases[name], accepted.cases.get(name), within)
        for name, case in cases.items()
    ]
    gone = [Fault("frames", "it is in the baseline, but not in the folder")]
    verdicts += [Verdict(name, gone) for name in accepted.cases if name not in cases]
    return RegressionResult(verdicts, cases, now, accepted)


def _check_comparable(accepted: Baseline, path: Path, answers: bool) -> None:
    if not path.exists():
        raise InputError(f"{path}: no baseline to compare with; record one with --accept")
    if not (accepted.has_answers if answers else accepted.has_stripes):
        what = "cases" if not accepted.cases else "answers" if answers else "stripes"
        raise InputError(f"{path}: holds no {what} to compare with; record some with --accept")


def _check_no_new_fault(now: Baseline, accepted: Baseline, folder: Path) -> None:
    known = {name for name, record in accepted.cases.items() if record.fault}
    if faulty := [name for name, each in now.cases.items() if each.fault and name not in known]:
        more = f"; {len(faulty) - 1} more have faults" * (len(faulty) > 1)
        remedy = "remove it, or expect the fault with --accept-faults"
        raise InputError(f"{folder / faulty[0]}: {now.cases[faulty[0]].fault}{more}; {remedy}")
