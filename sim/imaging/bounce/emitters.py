"""The stripe, in view or not, as straight line lights."""

import numpy as np

from ....core.arrays import FloatArray, IntArray, Records, record
from ....core.jit.kernels import inlined, kernel
from ...tracing.secondary.hierarchy import Hierarchy
from ...tracing.secondary.rays import nearest_hit, new_stack
from ...tracing.sheets import LightSheets, frame_of
from ...vectors import Vector, between, cross, dot, minus, moved, row, scaled, unit
from ..shading import WIDEST, Beam

RAYS = 2048  # across each sheet's fan
_MOST = 96  # segments of one sheet, beyond which they follow the surface less closely
_STRANDS = -1.28, -0.524, 0.0, 0.524, 1.28  # the middles of a Gaussian's fifths
_STRAND_WIDTH = 0.484  # which makes up its variance
_WIDEST_SPAN = RAYS // 6  # over which the stripe's brightness counts as linear

FACE = record(
    [
        ("normal", "f8", 3),
        *((name, "f8") for name in ("albedo", "gloss", "alpha", "translucency", "travel")),
        ("material", "i8"),
    ]
)
EMITTER = record(
    [
        *((name, "f8", 3) for name in ("start", "along", "normal", "laser")),
        ("thickness", "f8", 3),  # across the stripe, by one standard deviation
        ("length", "f8"),
        ("flux", "f8"),  # the laser's share in each metre, at the start
        ("rise", "f8"),  # of that, in each metre
        ("bulge", "f8"),  # how far the surface stands proud of the segment
        ("albedo", "f8"),
        ("gloss", "f8"),
        ("alpha", "f8"),
        ("material", "i8"),
        ("face", "i8"),  # under its middle
        ("strands", "i8"),  # how many of the next emitters are this one again, split lengthwise
    ]
)
_HIT = record(
    [("point", "f8", 3), ("normal", "f8", 3), ("flux", "f8"), ("material", "i4"), ("face", "i4")]
)


@inlined
def vector(field: FloatArray) -> Vector:
    return field[0], field[1], field[2]


@inlined
def store(field: FloatArray, a: Vector) -> None:
    field[0], field[1], field[2] = a


@inlined
def least_cosine(gloss: float, alpha: float) -> float:
    """Two normals that are closer than this scatter light alike."""
    angle = min(alpha / 2, 0.2) if gloss else 0.2
    return 1 - max(angle * angle / 2, 1e-7)


@kernel
def emitters_of(
    tree: Hierarchy,
    faces: Records,
    sheets: LightSheets,
    s: int,
    beam: Beam,
    pixel: float,
) -> Records:
    """The `EMITTER`s of sheet `s`. `pixel` is the angle that a pixel spans."""
    hits, ends = _fan(tree, faces, sheets, s), np.empty((RAYS, 2), np.int64)
    count = 0
    for slack in (1.0, 2.0, 4.0, 8.0):
        count = _runs(hits, faces, pixel, slack, ends)
        if count <= _MOST:
            break
    emitters = np.empty((count, 1 + len(_STRANDS)), EMITTER)
    for i in range(count):
        own, run = emitters[i, 0], hits[ends[i, 0] : ends[i, 1]]
        _fit(run, row(sheets.origin, s), row(sheets.normal, s), beam, own)
        face = faces[run[0].face]
        own.albedo, own.gloss, own.alpha = face.albedo, face.gloss, face.alpha
        own.material = face.material
        own.face, own.strands = run[len(run) // 2].face, len(_STRANDS)
        for k in range(len(_STRANDS)):
            emitters[i, 1 + k] = own
            strand, thickness = emitters[i, 1 + k], vector(own.thickness)
            store(strand.start, moved(vector(own.start), thickness, _STRANDS[k]))
            store(strand.thickness, scaled(thickness, _STRAND_WIDTH))
            strand.flux, strand.rise = own.flux / own.strands, own.rise / own.strands
            strand.strands = 0
    return emitters.reshape(-1)


@inlined
def _fan(tree: Hierarchy, faces: Records, sheets: LightSheets, s: int) -> Records:
    """Where each of a sheet's rays lands. One that lands nowhere has the material -1."""
    (origin, side, up, forward), reach = frame_of(sheets, s), sheets.reach[s]
    hits, stack, lift, power = np.empty(RAYS, _HIT), new_stack(), sheets.lift[s], sheets.power[s]
    for i in range(RAYS):
        hit, share = hits[i], (i + 0.5) / RAYS
        ray = moved(moved(forward, side, reach * (2 * share - 1)), up, _read(lift, share))
        face, distance = nearest_hit(tree, origin, ray, np.inf, stack)
        hit.material, hit.face = -1, face
        if face >= 0:
            normal = vector(faces[face].normal)
            store(hit.point, moved(origin, ray, distance))
            store(hit.normal, scaled(normal, -1.0 if dot(normal, ray) > 0 else 1.0))
            hit.flux, hit.material = _read(power, share) * 2 * reach / RAYS, faces[face].material
    return hits


@inlined
def _read(table: FloatArray, share: float) -> float:
    step = int(share * (len(table) - 1))
    return table[step] + (table[step + 1] - table[step]) * (share * (len(table) - 1) - step)


@inlined
def _runs(hits: Records, faces: Records, pixel: float, slack: float, ends: IntArray) -> int:
    """Divide the hits into runs that are nearly straight and flat. Returns how many."""
    count, first = 0, 0
    while first < len(hits):
        material, stop = hits[first].material, first + 1
        if material >= 0:
            start, normal = vector(hits[first].point), vector(hits[first].normal)
            face = faces[hits[first].face]
            least = 1 - (1 - least_cosine(face.gloss, face.alpha)) * slack**2
            stray = (slack * pixel / 2) ** 2 * dot(start, start)
            while stop < min(len(hits), first + _WIDEST_SPAN) and hits[stop].material == material:
                chord = minus(vector(hits[stop].point), start)
                middle = minus(vector(hits[(first + stop) // 2].point), start)
                step = minus(vector(hits[stop].point), vector(hits[stop - 1].point))
                aside = cross(chord, middle)
                if (
                    dot(normal, vector(hits[stop].normal)) < least
                    or dot(aside, aside) > stray * dot(chord, chord)
                    or dot(step, normal) ** 2 > stray + 2 * (1 - least) * dot(step, step)
                    or abs(dot(middle, chord) / dot(chord, chord) - 0.5) > 0.04 + 1 / (stop - first)
                ):
                    break
                stop += 1
            ends[count, 0], ends[count, 1] = first, stop
            count += 1
        first = stop
    return count


@inlined
def _fit(run: Records, laser: Vector, up: Vector, beam: Beam, own: Records) -> None:
    """The segment through a run of hits, with their light and its centroid."""
    first, last, count = vector(run[0].point), vector(run[-1].point), len(run)
    normal = unit(between(vector(run[0].normal), vector(run[-1].normal), 0.5))
    ray = minus(between(first, last, 0.5), laser)
    distance, ray = np.sqrt(dot(ray, ray)), unit(ray)
    if count == 1:
        last = moved(first, unit(cross(up, normal)), distance / RAYS)
    along, chord = unit(minus(last, first)), np.sqrt(dot(minus(last, first), minus(last, first)))
    own.length = chord * count / max(count - 1, 1)  # each ray stands for half a step either way
    start = moved(first, along, -own.length / count / 2)
    flux, moment, own.bulge = 0.0, 0.0, 0.0
    for hit in run:
        offset = minus(vector(hit.point), start)
        flux, moment = flux + hit.flux, moment + hit.flux * dot(offset, along)
        own.bulge = max(own.bulge, 2 * dot(offset, normal))
    lean = min(max(12 * (moment / (flux + 1e-300) / own.length - 0.5), -2.0), 2.0)
    own.flux, own.rise = flux / own.length * (1 - lean / 2), flux / own.length**2 * lean
    sideways = cross(normal, along)
    sigma = np.hypot(beam.waist, beam.slope * (distance - beam.focus)) / 2
    slant = abs(dot(sideways, unit(moved(up, ray, -dot(up, ray)))))
    store(own.thickness, scaled(sideways, sigma / max(slant, 1 / WIDEST)))
    store(own.start, start)
    store(own.along, along)
    store(own.normal, normal)
    store(own.laser, laser)
