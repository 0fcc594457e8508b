"""The entry point: the list of commands, and how errors end them."""

import atexit
import gc
import io
import logging
import os
import signal
import sys

import typer

from ..core.errors import InputError
from . import (
    bodies,
    calibrate,
    captures,
    datasets,
    demo,
    detect,
    extract,
    fit,
    hardware,
    init,
    learn,
    preview,
    regress,
    reproduce,
    simulate,
    studio,
    sweep,
)

COMMANDS = (
    demo.demo,
    init.init,
    simulate.scan,
    simulate.generate,
    datasets.inspect,
    datasets.redraw,
    sweep.sweep,
    studio.studio,
    preview.preview,
    bodies.import_makehuman,
    learn.train,
    learn.evaluate,
    learn.recognize,
    detect.detect,
    reproduce.reproduce,
    extract.extract,
    calibrate.calibrate,
    calibrate.board,
    captures.import_,
    captures.export,
    fit.fit,
    regress.regress,
    hardware.capture,
    hardware.watch,
    hardware.check,
    hardware.firmware,
    hardware.bench,
)

app = typer.Typer(
    help="Simulate laser-stripe scanners, and recognise postures in their frames.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in COMMANDS:
    app.command(command.__name__.rstrip("_").replace("_", "-"))(command)


class _WithoutPandas:
    """No command uses pandas, but Arrow takes a quarter of a second to import it if it can."""

    def __enter__(self) -> None:
        sys.meta_path.insert(0, self)

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("stripescan's commands do not use pandas", name=name)


def main() -> None:
    """Run a command. Bad input prints one line and exits with status 2."""
    # Leaving by an exception lets every `finally` run, so nothing stays half-written.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label that the console cannot show is no fault
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make many objects and no garbage, and a short command would be slow to search them.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Arrow's allocator would reserve 1 GB of addresses, which a cluster's `ulimit -v` counts.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "64MiB")
    notices = logging.getLogger("stripescan")
    notices.addHandler(logging.StreamHandler())
    notices.setLevel(logging.INFO)
    try:
        with _WithoutPandas():
            app(prog_name="stripescan")
    except InputError as error:
        _refuse(str(error))
    except OSError as error:
        _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError as error:
        _refuse(f"not enough memory for this input: {error}".removesuffix(": "))
    except SystemError as error:
        # Numba wraps in this whatever a signal raises while a kernel hands back its result.
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        if isinstance(cause, Exception):
            raise
        sys.exit(cause.code if isinstance(cause, SystemExit) else 128 + signal.SIGINT)
    except Exception as error:
        if type(error).__module__ != "cv2" or "Insufficient memory" not in str(error):
            raise
        _refuse("not enough memory for this input")


def _refuse(message: str) -> None:
    print(" ".join(message.splitlines()), file=sys.stderr)
    sys.exit(2)
