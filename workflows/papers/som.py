"""Park and Park's four tables, and their comparison on XOR."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import skimage.data
from matplotlib.figure import Figure
from sklearn.cluster import KMeans

from ...core.arrays import FloatArray, IntArray
from ...core.io.files import check_folder, list_files
from ...core.io.images import IMAGE_SUFFIXES, read_image
from ...core.progress import counted
from ...recognizer.estimators.som.blocks import binary_codebook, blocks
from ...recognizer.estimators.som.codebook import KohonenCodebook
from ...recognizer.estimators.som.networks import (
    BackPropagation,
    ControlledNetwork,
    SigmoidClassifier,
)
from ...recognizer.features.pixels import grey, resized
from ..reports.charts import new_chart
from .study import Cell, Findings, Request, Table

# These come with scikit-image, and need no download. The first is a portrait, like the paper's.
SAMPLES = ("astronaut", "camera", "chelsea", "coffee", "coins", "moon", "brick", "text")
SIZE, BLOCK = 256, 4
STARTS, XOR_STARTS = 5, 30
NETWORKS = {"controlled": ControlledNetwork, "plain": BackPropagation}
XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], float), np.array([0, 1, 1, 0])

TABLE_1 = {16: 24.679, 32: 25.689, 64: 26.650, 128: 27.250, 256: 27.646}
TENTHS = [n / 10 for n in range(1, 10)]
# The setting that is varied, its values, and the paper's epochs: None where it did not converge.
TABLES: dict[str, tuple[str, Sequence[float], Sequence[int | None]]] = {
    "Table 2: hidden units": ("hidden", range(2, 17, 2), (None, 141, 99, 108, 125, 151, 153, 240)),
    "Table 3: learning rate": ("rate", TENTHS, (None, None, None, 201, 108, 123, 265, 297, 694)),
    "Table 4: sigmoid slope": ("slope", TENTHS, (1889, 462, 210, 120, 108, 438, 475, None, None)),
}


def run(request: Request) -> Findings:
    """Code eight images, and classify the binary codebooks of their halves."""
    images = _images(request.data)
    halves = [half for image in images.values() for half in np.hsplit(image, 2)]
    patterns = np.array([binary_codebook(half, 8, 2, request.seed) for half in halves])
    task = patterns, np.arange(len(patterns)) // 2
    tables = _codebook_tables(images, request)
    for title in counted(TABLES, len(TABLES), "Training networks", request.progress):
        tables.append(_passes_table(title, task, request.seed))
    tables.append(_xor_table(request.seed))
    figures = {
        "A codebook of 64 words on its map, and the image coded with it": _codebook_charts(
            next(iter(images.values())), request.seed
        ),
        "Learning XOR with two hidden units, from ten starts": [_xor_figure(request.seed)],
    }
    gain, theirs = (
        tables[0].cell(max(TABLE_1), whose) - tables[0].cell(min(TABLE_1), whose)
        for whose in ("ours", "paper")
    )
    controlled, plain = (row[2] for row in tables[-1].rows[:2])
    conclusion = (
        f"From {min(TABLE_1)} words to {max(TABLE_1)} our codebook gains {gain:.1f} dB, and the "
        f"paper's {theirs:.1f}. With two hidden units the controlled network solves XOR from "
        f"{controlled} of {XOR_STARTS} starts, and plain back-propagation from {plain}."
    )
    title = "Codebook features and the controlled network, reproduced"
    return Findings(title, tables, conclusion, f"The images {', '.join(images)}", figures)


def psnr(rows: FloatArray, coded: FloatArray) -> float:
    """In decibels, for grey levels up to 255. Rounding to whole levels bounds it."""
    return float(10 * np.log10(255**2 / max(np.mean((rows - coded) ** 2), 1 / 12)))


def _images(folder: Path | None) -> dict[str, IntArray]:
    if folder:
        check_folder(folder)
    paths = list_files(folder, IMAGE_SUFFIXES)[: len(SAMPLES)] if folder else []
    if len(paths) >= 2:
        found = {path.name: read_image(path) for path in paths}
    else:
        if folder:  # perhaps the folder of the other studies' data sets
            notice = "%s: fewer than two images, so scikit-image's are used"
            logging.getLogger("stripescan").info(notice, folder)
        found = {name: getattr(skimage.data, name)() for name in SAMPLES}
    return {name: resized(grey(image), SIZE, SIZE) for name, image in found.items()}


def _codebook_tables(images: dict[str, IntArray], request: Request) -> list[Table]:
    ours, means = np.empty((2, len(images), len(TABLE_1)))
    for n, image in enumerate(counted(images.values(), len(images), "Coding", request.progress)):
        rows = blocks(image, BLOCK).reshape(-1, BLOCK**2)
        distinct = len(np.unique(rows, axis=0))
        for k, words in enumerate(TABLE_1):
            codebook = KohonenCodebook(words, random_state=request.seed).fit(rows)
            peer: Any = KMeans(min(words, distinct), random_state=request.seed).fit(rows)
            ours[n, k] = psnr(rows, codebook.quantise(rows))
            means[n, k] = psnr(rows, peer.cluster_centers_[peer.labels_])
    rmse, lead = 255 / 10 ** (ours[0] / 20), ours - means
    first = Table(
        f"Table 1: PSNR in dB by codebook size, on {next(iter(images))}",
        ["words", "paper", "ours", "k-means", "our RMSE"],
        list(map(list, zip(TABLE_1, TABLE_1.values(), ours[0], means[0], rmse, strict=True))),
        "The paper codes another portrait, and does not give its block size; ours is 4×4. From "
        f"16 words to 256 it gains {TABLE_1[256] - TABLE_1[16]:.1f} dB, and we gain "
        f"{ours[0, -1] - ours[0, 0]:.1f}.",
        decimals=2,
    )
    rising = int(np.all(np.diff(ours) > 0, axis=1).sum())
    every = Table(
        "The same on every image",
        ["image", *map(str, TABLE_1), "least lead over k-means"],
        [[name, *ours[n], lead[n].min()] for n, name in enumerate(images)],
        f"PSNR rises with every step on {rising} of {len(images)} images. Against scikit-learn's "
        f"k-means, ours is from {lead.min():+.2f} to {lead.max():+.2f} dB.",
        decimals=2,
    )
    return [first, every]


def _fitted(
    name: str, task: tuple[FloatArray, IntArray], seed: int, starts: int, **settings: Any
) -> list[SigmoidClassifier]:
    seeds = np.random.SeedSequence(seed).generate_state(starts)
    return [NETWORKS[name](**settings, random_state=int(each)).fit(*task) for each in seeds]


def _passes(networks: Sequence[SigmoidClassifier]) -> int | None:
    """The median number of epochs, or None if that run did not converge."""
    middle = sorted(networks, key=lambda each: len(each.errors_))[len(networks) // 2]
    return len(middle.errors_) if middle.converged else None


def _passes_table(title: str, task: tuple[FloatArray, IntArray], seed: int) -> Table:
    setting, values, paper = TABLES[title]
    rows: list[list[Cell]] = []
    for value, theirs in zip(values, paper, strict=True):
        runs = [_fitted(name, task, seed, STARTS, **{setting: value}) for name in NETWORKS]
        errors = [float(np.median([each.errors_[-1] for each in fits])) for fits in runs]
        rows.append([value, theirs, *map(_passes, runs), *errors])
    note = (
        f"Passes until the RMSE is under 0.1: the median of {STARTS} starts, or a dash if 2,000 "
        f"are too few. The paper {_verdict(values, paper)}. "
        f"Our controlled network {_verdict(values, [row[2] for row in rows])}."
    )
    columns = [setting, "paper", *NETWORKS, *(f"RMSE, {name}" for name in NETWORKS)]
    return Table(title, columns, rows, note, [1, 0, 0, 0, 3, 3])


def _verdict(values: Sequence[float], epochs: Sequence[Any]) -> str:
    pairs = list(zip(epochs, values, strict=True))
    failed = ", ".join(str(value) for count, value in pairs if count is None)
    best = min((pair for pair in pairs if pair[0] is not None), default=None)
    if best is None:
        return "never converges"
    return f"is quickest at {best[1]}, and " + (f"fails at {failed}" if failed else "never fails")


def _xor_table(seed: int) -> Table:
    rows: list[list[Cell]] = []
    for hidden in (2, 4):
        for name in NETWORKS:
            start = time.process_time()
            fits = _fitted(name, XOR, seed, XOR_STARTS, hidden=hidden, slope=1, epochs=5000)
            each = 1000 * (time.process_time() - start) / len(fits)
            solved = sum(fit.converged for fit in fits)
            rows.append([name, hidden, solved, _passes(fits), each])
    return Table(
        "XOR",
        ["network", "hidden", f"solved, of {XOR_STARTS}", "median epochs", "mean CPU ms"],
        rows,
        "Rate 0.5, slope 1, and up to 5,000 epochs. The paper gives no numbers; it claims that the "
        "controlled network is much faster, and meets no local minimum. Our controlled units give "
        "−1 or 1, which in itself makes a given rate go further than outputs from 0 to 1 do.",
    )


def _codebook_charts(image: IntArray, seed: int) -> list[Figure]:
    def tiled(rows: FloatArray, across: int) -> FloatArray:
        return rows.reshape(-1, across, BLOCK, BLOCK).swapaxes(1, 2).reshape(-1, across * BLOCK)

    rows = blocks(image, BLOCK).reshape(-1, BLOCK**2)
    codebook = KohonenCodebook(64, random_state=seed).fit(rows)
    pictures = {
        "codebook": tiled(codebook.codebook_, codebook.grid_[1]),
        "original": image,
        "coded": tiled(codebook.quantise(rows), SIZE // BLOCK),
    }
    charts = [new_chart(3.6) for _ in pictures]
    for chart, (title, picture) in zip(charts, pictures.items(), strict=True):
        axes = chart.subplots()
        axes.imshow(picture, cmap="gray", vmin=0, vmax=255, interpolation="nearest")
        axes.set(title=title, xticks=[], yticks=[])
    return charts


def _xor_figure(seed: int) -> Figure:
    figure = new_chart()
    axes = figure.subplots()
    for colour, name in enumerate(NETWORKS):
        for n, fit in enumerate(_fitted(name, XOR, seed, 10, hidden=2, slope=1, epochs=5000)):
            epochs = np.arange(len(fit.errors_)) + 1
            axes.semilogx(epochs, fit.errors_, f"C{colour}", lw=1, label=None if n else name)
    axes.set(xlabel="epochs", ylabel="RMSE")
    axes.xaxis.set_major_formatter("{x:g}")  # exponents would be too small to read on a phone
    axes.legend()
    return figure
