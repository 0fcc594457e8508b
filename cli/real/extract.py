"""`extract` and `train-extractor`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..common import AsJson, Force, answer, progress_bars


def extract(
    images: Annotated[
        list[Path], typer.Argument(metavar="IMAGE...", help="Images, videos, or folders of them.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write.")],
    off: Annotated[Path | None, typer.Option(help="The same view with the laser off.")] = None,
    overlays: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draw the centres on each image, in here.")
    ] = None,
    stripes: Annotated[
        int | None,
        typer.Option(min=1, max=1024, help="The most stripes in a frame. The default counts them."),
    ] = None,
    vertical: Annotated[
        bool | None,
        typer.Option(
            "--vertical/--horizontal", help="The stripes' direction. The default finds it."
        ),
    ] = None,
    method: Annotated[
        Literal["brightest", "gravity", "gaussian", "steger"],
        typer.Option(help="How a centre is placed within the stripe."),
    ] = "gravity",
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Find stripe centres in photographs.

    Example: stripescan extract on.png --off off.png -o centres.csv --overlays overlays
    """
    from ...workflows.captures.extraction import extract_files

    with progress_bars() as progress:
        counts = extract_files(
            images, output, off, overlays, stripes, vertical, method, force, progress
        )
    value = {"frames": len(counts), "points": sum(counts), "output": str(output)}
    answer(as_json, value, f"{output}: {sum(counts)} centres in {len(counts)} frames")


def train_extractor(
    folder: Annotated[
        Path, typer.Argument(help="Where to keep the scenes. A run that was stopped keeps them.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The ONNX file to write.")],
    scale: Annotated[
        float, typer.Option(min=0.0001, max=5, help="Multiplies the scenes and the training steps.")
    ] = 1.0,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Rebuild the extractor's network from the simulator alone. It needs PyTorch.

    Example: stripescan train-extractor scenes -o extractor.onnx
    """
    from ...workflows.training.extractor.run import train_extractor

    with progress_bars() as progress:
        train_extractor(folder, output, scale, force, progress)
    answer(as_json, {"output": str(output)}, str(output))
