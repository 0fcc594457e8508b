"""A twin's page: its conclusion, real and simulated frames side by side, and what still differs."""

from pathlib import Path

import cv2
import numpy as np

from ...core.arrays import IntArray
from ...core.rig import MAX_SIDE
from ...sim.meshes.loading import load_mesh
from ..comparison.reference import ReferenceMesh
from ..comparison.views import view_of
from ..fitting.appearance import STATISTICS
from ..fitting.run import TOLERANCE
from ..reconstruction.profiles import Profiles
from ..reports.charts import chart_uri, new_chart
from ..reports.pages import image_uri, write_report
from .agreement import CRITERIA, PIECE
from .trial import LIT, FramePair, TwinTrial

_HEIGHT = 760  # pixels, of a picture
_CLOSE_UP = 0.05  # of the image, to each side


def conclusion_of(trial: TwinTrial) -> str:
    """One or two sentences."""
    count, misses = len(trial.frames), trial.misses
    met = f"{len(CRITERIA) - len(misses)} of {len(CRITERIA)}" if misses else f"all {len(CRITERIA)}"
    text = f"The twin meets {met} criteria, on {count} frames that it never saw."
    names = (CRITERIA[name].title.partition(",")[0] for name in misses)
    return f"{text} It misses on {'; '.join(names)}." if misses else text


def differences_of(trial: TwinTrial) -> list[str]:
    """What still differs, in sentences."""
    figures, (real, simulated), found = trial.figures, trial.glow, []
    for name, more, less in ("width", "wider", "thinner"), ("brightness", "brighter", "dimmer"):
        for part, own in trial.parts.items():
            if own[name] > TOLERANCE:
                found.append(f"On the {part} alone, the {name} differs by {own[name]:.0%}.")
            if abs(bias := own[f"{name}_bias"]) > TOLERANCE / 2:
                way = more if bias > 0 else less
                found.append(f"On the {part} the simulated stripe is {abs(bias):.0%} {way}.")
    if figures["same_lit_rows"] < 0.995:
        found.append(
            f"Only the real frames show a stripe in {figures['only_real_rows']:.1%} of rows, and "
            f"only the simulated ones in {figures['only_simulated_rows']:.1%}."
        )
    if figures.get("centre_p90_px", 0) > 1:
        found.append(f"A tenth of the centres are over {figures['centre_p90_px']:.1f} px apart.")
    if abs(real - simulated) > TOLERANCE * max(real, 0.05):
        found.append(
            f"Glow and other light clear of the stripe make up {real:.0%} of the real frames' "
            f"light, and {simulated:.0%} of the simulated ones'."
        )
    for name, (theirs, ours, share) in sorted(trial.looks.items(), key=lambda e: -abs(e[1][2])):
        if abs(share) > TOLERANCE:
            unit, title = f" {STATISTICS[name].unit}".rstrip(), name.replace("_", " ").capitalize()
            found.append(
                f"{title}: {theirs:.3g}{unit} in the real frames, and {ours:.3g} simulated."
            )
    return [sentence.replace("%", " %") for sentence in found]


def write_twin_report(trial: TwinTrial, source: Path, fitted: int, mesh: Path, path: Path) -> None:
    """`fitted` is the number of frames that the twin was made from."""
    wrong = np.concatenate(trial.unlike) // (MAX_SIDE + 1)
    kept = sorted(trial.kept, key=lambda pair: np.sum(wrong == pair.frame))
    places = {"best": 0, "middle": len(kept) // 2, "worst": len(kept) - 1} if kept else {}
    shown = [(name, kept[k].frame, *_pictures(trial, kept[k])) for name, k in places.items()]
    triangles = load_mesh(mesh)
    surface = ReferenceMesh(triangles.vertices, triangles.faces)
    views = (
        view_of(surface, name, lambda places, _: np.full(places.shape, 0.9), side=300)
        for name in ("Front", "Right", "Back", "Left")
    )
    write_report(
        "twin.html",
        path,
        trial=trial,
        source=source,
        fitted=fitted,
        conclusion=conclusion_of(trial),
        differences=differences_of(trial),
        criteria=CRITERIA,
        statistics=STATISTICS,
        tolerance=TOLERANCE,
        piece=PIECE,
        lit=LIT,
        shown=shown,
        along=kept and _along(trial, kept[len(kept) // 2].frame),
        mesh=image_uri(np.hstack(list(views)), photograph=True),
    )


def _pictures(trial: TwinTrial, pair: FramePair) -> tuple[str, str]:
    """The two frames where they show the stripe, and a close-up; each with the real on the left."""
    camera, own = trial.capture.rig.camera, trial.real.frame == pair.frame
    subject = trial.real.pixels[own & trial.on_subject]
    pixels, margin = trial.real.pixels[own], _CLOSE_UP * max(camera.size)
    middle = subject[len(subject) // 2] if len(subject) else pixels[0]
    boxes = (pixels.min(axis=0), pixels.max(axis=0)), (middle, middle)
    # Many benches store their frames on their side.
    right, down, _ = np.array(camera.rotation)[:, 2]
    turns = 0 if np.hypot(right, down) < 0.5 else round(np.arctan2(right, -down) / (np.pi / 2))
    whole, close_up = (
        _side_by_side(pair, (low - margin).astype(int).clip(0), (high + margin).astype(int), turns)
        for low, high in boxes
    )
    return image_uri(whole, photograph=True), image_uri(close_up)


def _side_by_side(pair: FramePair, low: IntArray, high: IntArray, turns: int) -> IntArray:
    one, other = (np.rot90(image[low[1] : high[1], low[0] : high[0]], turns) for image in pair[1:])
    scale = min(_HEIGHT / len(one), _HEIGHT / 2 / one.shape[1])
    way = cv2.INTER_AREA if scale < 1 else cv2.INTER_NEAREST
    one, other = (
        cv2.resize(each, None, fx=scale, fy=scale, interpolation=way) for each in (one, other)
    )
    line = np.full_like(one[:, :3], max(one.max(), other.max()))
    return np.asarray(np.hstack([one, line, other]), pair.real.dtype)


def _along(trial: TwinTrial, frame: int) -> str:
    figure = new_chart(5.6)
    panels = figure.subplots(3, sharex=True)
    pairs = trial.pairs.where(trial.pairs.real.frame == frame)
    panels[0].plot(pairs.real.along, pairs.simulated.across - pairs.real.across, ".", ms=2, c="0.3")
    panels[0].set(ylabel="Simulated less real\ncentre (px)", ylim=(-5, 5))
    sides: dict[str, Profiles] = {"Real": trial.real, "Simulated": trial.simulated}
    for name, every in sides.items():
        own = every.where(every.frame == frame)
        for panel, values in zip(panels[1:], (own.width, own.height), strict=True):
            panel.plot(own.along, values, ".", ms=2, label=name)
    panels[1].set(ylabel="Width (px)", ylim=(0, 3 * np.median(trial.real.width)))
    panels[2].set(
        ylabel="Brightness\n(grey levels)", xlabel=f"Pixels along the stripe of frame {frame}"
    )
    panels[2].legend(markerscale=5)
    return chart_uri(figure)
