"""A first run's compiling, in parts that processes can share, since kernels are kept on disk."""

import numpy as np

from ..recognizer.extraction import extract
from ..scenes.scene import Scene, load_scene
from ..sim.scanner import VirtualScanner

_NOBODY = {"subject.labels": ["nobody"]}


def compile_tracing() -> None:
    _ = VirtualScanner(load_scene("reference", _NOBODY)).shot(0).truth


def compile_subjects(scene: Scene) -> None:
    _ = VirtualScanner(scene).shot(0).subject


def compile_frames() -> None:
    off = VirtualScanner(load_scene("reference", _NOBODY | {"sensor.dsnu_e": 1})).shot(0).off
    extract(np.asarray(off)[None], vertical=False)
