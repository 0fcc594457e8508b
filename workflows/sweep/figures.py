"""A sweep's curves, heat maps and Pareto fronts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter, ScalarFormatter

from ..reports.pages import new_figure
from .measures import MEASURES, Row, pareto, traded
from .space import Axis, Space, as_text

_PLOTTED = (
    *("accuracy", "depth_error_mm", "rms_mm", "coverage"),
    *("girth_error_mm", "shadow", "snr", "scan_time_s"),
)
_MOST_CURVES, _MOST_MAPS, _MOST_CELLS = 10, 3, 12
_LABEL_SIZE = 0.25, 0.06  # of a panel's width and height


def draw(rows: list[Row], space: Space) -> Iterator[tuple[str, Figure]]:
    """Figures and their titles. A group of keys that move together goes by its first."""
    names = [name for name in _PLOTTED if any(name in row.figures for row in rows)]
    leaders = [group[0] for group in space.groups if len(_levels(rows, group[0].key)) > 1]
    if not names:
        return
    with rc_context({"text.parse_math": False, "font.size": 9}):
        for axis in leaders:
            others = [other.key for other in leaders if other is not axis]
            yield f"Against {axis.key}", _curves(rows, axis, others, names)
        stepped = [a.key for a in leaders if not a.is_range and len(a.values) <= _MOST_CELLS]
        for down, across in islice(combinations(stepped, 2), _MOST_MAPS):
            more = ", as the mean over the other keys" * (len(leaders) > 2)
            yield f"{down} by {across}{more}", _heat_maps(rows, down, across, names[:4])
        if pairs := traded(rows):
            yield "Pareto fronts", _fronts(rows, pairs, [axis.key for axis in leaders])


def _panels(count: int, columns: int, height: float) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns)
    lines = -(-count // columns)
    figure = new_figure(10 if columns > 1 else 5.5, height * lines + 0.4)
    return figure, [figure.add_subplot(lines, columns, n + 1) for n in range(count)]


def _curves(rows: list[Row], axis: Axis, others: list[str], names: list[str]) -> Figure:
    figure, panels = _panels(len(names), 3, 2.7)
    levels, families = _levels(rows, axis.key), defaultdict(list)
    numeric = all(type(row.design[axis.key]) in (int, float) for row in rows)
    places = {text: float(text) if numeric else n for n, text in enumerate(levels)}
    for row in sorted(rows, key=lambda row: places[as_text(row.design[axis.key])]):
        families[_caption(row, others)].append(row)
    joined = len(families) <= _MOST_CURVES and len(rows) >= 2 * len(families)
    curves = families if joined else {"": rows}
    colours = colormaps["viridis"](np.linspace(0, 0.85, len(curves)))
    for panel, name in zip(panels, names, strict=True):
        for colour, (label, members) in zip(colours, curves.items(), strict=True):
            x = [places[as_text(row.design[axis.key])] for row in members]
            panel.plot(
                x, _values(members, name), "o-" if joined else "o", c=colour, ms=3, label=label
            )
            if name == "accuracy":
                low, high = (_values(members, f"accuracy_{end}") for end in ("low", "high"))
                panel.vlines(x, low, high, color=colour, alpha=0.35)
        if numeric and 0 < 10 * min(places.values()) <= max(places.values()):
            panel.set_xscale("log")
            panel.xaxis.set(major_formatter=ScalarFormatter(), minor_locator=NullLocator())
        if not numeric or (len(levels) <= 7 and all(map(str.isdecimal, levels))):
            panel.set_xticks(list(places.values()), [f"{text:.24}" for text in levels])
            panel.tick_params("x", labelrotation=0 if numeric else 20)
        if name != "accuracy":
            panel.update_datalim([(places[levels[0]], 0)])  # so that small changes look small
            panel.autoscale_view()
        panel.set_xlabel(axis.key)
        _label(panel.yaxis, name)
    if len(curves) > 1:
        handles = panels[0].get_legend_handles_labels()
        figure.legend(*handles, loc="outside upper center", ncols=5, title=", ".join(others))
    return figure


def _heat_maps(rows: list[Row], down: str, across: str, names: list[str]) -> Figure:
    sides = _levels(rows, down), _levels(rows, across)
    figure, panels = _panels(len(names), 2, 1.2 + 0.33 * len(sides[0]))
    for panel, name in zip(panels, names, strict=True):
        measure, cells = MEASURES[name], defaultdict(list)
        for row in (row for row in rows if name in row.figures):
            texts = (as_text(row.design[key]) for key in (down, across))
            cells[tuple(map(list.index, sides, texts))].append(row.figures[name])
        means = np.full([len(side) for side in sides], np.nan)
        for place, values in cells.items():
            means[place] = np.mean(values)
        shades: Any = panel.imshow(measure.better * means, cmap="viridis", aspect="auto").norm
        for y, x in cells:
            mean = float(means[y, x])
            colour = "black" if shades(measure.better * mean) > 0.6 else "white"
            panel.text(x, y, measure.text(mean), ha="center", va="center", color=colour)
        for line, side in zip((panel.yaxis, panel.xaxis), sides, strict=True):
            line.set_ticks(range(len(side)), [f"{text:.16}" for text in side])
        panel.set(title=f"{measure.title}; lighter is better", xlabel=across, ylabel=down)
    return figure


def _fronts(rows: list[Row], pairs: list[tuple[str, str]], keys: list[str]) -> Figure:
    figure, panels = _panels(len(pairs), 3, 3.2)
    for panel, (x, y) in zip(panels, pairs, strict=True):
        front = [row for row, on in zip(rows, pareto(rows, (x, y)), strict=True) if on]
        front.sort(key=lambda row: row.figures[x])
        panel.plot(_values(rows, x), _values(rows, y), "o", c="0.7", ms=3)
        panel.plot(_values(front, x), _values(front, y), "o-", c="#d62828", ds="steps-post", ms=4)
        panel.margins(0.2, 0.1)
        last, spans = np.full(2, np.inf), np.ptp([panel.get_xlim(), panel.get_ylim()], axis=1)
        for row in front:
            place, text = (row.figures[x], row.figures[y]), _caption(row, keys)
            if (np.abs(last - place) > spans * _LABEL_SIZE).any():
                panel.annotate(text, place, (5, -9), textcoords="offset points", size=7)
                last = np.array(place)
        _label(panel.xaxis, x)
        _label(panel.yaxis, y)
    figure.suptitle(f"Red: not beaten in both. Labels give {', '.join(keys)}.", size=9)
    return figure


def _label(side: Any, name: str) -> None:
    side.set_label_text(MEASURES[name].title)
    side.grid(alpha=0.25)
    if MEASURES[name].form.endswith("%"):
        side.set_major_formatter(PercentFormatter(1))


def _levels(rows: Sequence[Row], key: str) -> list[str]:
    return list(dict.fromkeys(as_text(row.design[key]) for row in rows))


def _values(rows: Sequence[Row], name: str) -> list[float]:
    return [row.figures.get(name, np.nan) for row in rows]


def _caption(row: Row, keys: Sequence[str]) -> str:
    return ", ".join(f"{as_text(row.design[key]):.24}" for key in keys)
