"""The steps of a simulated scan, as plain functions: pose, trace, shade and expose.

`set_up`, `illuminate` and `imager` give what holds for a whole scan: its geometry, its laser and
its camera. Every result follows from the settings, the seed and the index alone.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..core.arrays import FloatArray, IntArray, Records
from ..core.capture import ALL_LINES
from ..core.rig import Rig
from ..core.streams import stream, words
from ..scenes.geometry import build_rig
from ..scenes.schema.settings import Settings
from .backdrop import RoomBackdrop, room_backdrop
from .imaging import optics, speckle
from .imaging.ambient import ambient
from .imaging.camera.overlay import overlay_of
from .imaging.camera.readout import Underlay
from .imaging.camera.sensor import Sensor
from .imaging.shading import SPOT, Shader, reach
from .imaging.surface import has_indirect_light
from .imaging.tiles import brighter, whole
from .imaging.timing import blur_shares, displaced, displacements, rolling_shutter, swept
from .meshes.mesh import Mesh
from .rooms.plan import FloorPlan
from .rooms.room import floor_plan
from .subjects import Subject
from .textures import textures_of
from .tracing.bounds import affected_columns
from .tracing.sheets import LightSheets, emit_sheets
from .tracing.trace import Lit, trace_sheets
from .tracing.view import View, view_of
from .tracing.world import World, gather
from .truth.points import Truth, crossings
from .truth.reflections import Reflections, reflections_in
from .truth.traces import Patch

if TYPE_CHECKING:
    from .imaging.bounce.light import IndirectLight, SecondBounce


@dataclass(frozen=True, eq=False)
class Setup:
    """One scan's rig and room."""

    settings: Settings
    seed: int
    index: int
    rig: Rig
    view: View
    plan: FloorPlan
    lines: tuple[int, ...]
    """The line that each exposure shows, or `ALL_LINES`."""
    empty: bool
    """Whether this is a scan of the empty room, which has random streams of its own."""

    @property
    def room(self) -> tuple[Mesh, ...]:
        return self.plan.meshes

    @cached_property
    def has_indirect_light(self) -> bool:
        return has_indirect_light(self.settings)

    @property
    def group(self) -> tuple[int, int]:
        """The seed and the number of the group, by which the room and its lamps are drawn."""
        return self.seed, self.settings.group_of(self.index)

    def key(self, purpose: str) -> tuple[int, int, str]:
        return self.seed, self.index, f"empty room {purpose}" if self.empty else purpose


class Illumination(NamedTuple):
    """The laser's sheets, and their stripes on the empty room if those never change."""

    sheets: LightSheets
    backdrop: RoomBackdrop | None


class Imager(NamedTuple):
    """The camera's optics and sensor."""

    shader: Shader
    sensor: Sensor
    noise_keys: IntArray
    """Two for each exposure, and then for the laser-off frame."""


class Instant(NamedTuple):
    """The subjects, for the exposures that share one pose."""

    exposures: range
    time: float
    """Seconds from the scan's start to the first of them."""
    subjects: tuple[Subject, ...]
    after_readout: tuple[Subject, ...] | None
    """The same at the last row of a rolling shutter, if they move."""
    blur: tuple["Instant", ...] = ()
    """The poses before and after, if they move far enough within an exposure to blur."""

    @property
    def meshes(self) -> list[Mesh]:
        return [mesh for subject in self.subjects for mesh in subject.meshes]


class Traced(NamedTuple):
    """Trace results for the exposures that share one pose."""

    instant: Instant
    window: tuple[int, int]
    """The columns that the subjects can change. The others come from the backdrop."""
    sheets: LightSheets
    lit: Lit
    blur: tuple[Lit, ...] = ()
    """What is lit in each of the instant's other poses."""


class Shaded(NamedTuple):
    """The laser light that reaches the sensor in some exposures."""

    exposures: range
    spots: Records
    underlay: Underlay


class AmbientCharge(NamedTuple):
    """The mean charge of each pixel with the laser off. It is one row if all rows are alike."""

    charge: FloatArray
    changed: IntArray
    """The tile mask of where it is brighter than in the laser-off frame."""


def set_up(settings: Settings, seed: int, index: int, empty: bool = False) -> Setup:
    rig = build_rig(settings)
    lines = (ALL_LINES,) if settings.laser.mechanism == "projector" else tuple(range(rig.lines))
    plan = floor_plan(settings, seed, index, empty)
    return Setup(settings, seed, index, rig, view_of(rig), plan, lines, empty)


def illuminate(setup: Setup) -> Illumination:
    settings, rig = setup.settings, setup.rig
    if settings.laser.mechanism == "mirrors":  # these never draw the same line twice
        return Illumination(
            emit_sheets(rig, settings.laser, settings.room.wall, setup.key("beam")), None
        )
    backdrop = room_backdrop(settings, rig, setup.room, setup.seed)
    return Illumination(backdrop.sheets, backdrop)


def imager(setup: Setup) -> Imager:
    settings, seed, view = setup.settings, setup.seed, setup.view
    electrons = optics.laser_electrons(settings, view.camera)
    shader = Shader(settings, view, electrons, speckle.starts(seed, setup.index, setup.rig.lines))
    keys = words(*setup.key("noise"), 2 * len(setup.lines) + 2).reshape(-1, 2)
    return Imager(
        shader, Sensor(settings, view, seed, overlay_of(settings, view, setup.index)), keys
    )


def pose(
    setup: Setup,
    subjects: tuple[Subject, ...],
    motion: Callable[[float], tuple[Subject, ...]] | None = None,
) -> list[Instant]:
    """Divide a scan's exposures among poses. `motion` gives the `subjects` at a later time."""
    count, sensor = len(setup.lines), setup.settings.sensor
    if motion is None:
        return [Instant(range(count), 0.0, subjects, None)]
    hold, instants = math.ceil(count / setup.settings.instants), []
    for start in range(0, count, hold):
        time, exposures = start * sensor.period, range(start, min(start + hold, count))
        now = motion(time) if time else subjects
        later = motion(time + sensor.readout_ms / 1000) if sensor.readout_ms else None
        instant = Instant(exposures, time, now, later)
        if setup.settings.blur_steps > 1 and setup.settings.moves_fast:
            instant = _blurred(setup, instant, motion(time + sensor.exposure_ms / 1000))
        instants.append(instant)
    return instants


def _blurred(setup: Setup, instant: Instant, after: tuple[Subject, ...]) -> Instant:
    """The instant as the middle of an exposure, given the subjects one exposure `after` it."""
    now = instant.subjects
    moves = [displacements(a.meshes, b.meshes) for a, b in zip(now, after, strict=True)]
    meshes, every = [mesh for each in now for mesh in each.meshes], list(chain(*moves))

    def at(share: float, subjects: tuple[Subject, ...]) -> tuple[Subject, ...]:
        return tuple(
            replace(each, meshes=displaced(each.meshes, move, share))
            if any(map(np.any, move))
            else each
            for each, move in zip(subjects, moves, strict=True)
        )

    later = instant.after_readout
    poses = (
        instant._replace(subjects=at(share, now), after_readout=later and at(share, later))
        for share in blur_shares(meshes, every, setup.view, setup.settings.blur_steps)
    )
    return instant._replace(blur=tuple(poses))


def trace(setup: Setup, light: Illumination, instant: Instant) -> Traced:
    """Where an instant's sheets fall on the room and the subjects, and what the camera sees."""
    steps = instant, *instant.blur
    posed = [each for step in steps for each in step.subjects + (step.after_readout or ())]
    window, view, room = _region_of_interest(setup, light, sum((each.meshes for each in posed), ()))
    sheets = light.sheets if ALL_LINES in setup.lines else light.sheets.of_lines(instant.exposures)
    lit = [_tinted(setup, room, view, sheets, step) for step in steps]
    return Traced(instant, window, sheets, lit[0], tuple(lit[1:]))


def traced_on(room: Sequence[Mesh], view: View, sheets: LightSheets, instant: Instant) -> Lit:
    """What the sheets light of a room, and of the subjects in one pose."""
    return trace_sheets(_world(room, view, instant), sheets, view)


def _tinted(
    setup: Setup, room: Sequence[Mesh], view: View, sheets: LightSheets, instant: Instant
) -> Lit:
    """The same, with the colours of any textures."""
    world = _world(room, view, instant)
    lit, textures = trace_sheets(world, sheets, view), textures_of([*room, *instant.meshes], world)
    return textures.tinted(lit, view, setup.settings) if textures else lit


def _world(room: Sequence[Mesh], view: View, instant: Instant) -> World:
    world = gather(room, view, [each.meshes for each in instant.subjects])
    if instant.after_readout:
        last = gather(room, view, [each.meshes for each in instant.after_readout])
        world = rolling_shutter(world, last, view)
    return world


def ground_truth(setup: Setup, light: Illumination, traces: Sequence[Traced]) -> Truth:
    patches = []
    for _, window, sheets, lit, _ in traces:
        lines = int(sheets.line[0]), int(sheets.line[-1]) + 1
        patches.append(Patch(lines, window, crossings(lit, sheets, setup.view)))
    reflect = partial(_reflections, setup, traces) if setup.settings.surface.second_bounce else None
    return Truth(patches, light.backdrop and light.backdrop.truth, setup.view, reflect)


def _reflections(setup: Setup, traces: Sequence[Traced]) -> Reflections:
    camera = imager(setup)
    images = (
        (line, bounce.reflected(emitters))
        for traced in traces
        for line, bounce, emitters in _line_lights(setup, camera, traced, traced.instant.exposures)
    )
    three_sigma = 6 * float(camera.sensor.electronics.faint)  # of a dark pixel's noise
    return reflections_in(images, three_sigma, setup.view.vertical)


def shade(
    setup: Setup, light: Illumination, camera: Imager, traced: Traced, exposures: range
) -> Shaded:
    """The light of some of a trace's `exposures`, as spots on the sensor."""
    spots = _spots(setup, camera, traced, traced.lit, exposures)
    if traced.blur:
        others = (_spots(setup, camera, traced, lit, exposures) for lit in traced.blur)
        spots = np.concatenate([spots, *others])
        spots = spots.take(spots["frame"].argsort(kind="stable"))
        spots["electrons"] /= 1 + len(traced.blur)
    if light.backdrop:
        first, stop = exposures.start, exposures.stop
        underlay = light.backdrop.underlay(first, stop, traced.window, camera.shader.electrons)
    else:
        underlay = Underlay.nothing(setup.view.projection.width)
    return Shaded(exposures, spots, underlay)


def shade_indirect(
    setup: Setup, camera: Imager, traced: Traced, exposures: range
) -> Iterator["IndirectLight"]:
    """The indirect light of each of some `exposures`, in the middle of its poses."""
    starts = speckle.starts(setup.seed, setup.index, setup.rig.lines)[:, 1] + speckle.SIZE // 2
    for line, bounce, emitters in _line_lights(setup, camera, traced, exposures):
        yield bounce.draw(emitters, int(starts[line]))


def with_indirect(setup: Setup, camera: Imager, traced: Traced, shaded: Shaded) -> Shaded:
    """The `shaded` light, and the indirect light too."""
    images = np.empty((len(shaded.exposures), *camera.sensor.shape), np.float32)
    for image, kinds in zip(
        images, shade_indirect(setup, camera, traced, shaded.exposures), strict=True
    ):
        image[:] = kinds.glow + kinds.reflected + kinds.subsurface
    return shaded._replace(underlay=shaded.underlay._replace(indirect=images))


def _line_lights(
    setup: Setup, camera: Imager, traced: Traced, exposures: range
) -> Iterator[tuple[int, "SecondBounce", Records]]:
    """Each exposure's line, what draws its indirect light, and its stripes as emitters."""
    from .imaging.bounce.light import SecondBounce

    world, sheets = _world(setup.room, setup.view, traced.instant), traced.sheets
    textures = textures_of([*setup.room, *traced.instant.meshes], world)
    bounce = SecondBounce(setup.settings, setup.view, world, camera.shader.beam, textures)
    for line in setup.lines[exposures.start : exposures.stop]:
        own = sheets if line == ALL_LINES else sheets.of_lines(range(line, line + 1))
        yield line, bounce, bounce.emitters(own)


def _spots(setup: Setup, camera: Imager, traced: Traced, lit: Lit, exposures: range) -> Records:
    first, stop, line = exposures.start, exposures.stop, traced.sheets.line
    if exposures != traced.instant.exposures:
        lit = lit.of_sheets(*line.searchsorted((first, stop)))
    if setup.settings.laser.mechanism == "mirrors":
        phases = stream(*setup.key("mirror")).random(setup.rig.lines)
        lit = swept(lit, phases[line], setup.view, setup.settings)
    frame = 0 * line if ALL_LINES in setup.lines else line - first
    return camera.shader.shade(lit, traced.sheets, frame)


def shade_ambient(
    setup: Setup, camera: Imager, instant: Instant, off: AmbientCharge | None = None
) -> AmbientCharge:
    """Room light on the room and the subjects. `off` is the laser-off frame's, if this is later."""
    settings, sensor = setup.settings, camera.sensor
    unchanged = np.zeros(sensor.shape[0], np.int64)
    if sensor.overlay:
        return AmbientCharge(sensor.overlay.electrons + sensor.dark, unchanged)
    if not settings.room.ambient_lux:
        return AmbientCharge(sensor.dark, unchanged)
    electrons, charges = optics.ambient_electrons(settings, setup.view.camera), []
    for step in (instant, *instant.blur):
        pictures = ambient(setup.plan, step.meshes, setup.view, settings, setup.group)
        charges.append(sensor.background(*pictures, electrons))
    charge = np.mean(charges, axis=0) if instant.blur else charges[0]
    changed = brighter(charge, off.charge, sensor.electronics.faint) if off else unchanged
    return AmbientCharge(charge, changed)


def expose(
    camera: Imager, shaded: Shaded, background: AmbientCharge, wanted: IntArray, frames: IntArray
) -> IntArray:
    """Read out raw `frames` near the light, and wherever the tile mask `wanted` says.

    Returns where there is light, as spans: (frame, row, first column, end column).
    """
    (exposures, spots, underlay), (charge, changed) = shaded, background
    keys = camera.noise_keys[exposures.start : exposures.stop]
    return camera.sensor.expose(spots, underlay, charge, keys, changed, wanted, frames)


def expose_unlit(camera: Imager, background: AmbientCharge) -> IntArray:
    """The raw laser-off frame, as (1, height, width)."""
    (height, width), last = camera.sensor.shape, len(camera.noise_keys) - 1
    unlit = Shaded(range(last, last + 1), np.empty(0, SPOT), Underlay.nothing(width))
    frames = np.empty((1, height, width), camera.sensor.dtype)
    expose(camera, unlit, background, whole(height, width), frames)
    return frames


def _region_of_interest(
    setup: Setup, light: Illumination, meshes: Sequence[Mesh]
) -> tuple[tuple[int, int], View, tuple[Mesh, ...]]:
    """The columns to draw anew, the view that traces them, and the part of the room there."""
    view, width = setup.view, setup.view.projection.width
    if not light.backdrop:
        return (0, width), view, setup.room
    left, right, nearest = affected_columns(meshes, view, light.sheets.origin)
    if left >= right:
        return (0, 0), view.within(0, 0), setup.room[:1]
    pad = reach(setup.settings, view, nearest)
    window = min(max(left - pad, 0), width), min(max(right + pad, 0), width)
    left, right = left - 2 * pad, right + 2 * pad
    return window, view.within(left, right), light.backdrop.near(left, right)
