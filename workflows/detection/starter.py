"""The detector that `detect` uses when given none. It has seen only simulated people."""

import logging
from pathlib import Path

from ...core.io.files import user_folder
from ...core.progress import Progress, silent
from ...recognizer.methods.pedestrians.detector import Detector, DetectorSettings

SETTINGS = DetectorSettings(frames=2100, rounds=2, clutter=80, threshold=0.45)
_FORMER = DetectorSettings(frames=375, threshold=0.6), ("lobby",)


def starter_file() -> Path:
    """Where it is kept."""
    return user_folder() / "starter-detector.zip"


def train_starter(seed: int = 0, progress: Progress = silent) -> Detector:
    """Train it anew."""
    from .passers_by import training_pictures

    pictures = training_pictures(SETTINGS.frames, seed, progress)
    return Detector.train(pictures, seed=seed, progress=progress, settings=SETTINGS)


def starter_detector(progress: Progress = silent) -> Detector:
    """The user's own `detector.zip`, or else one that is trained when it is first asked for."""
    own, path = user_folder() / "detector.zip", starter_file()
    if own.exists():
        detector = Detector.load(own)
        # Earlier releases kept their own, far weaker starter under that name.
        if (detector.settings, detector.header.provenance.sources) != _FORMER:
            return detector
    if not path.exists():
        log = logging.getLogger("stripescan")
        log.info("Training a detector on simulated people, once, in about a minute: %s", path)
        train_starter(0, progress).save(path, force=True)
    return Detector.load(path)
