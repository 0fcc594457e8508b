"""What long jobs need in order to stop and go on: a folder of their own, and a record of intent."""

import hashlib
import json
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel

from ..core.errors import InputError
from ..core.files import check_target, check_version, is_litter, read_json, writing
from ..core.validation import Model, validate

LOCK = ".lock"
_DYING_SECONDS = 0.5  # a killed run's forked workers share its lock until they too have ended


@contextmanager
def claimed(folder: Path, markers: Collection[str], force: bool) -> Iterator[None]:
    """Keep other runs out of a folder that is new, or that holds one of `markers`.

    The system drops the lock when the process ends, however it ends.
    """
    if folder.is_file():
        check_target(folder, force)
        folder.unlink()
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / LOCK).exists():  # which a run takes before it writes its marker
        _check_ours(folder, markers)
    try:
        lock = FileLock(folder / LOCK).acquire(timeout=_DYING_SECONDS)
    except Timeout:
        raise InputError(f"{folder}: another run is writing there; wait for it to end") from None
    with lock:
        _check_ours(folder, markers)
        try:
            yield
        except OSError as error:
            if not error.errno:
                raise
            cause = f"{error.filename or folder}: {os.strerror(error.errno)}"
            raise InputError(f"{cause}; mend that, and run the same command to go on") from None
        finally:
            if is_new and not _names(folder):
                shutil.rmtree(folder, ignore_errors=True)


def _check_ours(folder: Path, markers: Collection[str]) -> None:
    if (names := _names(folder)) and names.isdisjoint(markers):
        raise InputError(f"{folder}: a folder that holds other things; choose another name")


def _names(folder: Path) -> set[str]:
    names = {path.name for path in folder.iterdir() if not is_litter(path)} - {LOCK, "lost+found"}
    return {name for name in names if not name.startswith(".partial-")}


def load_record(model: type[Model], path: Path, known: int) -> Model:
    """A JSON file of the format version `known`."""
    values = read_json(path)
    if isinstance(values, dict):
        check_version(values.get("format", known), known, path)
    return validate(model, values, path)


def save_record(record: BaseModel, path: Path) -> None:
    """Write or replace a JSON file, whole or not at all."""
    with writing(path, force=True) as draft:
        draft.write_text(record.model_dump_json(indent=2) + "\n", encoding="utf-8")


def difference(old: Any, new: Any, place: str = "") -> str | None:
    """The first place where two JSON values differ, in words, or None."""
    if isinstance(old, dict) and isinstance(new, dict):
        found = (difference(old.get(k), new.get(k), f"{place}.{k}") for k in old | new)
        return next(filter(None, found), None)
    if old == new:
        return None
    return f"{place[1:]} = {json.dumps(old):.60}, not {json.dumps(new):.60}"


def checksum(path: Path) -> str:
    """A file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
