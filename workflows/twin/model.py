"""The twin's scene: its geometry and its look, from some of a capture's frames."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import IntArray
from ...core.capture import ALL_LINES, Capture
from ...core.errors import InputError
from ...core.progress import Progress
from ...core.rig import Rig
from ...core.stripes import Stripes
from ...scenes.scene import FORMAT, Scene, load_scene
from ...sim.moving.shot import MovingShot
from ..exporting.files import save_mesh
from ..fitting.appearance import appearance
from ..fitting.footage import Footage, jpeg_quality_of
from ..fitting.parameters import frame_keys, wavelength_keys
from ..fitting.search import tune
from ..fitting.strips import Sample
from ..reconstruction.merging import MergedScan
from ..reconstruction.meshing import mesh_of
from ..reconstruction.profiles import Profiles, frame_profiles
from ..reconstruction.sightlines import eyes_of, to_subject
from ..reconstruction.subject import base_of
from .refinement import refine
from .surroundings import ribbons, still_stripes, with_lasers_placed

RIG, SUBJECT = "rig.toml", "subject.ply"
SURROUNDINGS = tuple(f"surroundings-{number}.ply" for number in range(1, 9))
_PIXELS = 12e6  # in the frames that are drawn in each round of a fit
_ALBEDO, _DARK = 0.8, 0.03  # the subject's, and a first guess at all else's
_WAIST = 30  # pixels: wider than any stripe, so that the fit thins it and adds no divergence


def build_scene(
    capture: Capture, scan: MergedScan, folder: Path, source: Path | None, progress: Progress
) -> dict[str, Any]:
    """Write the rig and the meshes in a `folder`, and give the keys of a scene that uses them."""
    cloud = scan.subject
    progress("Meshing", 0, 1)
    subject = mesh_of(cloud, True, base_of(capture.rig, cloud.points))
    save_mesh(subject, folder / SUBJECT)
    stripes = list(still_stripes(capture.rig, scan))
    rig = with_lasers_placed(capture, scan, subject, stripes)
    assert rig.stage
    # With a radius the simulator would add a platter of its own.
    rig = Rig.model_validate(dict(rig) | {"stage": rig.stage.model_copy(update={"radius": None})})
    faces = [face for stripe in stripes for face in stripe.faces()]
    faces.sort(key=lambda face: -len(face.along))
    last = len(SURROUNDINGS) - 1
    groups = [group for group in (*([face] for face in faces[:last]), faces[last:]) if group]
    furniture = []
    for name, group in zip(SURROUNDINGS, groups, strict=False):
        save_mesh(ribbons(capture, rig, group), folder / name)
        furniture.append({"mesh": folder / name, "material": {"colour": _DARK}})
    progress("Meshing", 1, 1)
    ranges = np.linalg.norm(cloud.points - eyes_of(capture, cloud.frame), axis=1)
    keys = _design(capture, folder, float(np.median(ranges)))
    keys["rig"] = rig
    frames = _spread(capture, scan.profiles.where(scan.is_subject))
    keys |= _look(capture, scan, frames, keys, source, progress)
    seen = scan.profiles.where(np.isin(scan.profiles.frame, frames))
    on_each = [np.any([face.holds(seen) for face in group], axis=0) for group in groups]
    keys |= {"room.furniture": furniture, "laser.fan_edge": 0.05}
    keys |= _focused(capture, scan, rig, keys["laser.waist_mm"])
    simulate = partial(simulation, capture=capture)
    keys, rig = refine(capture, seen, on_each, keys, rig, simulate, progress)
    rig.save(folder / RIG)
    return keys | {"rig": folder / RIG, "surface.second_bounce": True}


def scene_of(keys: dict[str, Any]) -> Scene:
    return load_scene({"format": FORMAT}, keys)


def simulation(keys: dict[str, Any] | Scene, capture: Capture) -> Capture:
    """A scene's frames, with the lines, the cameras and the poses of a capture's."""
    scene = keys if isinstance(keys, Scene) else scene_of(keys)
    return MovingShot(scene.typical, 0, 0, scene=scene, like=capture).capture


def read_frame(capture: Capture, frame: int) -> tuple[IntArray, Profiles]:
    """A frame and its stripes."""
    image = capture.frames[frame]
    return image, frame_profiles(capture, frame, image, capture.off_for(frame))


def sample_of(capture: Capture, image: IntArray, profiles: Profiles) -> Sample:
    """An image of camera 0 with some of its centres, as `fit` takes it."""
    lit = capture.exposure(int(profiles.frame[0])).lines
    vertical, rank = capture.rig.head(0, lit).vertical, profiles.row
    rank = np.arange(len(rank)) - rank.searchsorted(rank)
    centres, heights = np.full((2, len(lit), image.shape[not vertical]), np.nan, np.float32)
    centres[rank, profiles.along], heights[rank, profiles.along] = profiles.across, profiles.height
    return Sample(
        image, Stripes(centres, np.nan_to_num(heights), np.zeros(len(lit), int), vertical)
    )


def _design(capture: Capture, folder: Path, distance: float) -> dict[str, Any]:
    """All but the look. The scene's own scan has the capture's poses, if they are evenly spaced."""
    poses = np.take(
        capture.poses or (), np.flatnonzero(np.equal(capture.lines, max(capture.lines)))
    )
    steps = len(poses := poses[np.r_[True, np.diff(poses) != 0]])
    distance = round(float(np.clip(distance, 0.02, 100)), 3)
    return {
        "stage.steps": steps,
        "stage.start": float(poses[0]),
        "stage.travel": round(float(poses[-1] - poses[0]) * steps / max(steps - 1, 1), 9),
        "stage.lasers": "together" if ALL_LINES in capture.lines else "in_turn",
        # Frames cannot tell the power, so it is one that is Class 1 in any colour.
        "laser.power_mw": 0.03,
        "laser.waist_mm": min(1000 * _WAIST * distance / capture.rig.camera.focal[0], 100),
        "laser.divergence_mrad": 0,
        "lens.blur_px": _WAIST / 4,
        "lens.halo": 0,
        "lens.focus": distance,
        "lens.f_number": 8,
        # The usual wall sets the distance for the beam, and is too small and dark to show.
        **{"room.wall": distance, "room.width": 0.001, "room.height": 0.001, "room.floor": False},
        "surface.wall": 0,
        "surface.material.subject.colour": _ALBEDO,
        "surface.material.subject.specular": 0,
        "subject.mesh": folder / SUBJECT,
        "subject.mesh_origin": "own",
        "subject.mesh_position": [0, 0, 0],
        "subject.yaw": 0,
        "subject.size": [0.001, 10],
    }


def _focused(capture: Capture, scan: MergedScan, rig: Rig, waist_mm: float) -> dict[str, float]:
    """A beam that is focused on the subject, and twice as thick a quarter further on."""
    cloud = scan.subject
    lasers = to_subject(capture, rig.origins[cloud.line], cloud.frame)
    focus = min(float(np.median(np.linalg.norm(cloud.points - lasers, axis=1))), 100)
    divergence = 2 * np.sqrt(3) * waist_mm / (focus / 4)
    return {"laser.focus": round(focus, 4), "laser.divergence_mrad": min(float(divergence), 100)}


def _spread(capture: Capture, subject: Profiles) -> list[int]:
    """A few frames of camera 0 that show much of the subject, from all over the scan."""
    frames, rows = np.unique(subject.frame[subject.camera == 0], return_counts=True)
    if not len(frames):
        raise InputError("camera 0 does not see the subject")
    frames = frames[rows >= np.quantile(rows, 0.3)]
    count = np.clip(round(_PIXELS / np.prod(capture.rig.camera.size)), 6, 12)
    return np.unique(frames[((np.arange(count) + 0.5) * len(frames) / count).astype(int)]).tolist()


def _look(
    capture: Capture,
    scan: MergedScan,
    frames: Sequence[int],
    keys: dict[str, Any],
    source: Path | None,
    progress: Progress,
) -> dict[str, Any]:
    """`fit`, on the subject's stripe in some frames, against the same poses of its mesh."""
    own = scan.profiles.where(scan.is_subject)
    samples = [sample_of(capture, capture.frames[k], own.where(own.frame == k)) for k in frames]
    footage = Footage(samples, capture.rig, jpeg_quality=jpeg_quality_of(source))
    if (goal := appearance(samples, footage.channel)) is None:
        raise InputError("the subject's stripe is too short or too broken to measure")
    found = frame_keys(footage, goal, scene_of(keys)) | wavelength_keys(footage)

    def draw(scene: Scene) -> list[Sample]:
        simulated = simulation(scene, capture)
        drawn = (read_frame(simulated, k) for k in frames)
        return [sample_of(capture, image, each) for image, each in drawn if len(each.frame)]

    return found | tune(footage, goal, scene_of(keys | found), draw, progress, widest=True)
