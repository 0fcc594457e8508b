"""What every benchmark gets, and the table at the end of a run."""

import os
import platform
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import cv2
import pytest
import table
from cpuinfo import get_cpu_info
from inputs import Inputs
from pytest_benchmark.fixture import BenchmarkFixture
from threadpoolctl import threadpool_limits
from timing import Stopwatch, bandwidth

_rows: dict[str, list[table.Row]] = defaultdict(list)
_loads: dict[str, list[float]] = defaultdict(list)


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("stripescan").addoption
    add("--write-docs", action="store_true", help="Put the sections that ran in the docs.")
    add("--rounds", type=int, default=200, help="The most rounds for any row.")
    add("--opencv", type=Path, help="A folder with a cv2 that has HOGDescriptor.")
    add("--anny", type=Path, help="The wheel that import-makehuman reads.")


@pytest.fixture(scope="session")
def inputs(
    tmp_path_factory: pytest.TempPathFactory, pytestconfig: pytest.Config
) -> Iterator[Inputs]:
    with ExitStack() as stack:
        yield Inputs(tmp_path_factory.mktemp("inputs"), pytestconfig.getoption("anny"), stack)


@pytest.fixture
def stopwatch(benchmark: BenchmarkFixture, pytestconfig: pytest.Config) -> Iterator[Stopwatch]:
    cv2.setNumThreads(1)
    watch = Stopwatch(benchmark, pytestconfig.getoption("rounds"))
    with threadpool_limits(1):
        yield watch
    if watch.row:
        _rows[benchmark.group].append(watch.row)
        _loads[benchmark.group].append(os.getloadavg()[0])


def pytest_terminal_summary(
    terminalreporter: pytest.TerminalReporter, config: pytest.Config
) -> None:
    if not _rows:
        return
    machine = (
        f"{os.cpu_count()} cores of an {get_cpu_info()['brand_raw']}, "
        f"Python {platform.python_version()}, copying at {bandwidth() / 1e9:.0f} GB/s"
    )
    sections = {
        title: table.section(title, rows, f"On {machine}; load up to {max(_loads[title]):.1f}.")
        for title, rows in _rows.items()
    }
    terminalreporter.write(f"\n{table.in_order(sections)}\n")
    if config.getoption("write_docs"):
        table.rewrite(sections)
