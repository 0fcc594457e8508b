"""`detect`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..common import AsJson, Force, answer, progress_bars


def detect(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="An image, a video, or a folder.")
    ],
    model: Annotated[
        Path | None,
        typer.Option(
            "--model",
            "-m",
            metavar="DETECTOR",
            help="From train --method pedestrians. The default is one that is trained "
            "on simulated people the first time that it is needed.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Draw the boxes into this image, video or folder."),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="The least score. Lower trades precision for recall."),
    ] = None,
    min_height: Annotated[
        int | None,
        typer.Option(
            min=25,
            metavar="PIXELS",
            help="The shortest person to seek. The default is 100, or a tenth of a large image.",
        ),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Find upright people in ordinary photographs and video.

    Example: stripescan detect photo.jpg -o boxes.jpg
    """
    from ...recognizer.methods.pedestrians.detector import Detector
    from ...workflows.detection.run import DetectionRun
    from ...workflows.detection.starter import starter_detector

    run = DetectionRun(inputs, output, force)
    with progress_bars() as progress:
        detector = Detector.load(model) if model else starter_detector(progress)
        frames = run.run(detector, threshold, min_height, progress)
    last = str(output or "Add -o to draw the boxes.")
    answer(as_json, frames, "\n".join([*map(_described, frames), last]))


def _described(frame: dict[str, Any]) -> str:
    place = frame["input"] + ("" if frame["frame"] is None else f", frame {frame['frame']}")
    count = len(frame["people"])
    lines = [f"{place}: " + {0: "nobody", 1: "1 person"}.get(count, f"{count} people")]
    for each in frame["people"]:
        corners = "({:.0f}, {:.0f}) to ({:.0f}, {:.0f})".format(*each["box"])
        lines.append(f"  {corners}, score {each['score']:.2f}")
    return "\n".join(lines)
