"""What a study is given and what it finds, and the list of studies."""

import math
import os
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core.errors import InputError
from ...core.io.files import check_folder, check_target
from ...core.io.notices import collecting
from ...core.io.signatures import Kind
from ...core.progress import Progress, silent
from ...core.validation import suggestion

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each is a module of this package, with `run(request) -> Findings`.
STUDIES = ("thesis", "faces", "som", "pedestrians", "actions")
DATA_VARIABLE = "STRIPESCAN_DATA"

Cell = str | int | float | None


@dataclass(frozen=True)
class Request:
    """The options of `reproduce`."""

    data: Path | None = None
    count: int | None = None
    """How many scans to simulate for training, and again for testing."""
    seed: int = 0
    workers: int | None = None
    progress: Progress = silent

    def folder(self, name: str, what: str) -> Path:
        """Where a public data set is: the subfolder `name` of `--data`, or else `--data` itself.

        Without `--data`, it is that subfolder of STRIPESCAN_DATA.
        """
        if self.data:
            check_folder(self.data)
            return self.data / name if (self.data / name).is_dir() else self.data
        root = os.environ.get(DATA_VARIABLE)
        if root and (Path(root) / name).is_dir():
            return Path(root) / name
        raise InputError(
            f"this study needs {what}; give its folder with --data DIR, "
            f"or put it in ${DATA_VARIABLE}/{name}"
        )


@dataclass(frozen=True)
class Table:
    """Our figures beside a paper's. None is printed as a dash."""

    title: str
    columns: list[str]
    rows: list[list[Cell]]
    note: str = ""
    decimals: int | list[int] = 1
    """How floats are printed: in the whole table, or in each column."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "rows", [list(map(_plain, row)) for row in self.rows])

    def cell(self, row: Cell, column: str) -> Any:
        """By its column's name, in the last row that starts with `row`."""
        return {each[0]: each for each in self.rows}[row][self.columns.index(column)]

    @property
    def text(self) -> list[list[str]]:
        """The rows, as they are printed."""
        places = self.decimals
        places = [places] * len(self.columns) if isinstance(places, int) else places
        return [list(map(_printed, row, places)) for row in self.rows]


@dataclass(frozen=True, eq=False)
class Findings:
    """The outcome of a study."""

    title: str
    tables: list[Table]
    conclusion: str
    """Whether the paper's main claim held, in a sentence or two."""
    inputs: str
    """The data that it ran on."""
    figures: dict[str, list["Figure"]] = field(default_factory=dict)
    """Charts, under their headings."""


@collecting()
def reproduce(name: str, request: Request, report: Path, force: bool = False) -> Findings:
    """Run a study, and write its tables and figures to an HTML file."""
    from threadpoolctl import threadpool_limits

    from ..reports.charts import chart_uri
    from ..reports.pages import write_report

    if name not in STUDIES:
        raise InputError(f"no study is called {name:.40}; {suggestion(name, STUDIES)}")
    check_target(report, force, kind=Kind.REPORT, inputs=[request.data])
    study = import_module(f".{name}", __package__)
    with threadpool_limits(1):  # on matrices this small, threads only wait for each other
        findings: Findings = study.run(request)
    figures = {title: list(map(chart_uri, charts)) for title, charts in findings.figures.items()}
    write_report("study.html", report, force, findings=findings, figures=figures, seed=request.seed)
    return findings


def _plain(cell: Any) -> Cell:
    """A cell that JSON can hold: NumPy's numbers become Python's, and NaN becomes None."""
    cell = cell.item() if hasattr(cell, "item") else cell
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def _printed(cell: Cell, decimals: int) -> str:
    return "–" if cell is None else f"{cell:.{decimals}f}" if isinstance(cell, float) else str(cell)
