"""A capture folder that is written as its frames arrive, in memory that does not grow."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.arrays import IntArray
from ..core.capture import MANIFEST, MAX_FRAMES, Capture
from ..core.errors import InputError
from ..core.frames import lazy_frames
from ..core.io.files import writing
from ..core.io.images import read_image
from ..core.io.png import encode_png
from ..core.io.signatures import STAMPS, Kind
from ..core.io.stamps import stamp
from ..core.rig import Rig


class Spool:
    """The frames so far, and what is known of each."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._paths = folder, list[Path]()
        self._exposures: list[tuple[int, int, float | None, float | None]] = []
        (folder / "frames").mkdir()

    def __len__(self) -> int:
        return len(self._paths)

    def add(
        self,
        frame: IntArray | Path,
        line: int,
        camera: int = 0,
        time: float | None = None,
        pose: float | None = None,
    ) -> None:
        """Store pixels, or a sound PNG or JPEG file as it is."""
        if len(self) == MAX_FRAMES:
            raise InputError(f"a capture has at most {MAX_FRAMES:,} frames")
        suffix = frame.suffix.lower() if isinstance(frame, Path) else ".png"
        path = self._folder / "frames" / f"{len(self):05}{suffix}"
        if isinstance(frame, Path):
            shutil.copyfile(frame, path)
            stamp(path, STAMPS[Kind.FRAME])
        else:
            path.write_bytes(encode_png(frame))
        self._paths.append(path)
        self._exposures.append((line, camera, time, pose))

    def finish(
        self,
        rig: Rig,
        off: IntArray | None = None,
        label: str | None = None,
        subject: str | None = None,
    ) -> None:
        """Check that the frames make a capture, and write its manifest."""
        lines, cameras, times, poses = zip(*self._exposures, strict=True)
        frames = lazy_frames(len(self), lambda number: read_image(self._paths[number]))
        known = (None if None in each else each for each in (times, poses))
        capture = Capture(frames, rig, lines, off, None, cameras, *known)
        if off is not None:
            (self._folder / "off.png").write_bytes(encode_png(off))
        capture.manifest(label, subject).save(self._folder)


@contextmanager
def spooling(folder: Path, force: bool, inputs: Collection[Path | None] = ()) -> Iterator[Spool]:
    """A spool that becomes `folder` if the block, which must `finish` it, succeeds."""
    with writing(folder, force, MANIFEST, inputs=inputs) as draft:
        yield Spool(draft)
