"""Model files: one zip that holds `model.json` and `.npy` arrays, and nothing that can run."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..core.archives import opened_zip, read_member
from ..core.errors import InputError
from ..core.files import MAX_JSON_BYTES, check_version, writing

FORMAT = 1
HEADER = "model.json"
MAX_MODEL_BYTES = 2**30
_LARGEST = 1e18  # of any number, so that its square fits in single precision

Arrays = dict[str, np.ndarray]
"""A model's members by name. One whose name ends in ".json" is an array of a single string."""


def write_model(path: Path, header: Mapping[str, Any], arrays: Arrays, force: bool = False) -> None:
    """Write a model file. Equal models give equal bytes."""
    members = {HEADER: json.dumps({"format": FORMAT, **header}, indent=1).encode()}
    for name, array in arrays.items():
        if name.endswith(".json"):
            members[name] = str(array).encode()
            continue
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        members[f"{name}.npy"] = buffer.getvalue()
    with writing(path, force) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, data in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)


def read_model(path: Path) -> tuple[dict[str, Any], Arrays]:
    """A model file's header, less its format version, and its arrays."""
    arrays: Arrays = {}
    with _opened(path) as archive:
        header = _header(archive, path)
        for name in archive.namelist():
            if name == HEADER or Path(name).name.startswith("."):
                continue
            if name.endswith(".npy"):
                with archive.open(name) as member:
                    arrays[name.removesuffix(".npy")] = _ordinary(np.lib.format.read_array(member))
            elif name.endswith(".json"):
                arrays[name] = np.array(read_member(archive, name, MAX_JSON_BYTES).decode(), object)
    return header, arrays


def read_header(path: Path) -> dict[str, Any]:
    """The header alone."""
    with _opened(path) as archive:
        return _header(archive, path)


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Put `source` before the message of any `InputError` that the block raises."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _opened(path: Path) -> AbstractContextManager[zipfile.ZipFile]:
    return opened_zip(path, MAX_MODEL_BYTES, "a model file")


def _ordinary(array: np.ndarray) -> np.ndarray:
    """The same numbers, of a type that kernels are compiled for."""
    if array.dtype.kind == "f" and array.itemsize not in (4, 8):
        return array.astype(float)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _header(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    header = HEADER in archive.namelist() and json.loads(
        read_member(archive, HEADER, MAX_JSON_BYTES)
    )
    if not isinstance(header, dict) or "format" not in header:
        raise InputError(f"{path}: not a stripescan model: it has no {HEADER} of ours")
    check_version(header.pop("format"), FORMAT, path)
    return header


def take(arrays: Arrays, name: str, *shape: int | None) -> np.ndarray:
    """An array of finite numbers with this shape, in which None stands for any length."""
    if name not in arrays:
        raise InputError(f"{name}.npy is missing")
    array = arrays[name]
    fits = array.ndim == len(shape) and all(
        found > 0 and wanted in (None, found)
        for found, wanted in zip(array.shape, shape, strict=True)
    )
    if not fits:
        raise InputError(f"{name}.npy has the shape {array.shape}, which does not fit the model")
    if array.dtype.kind not in "fiu" or not (np.abs(array) < _LARGEST).all():
        raise InputError(f"{name}.npy holds something other than finite numbers")
    return array


def take_temperature(arrays: Arrays) -> float:
    """The divisor of a model's scores."""
    temperature = float(take(arrays, "temperature"))
    if temperature < 1 / _LARGEST:
        raise InputError("temperature.npy must be above 0")
    return temperature


def within(arrays: Arrays, folder: str) -> Arrays:
    """The arrays that `under` put in a folder."""
    start = f"{folder}/"
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}


def under(folder: str, arrays: Arrays) -> Arrays:
    """The arrays of one part of a model, named so as to lie in a folder of their own."""
    return {f"{folder}/{name}": array for name, array in arrays.items()}
