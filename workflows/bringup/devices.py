"""Which devices to calibrate, and the rig file that names them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli_w

from ...core.errors import InputError
from ...core.io.signatures import Kind, kind_of
from ...core.rig import Rig
from ...core.validation import read_toml, validate
from ...hardware.settings import HardwareSettings
from ...scenes.schema.settings import Settings
from .wiring import wiring


def rig_kind(path: Path) -> Kind:
    """What a rig file of ours at this path is: one that names a bench's port looks like its own."""
    return Kind.BENCH if kind_of(path) is Kind.BENCH else Kind.RIG


@dataclass(frozen=True)
class Devices:
    """A `port` and a `camera`, wired as the design implies, or the `[hardware]` table of a `file`.

    `keys`, such as "grbl.home", are laid over either.
    """

    port: str | None = None
    camera: str | None = None
    file: Path | None = None
    keys: Mapping[str, Any] = field(default_factory=dict)

    def table(self, design: Settings) -> dict[str, Any]:
        """The `[hardware]` table, checked."""
        if bool(self.file) == bool(self.port) or (self.file and self.camera):
            raise InputError("give --port and --camera, or else --devices; check lists them")
        if self.file:
            table = read_toml(self.file).get("hardware")
            if not isinstance(table, dict):
                raise InputError(f"{self.file}: no [hardware] table")
        else:
            table = wiring(design, self.port or "", self.camera or 0)
        for key, value in self.keys.items():
            device, _, name = key.removeprefix("hardware.").partition(".")
            if not name or not isinstance(table.get(device), dict) or value is None:
                raise InputError(f"--device {key}: give a value to a key of {' or '.join(table)}")
            table[device][name] = value
        settings = validate(HardwareSettings, table, self.file or "the devices (see --device)")
        if not settings.controller or settings.camera.kind == "recording":
            raise InputError(
                f"{self.file or self.camera}: guided calibration needs a live camera, and a board "
                "that moves the line"
            )
        return table

    def rig_text(self, rig: Rig, table: dict[str, Any], path: Path) -> str:
        """A rig file for `path`. It only refers to a bench's, as its ports change with each run."""
        hardware: Any = table
        if self.file and "bench" in table and not self.keys:
            hardware = os.path.relpath(self.file.resolve(), path.resolve().parent)
        return tomli_w.dumps(rig.model_dump(exclude_none=True) | {"hardware": hardware})
