"""JSON, YAML, XML and INI files as one kind of table, whose errors name the key."""

import configparser
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import yaml

from ...core.arrays import FloatArray
from ...core.errors import InputError
from ...core.io.files import read_json, read_text

MAX_BYTES = 4 * 2**20
MOST_NUMBERS = 20_000
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


class Entries:
    """A table of a file. Keys match whatever their case, spaces and underscores."""

    def __init__(self, values: Any, place: str = "") -> None:
        if not isinstance(values, Mapping):
            raise InputError(f"{place.rstrip('.') or 'the file'} must be a table of keys")
        self._place = place
        self._items = {_bare(key): (str(key), value) for key, value in values.items()}

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def get(self, key: str, default: Any = None) -> Any:
        value = self._items.get(_bare(key), (key, None))[1]
        return default if value is None else value

    def first(self, *keys: str) -> str | None:
        """The first of these keys that the table has."""
        return next((key for key in keys if key in self), None)

    def name(self, key: str) -> str:
        """A key as the file spells it, for messages."""
        return self._place + self._items.get(_bare(key), (key,))[0]

    def table(self, key: str) -> "Entries":
        """The table under a key, which is empty if there is none."""
        return Entries(self.get(key, {}), f"{self.name(key)}.")

    def flag(self, key: str, default: bool) -> bool:
        truth = (
            _TRUTH.get(str(value).strip().lower())
            if _is_scalar(value := self.get(key, default))
            else None
        )
        if truth is None:
            raise InputError(f"{self.name(key)} must be true or false")
        return truth

    def text(self, key: str, default: str = "") -> str:
        if not _is_scalar(value := self.get(key, default)):
            raise InputError(f"{self.name(key)} must be a word")
        return str(value).strip()

    def number(self, key: str, default: float | None = None) -> float:
        return default if default is not None and key not in self else self.numbers(key, 1).item()

    def numbers(self, key: str, *counts: int) -> FloatArray:
        """A list, nested lists or a matrix of OpenCV's or ROS's, flat and of one of `counts`."""
        name, value = self.name(key), self.get(key)
        if value is None:
            raise InputError(f"{name} is missing")
        words = _words(value.get("data") if isinstance(value, Mapping) else value, name)
        found = np.array([_number(word, name) for word in words])
        if counts and len(found) not in counts:
            wanted = " or ".join(map(str, counts))
            raise InputError(f"{name} must hold {wanted} numbers, not {len(found)}")
        return found


def read_document(path: Path) -> Entries:
    """A calibration file's top table. Its content tells its syntax."""
    text = read_text(path, MAX_BYTES)
    start = re.sub(r"\A(\s*[#;].*\n)*\s*", "", text)
    try:
        if start.startswith("{"):
            values = read_json(path)
        elif start.startswith("<"):
            values = _element(ElementTree.fromstring(start))
        elif start.startswith("["):
            values = _sections(start)
        else:
            # OpenCV's header is not YAML, and `rostopic echo` prints one message after another.
            # The base loader builds only text, lists and tables, whatever the tags say.
            plain = re.sub(r"(?m)^%YAML.*", "", text)
            values = next(filter(None, yaml.load_all(plain, yaml.BaseLoader)), None)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{path}: {line}not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ElementTree.ParseError, configparser.Error, RecursionError) as error:
        raise InputError(f"{path}: cannot be parsed: {' '.join(str(error).split()):.120}") from None
    return Entries(values if isinstance(values, Mapping) else {})


def _element(element: ElementTree.Element) -> Any:
    if len(element) and element[0].tag == "_":  # OpenCV's name for an item of a list
        return [_element(child) for child in element]
    return {child.tag: _element(child) for child in element} or (element.text or "").strip(' \n"')


def _sections(text: str) -> dict[str, Any]:
    """The keys of an INI file, whatever their section."""
    if re.search(r"(?m)^\s*camera matrix\s*$", text):
        # ROS's Videre format: a name on a line, then its numbers. A second camera may follow.
        found = re.findall(r"(?m)^[ \t]*([a-z][a-z ]*)\n([-+.\d\seE]+)$", text)
        return dict(reversed(found))
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
    parser.read_string(text)
    items = (item for name in reversed(parser.sections()) for item in parser.items(name))
    return {key: value.strip("\"'") for key, value in items}


def _bare(key: Any) -> str:
    return re.sub(r"[\s_]", "", str(key)).lower()


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | int | float)


def _words(value: Any, name: str) -> list[Any]:
    """The leaves of nested lists. YAML's aliases can make a small file hold billions."""
    words, waiting = [], [value]
    for _ in range(MOST_NUMBERS):
        if not waiting:
            return words
        if isinstance(each := waiting.pop(), list):
            waiting += each[MOST_NUMBERS::-1]
        else:
            words += re.findall(r"[^\s,()\[\]]+", each) if isinstance(each, str) else [each]
    raise InputError(f"{name} holds over {MOST_NUMBERS:,} numbers, the limit")


def _number(word: Any, name: str) -> float:
    try:
        number = np.nan if isinstance(word, bool) else float(word)
    except (TypeError, ValueError, OverflowError):
        number = np.nan
    if not abs(number) < 1e15:
        what = f"{word!r:.30}" if _is_scalar(word) else "a table or nothing"
        raise InputError(f"{name} must hold finite numbers, not {what}")
    return number
