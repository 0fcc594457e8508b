"""Rebuilding the extractor's network from the simulator alone."""

from pathlib import Path

from ....core.io.files import check_target, writing
from ....core.io.signatures import Kind
from ....core.progress import Progress, silent
from ...jobs.extras import require
from .bank import fill_bank

SCENES, STEPS = 3000, 56_000


def train_extractor(
    folder: Path, output: Path, scale: float = 1.0, force: bool = False, progress: Progress = silent
) -> None:
    """Draw scenes into `folder`, or go on doing so, and write a network that has learnt from them.

    `scale` multiplies the scenes and the steps.
    """
    check_target(output, force, kind=Kind.NETWORK, inputs=[folder])
    require("torch", "train-extractor")  # before the scenes are drawn
    from .fitting import fit

    bank = fill_bank(folder, max(round(SCENES * scale), 1), progress)
    graph = fit(bank, max(round(STEPS * scale), 1), progress)
    with writing(output, force, kind=Kind.NETWORK, inputs=[folder]) as draft:
        draft.write_bytes(graph.tobytes())
