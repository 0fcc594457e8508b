"""The folder in which guided calibration keeps its photographs. `calibrate` reads it too."""

import itertools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...core.arrays import IntArray
from ...core.capture import Capture
from ...core.errors import InputError
from ...core.io.atomic import replacing
from ...core.io.files import check_shared_folder, check_version, read_json
from ...core.io.images import encode_image
from ...core.io.signatures import Kind
from .devices import rig_kind

FORMAT = 1
MANIFEST, DESIGN = "guide.json", "design.toml"


class Album:
    """Each file is written whole, and is of use by itself, so a run may end at any moment.

    `subject` is what must not change from one run to the next.
    """

    def __init__(self, folder: Path, subject: dict[str, Any]) -> None:
        self.folder, self._subject = folder, subject
        check_shared_folder(folder, {MANIFEST: Kind.GUIDE, DESIGN: rig_kind(folder / DESIGN)})
        if any(folder.glob("board/*.png")):
            before = _manifest(folder)
            for key in (key for key, value in subject.items() if before.get(key) != value):
                raise InputError(
                    f"{folder}: its photographs were taken with another {key}, "
                    f"{before.get(key)!s:.60}; name a new folder with --photos"
                )

    def mark(self, finished: bool) -> None:
        value = {"format": FORMAT, "guided_calibration": self._subject, "finished": finished}
        self.write(MANIFEST, json.dumps(value).encode())

    def add(self, part: str, off: IntArray, lit: Mapping[int, IntArray]) -> None:
        """Keep one pose in `board` or `floor`, under a number that no file has."""
        stems = (path.stem for path in self.folder.glob("[bfl]*/**/*.*"))
        name = f"{max(map(int, filter(str.isdecimal, stems)), default=-1) + 1:03}.png"
        self.write(f"{part}/{name}", encode_image(off))
        for line, frame in lit.items():
            self.write(f"laser/{line}/{name}", encode_image(frame))

    def add_room(self, room: Capture) -> None:
        for line, frame in enumerate(room.frames):
            self.write(f"empty/{line:03}.png", encode_image(frame))
        if room.off is not None:
            self.write("empty/off.png", encode_image(room.off))

    def write(self, name: str, data: bytes) -> None:
        with replacing(self.folder / name) as draft:
            draft.write_bytes(data)


def album_beside(rig: Path) -> Path:
    """That of an unfinished run, or a new one: the rig may have moved since one that finished."""
    suffixes = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    folders = (rig.with_name(f"{rig.stem}-photos{suffix}") for suffix in suffixes)
    return next(each for each in folders if not _is_finished(each))


def _is_finished(folder: Path) -> bool:
    check_shared_folder(folder, {MANIFEST: Kind.GUIDE})
    return (folder / MANIFEST).exists() and bool(_manifest(folder).get("finished"))


def _manifest(folder: Path) -> dict[str, Any]:
    found = read_json(folder / MANIFEST)
    check_version(found["format"], FORMAT, folder / MANIFEST)
    return found | found["guided_calibration"]
