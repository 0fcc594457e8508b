"""Scans by number, as plain arrays: a map-style dataset for a PyTorch `DataLoader`."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError, blaming
from ...core.labels import JOINTS, NOT_A_PERSON, POSTURES, SUPPORTS
from ...core.rig import Camera
from ...core.validation import plain, suggestion
from ...recognizer.methods.example import LabelledPerson
from ...scenes.geometry import build_rig
from ...scenes.scene import SceneLike, load_scene
from ...scenes.schema.settings import Settings
from ..captures.moving_traces import MAX_TRACES
from ..jobs.extras import require
from ..jobs.recipe import SceneRecipe
from .cells import MAX_PEOPLE, stored_centres, stored_joints, stored_people, stored_rig
from .columns import to_table
from .layers.clouds import NO_PART, labelled_cloud, measured_cloud, true_traces
from .layers.coco import HIDDEN, UNLABELLED, in_frame
from .layers.reading import IMAGES, StoredLayers, read_layers
from .reader import Dataset

_COLUMNS = ["label", "group", "rig", "lines", "centres", "joints", "joints_2d", "people"]
_COLUMNS += ["true_lines", "true_centres", "true_parts", "true_instances", "exposures"]
_CLOUDS = ("points", "true_points")
_STORED = ("frames", "masks", *IMAGES, "keypoints")
_COUNTING = {"laser", "rig", "crowd", "people", "daily"}  # keys that set how many lines or people
# What stands for nothing in each array, where that is not 0.
_FILLS: dict[str, float] = {"label": -1, "support": -1, "part": NO_PART, "parts": NO_PART}
_FILLS |= dict.fromkeys(["centres", "true_centres", "joints", "joints_2d"], np.nan)


class _Decoder:
    """Turns a dataset's rows into arrays, whose shapes suit the default collation."""

    def __init__(self, layers: Iterable[str], known: Sequence[str]) -> None:
        self._layers = (layers,) if isinstance(layers, str) else tuple(layers)
        for name in set(self._layers).difference(known):
            raise InputError(f"no layer is called {name:.40}; {suggestion(name, known)}")
        self.labels: list[str] = []
        """The name of each number in `label`, the same in every split. No label is -1."""
        self.supports: list[str] = list(SUPPORTS)
        """The same for a person's `support`."""
        self.joints: list[str] = list(JOINTS)
        """The name of each joint."""
        self.most_people: int = 1
        """The length that the arrays of `people` are padded to."""
        self.most_lines: int = 1
        """The same for the arrays that have an entry for each line."""

    @staticmethod
    def collate(samples: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """A `collate_fn` that pads to the largest, for cameras of several sizes."""
        require("torch", "collate")
        return import_module("torch.utils.data").default_collate(_alike(samples))

    def _decoded(self, table: pa.Table, stored: StoredLayers) -> dict[str, Any]:
        label, group, rig = (table[name][0].as_py() for name in ("label", "group", "rig"))
        rig, joints = stored_rig(rig), len(self.joints)
        centres, truth = stored_centres(table, "centres", rig), true_traces(table, rig)
        by_line: dict[str, Any] = {
            "centres": centres,
            "true_centres": truth.centres[: truth.measured],
            "true_parts": truth.parts[: truth.measured],
            "true_instances": truth.instances[: truth.measured],
        }
        if "points" in self._layers:
            by_line["points"] = measured_cloud(table, centres, truth, rig)
        if "true_points" in self._layers:
            by_line["true_points"] = labelled_cloud(by_line["true_centres"], truth, rig)
        if truth.sources:
            by_line["exposures"] = truth.sources._asdict()
        else:
            stacks = ((name, stored.images.get(name, ())) for name in ("frames", "masks"))
            by_line |= {name: stack for name, stack in stacks if len(stack) > 1}
        sample = {
            "label": _number(label, self.labels),
            "group": -1 if group is None else group,
            "lines": truth.measured,
            "joints": _joints(table, "joints", (joints, 3)),
            "joints_2d": _joints(table, "joints_2d", (joints, 2)),
            "people": self._people(stored_people(table, joints), rig.camera),
        }
        if "keypoints" in self._layers:
            sample["keypoints"] = _keypoints(sample["people"], stored.flags, rig.camera)
        return sample | stored.images | _lengthened(by_line, self.most_lines)

    def _people(self, people: Sequence[LabelledPerson], camera: Camera) -> dict[str, np.ndarray]:
        unknown = np.full((len(self.joints), 3), np.nan)
        joints = [unknown if each.joints is None else each.joints for each in people]
        columns = {
            "mask": ([True] * len(people), bool, ()),
            "instance": ([each.instance for each in people], np.uint8, ()),
            "label": ([_number(each.label, self.labels) for each in people], np.int64, ()),
            "support": ([_number(each.support, self.supports) for each in people], np.int64, ()),
            "position": ([each.position for each in people], np.float32, (2,)),
            "yaw": ([each.yaw for each in people], np.float32, ()),
            "points": ([each.points for each in people], np.int64, ()),
            "visible": ([each.visible for each in people], np.float32, ()),
            "joints": (joints, np.float32, (len(unknown), 3)),
            "joints_2d": (list(map(camera.project, joints)), np.float32, (len(unknown), 2)),
        }
        arrays = {k: np.array(v, kind).reshape(-1, *each) for k, (v, kind, each) in columns.items()}
        return _lengthened(arrays, self.most_people)


class Samples(_Decoder):
    """`samples[i]` is a dict of numbers and NumPy arrays, whose shapes suit the default collation.

    `layers` adds `points` and `true_points` of any dataset, and those of `frames`, `masks`,
    `stripes`, `parts`, `instances`, `depth` and `keypoints` that it has. No file stays open, so it
    can be forked or sent to worker processes.
    """

    def __init__(
        self, folder: str | Path, split: str | None = None, layers: Iterable[str] = ()
    ) -> None:
        self._dataset = Dataset(folder, split)
        super().__init__(layers, (*_CLOUDS, *_STORED))
        for name in set(self._layers).difference(_CLOUDS, self._dataset.manifest.layers):
            raise InputError(f"{folder}: has no {name} layer; generate it with --layer {name}")
        found, most, lines = set(), 1, 1
        for table in self._dataset.tables(["label", "lines", "people"]):
            people = table["people"].combine_chunks()
            lines = max([lines, *table["lines"].combine_chunks().value_lengths().to_pylist()])
            found.update(table["label"].to_pylist(), people.flatten().field("label").to_pylist())
            most = max([most, *people.value_lengths().to_pylist()])
        self.labels, self.joints = sorted(found - {None}), list(self._dataset.manifest.joints)
        self.most_people, self.most_lines = min(most, MAX_PEOPLE), min(lines, MAX_TRACES)
        self._indices = self._dataset.indices

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, position: int) -> dict[str, Any]:
        index = self._indices[position]
        table, stored = self._dataset.row(index, _COLUMNS), self._stored(index)
        with blaming(f"{self._dataset.folder}#{index}"):
            return {"index": index} | self._decoded(table, stored)

    def _stored(self, index: int) -> StoredLayers:
        if set(self._layers) <= set(_CLOUDS):
            return StoredLayers({}, {})
        shard = self._dataset.manifest.frame_shards[self._dataset.locate(index)[0]]
        path = self._dataset.path(shard)
        return read_layers(path, shard.sha256, index, self._layers, len(self.joints))


class SimulatedSamples(_Decoder):
    """The same, with no files: `samples[i]` is scan `i` of a seed, made when it is asked for.

    `layers` may name `points` and `true_points`. `labels` must hold every label that can occur, and
    by default has the built-in ones. Scans that share a room are quickest in one batch.
    """

    def __init__(
        self,
        scene: SceneLike,
        count: int,
        seed: int = 0,
        layers: Iterable[str] = (),
        labels: Iterable[str] = POSTURES + NOT_A_PERSON,
    ) -> None:
        super().__init__(layers, _CLOUDS)
        chosen, (count, seed) = load_scene(scene), plain([count, seed])
        if not isinstance(count, int) or count < 1:
            raise InputError(f"the number of scans must be a whole number from 1, not {count}")
        self._recipe, self._indices = SceneRecipe.of(chosen, seed), range(count)
        self.labels, extremes = sorted({*labels}), [chosen.typical]
        for place, each in chosen.varying.items():
            if not _COUNTING.isdisjoint(place):
                extremes += [chosen.at({place: value}) for value in each.extremes]
        with blaming(chosen.name):
            build_rig(chosen.typical).check_plain("serving scans with no files")
        self.most_lines = max(build_rig(each).lines for each in extremes)
        self.most_people = max(map(_most_people, extremes))

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, position: int) -> dict[str, Any]:
        return self.__getitems__([position])[0]

    def __getitems__(self, positions: Sequence[int]) -> list[dict[str, Any]]:
        """A whole batch, as a `DataLoader` asks for it."""
        from .shards import scanned  # the simulator is slow to import

        indices = [self._indices[position] for position in positions]
        rows = [row for _, _, row in scanned(self._recipe.scanner(), sorted({*indices}))]
        table, found = to_table(rows), {}
        for number, row in enumerate(rows):
            for name in {each["label"] for each in (row, *row["people"])} - {None, *self.labels}:
                raise InputError(f"scan {row['index']} shows {name}; add that to labels")
            sample = self._decoded(table.slice(number, 1), StoredLayers({}, {}))
            found[row["index"]] = {"index": row["index"]} | sample
        return [found[index] for index in indices]


def _most_people(settings: Settings) -> int:
    if settings.subject.daily:
        return settings.subject.daily.people
    return max(len(settings.people) + (settings.crowd.count if settings.crowd else 0), 1)


def _number(name: str | None, names: Sequence[str]) -> int:
    return names.index(name) if name in names else -1


def _joints(table: pa.Table, name: str, shape: tuple[int, int]) -> FloatArray:
    return _padded(name, stored_joints(table, name, shape), shape)


def _keypoints(
    people: Mapping[str, np.ndarray], flags: Mapping[int, IntArray], camera: Camera
) -> FloatArray:
    """u, v and COCO's flag (people, joints, 3). Whoever has no `flags` is wholly hidden."""
    pixels = people["joints_2d"]
    seen = np.where(in_frame(pixels, camera), HIDDEN, UNLABELLED)
    for number, instance in enumerate(people["instance"].tolist()):
        seen[number] = flags.get(instance, seen[number])
    return np.where(seen[..., None] > 0, np.dstack([pixels, seen]), 0).astype(np.float32)


def _padded(name: str, array: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    whole = np.full(shape, _FILLS.get(name, 0), array.dtype)
    whole[tuple(map(slice, array.shape))] = array
    return whole


def _lengthened(arrays: Mapping[str, Any], length: int) -> dict[str, Any]:
    """Arrays, and dicts of them, padded along their first axis."""
    return {
        name: _lengthened(each, length)
        if isinstance(each, Mapping)
        else _padded(name, each[:length], (length, *each.shape[1:]))
        for name, each in arrays.items()
    }


def _alike(values: Sequence[Any], name: str = "") -> list[Any]:
    """Samples, or the same part of each, padded to one shape."""
    if isinstance(values[0], Mapping):
        parts = {key: _alike([each[key] for each in values], key) for key in values[0]}
        return [dict(zip(parts, each, strict=True)) for each in zip(*parts.values(), strict=True)]
    if not isinstance(values[0], np.ndarray):
        return list(values)
    shape = np.max([each.shape for each in values], axis=0).tolist()
    return [_padded(name, each, shape) for each in values]
