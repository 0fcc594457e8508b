"""`train`, `evaluate` and `recognize`."""

from collections.abc import Iterable
from dataclasses import asdict
from inspect import cleandoc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...recognizer.methods.catalogue import KINDS, METHODS, kind_of, methods_for
from ..common import AsJson, Force, Seed, Workers, answer, progress_bars

if TYPE_CHECKING:
    from ...recognizer import Result
    from ...recognizer.io.provenance import ModelHeader
    from ...workflows.evaluation import Evaluation, PeopleScores, Rate
    from ...workflows.evaluation.gap import Gap

ModelFile = Annotated[
    str, typer.Argument(metavar="MODEL", help="A model file, or default for the shipped one.")
]
UNITS = {"crops": "images"}
DATA_HELP = (
    "A dataset, a folder of labelled captures, or a folder of images or clips with one subfolder "
    "a class."
)


def train(
    data: Annotated[list[Path], typer.Argument(metavar="DATA...", help=DATA_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    method: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="One of those above. The default suits the data."),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the method."),
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Adapt this model, such as default, to the labels."),
    ] = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Fit a model to labelled scans, images or clips.

    Example: stripescan train train -o model.zip

    Example: stripescan train captures --base default -o mine.zip
    """
    from ...scenes.scene import parse_setting
    from ...workflows.training.run import train

    settings = dict(map(parse_setting, overrides or ()))
    with progress_bars() as progress:
        model = train(data, output, method, seed, settings, force, progress, base)
    _tell_of(model.header, output, as_json)


def _tell_of(header: "ModelHeader", output: Path, as_json: bool) -> None:
    count, labels = sum(header.provenance.counts.values()), list(header.labels)
    value = {"output": str(output), "method": header.method, "count": count, "labels": labels}
    unit = UNITS.get(kind := kind_of(header.method), kind)
    answer(
        as_json, value, f"{output}: method {header.method}, {len(labels)} labels, {count} {unit}"
    )


def _methods() -> str:
    """The list in `train --help`. A paragraph that starts with a backspace is not rewrapped."""
    lists = (
        [f"\b\nMethods for {words}:"]
        + [f"  {name:12} {METHODS[name].summary}" for name in methods_for(kind)]
        for kind, words in KINDS.items()
        if methods_for(kind)
    )
    return "\n\n".join(["The first of each kind is its default.", *map("\n".join, lists)])


train.__doc__ = f"{cleandoc(train.__doc__ or '')}\n\n{_methods()}"


def train_default(
    folder: Annotated[
        Path, typer.Argument(help="Where to keep the scans. A run that was stopped keeps them.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    scale: Annotated[
        float, typer.Option(min=0.001, max=100, help="Multiplies the scans and the training steps.")
    ] = 1.0,
    workers: Workers = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Rebuild the shipped model from the simulator alone. It needs PyTorch, and takes hours.

    Example: stripescan train-default scans -o default.zip
    """
    from ...workflows.training.default import train_default

    with progress_bars() as progress:
        model = train_default(folder, output, scale, workers, force, progress)
    _tell_of(model.header, output, as_json)


def evaluate(
    model: ModelFile,
    data: Annotated[Path, typer.Argument(metavar="DATA", help=DATA_HELP)],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", "--report", help="Write a report to this HTML file."),
    ] = None,
    no_empty_room: Annotated[
        bool, typer.Option("--no-empty-room", help="Withhold each scan's empty room.")
    ] = False,
    scene: Annotated[
        str | None,
        typer.Option(help="Set captures beside this scene's scans: in accuracy, and in look."),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Score a model on everything that it was not trained on. Exits with 1 if all have faults.

    Example: stripescan evaluate default test -o report.html

    Example: stripescan evaluate mine.zip captures --scene fitted.toml
    """
    from ...workflows.training.run import evaluate

    with progress_bars() as progress:
        scores = evaluate(model, data, output, force, progress, not no_empty_room, scene)
    people = scores.people if scores.people and scores.people.outcomes else None
    lines = [*(_people_table(people) if people else ()), *_label_table(scores, bool(people))]
    lines = _gap_table(scores.gap) if scores.gap else lines
    lines += scores.remarks
    for fault, count, first in scores.commonest_faults:
        lines.append(f"  {first}{f' and {count - 1} more' * (count > 1)}: {fault}")
    lines.append(str(output or "Add -o report.html for the confusion matrix and the worst errors."))
    answer(as_json, scores.summary(), "\n".join(lines))
    if len(scores.faults) == scores.count:
        raise typer.Exit(1)


def _label_table(scores: "Evaluation", brief: bool) -> list[str]:
    rates = [("scans' labels", scores.overall)]
    if not brief:
        rates = [*scores.rates.items(), ("all", scores.overall)]
    rates += [("lenient at borders", scores.lenient)] * (scores.lenient != scores.overall)
    rates += [("if 90% sure", scores.confident)] * bool(scores.finds_people)
    width = max(len(label) for label, _ in rates)
    return [f"{name:{width}}  {r!s:>6}  {r.right} of {r.count}" for name, r in rates]


def _gap_table(gap: "Gap") -> list[str]:
    rows = [*gap.rows, ("all" if len(gap.real) == len(gap.simulated) else "in both", *gap.overall)]
    width = max(len(label) for label, *_ in rows)

    def cell(rate: "Rate | None") -> str:
        return f"{rate!s:>6}  {f'{rate.right} of {rate.count}':12}" if rate else f"{'-':>6}"

    lines = [f"{label:{width}}  {cell(real)}{cell(other)}".rstrip() for label, real, other in rows]
    return [f"{'':{width}}  {'real':20}simulated", *lines, gap.conclusion]


def _people_table(people: "PeopleScores") -> list[str]:
    rows: list[tuple[str, Iterable[str]]] = [("", people.cells())]
    for kind, groups in people.groups.items():
        rows += [(f"by {kind}", ())] * bool(groups)
        rows += [(f"  {name}", some.cells().values()) for name, some in groups.items()]
    rows.append(("everyone", people.cells().values()))
    width = max(len(name) for name, _ in rows)
    lines = [name.ljust(width) + "".join(f"{cell:>9}" for cell in cells) for name, cells in rows]
    return [*map(str.rstrip, lines), ""]


def recognize(
    model: ModelFile,
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...", help="A capture, an image, a clip, or a folder of them."
        ),
    ],
    as_json: AsJson = False,
) -> None:
    """Label captures, images or clips. Exits with 1 if any capture has a fault.

    Example: stripescan recognize default capture
    """
    from ...recognizer import Model
    from ...workflows.kinds import recognize_inputs

    recognizer = Model.load(model)
    with progress_bars() as progress:
        results = list(recognize_inputs(recognizer, inputs, progress))
    value = [{"input": str(path), **asdict(result)} for path, result in results]
    answer(as_json, value, "\n".join(f"{path}: {_describe(result)}" for path, result in results))
    if any(result.fault for _, result in results):
        raise typer.Exit(1)


def _describe(result: "Result") -> str:
    words, more = [result.summary], list(result.rules)
    if result.people[1:]:
        words, more = [f"{len(result.people)} people"], [each.summary for each in result.people]
    elif result.people and not result.reason:
        words = [result.people[0].summary]
    elif result.position:
        words.append("at x = {:.2f} m, y = {:.2f} m".format(*result.position))
    if result.symbols:
        words.append(result.symbols)
    return "\n  ".join([" ".join(words), *more, *filter(None, [result.note])])
