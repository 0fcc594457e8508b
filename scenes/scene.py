"""Scene files: reading them, overriding their keys, and drawing each scan's settings."""

import copy
import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, create_model

from ..core.errors import InputError
from ..core.io.files import check_version
from ..core.io.notices import warn
from ..core.streams import fraction
from ..core.validation import read_toml, suggestion, validate
from .distributions import Distribution, is_distribution
from .objects import as_settings
from .safety import laser_warning
from .schema.settings import PATHS, SET_BY_MOUNTING, SET_BY_RIG, Settings, is_of_group

FORMAT = 1
SHIPPED = Path(__file__).with_name("shipped")

Place = tuple[str | int, ...]
_MOST_PARTS = 32


class Scene:
    """Validated settings, any of which may be a distribution."""

    def __init__(
        self, tables: Mapping[str, Any], name: str = "scene", files: Iterable[Path] = ()
    ) -> None:
        self.name = name
        self.files = tuple(files)
        """The files that it was read from, and the files and folders that it names."""
        self.tables = copy.deepcopy(dict(tables))
        check_version(self.tables.pop("format", FORMAT), FORMAT, name)
        self._varying = {
            place: validate(Distribution, table, f"{name}: {_dotted(place)}")
            for place, table in _distributions(self.tables)
        }
        self._draws = [(at, _dotted(at), each.quantiles()) for at, each in self._varying.items()]
        lowest = {place: each.extremes[0] for place, each in self._varying.items()}
        first = validate(Settings, _filled(self.tables, lowest), name)
        self._shared = _with_sections(self.tables, first)
        for place, each in self._varying.items():
            for value in each.extremes[1:]:
                other = self._settings(lowest | {place: value})
                if other.subject.sequence.scans != first.subject.sequence.scans:
                    raise InputError(f"{name}: subject.sequence.scans cannot be a distribution")
                if other.group != first.group:
                    raise InputError(f"{name}: group cannot be a distribution")
        self.typical = self._settings({at: quantile(0.5) for at, _, quantile in self._draws})
        """The settings with every distribution at its median."""
        self._latest: tuple[object, Settings] = None, self.typical
        self._latest_group: tuple[object, Scene] = None, self

    def draw(self, seed: int, index: int) -> Settings:
        """The settings of one scan. Each key's draw is independent of every other key.

        The scans of one sequence share their draws, and those of a group the rig's and the room's.
        """
        number = index // self.typical.subject.sequence.scans
        drawn, settings = self._latest
        if drawn != (seed, number):
            scene = self.of_group(seed, index)
            values = {
                at: quantile(fraction(seed, number, key)) for at, key, quantile in scene._draws
            }
            settings = scene._settings(values)
            self._latest = (seed, number), settings
        return settings

    def redraw(self, table: str, seed: int, number: int, purpose: str) -> Any:
        """One of the top-level tables, with its distributions drawn anew for a `purpose`."""
        values = {
            at: quantile(fraction(seed, number, f"{purpose} {key}"))
            for at, key, quantile in self._draws
            if at[0] == table
        }
        if not values:
            return getattr(self.typical, table)
        return validate(_only(table), _filled(self._shared, values), self.name).table

    def of_group(self, seed: int, index: int) -> "Scene":
        """This scene with the rig and the room of a scan's group, if it has groups."""
        if not self.typical.group:
            return self
        number = self.typical.group_of(index)
        drawn, scene = self._latest_group
        if drawn != (seed, number):
            values = {
                at: quantile(fraction(seed, number, f"group {key}"))
                for at, key, quantile in self._draws
                if is_of_group(key)
            }
            scene = copy.copy(self)
            scene.tables = _filled(self.tables, values)
            scene._varying = {at: each for at, each in self._varying.items() if at not in values}
            scene._draws = [draw for draw in self._draws if draw[0] not in values]
            scene.typical = self._settings({at: q(0.5) for at, _, q in scene._draws} | values)
            scene._shared = _with_sections(scene.tables, scene.typical)
            scene._latest, scene._latest_group = (None, scene.typical), (None, scene)
            self._latest_group = (seed, number), scene
        return scene

    @property
    def varying(self) -> Mapping[Place, Distribution]:
        """Each distribution, by the keys and list indices that lead to it."""
        return self._varying

    def at(self, values: Mapping[Place, Any]) -> Settings:
        """The settings with some distributions at these values, and the others at their medians."""
        return self._settings({at: quantile(0.5) for at, _, quantile in self._draws} | dict(values))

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

    def __repr__(self) -> str:
        return f"<Scene {self.name}: {len(self._varying)} keys vary>"

    def _repr_png_(self) -> bytes:
        """In a notebook: the typical scan's layout, from the side and from above."""
        from ..core.io.images import encode_image
        from .sketch import sketch

        return encode_image(sketch(self.typical))

    def _settings(self, values: Mapping[Place, Any]) -> Settings:
        return validate(Settings, _filled(self._shared, values), self.name)


@cache
def _only(table: str) -> type[Any]:
    """A model that validates one of the top-level tables, as its `table`, and ignores the rest."""
    kind: Any = Settings.model_fields[table].annotation
    return create_model("Table", table=(kind, Field(validation_alias=table)))


def shipped_scenes() -> list[str]:
    """The names of the scenes that come with stripescan."""
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


SceneLike = Scene | Mapping[str, Any] | str | Path
Overrides = Mapping[str, Any] | Iterable[str]


def load_scene(scene: SceneLike, overrides: Overrides = ()) -> Scene:
    """A scene from a shipped scene's name, a file, a dict of the file's tables, or another scene.

    `overrides` maps dotted keys to values, or lists them as `--set` does: "laser.lines=8". Values
    may be NumPy's, a `mesh` may be a `trimesh.Trimesh`, and `rig` may be a `Rig`.
    """
    loaded = _loaded(scene, overrides)
    warn(lambda: laser_warning(loaded))
    return loaded


def _loaded(scene: SceneLike, overrides: Overrides) -> Scene:
    keys, own_files = overridden_keys(overrides), ()
    if isinstance(scene, Scene):
        if not keys:
            return scene
        files, tables, own_files, scene = [], scene.tables, scene.files, scene.name
    elif isinstance(scene, Mapping):
        *files, (_, tables) = _on_its_bases(as_settings(scene), Path("scene"), ())
        scene = "scene"
    elif isinstance(scene, str | os.PathLike):
        files = _read(scene, Path(), ())
        tables = files[-1][1]
    else:
        raise InputError(f"a scene is a name, a path or a dict, not {scene!r:.60}")
    for key, value in keys.items():
        if key.count(".") >= _MOST_PARTS:
            raise InputError(f"--set {key:.60}: a key has over {_MOST_PARTS} parts, the limit")
        tables = _overridden(tables, key.split("."), value, key)
        if tables.get("rig") and ".".join(key.split(".")[:2]) in SET_BY_RIG:
            raise InputError(f"{scene}: {key} would have no effect, as the file in `rig` sets it")
        if tables.get("mounting") and ".".join(key.split(".")[:2]) in SET_BY_MOUNTING:
            cause = "as `mounting` sets it; change mounting.height or mounting.baseline"
            raise InputError(f"{scene}: {key} would have no effect, {cause}")
        benched = isinstance(room := tables.get("room"), dict) and room.get("bench")
        if benched and ".".join(key.split(".")[:2]) in SET_BY_MOUNTING:
            cause = "as room.bench sets it; change its distance, elevation or baseline"
            raise InputError(f"{scene}: {key} would have no effect, {cause}")
    name = f"{scene} with overrides" if keys else str(scene)
    try:
        tables = _anchored(tables, Path(), name)
        read = (path.absolute() for path, _ in files)
        return Scene(tables, name, [*own_files, *read, *named_paths(tables)])
    except InputError:
        for path, earlier in files:  # a file that is wrong by itself takes the blame
            Scene(earlier, str(path))
        raise


def overridden_keys(overrides: Overrides) -> dict[str, Any]:
    """Either form of overrides as dotted keys and their values, in the order of applying them."""
    if isinstance(overrides, Mapping):
        return as_settings(overrides)
    keys = {}
    for key, value in map(parse_setting, [overrides] if isinstance(overrides, str) else overrides):
        keys.pop(key, None)
        keys[key] = value
    return keys


def _read(
    scene: str | Path, folder: Path, chain: tuple[Path, ...]
) -> list[tuple[Path, dict[str, Any]]]:
    """A file's bases and then the file, each with its tables laid over those of the one before."""
    path = folder / scene
    if str(scene) in shipped_scenes():
        path = SHIPPED / f"{scene}.toml"
    elif not path.exists() and not path.suffix:
        raise InputError(f"{path}: no such scene; {suggestion(str(scene), shipped_scenes())}")
    if path.resolve() in chain:
        raise InputError(f"{path}: base leads back to this file")
    return _on_its_bases(read_toml(path), path, (*chain, path.resolve()))


def _on_its_bases(
    tables: dict[str, Any], path: Path, chain: tuple[Path, ...]
) -> list[tuple[Path, dict[str, Any]]]:
    check_version(tables.get("format", FORMAT), FORMAT, path)
    base, bases = tables.pop("base", None), []
    if base is not None:
        if not isinstance(base, str | Path) or "\0" in str(base):
            raise InputError(f"{path}: base must name a scene, not {base!r:.40}")
        bases = _read(base, path.parent, chain)
        tables = _merged(bases[-1][1], tables)
    return [*bases, (path, _anchored(tables, path.parent, str(path)))]


def _anchored(node: Any, folder: Path, name: str, key: str = "") -> Any:
    """The value of `key`, with its relative paths made absolute, starting from `folder`."""
    if isinstance(node, list | tuple):
        return [_anchored(each, folder, name, key) for each in node]
    if isinstance(node, dict):
        inner = {step: key if step == "choice" else f"{key}.{step}".lstrip(".") for step in node}
        return {step: _anchored(node[step], folder, name, inner[step]) for step in node}
    if key not in PATHS or not isinstance(node, str | Path):
        return node
    if "\0" in str(node):
        raise InputError(f"{name}: {node!r:.60} is not a path")
    # Unlike pathlib's, these keep links, and leave an unknown ~user as it is.
    return os.path.abspath(folder / os.path.expanduser(node))  # noqa: PTH100, PTH111


def named_paths(node: Any) -> Iterator[Path]:
    """The files and folders in a loaded scene's tables, where every path is absolute."""
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from named_paths(child)
    elif isinstance(node, str) and Path(node).is_absolute():
        yield Path(node)


def parse_setting(text: str) -> tuple[str, Any]:
    """KEY=VALUE, where the value is TOML, a list without its brackets, or bare text."""
    key, equals, value = (piece.strip() for piece in text.partition("="))
    if not equals or not key:
        raise InputError(f"--set {text}: write it as KEY=VALUE, such as laser.lines=8")
    for form in (value, f"[{value}]"):
        try:
            return key, tomllib.loads(f"value = {form}")["value"]
        except (ValueError, RecursionError):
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


def _with_sections(tables: Any, settings: Any) -> Any:
    """`tables`, with each table that does not vary replaced by its section of `settings`.

    Scans then share that section: it is not validated again, and caches know it at a glance.
    """
    if isinstance(tables, dict) and isinstance(settings, BaseModel) and not is_distribution(tables):
        if not any(_distributions(tables)) and not isinstance(settings, Settings):
            return settings
        return {key: _with_sections(node, getattr(settings, key)) for key, node in tables.items()}
    if isinstance(tables, list) and isinstance(settings, tuple):
        return [_with_sections(*pair) for pair in zip(tables, settings, strict=True)]
    return tables


def _filled(tables: Any, values: Mapping[Place, Any]) -> Any:
    """A copy with each value in its place. What does not change is shared."""
    copies: dict[Place, Any] = {(): tables.copy()}

    def copied(place: Place) -> Any:
        if place not in copies:
            parent = copied(place[:-1])
            node = parent[place[-1]]
            parent[place[-1]] = copies[place] = dict(node) if isinstance(node, dict) else list(node)
        return copies[place]

    for place, value in values.items():
        copied(place[:-1])[place[-1]] = value
    return copies[()]


def _at(node: Any, place: Place) -> Any:
    for step in place:
        node = node[step]
    return node


def _dotted(place: Place) -> str:
    return ".".join(map(str, place))
