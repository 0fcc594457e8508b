"""The commands, under the headings of `stripescan --help`."""

import re
from inspect import cleandoc
from typing import Any

import typer
from typer.core import TyperGroup

from ..core.io.notices import collecting
from . import hardware
from .common import warn_of_laser
from .design import assess, preview, studio, sweep
from .real import calibrate, captures, extract, fit, guided, regress, rigs
from .recognition import detect, models, reproduce
from .simulation import bodies, datasets, demo, init, scans
from .surfaces import compare, export, twin

HEADINGS = {
    "Start": (demo.demo, init.init),
    "Simulate": (
        scans.scan,
        scans.generate,
        datasets.inspect,
        datasets.redraw,
        bodies.import_makehuman,
    ),
    "Train and recognise": (
        models.train,
        models.train_default,
        extract.train_extractor,
        models.evaluate,
        models.recognize,
        detect.detect,
        reproduce.reproduce,
    ),
    "Design a rig": (assess.assess, sweep.sweep, studio.studio, preview.preview),
    "Work with real frames": (
        extract.extract,
        calibrate.board,
        calibrate.calibrate,
        rigs.import_rig,
        rigs.export_rig,
        captures.import_,
        fit.fit,
        twin.twin,
        regress.regress,
    ),
    "Measure a surface": (export.export, compare.compare, compare.measure),
    "Drive a scanner": (
        hardware.check,
        guided.calibrate_guided,
        hardware.capture,
        hardware.watch,
        hardware.firmware,
        hardware.bench,
        hardware.bench_show,
    ),
}
COMMANDS = [command for commands in HEADINGS.values() for command in commands]


def _name(command: Any) -> str:
    return command.__name__.rstrip("_").replace("_", "-")


def _summary(command: Any) -> str:
    """The first sentence of its docstring."""
    return re.split(r"(?<=\.)\s", cleandoc(command.__doc__))[0]


class _HeadedGroup(TyperGroup):
    """Runs each command as a job, and lists them by heading, with summaries that wrap."""

    def invoke(self, ctx: Any) -> Any:
        with collecting():
            try:
                result = super().invoke(ctx)
            except typer.Exit:
                warn_of_laser()
                raise
            warn_of_laser()
        return result

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(len(_name(command)) for command in COMMANDS)
        for heading, commands in HEADINGS.items():
            with formatter.section(heading):
                formatter.write_dl([(_name(c).ljust(width), _summary(c)) for c in commands])


app = typer.Typer(
    cls=_HeadedGroup,
    help="Simulate laser-stripe scanners, and recognise postures in their frames.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in COMMANDS:
    app.command(_name(command))(command)
