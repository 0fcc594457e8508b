"""The manifest, `dataset.json`: the specification and the checksum of each shard."""

from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from ...core.errors import InputError
from ...core.validation import Count, Section
from ..jobs import STAGING
from ..jobs.checkpoints import checksum, load_record
from ..jobs.recipe import SceneRecipe
from .folder import MANIFEST

FORMAT = 1
KEYPOINTS = "keypoints.json"
SHARD_NAME = r"^(scans-[0-9]+\.parquet|frames-[0-9]+\.tar)$"

Layer = Literal["frames", "stripes", "parts", "instances", "depth", "points", "keypoints", "masks"]
LAYERS: tuple[Layer, ...] = get_args(Layer)


def sample_key(index: int) -> str:
    """What the names of a scan's files in a tar shard share, before their first dot."""
    return f"{index:09}"


class Shard(Section):
    name: Annotated[str, Field(pattern=SHARD_NAME)]
    count: Count = Field(ge=1)
    sha256: str

    @classmethod
    def of(cls, path: Path, count: int) -> Self:
        return cls(name=path.name, count=count, sha256=checksum(path))

    def checked(self, folder: Path) -> Path:
        """The shard's path, if its contents are those that were written."""
        path = folder / self.name
        if not path.is_file():
            raise InputError(f"{path}: the shard is missing")
        if checksum(path) != self.sha256:
            raise InputError(f"{path}: the shard is truncated or damaged: its checksum is wrong")
        return path


class DatasetSpec(SceneRecipe):
    """What a dataset is to hold, whatever its length."""

    format: Literal[1] = FORMAT
    layers: tuple[Layer, ...] = ()


class Manifest(DatasetSpec):
    count: Count = Field(ge=1)
    joints: tuple[str, ...]
    """The names of the joints, in the order of `pose` and `joints`."""
    parts: tuple[str, ...]
    """The name of each number in `true_parts`."""
    shards: tuple[Shard, ...]
    frame_shards: tuple[Shard, ...] = ()
    """The layers of the same scans, if there are any."""

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        counts = [shard.count for shard in self.shards]
        if sum(counts) != self.count:
            raise ValueError(f"count is {self.count}, but the shards hold {sum(counts)} scans")
        if self.layers and counts != [shard.count for shard in self.frame_shards]:
            raise ValueError("frame_shards do not match shards")
        return self

    @classmethod
    def load(cls, folder: Path) -> Self:
        is_new = not (folder / MANIFEST).exists() and (folder / STAGING).is_dir()
        if is_new or (folder / STAGING / MANIFEST).exists():  # or killed as it took the old's place
            raise InputError(f"{folder}: the dataset is unfinished; run generate again to go on")
        return load_record(cls, folder / MANIFEST, FORMAT)

    def files_of(self, number: int) -> tuple[Shard, ...]:
        """One Parquet shard, and its tar shard if it has one."""
        return self.shards[number : number + 1] + self.frame_shards[number : number + 1]
