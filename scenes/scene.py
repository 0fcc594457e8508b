"""Scene files: reading them, overriding their keys, and drawing each scan's settings."""

import copy
import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ..core.errors import InputError
from ..core.files import check_version
from ..core.streams import fraction
from ..core.validation import read_toml, suggestion, validate
from .distributions import Distribution, is_distribution
from .settings import SET_BY_RIG, Settings

FORMAT = 1
SHIPPED = Path(__file__).with_name("shipped")

Place = tuple[str | int, ...]
_SEQUENCE_LENGTH = ("subject", "sequence", "scans")


class Scene:
    """Validated settings, any of which may be a distribution."""

    def __init__(self, tables: Mapping[str, Any], name: str = "scene") -> None:
        self.name = name
        self.tables = copy.deepcopy(dict(tables))
        check_version(self.tables.pop("format", FORMAT), FORMAT, name)
        self._varying = {
            place: validate(Distribution, table, f"{name}: {_dotted(place)}")
            for place, table in _distributions(self.tables)
        }
        if _SEQUENCE_LENGTH in self._varying or _SEQUENCE_LENGTH[:2] in self._varying:
            raise InputError(f"{name}: {_dotted(_SEQUENCE_LENGTH)} cannot be a distribution")
        lowest = {place: each.extremes[0] for place, each in self._varying.items()}
        for place, each in self._varying.items():
            for value in each.extremes:
                self._settings(lowest | {place: value})
        self.typical = self._settings(
            {at: each.quantile(0.5) for at, each in self._varying.items()}
        )
        """The settings with every distribution at its median."""
        varied = {place[0] for place in self._varying}
        self._fixed = {key: value for key, value in self.typical if key not in varied}

    def draw(self, seed: int, index: int) -> Settings:
        """The settings of one scan. Each key's draw is independent of every other key.

        The scans of one sequence share their draws.
        """
        number = index // self.typical.subject.sequence.scans
        values = {
            place: each.quantile(fraction(seed, number, _dotted(place)))
            for place, each in self._varying.items()
        }
        return validate(Settings, _filled(self.tables, values) | self._fixed, self.name)

    def resolved(self) -> dict[str, Any]:
        """Every key with its value or distribution, as JSON. `Scene` reads it back."""
        tables = self.typical.model_dump(mode="json", exclude_none=True)
        if type(self.typical.sensor)(**tables["sensor"]) != self.typical.sensor:
            del tables["sensor"]["preset"]  # it would set again a key that was unset
        for place in self._varying:
            # A preset or a whole table that varies decides other keys, so those stay as written.
            whole = place[:1] if place[-1] == "preset" else place
            tables = _filled(tables, {whole: _at(self.tables, whole)})
        return {"format": FORMAT} | tables

    def _repr_png_(self) -> bytes:
        """In a notebook: the typical scan's layout, from the side and from above."""
        from ..core.images import encode_image
        from .sketch import sketch

        return encode_image(sketch(self.typical))

    def _settings(self, values: Mapping[Place, Any]) -> Settings:
        return validate(Settings, _filled(self.tables, values), self.name)


def shipped_scenes() -> list[str]:
    """The names of the scenes that come with stripescan."""
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def load_scene(scene: str | Path, overrides: Mapping[str, Any] | Iterable[str] = ()) -> Scene:
    """Read a scene file, or a shipped scene by name.

    `overrides` maps dotted keys to values, or lists them as `--set` does: "laser.lines=8".
    """
    tables = _read(scene, Path(), ())
    pairs = overrides.items() if isinstance(overrides, Mapping) else map(parse_setting, overrides)
    for key, value in pairs:
        value = str(value) if isinstance(value, Path) else value
        tables = _overridden(tables, key.split("."), value, key)
        if tables.get("rig") and ".".join(key.split(".")[:2]) in SET_BY_RIG:
            raise InputError(f"{scene}: {key} would have no effect, as the file in `rig` sets it")
    name = f"{scene} with overrides" if overrides else str(scene)
    return Scene(_anchored(tables, Path(), name), name)


def _read(scene: str | Path, folder: Path, chain: tuple[Path, ...]) -> dict[str, Any]:
    """A file's tables, laid over those of its `base`."""
    path = folder / scene
    if str(scene) in shipped_scenes():
        path = SHIPPED / f"{scene}.toml"
    elif not path.exists() and not path.suffix:
        raise InputError(f"{path}: no such scene; {suggestion(str(scene), shipped_scenes())}")
    if path.resolve() in chain:
        raise InputError(f"{path}: base leads back to this file")
    tables = read_toml(path)
    base = tables.pop("base", None)
    if base is not None:
        if not isinstance(base, str) or "\0" in base:
            raise InputError(f"{path}: base must name a scene, not {base!r:.40}")
        tables = _merged(_read(base, path.parent, (*chain, path.resolve())), tables)
    return _anchored(tables, path.parent, str(path))


def _anchored(tables: dict[str, Any], folder: Path, name: str) -> dict[str, Any]:
    """The tables with their relative paths made absolute, starting from `folder`."""

    def absolute(value: Any) -> Any:
        if is_distribution(value):
            return {"choice": [absolute(each) for each in value["choice"]]}
        if "\0" in str(value):
            raise InputError(f"{name}: {value!r:.60} is not a path")
        # Unlike pathlib's, these keep links, and leave an unknown ~user as it is.
        return os.path.abspath(folder / os.path.expanduser(value))  # noqa: PTH100, PTH111

    places = _paths(Scene(tables, name).typical)
    return _filled(tables, {place: absolute(_at(tables, place)) for place in places})


def _paths(node: Any, place: Place = ()) -> Iterator[Place]:
    if isinstance(node, Path):
        yield place
    elif isinstance(node, BaseModel | tuple):
        for step, child in enumerate(node) if isinstance(node, tuple) else node:
            yield from _paths(child, (*place, step))


def parse_setting(text: str) -> tuple[str, Any]:
    """KEY=VALUE, where the value is TOML, a list without its brackets, or bare text."""
    key, equals, value = (piece.strip() for piece in text.partition("="))
    if not equals or not key:
        raise InputError(f"--set {text}: write it as KEY=VALUE, such as laser.lines=8")
    for form in (value, f"[{value}]"):
        try:
            return key, tomllib.loads(f"value = {form}")["value"]
        except tomllib.TOMLDecodeError:
            continue
    return key, None if value == "none" else value


def _overridden(node: Any, steps: list[str], value: Any, key: str) -> Any:
    if not steps:
        return value
    step, *rest = steps
    if isinstance(node, list) and step.isdecimal() and int(step) < len(node):
        return _filled(node, {(int(step),): _overridden(node[int(step)], rest, value, key)})
    if not isinstance(node, dict):
        raise InputError(f"--set {key}: there is no {step} within {node!r:.60}")
    return node | {step: _overridden(node.get(step, {}), rest, value, key)}


def _merged(base: Any, top: Any) -> Any:
    if all(isinstance(node, dict) and not is_distribution(node) for node in (base, top)):
        return base | {key: _merged(base.get(key), value) for key, value in top.items()}
    return top


def _distributions(node: Any, place: Place = ()) -> Iterator[tuple[Place, dict[str, Any]]]:
    if place and is_distribution(node):
        yield place, node
    elif isinstance(node, dict | list | tuple):
        for step, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _distributions(child, (*place, step))


def _filled(tables: Any, values: Mapping[Place, Any]) -> Any:
    """A copy with each value in its place. What does not change is shared."""

    def put(node: Any, place: Place, value: Any) -> Any:
        if not place:
            return value
        fresh: Any = dict(node) if isinstance(node, dict) else list(node)
        fresh[place[0]] = put(node[place[0]], place[1:], value) if place[1:] else value
        return fresh

    for place, value in values.items():
        tables = put(tables, place, value)
    return tables


def _at(node: Any, place: Place) -> Any:
    for step in place:
        node = node[step]
    return node


def _dotted(place: Place) -> str:
    return ".".join(map(str, place))
