"""Assessing a scene."""

from pathlib import Path

from ...core.errors import blaming
from ...core.io.files import check_target
from ...core.io.notices import collecting
from ...core.io.signatures import Kind
from ...scenes.scene import Overrides, SceneLike, load_scene, overridden_keys
from .figures import DesignFigures
from .wording import conclusion


class Assessment(DesignFigures):
    """What a design can do, by simulation. The laser class is an estimate, and certifies nothing.

    The class is that of the scene's worst corner. All else is for its median settings, in the
    first room that `seed` draws.
    """

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write the page."""
        from .report import write_assessment

        check_target(Path(path), force, kind=Kind.REPORT, inputs=self.scene.files)
        write_assessment(self, Path(path), force)

    def __str__(self) -> str:
        return conclusion(self)

    def __repr__(self) -> str:
        return f"<Assessment of {self.name}: {self}>"

    def _repr_html_(self) -> str:
        from .report import as_html

        return as_html(self)


@collecting()
def assess(
    scene: SceneLike,
    output: str | Path | None = None,
    overrides: Overrides = (),
    seed: int = 0,
    force: bool = False,
) -> Assessment:
    """A design's laser class, depth error, scan time and blind spots. `output` is its page."""
    keys = overridden_keys(overrides)
    chosen = load_scene(scene, keys)
    changes = ", ".join(f"{key} = {value}" for key, value in keys.items())
    name = chosen.name.removesuffix(" overrides") + f" {changes}" if keys else chosen.name
    if output:
        check_target(Path(output), force, kind=Kind.REPORT, inputs=chosen.files)
    found = Assessment(chosen, seed, name)
    with blaming(chosen.name):
        if not found.surface:
            found.rig.check_floor()
        _ = found.maps, found.usual
    if output:
        found.save(output, force)
    return found
