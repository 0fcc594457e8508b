"""Reading files with clear errors, and writing them whole, over nothing but our own output."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from ..errors import InputError
from .atomic import drafting, exchange, fill
from .signatures import STAMPS, Kind, kind_of, own_files
from .stamps import stamp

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


def check_version(found: object, known: int, source: object, oldest: int | None = None) -> None:
    """Refuse a file whose format version is not `known`, nor between `oldest` and that."""
    if not isinstance(found, int):
        raise InputError(f"{source}: format must be a whole number, not {found!r:.20}")
    if not (oldest or known) <= found <= known:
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


def check_target(
    path: Path,
    force: bool,
    marker: str | None = None,
    *,
    kind: Kind | None = None,
    inputs: Iterable[Path | None] = (),
) -> None:
    """Refuse to replace anything but an output of ours that is none of `inputs`, and is forced.

    The output is a file of this `kind`, or of any of ours if that is not known yet. With `marker`,
    the name of a file that such a folder always holds, it is a folder and all that is in it.
    """
    if not path.exists() or (marker and _is_vacant(path)):
        return
    ours = own_files(path, marker) if marker else set[Path]()
    ours |= {path / folder for each in ours for folder in each.relative_to(path).parents}
    _check_not_input(path, ours, inputs)
    if path.is_dir():
        _check_own_folder(path, ours)
    elif marker:
        raise InputError(f"{path}: a file, not a folder; choose another name")
    else:
        _check_own_file(path, kind)
    if not force:
        raise InputError(f"{path}: already exists; use --force to replace it")


def check_shared_folder(folder: Path, kinds: Mapping[str, Kind]) -> None:
    """Refuse a folder for files of these names and kinds, unless it is empty or has the first.

    They are replaced one at a time, so other things may lie beside them.
    """
    if (folder / next(iter(kinds))).exists():
        for name, kind in kinds.items():
            check_target(folder / name, True, kind=kind)
    elif folder.exists() and not _is_vacant(folder):
        check_folder(folder)
        _check_own_folder(folder, set())


@contextmanager
def writing(
    path: Path,
    force: bool = False,
    marker: str | None = None,
    *,
    kind: Kind | None = None,
    inputs: Collection[Path | None] = (),
) -> Iterator[Path]:
    """A temporary path that becomes `path` if the block succeeds and `check_target` allows it.

    With `marker` it is an empty folder. Pictures need their `kind`; others show it by content.
    """
    check_target(path, force, marker, kind=kind, inputs=inputs)
    target = path.resolve()
    with drafting(target) as draft:
        draft = draft.with_suffix(path.suffix)  # which chooses the format, even if `path` is a link
        if marker:
            draft.mkdir()
        yield draft
        if kind in STAMPS:
            stamp(draft, STAMPS[kind])
        if path.exists():  # it may have appeared or changed meanwhile
            check_target(path, force, marker, kind=kind or kind_of(draft), inputs=inputs)
        if marker and _is_vacant(target):
            fill(target, draft, marker)  # in place: it may be a mount point or someone's shell
        elif marker and target.exists():
            exchange(draft, target)
        else:
            draft.replace(target)


def _contents(folder: Path) -> Iterator[Path]:
    """All but litter, at any depth, each folder before what it holds. Links are not followed."""
    for path in sorted(folder.iterdir()):
        if not is_litter(path):
            yield path
            if path.is_dir() and not path.is_symlink():
                yield from _contents(path)


def _check_not_input(path: Path, held: set[Path], inputs: Iterable[Path | None]) -> None:
    """Files are compared by inode, so that no link or spelling hides one."""
    doomed = {_inode(each) for each in (path, *held) if each.exists()}
    for each in inputs:
        if each and each.exists() and _inode(each) in doomed:
            raise InputError(f"{path}: this would replace the input {each}; choose another name")


def _inode(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _check_own_file(path: Path, kind: Kind | None) -> None:
    if path.is_file() and not path.stat().st_size:  # as from mktemp: there is nothing to lose
        return
    found = kind_of(path)
    if not found or found is not (kind or found):
        what = kind.value if kind else "a file"
        raise InputError(
            f"{path}: not {what} that stripescan wrote; choose another name, or remove it yourself"
        )


def _check_own_folder(folder: Path, ours: set[Path]) -> None:
    other = next(
        (path for path in _contents(folder) if path not in ours or path.is_symlink()), None
    )
    if other or not ours:
        example = f", such as {other.relative_to(folder)}" if other else ""
        raise InputError(
            f"{folder}: a folder that holds other things{example}; choose another name"
        )


def modified(path: Path) -> tuple[int, int] | None:
    """Something that changes when a file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
