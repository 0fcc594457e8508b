"""The thesis's figures, drawn from a simulated scan."""

import numpy as np
from matplotlib.figure import Figure

from ...core.reading import Reading
from ...recognizer.estimators.thesis.shape_set import SHAPES, model_shapes, shape_set
from ...recognizer.features.thesis.settings import ThesisSettings
from ...recognizer.features.thesis.stages import Stages, run_chain
from ..reports.charts import new_chart

CUTOFFS_KHZ = (2.5, 1.5, 1.0, 0.5)


def cutoff_figure(reading: Reading) -> Figure:
    """One line through the filter, at each cut-off that the thesis shows."""
    figure = new_chart(3.4)
    line, columns = _busiest(run_chain(reading, ThesisSettings()))
    panels = figure.subplots(2, 2, sharex=True, sharey=True)
    for axes, cutoff in zip(panels.flat, CUTOFFS_KHZ, strict=True):
        stages = run_chain(reading, ThesisSettings(cutoff_khz=cutoff))
        axes.plot(columns, stages.lifted[line, columns], ".", color="0.6", markersize=3)
        axes.plot(columns, stages.filtered[line, columns], color="tab:red")
        axes.set_title(f"{cutoff} kHz", size=10)
    figure.supxlabel("column, sampled at 6 kHz", size=10)
    figure.supylabel("pixels above the wall", size=10)
    return figure


def splitting_figure(reading: Reading) -> Figure:
    """One line's pulses, and each scaled to 20 samples."""
    stages = run_chain(reading, ThesisSettings())
    (line, columns), pulses = _busiest(stages), stages.pulses
    chosen = np.flatnonzero(pulses.line == line)[:5]
    figure = new_chart(3.4)
    grid = figure.add_gridspec(2, max(len(chosen), 1))
    whole = figure.add_subplot(grid[0, :], xlabel="column", ylabel="pixels")
    whole.plot(columns, stages.filtered[line, columns], color="black")
    for n, pulse in enumerate(chosen):
        start, stop = int(pulses.start[pulse]), int(pulses.stop[pulse])
        whole.axvspan(start - 0.5, stop - 0.5, color=f"C{n}", alpha=0.3)
        axes = figure.add_subplot(grid[1, n], ylim=(0, 1.05), xlabel="sample", xticks=[0, 19])
        axes.tick_params(labelleft=not n)
        axes.plot(pulses.shapes[pulse], ".-", color=f"C{n}")
    return figure


def shapes_figure(seed: int) -> Figure:
    """Each shape, over five perturbed copies."""
    copies, classes = shape_set(np.random.default_rng(seed), 5)
    figure = new_chart(2.6)
    panels = figure.subplots(4, len(SHAPES) // 4)
    for n, (axes, model) in enumerate(zip(panels.flat, model_shapes(), strict=True)):
        axes.plot(copies[classes == n].T, color="0.75", linewidth=0.7)
        axes.plot(model, color="tab:red")
        axes.set(xticks=[], yticks=[], ylim=(0, 1.05))
    return figure


def _busiest(stages: Stages) -> tuple[int, np.ndarray]:
    """The line with the most pulses, up to three, and the columns round them."""
    pulses, width = stages.pulses, stages.raw.shape[1]
    if not len(pulses.line):
        return 0, np.arange(width)
    line = int(np.bincount(pulses.line).clip(max=3).argmax())
    on = pulses.line == line
    return line, np.arange(
        max(pulses.start[on].min() - 30, 0), min(pulses.stop[on].max() + 30, width)
    )
