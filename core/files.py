"""Reading files with clear errors, and writing them whole or not at all."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from .errors import InputError

MAX_TEXT_BYTES = 256 * 2**20
MAX_JSON_BYTES = 64 * 2**20
_LITTER = frozenset({".ds_store", "thumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r"})


def user_folder() -> Path:
    """Where things are kept for this user between runs."""
    if folder := os.environ.get("XDG_DATA_HOME"):  # which platformdirs ignores on Windows
        return Path(folder).expanduser() / "stripescan"
    return user_data_path("stripescan", appauthor=False)


def check_file(path: Path, limit: int) -> None:
    """Refuse a file that is missing, empty or over `limit` bytes."""
    if not path.is_file():
        raise InputError(f"{path}: {'a folder, not a file' if path.is_dir() else 'no such file'}")
    size = path.stat().st_size
    if size == 0:
        raise InputError(f"{path}: the file is empty")
    if size > limit:
        raise InputError(f"{path}: the file has {size >> 20} MB; the limit is {limit >> 20} MB")


def check_folder(path: Path) -> None:
    """Refuse a path that is not a folder."""
    if not path.is_dir():
        raise InputError(f"{path}: {'a file, not a' if path.exists() else 'no such'} folder")


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """A UTF-8 file's text, with or without a byte-order mark."""
    check_file(path, limit)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save it as UTF-8") from None


def read_json(path: Path, limit: int = MAX_JSON_BYTES) -> Any:
    """A JSON file's value."""
    text = read_text(path, limit)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error!s:.100}") from None


def check_version(found: object, known: int, source: object) -> None:
    """Refuse a file whose format version this release cannot read."""
    if not isinstance(found, int):
        raise InputError(f"{source}: format must be a whole number, not {found!r:.20}")
    if found != known:
        raise InputError(
            f"{source}: format version {found!r:.20} is not {known}, which this release reads; "
            "upgrade stripescan"
        )


def natural_order(path: Path) -> list[str | int]:
    """A sort key that puts 2.png before 10.png."""
    pieces = re.split(r"([0-9]+)", path.as_posix().lower())
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)]


def list_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """A folder's visible files of the given kinds, in natural order."""
    found = (p for p in folder.iterdir() if p.suffix.lower() in suffixes and p.name[0] != ".")
    return sorted((path for path in found if not path.is_dir()), key=natural_order)


def is_litter(path: Path) -> bool:
    """Whether a file manager left this behind."""
    return path.name.lower() in _LITTER or path.name.startswith("._")


def _is_vacant(folder: Path) -> bool:
    return folder.is_dir() and all(map(is_litter, folder.iterdir()))


def check_target(path: Path, force: bool, marker: str | None = None) -> None:
    """Refuse to replace what exists, unless forced.

    Even then, a folder goes only if it holds the file `marker`, which shows that we wrote it.
    """
    if not path.exists() or (marker and _is_vacant(path)):
        return
    if path.is_dir() and not (marker and (path / marker).is_file()):
        raise InputError(f"{path}: a folder that holds other things; choose another name")
    if not force:
        raise InputError(f"{path}: already exists; use --force to replace it")


@contextmanager
def writing(path: Path, force: bool = False, marker: str | None = None) -> Iterator[Path]:
    """A temporary path that becomes `path` if the block succeeds.

    With `marker`, the name of a file that such a folder always holds, it is an empty folder.
    """
    check_target(path, force, marker)
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=target.parent))
    try:
        draft = scratch / f"new{target.suffix}"
        if marker:
            draft.mkdir()
        yield draft
        check_target(path, force, marker)  # it may have appeared meanwhile
        if marker and _is_vacant(target):
            # Fill an empty folder in place: it may be a mount point or someone's shell.
            for item in sorted(draft.iterdir(), key=lambda item: item.name == marker):
                shutil.move(item, target)
            return
        if marker and target.exists():
            target.rename(scratch / "old")
        draft.replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
