"""A sweep's curves, heat maps and Pareto fronts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, compress, islice
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter, ScalarFormatter

from ..reports.charts import chart_uri, new_chart
from .measures import MEASURES, Row, pareto, traded
from .space import Axis, Space, as_text

_PLOTTED = (
    *("accuracy", "depth_error_mm", "rms_mm", "coverage"),
    *("girth_error_mm", "shadow", "snr", "scan_time_s"),
)
_MOST_CURVES, _MOST_MAPS, _MOST_CELLS = 10, 3, 12
_LABEL_SIZE = 0.3, 0.08  # of a chart's width and height
_LEGEND_LETTERS = 44  # that fit across a chart


class HeatMap(NamedTuple):
    """One measure over two keys. A cell is its text, and its merit from 0 to 1."""

    title: str
    columns: list[str]
    rows: dict[str, list[tuple[str, float]]]


def draw(rows: list[Row], space: Space) -> Iterator[tuple[str, dict[str, str]]]:
    """Headings, and under each some charts by their titles, as the `src` of images."""
    names, leaders = _measured(rows), _leaders(rows, space)
    keys = [axis.key for axis in leaders]
    with rc_context({"text.parse_math": False, "font.size": 9}):
        for axis in leaders if names else ():
            others = [key for key in keys if key != axis.key]
            charts = {MEASURES[n].title: chart_uri(_curves(rows, axis, others, n)) for n in names}
            yield f"Against {axis.key}", charts
        if names and (pairs := traded(rows)):
            titles = (" against ".join(MEASURES[name].title for name in pair) for pair in pairs)
            fronts = (chart_uri(_front(rows, pair, keys)) for pair in pairs)
            yield "Pareto fronts", dict(zip(titles, fronts, strict=True))


def heat_maps(rows: list[Row], space: Space) -> Iterator[tuple[str, list[HeatMap]]]:
    """Headings, and under each the main measures over a pair of keys."""
    leaders = _leaders(rows, space)
    stepped = [a.key for a in leaders if not a.is_range and len(a.values) <= _MOST_CELLS]
    for down, across in islice(combinations(stepped, 2), _MOST_MAPS):
        more = ", as the mean over the other keys" * (len(leaders) > 2)
        if maps := [_heat_map(rows, down, across, name) for name in _measured(rows)[:4]]:
            yield f"{down} (down) by {across} (across){more}", maps


def _measured(rows: list[Row]) -> list[str]:
    return [name for name in _PLOTTED if any(name in row.figures for row in rows)]


def _leaders(rows: list[Row], space: Space) -> list[Axis]:
    """The keys that vary. A group of keys that move together goes by its first."""
    return [group[0] for group in space.groups if len(_levels(rows, group[0].key)) > 1]


def _curves(rows: list[Row], axis: Axis, others: list[str], name: str) -> Figure:
    levels, families = _levels(rows, axis.key), defaultdict(list)
    numeric = all(type(row.design[axis.key]) in (int, float) for row in rows)
    places = {text: float(text) if numeric else n for n, text in enumerate(levels)}
    for row in sorted(rows, key=lambda row: places[as_text(row.design[axis.key])]):
        families[_caption(row, others)].append(row)
    joined = len(families) <= _MOST_CURVES and len(rows) >= 2 * len(families)
    curves = families if joined else {"": rows}
    columns = max(_LEGEND_LETTERS // (max(map(len, curves)) + 8), 1)
    figure = new_chart(2.5 + (0.3 + 0.2 * -(-len(curves) // columns)) * (len(curves) > 1))
    panel, colours = figure.subplots(), colormaps["viridis"](np.linspace(0, 0.85, len(curves)))
    for colour, (label, members) in zip(colours, curves.items(), strict=True):
        x = [places[as_text(row.design[axis.key])] for row in members]
        panel.plot(x, _values(members, name), "o-" if joined else "o", c=colour, ms=3, label=label)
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
        title = f"{', '.join(others):.50}"
        figure.legend(loc="outside upper center", ncols=columns, title=title, frameon=False)
    return figure


def _heat_map(rows: list[Row], down: str, across: str, name: str) -> HeatMap:
    measure, found = MEASURES[name], defaultdict(list)
    for row in (row for row in rows if name in row.figures):
        found[as_text(row.design[down]), as_text(row.design[across])].append(row.figures[name])
    means = {place: float(np.mean(values)) for place, values in found.items()}
    merits = [measure.better * mean for mean in means.values()]

    def cell(mean: float | None) -> tuple[str, float]:
        lead = 0 if mean is None else measure.better * mean - min(merits)
        return measure.text(mean), lead / (max(merits) - min(merits) or 1)

    columns = _levels(rows, across)
    cells = {y: [cell(means.get((y, x))) for x in columns] for y in _levels(rows, down)}
    return HeatMap(measure.title, columns, cells)


def _front(rows: list[Row], pair: tuple[str, str], keys: list[str]) -> Figure:
    (x, y), figure = pair, new_chart(3.2)
    panel = figure.subplots()
    safe = [row for row in rows if not row.is_over_cap]
    front = list(compress(safe, pareto(safe, pair))) if safe else []
    front.sort(key=lambda row: row.figures[x])
    kinds = (
        ("beaten", safe, "o", "0.7"),
        ("not beaten", front, "o-", "#1464d2"),
        ("over the eye limit", [row for row in rows if row.is_over_cap], "x", "#c1121f"),
    )
    for label, some, style, colour in (kind for kind in kinds if kind[1]):
        places = _values(some, x), _values(some, y)
        panel.plot(*places, style, c=colour, ds="steps-post", ms=4, label=label)
    panel.margins(0.2, 0.12)
    last, spans = np.full(2, np.inf), np.ptp([panel.get_xlim(), panel.get_ylim()], axis=1)
    for row in front:
        place = row.figures[x], row.figures[y]
        if (np.abs(last - place) > spans * _LABEL_SIZE).any():
            text = f"{_caption(row, keys):.16}"
            panel.annotate(text, place, (5, -11), textcoords="offset points")
            last = np.array(place)
    _label(panel.xaxis, x)
    _label(panel.yaxis, y)
    figure.legend(loc="outside upper center", ncols=3, frameon=False, columnspacing=0.8)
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
