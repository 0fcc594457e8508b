"""From real frames to a scene file."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import tomli_w

from ...core.capture import MANIFEST
from ...core.errors import InputError
from ...core.io.files import check_target, writing
from ...core.io.notices import ignoring, warn
from ...core.io.signatures import Kind
from ...core.progress import Progress, silent
from ...scenes.safety import laser_warning
from ...scenes.scene import FORMAT, Scene, load_scene, shipped_scenes
from ..inputs.labelled_scans import find_captures
from .appearance import Appearance, appearance, differences
from .footage import Footage, gather
from .parameters import frame_keys, stand_in_keys
from .search import render, tune
from .strips import Sample

TOLERANCE = 0.15
_PREFACE = """\
# A scene from stripescan fit. These keys reproduce a look; they are not measurements.
# The laser's power is that of `base`, as frames cannot tell it from the camera's sensitivity.
"""
_NO_BASE = "# That is a stand-in: set laser.power_mw before you rely on the laser's class.\n"


@dataclass(frozen=True, eq=False)
class Fit:
    """A scene that was fitted to every other frame, and checked on the rest."""

    keys: dict[str, Any]
    """What the scene changes in its base."""
    footage: Footage
    fitted: Appearance
    """Of the real frames that the fit saw."""
    held_out: Appearance | None
    """Of those that it did not, if there were any."""
    simulated: Appearance
    """Of frames rendered from the scene, with another seed than the fit's."""
    rendered: list[Sample]
    sources: tuple[Path, ...]
    base: str | None
    """The design that was kept, if one was given."""

    @property
    def differences(self) -> dict[str, float]:
        """Simulated less real, as `mismatch` gives it."""
        colour = self.footage.samples[0].image.ndim == 3
        return differences(self.simulated, self.held_out or self.fitted, colour)

    @property
    def misses(self) -> list[str]:
        """The statistics that differ by more than `TOLERANCE`, the worst first."""
        worst = sorted(self.differences.items(), key=lambda each: -abs(each[1]))
        return [name for name, share in worst if abs(share) > TOLERANCE]

    @property
    def conclusion(self) -> str:
        count, within = len(self.differences), f"within {100 * TOLERANCE:.0f} % of the real frames"
        if not self.misses:
            return f"The scene is {within} on all {count} statistics."
        return (
            f"The scene is {within} on {count - len(self.misses)} of {count} statistics. "
            f"It differs most in {self.misses[0].replace('_', ' ')}."
        )


def fit(
    sources: Sequence[Path],
    output: Path,
    off: Path | None = None,
    seed: int = 0,
    force: bool = False,
    progress: Progress = silent,
    base: str | Path | None = None,
) -> Fit:
    """Write a scene whose frames look like those of some captures, folders, videos or images.

    It is the scene `base`, a file or a shipped scene, with another look and nothing else changed.
    The captures' rig, if there is one, is written beside it.
    """
    sources = [each for s in sources for each in (s.is_dir() and find_captures(s)) or [s]]
    with ignoring():
        design = load_scene(base or "reference")
    inputs, rig_path = [*sources, off, *design.files], output.with_suffix(".rig.toml")
    check_target(output, force, kind=Kind.FITTED_SCENE, inputs=inputs)
    if any((source / MANIFEST).exists() for source in sources):
        check_target(rig_path, force, kind=Kind.RIG, inputs=inputs)
    footage = gather(sources, off, progress)
    fitted, held_out = (appearance(footage.samples[k::2], footage.channel) for k in (0, 1))
    if fitted is None:
        raise InputError(f"{sources[0]}: the stripe is too short or too broken to measure")
    keys = frame_keys(footage, fitted, design) | ({} if base else stand_in_keys(footage))
    with ExitStack() as stack:
        draft, geometry = stack.enter_context(writing(output, force)), {}
        if footage.rig:
            geometry["rig"] = stack.enter_context(writing(rig_path, force, kind=Kind.RIG))
            footage.rig.save(geometry["rig"])
        with ignoring():
            scene, draw = load_scene(design, keys | geometry), partial(render, seed=seed)
            keys = _changes(design, keys | tune(footage, fitted, scene, draw, progress, not base))
            scene = load_scene(design, keys | geometry)
        warn(lambda: laser_warning(scene, str(output)))
        rendered = render(scene, seed + 1)
        simulated = appearance(rendered, footage.channel)
        if simulated is None:
            raise InputError(f"{sources[0]}: the simulator draws no stripe as faint as this")
        head = {"format": FORMAT, "base": _named_from(output, base or "reference")}
        tables = head | dict.fromkeys(geometry, rig_path.name) | _tables(keys)
        draft.write_text(_PREFACE + _NO_BASE * (not base) + tomli_w.dumps(tables), encoding="utf-8")
    given = tuple(sources), str(base) if base else None
    return Fit(keys, footage, fitted, held_out, simulated, rendered, *given)


def _changes(design: Scene, keys: dict[str, Any]) -> dict[str, Any]:
    """Without the keys that say what the design already does."""
    usual, varying = design.typical.model_dump(mode="json"), {at[:2] for at in design.varying}

    def is_new(table: str, name: str, value: Any) -> bool:
        return (
            usual[table][name] != value or (table, name) in varying or (table, "preset") in varying
        )

    return {key: value for key, value in keys.items() if is_new(*key.split("."), value=value)}


def _named_from(output: Path, base: str | Path) -> str:
    """How the output names its base, so that the two can be moved together."""
    if str(base) in shipped_scenes():
        return str(base)
    try:
        path = Path(os.path.relpath(Path(base).resolve(), output.parent.resolve())).as_posix()
    except ValueError:  # on another drive
        return str(Path(base).resolve())
    return f"./{path}" if path in shipped_scenes() else path


def _tables(keys: dict[str, Any]) -> dict[str, Any]:
    tables: dict[str, Any] = {}
    for key, value in sorted(keys.items()):
        table, name = key.split(".")
        tables.setdefault(table, {})[name] = value
    return tables
