"""Saving captures from a real scanner."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from ...core.capture import MANIFEST
from ...core.errors import InputError
from ...core.io.files import check_target
from ...core.progress import Progress, silent
from ...hardware.bench import assistant_of, show
from ...hardware.scanner import HardwareScanner
from ...hardware.series import numbered_folders


def save_captures(
    rig: Path,
    output: Path,
    saved: Callable[[Path], None],
    labels: Sequence[str] = (),
    subject: str | None = None,
    count: int | None = None,
    wait: float = 0,
    empty: Path | None = None,
    force: bool = False,
    announce: Callable[[str], None] = lambda label: None,
    progress: Progress = silent,
) -> int:
    """Write one capture as `output`, or in it `count` numbered ones of each label in turn.

    `announce` is given the label before each wait, and `saved` the folder after each capture.
    Returns how many frames a capture has.
    """
    if labels[1:] and not count:
        raise InputError("several labels make a series: give -n, for so many captures of each")
    scanner = HardwareScanner(rig, empty)  # which opens nothing yet
    if not count:
        camera = scanner.settings.camera
        source = rig.parent / Path(str(camera.source)).expanduser()
        recording = source if camera.kind == "recording" else None
        check_target(output, force, MANIFEST, inputs=[rig, empty, recording])
    folders = numbered_folders(output) if count else iter([output])
    assistant = assistant_of(scanner.settings)
    wanted = [label for label in labels or [None] for _ in range(count or 1)]
    with scanner:
        for label, folder in zip(wanted, folders, strict=False):
            if label:
                announce(label)
                if assistant:
                    show(assistant, label=label)
            scanner.open()
            time.sleep(0 if assistant and labels else wait)  # an assistant says when it is ready
            shown = progress if scanner.settings.stage else silent
            scanner.record(folder, label, subject, force and not count, shown)
            saved(folder)
    return len(scanner.lines)
