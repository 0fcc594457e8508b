"""`fit`."""

from pathlib import Path
from typing import Annotated

import typer

from ..common import AsJson, Force, Seed, answer, progress_bars
from .calibrate import report_beside


def fit(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="CAPTURE...", help="Captures, folders of frames, videos or images."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The scene file to write.")],
    base: Annotated[
        str | None,
        typer.Option(metavar="SCENE", help="Your design, of which only the look is changed."),
    ] = None,
    off: Annotated[Path | None, typer.Option(help="The same view with the laser off.")] = None,
    seed: Seed = 0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Write a scene whose frames look like real ones.

    The laser's power is never fitted. The report goes beside the scene, as HTML.

    Example: stripescan fit captures/001 captures/002 --base design.toml -o bench.toml
    """
    from ...core.io.files import check_target
    from ...core.io.signatures import Kind
    from ...workflows.fitting import fit
    from ...workflows.fitting.report import write_fit_report

    report = report_beside(output)
    check_target(report, force, kind=Kind.REPORT, inputs=[*sources, off])
    with progress_bars() as progress:
        found = fit(sources, output, off, seed, force, progress, base)
    write_fit_report(found, report, force)
    real = found.held_out or found.fitted
    value = {
        "real": real._asdict(),
        "simulated": found.simulated._asdict(),
        "differences": found.differences,
        "misses": found.misses,
        "base": base,
        "held_out": found.held_out is not None,
        "output": str(output),
        "report": str(report),
    }
    rows = (
        f"{name:16}{getattr(real, name):9.3g}{getattr(found.simulated, name):11.3g}{share:+8.0%}"
        for name, share in found.differences.items()
    )
    lines = [f"{'real':>25}{'simulated':>11}", *rows, found.conclusion, str(output), str(report)]
    answer(as_json, value, "\n".join(lines))
