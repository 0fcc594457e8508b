"""The clips of a file or a folder, and which of their frames show each posture."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ...core.arrays import FloatArray
from ...core.caching import memoized
from ...core.errors import InputError
from ...core.io.files import modified
from ...scenes.schema.subjects.motion import JointNames
from ..assets import files_in, name_of
from ..bodies.poses.labelling import label_pose
from ..bodies.rigged import RiggedBody
from ..bodies.shape import build_body
from .clip import Moment, MotionClip
from .retarget import load_clip

MAX_FOLDER_BYTES = 4 * 2**30
_SAMPLING = 30  # frames a second that are labelled; closer ones are all but the same
_AVERAGE = {"stature": 1.72, "bmi": 23, "sex": 0.5}


@dataclass(frozen=True, eq=False)
class Library:
    """Clips, with the file and the name of each."""

    clips: list[MotionClip]
    paths: list[Path]
    names: list[str]

    @cached_property
    def frames(self) -> dict[str, FloatArray]:
        """For each posture that an average body takes, rows of the clip's number and the time."""
        body, found = build_body(_AVERAGE), defaultdict(list)
        for number, clip in enumerate(self.clips):
            step = clip.frame_time * max(round(1 / _SAMPLING / clip.frame_time), 1)
            for time in np.arange(clip.start, clip.duration + step / 1000, step).tolist():
                found[label_of(body, clip.at(time, time, body))].append((number, time))
        return {label: np.array(rows) for label, rows in found.items()}


def label_of(body: RiggedBody, moment: Moment) -> str:
    """The posture of a body at a moment."""
    return label_pose(body.locate(moment.pose), moment.seated)


def open_library(path: Path, names: JointNames, up: str | None) -> Library:
    """The clips of a BVH file or of a folder. The last few that were opened are kept."""
    return _read(path, names, up, modified(path))


@memoized(32)
def _read(path: Path, names: JointNames, up: str | None, _: object) -> Library:
    paths = [path] if path.is_file() else files_in(path, {".bvh"})
    if not paths:
        raise InputError(f"{path}: the folder holds no .bvh files")
    if sum(each.stat().st_size for each in paths) > MAX_FOLDER_BYTES:
        raise InputError(f"{path}: the clips are over {MAX_FOLDER_BYTES >> 30} GB, the limit")
    clips = [load_clip(each, names, up) for each in paths]
    return Library(clips, paths, [name_of(each, path) for each in paths])
