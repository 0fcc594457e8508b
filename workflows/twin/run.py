"""`twin`, from a capture's folder to a scene and its report."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from ...core.capture import LASER_OFF, Capture
from ...core.errors import InputError, blaming
from ...core.frames import lazy_frames
from ...core.io.files import check_shared_folder, check_target, list_files, writing
from ...core.io.images import IMAGE_SUFFIXES
from ...core.io.notices import ignoring
from ...core.io.signatures import Kind
from ...core.progress import Progress, silent
from ...scenes.scene import FORMAT
from ..reconstruction.merging import merge_profiles
from ..reconstruction.profiles import read_profiles
from .model import RIG, SUBJECT, SURROUNDINGS, build_scene, scene_of, simulation
from .report import write_twin_report
from .trial import TwinTrial, try_twin

SCENE, REPORT = "twin.toml", "report.html"
FEWEST_POSES = 16
_KINDS = {RIG: Kind.RIG} | dict.fromkeys((SUBJECT, *SURROUNDINGS), Kind.MESH)
_KINDS |= {SCENE: Kind.SCENE, REPORT: Kind.REPORT}
_PREFACE = "# A stripescan scene. It is the twin of a real scan.\n"


def twin(
    capture: str | Path,
    folder: str | Path,
    *,
    frames: int | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> TwinTrial:
    """Model a moving scan from its even poses, and try the model on the odd ones.

    `frames` is the most of those to simulate. The `folder` gets the scene and the report.
    """
    source, folder = Path(capture), Path(folder)
    check_shared_folder(folder, _KINDS)
    for name, kind in _KINDS.items():
        check_target(folder / name, force, kind=kind)
    real = _with_off_as_frame(Capture.load(source))
    first = list_files(source / "frames", IMAGE_SUFFIXES)[0]
    with tempfile.TemporaryDirectory(prefix="stripescan-") as name:
        scratch = Path(name).resolve()
        with blaming(source), ignoring():
            even, odd = split_poses(real)
            scan = merge_profiles(real, read_profiles(real, even, progress))
            scene = scene_of(build_scene(real, scan, scratch, first, progress))
            if frames and frames < len(odd):
                odd = sorted(np.random.default_rng(0).choice(odd, frames, replace=False).tolist())
            trial = try_twin(real, simulation(scene, real), odd, progress)
            write_twin_report(trial, source, len(even), scratch / SUBJECT, scratch / REPORT)
        tables = {"format": FORMAT} | _portable(scene.tables, scratch)
        (scratch / SCENE).write_text(_PREFACE + tomli_w.dumps(tables), encoding="utf-8")
        for name, kind in _KINDS.items():
            if (scratch / name).exists():
                with writing(folder / name, force, kind=kind) as draft:
                    shutil.copyfile(scratch / name, draft)
            else:  # an earlier twin's
                (folder / name).unlink(missing_ok=True)
    return trial


def split_poses(capture: Capture) -> tuple[list[int], list[int]]:
    """The lit frames of the even poses, and of the odd, counted for each camera and line."""
    if not capture.rig.stage or not capture.poses:
        raise InputError("a twin needs a scan by a turntable or a linear stage")
    series: dict[tuple[int, int], list[int]] = defaultdict(list)
    for frame, line in enumerate(capture.lines):
        if line != LASER_OFF:
            series[capture.exposure(frame).camera, line].append(frame)
    even, odd, most = [], [], 0
    for frames in series.values():
        poses, rank = np.unique(np.take(capture.poses, frames), return_inverse=True)
        even += np.compress(rank % 2 == 0, frames).tolist()
        odd += np.compress(rank % 2 == 1, frames).tolist()
        most = max(most, len(poses))
    if most < FEWEST_POSES:
        raise InputError(f"a twin needs {FEWEST_POSES} poses or more, but it has {most}")
    return sorted(even), sorted(odd)


def _with_off_as_frame(capture: Capture) -> Capture:
    """A laser-off frame among the others is simulated like them."""
    off, count = capture.off, len(capture.lines)
    if off is None or not capture.poses or LASER_OFF in capture.lines:
        return capture
    return replace(
        capture,
        frames=lazy_frames(count + 1, lambda k: capture.frames[k] if k < count else off),
        lines=(*capture.lines, LASER_OFF),
        off=None,
        empty=None,
        cameras=capture.cameras and (*capture.cameras, 0),
        times=capture.times and (*capture.times, capture.times[-1]),
        poses=(*capture.poses, capture.poses[-1]),
    )


def _portable(node: Any, folder: Path) -> Any:
    """A scene's tables, with the files in a `folder` named from there."""
    if isinstance(node, Mapping):
        return {key: _portable(each, folder) for key, each in node.items() if each is not None}
    if isinstance(node, list | tuple):
        return [_portable(each, folder) for each in node]
    return Path(node).name if isinstance(node, str | Path) and Path(node).parent == folder else node
