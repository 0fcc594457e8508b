"""The subject of each scan.

The readers of files are imported on first use, as most scenes need none of them.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..core.arrays import FloatArray
from ..core.caching import memoized
from ..core.labels import NOT_A_PERSON, Support, composed
from ..core.streams import fraction, stream
from ..scenes.schema.subjects.sources import DepthSettings
from ..scenes.schema.subjects.subject import PERSON_SIZE, SubjectSettings
from .bodies.poses.labelling import bordering_labels
from .bodies.rigged import RiggedBody
from .bodies.skeleton import JOINTS
from .meshes.mesh import Mesh, Position
from .meshes.static import mesh_in_turn, stored_mesh
from .meshes.workpieces import workpiece
from .population import Drawn, Person, Role, draw_person, labelled_role, of_take, thing_role

__all__ = ["JOINTS", "Subject", "make_subject"]

_RECENT = 64  # subjects: more than a dataset prepares at a time


@dataclass(frozen=True, eq=False)
class Subject:
    """What stands before the scanner, and the truth about it."""

    meshes: tuple[Mesh, ...]
    """In the world's coordinates: the body first, then what goes with it. Nobody has none."""
    label: str | None
    identity: str
    """Equal for two scans only if they are of the same person or the same mesh."""
    position: tuple[float, float]
    yaw: float
    shape: dict[str, float] = field(default_factory=dict)
    pose: FloatArray = field(default_factory=lambda: np.empty((0, 3)))
    """The angles (J, 3) of `JOINTS`, in degrees; empty if there is no skeleton."""
    joints: FloatArray = field(default_factory=lambda: np.empty((0, 3)))
    """Where `JOINTS` are (J, 3) in the world; empty if there is no skeleton."""
    action: str | None = None
    sequence: int | None = None
    """The number of the run of scans that this belongs to, if the scene makes sequences."""
    time: float | None = None
    """Seconds into the clip or the action, or else into the sequence."""
    support: Support | None = None
    """What bears a person's weight; None for anything else."""
    body: RiggedBody | None = field(default=None, repr=False)
    """What `pose` moves to give the first of `meshes`, if there is a skeleton."""

    @property
    def is_person(self) -> bool:
        """A mesh with no label is taken for one."""
        return self.label not in NOT_A_PERSON

    @property
    def alternatives(self) -> set[str]:
        """The other postures on whose border the pose is, to within 5° or 3 cm."""
        if not len(self.joints):
            return set()
        return bordering_labels(self.joints, self.label, self.support)

    @property
    def summary(self) -> dict[str, str | float | None]:
        """The labels that are single values, under the names that files give them."""
        return {
            "label": self.label,
            "subject": self.identity,
            "action": self.action,
            "sequence": self.sequence,
            "time": self.time,
            "x": self.position[0],
            "y": self.position[1],
            "yaw": self.yaw,
        }


def make_subject(
    settings: SubjectSettings, seed: int, index: int, delay: float = 0.0, take: int = 0
) -> Subject:
    """The subject of scan `index`, as it is `delay` seconds into that scan, whatever is in its way.

    Another `take` draws its pose or its motion again.
    """
    number, step = divmod(index, settings.sequence.scans)
    elapsed = step * settings.sequence.interval + float(delay)
    x, y, z = settings.position
    position = x + settings.velocity[0] * elapsed, y + settings.velocity[1] * elapsed, z
    # Whoever moves is asked for again and again. But files may change, and may be large.
    imported = (
        settings.gltf or settings.body != "built_in" or settings.source not in (None, "actions")
    )
    draw = _recent_role if settings.moves and not imported else draw_role
    yaw = 0.0 if settings.mesh else settings.yaw
    subject = subject_of(*draw(settings, seed, number, take), position, yaw, elapsed)
    if settings.sequence.scans == 1:
        return subject
    return replace(subject, sequence=number, time=elapsed if subject.time is None else subject.time)


def subject_of(
    role: Role, identity: str, position: Position, yaw: float, elapsed: float
) -> Subject:
    """What a role shows in a place, `elapsed` seconds on."""
    drawn = role(position, yaw, elapsed)
    meshes, label, shape, pose, joints, action, time, body = drawn
    x, y, _ = joints[0].tolist() if action and body else position
    truth = dict(shape), pose, joints, action, None, time, drawn.support, body
    return Subject(meshes, label, identity, (x, y), yaw, *truth)


def draw_role(settings: SubjectSettings, seed: int, number: int, take: int = 0) -> tuple[Role, str]:
    """The role of the subject whose turn is `number`, and its identity."""
    if settings.mesh:
        return _mesh_role(settings, settings.mesh, None)
    if settings.meshes:
        path = mesh_in_turn(settings.meshes, number)
        return _mesh_role(settings, path, composed(path.parent.name))
    if settings.depth:
        return _depth_role(settings, settings.depth, seed, number)
    if settings.motion or settings.actions:
        from .motion.acting import action_role, clip_role

        person, identity = draw_body(settings, seed, number)
        rng = stream(seed, number, of_take("motion", take))
        if settings.motion:
            return clip_role(settings, settings.motion, person, number, rng), identity
        return action_role(settings, person, number, rng), identity
    if settings.part:
        return thing_role(workpiece(settings.part, settings.part_size)), f"{seed}-{number}"
    label = settings.labels[number % len(settings.labels)]
    if label in NOT_A_PERSON:
        return labelled_role(settings, label, seed, number, take=take), f"{seed}-{number}"
    person, identity = draw_body(settings, seed, number)
    return labelled_role(settings, label, seed, number, person, take), identity


_recent_role = memoized(_RECENT)(draw_role)


def draw_body(settings: SubjectSettings, seed: int, number: int) -> tuple[Person, str]:
    """The person whose turn is `number`, and their identity."""
    if settings.gltf:
        from .bodies.imported.gltf import gltf_body

        body, identity = gltf_body(settings.gltf, settings.joint_names, settings.stature)
        return Person(body, {"stature": settings.stature}), identity
    if settings.body == "makehuman":
        from .bodies.imported.makehuman import draw_makehuman

        person = Person(*draw_makehuman(settings, stream(seed, number, "makehuman")))
        return person, f"makehuman-{seed}-{number}"
    return draw_person(settings, seed, number), f"{seed}-{number}"


def _mesh_role(settings: SubjectSettings, path: Path, label: str | None) -> tuple[Role, str]:
    mesh, identity = stored_mesh(path, settings)
    if not label and settings.size and _is_no_person(mesh):
        label = "object"
    return thing_role(mesh, label=label), identity


@memoized(4)
def _is_no_person(mesh: Mesh) -> bool:
    return not PERSON_SIZE[0] <= np.ptp(mesh.vertices, axis=0).max() <= PERSON_SIZE[1]


def _depth_role(
    settings: SubjectSettings, camera: DepthSettings, seed: int, number: int
) -> tuple[Role, str]:
    from .meshes.depth import open_depth, recording_in_turn

    recording = recording_in_turn(camera.path, number)
    clip = open_depth(recording, camera)
    last, share = (len(clip.frames) - 1) / camera.frame_rate, fraction(seed, number, "motion")
    start = settings.start_within(0, last, share, recording.paths[0])

    def at(position: Position, yaw: float, elapsed: float) -> Drawn:
        surface = clip.surface(round(min(start + elapsed, last) * camera.frame_rate), camera)
        meshes = (surface.placed(position, yaw),) if len(surface.faces) else ()
        return Drawn(meshes, recording.label, {}, action=recording.action, time=start + elapsed)

    return at, clip.identity
