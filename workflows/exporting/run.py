"""`export`, from a capture's folder to its file."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

from ...core.capture import Capture
from ...core.errors import InputError, blaming
from ...core.io.files import check_target
from ...core.io.signatures import Kind
from ...core.progress import Progress, silent
from ..captures.point_clouds import check_units
from ..reconstruction.merging import merge, travelling

Form = Literal["cloud", "mesh", "range"]
_FORMS: dict[Form, tuple[Kind, tuple[str, ...]]] = {
    "cloud": (Kind.POINT_CLOUD, (".ply",)),
    "mesh": (Kind.MESH, (".ply", ".stl", ".obj")),
    "range": (Kind.RANGE_IMAGE, (".tiff", ".tif", ".png")),
}


def export(
    folder: Path,
    output: Path,
    form: Form | None = None,
    *,
    units: str = "m",
    everything: bool = False,
    watertight: bool = False,
    pixel: float | None = None,
    travel: tuple[float, float, float] = (0, 0, 0),
    force: bool = False,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Write a capture in the `form` that is asked for, or that the suffix implies.

    Returns what was written, as JSON.
    """
    form = _form_of(output, form or ("mesh" if watertight else None))
    check_units(units)
    if not np.isfinite(travel).all():
        raise InputError("--travel must be three finite numbers")
    if watertight and form != "mesh":
        raise InputError("--watertight goes with a mesh")
    if pixel is not None and not (form == "range" and 0 < pixel < np.inf):
        raise InputError("--pixel goes with a range image, and must be above 0")
    check_target(output, force, kind=_FORMS[form][0], inputs=[folder])
    capture = Capture.load(folder)
    colour = form != "range" and output.suffix.lower() != ".stl"
    stage = capture.rig.stage
    with blaming(folder):
        capture = travelling(capture, travel) if any(travel) else capture
        cloud = merge(capture, everything=everything or not stage, colour=colour, progress=progress)
    facts = {"output": str(output), "form": form, "points": len(cloud.points), "units": units}
    facts["colour"] = cloud.colours is not None
    if form == "cloud":
        cloud.save(output, force, units)
        return facts
    from ..reconstruction.meshing import mesh_of
    from ..reconstruction.range_images import range_image_of
    from ..reconstruction.subject import base_of
    from .files import save_mesh, save_range_image

    if form == "mesh":
        with blaming(folder):
            surface = mesh_of(cloud, watertight, base_of(capture.rig, cloud.points))
        save_mesh(surface, output, force, units)
        return facts | {"triangles": len(surface.faces)}
    with blaming(folder):
        image = range_image_of(cloud, capture.rig, pixel and pixel / 1000)
    return (
        facts | {"size": image.values.shape[::-1]} | save_range_image(image, output, force, units)
    )


def _form_of(output: Path, asked: Form | None) -> Form:
    forms: list[Form] = [asked] if asked else list(_FORMS)
    for form in forms:
        if output.suffix.lower() in _FORMS[form][1]:
            return form
    ways = (
        f"{_FORMS[form][0].value} is written as {' or '.join(_FORMS[form][1])}" for form in forms
    )
    raise InputError(f"{output}: {'; '.join(ways)}")
