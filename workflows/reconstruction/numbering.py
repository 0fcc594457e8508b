"""Which line each stripe is on, where a frame shows several.

A centre could lie on any lit sheet, so it has a candidate point on each. The wrong ones are told
by space carving (Kutulakos and Seitz, 2000): light reached the camera through the places where they
would be. The right ones agree with what the other lines measure. The lines of a row are then
assigned together, and each length of stripe takes its rows' vote.
"""

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.capture import Capture
from ...core.errors import InputError
from .normals import fitted_normals, voxels_of
from .profiles import UNNUMBERED, Profiles, linked, means
from .sightlines import eyes_of, to_subject, world_points
from .subject import clusters, in_reach, is_still, up_of

MOST_CANDIDATES = 80_000_000
_STRIDE = 4  # rows from one that votes to the next
_LONGEST = 64  # rows in a piece, since stripes may cross
_BEND = 0.6  # radians
_CELLS = 96
_REACH = 5  # cells
_ROUNDS = 3
_HANGING = 0.1  # of the camera's distance, above all that could hold it up
_SEEN = 0.08  # the share of a ghost that is seen through
# What a candidate costs.
_GHOST, _SHARED, _MARGIN = 3.0, 0.3, 0.15
_IMPOSSIBLE, _CARVED, _OUT_OF_REACH, _UNCONFIRMED, _DEPTH = 10.0, 1.0, 1.0, 0.7, 0.05


def number(capture: Capture, profiles: Profiles) -> IntArray:
    """The line of each centre. It stays `UNNUMBERED` where nothing tells."""
    lines, unknown = profiles.line.copy(), np.flatnonzero(profiles.line == UNNUMBERED)
    if len(unknown) * capture.rig.lines > MOST_CANDIDATES:
        raise InputError(
            f"its frames show {capture.rig.lines} lines at once, too many to number in "
            f"{len(unknown):,} centres; light them in turn"
        )
    if len(unknown):
        unknown = unknown[~_at_crossings(capture, profiles.where(unknown))]
    if (profiles.along[unknown] % _STRIDE == 0).any():
        lines[unknown] = _voted(capture, profiles.where(unknown))
    return lines


def _at_crossings(capture: Capture, profiles: Profiles) -> BoolArray:
    """Which centres lie where two sheets cross. Their stripes merge there, and bias each other."""
    orders, is_vertical = [], profiles.pixels[:, 0] == profiles.across
    aside = profiles.width[:, None] * np.column_stack([is_vertical, ~is_vertical])
    eyes = np.array([camera.position for camera in capture.rig.cameras])[profiles.camera]
    for way in -1, 1:
        moved = profiles._replace(pixels=profiles.pixels + way * aside)
        depths = np.full((capture.rig.lines, len(eyes)), np.inf, np.float32)
        for line, sheet in enumerate(capture.rig.sheets):
            own = np.isin(profiles.camera, sheet.cameras or profiles.camera)
            rays = world_points(capture, moved.where(own), line) - eyes[own]
            depths[line, own] = np.nan_to_num(np.linalg.norm(rays, axis=1), nan=np.inf)
        orders.append(depths.argmin(axis=0))
    return orders[0] != orders[1]


def _voted(capture: Capture, profiles: Profiles) -> IntArray:
    voting = profiles.along % _STRIDE == 0
    piece, voters = _pieces(profiles), profiles.where(voting)
    own, lines = piece[voting], np.arange(capture.rig.lines)
    eyes = eyes_of(capture, voters.frame)
    points, costs = _candidates(capture, voters, eyes)
    depths = np.nan_to_num(np.linalg.norm(points - eyes[:, None], axis=2), nan=np.inf)
    usual = np.median(depths.min(axis=1))
    # Nearer is likelier, as surfaces are opaque. The square keeps parallel stripes in order.
    costs += _DEPTH * np.minimum(depths / usual, 3) ** 2 if usual < np.inf else 0
    chosen = _assigned(voters.row, means(own, costs)[own])
    if capture.rig.stage:
        # The nearest candidate is safe to carve up to, whichever is right.
        ends = np.where(costs < _OUT_OF_REACH, depths, 1e9 + depths.clip(max=1e6)).argmin(axis=1)
        totals = costs
        for turn in range(_ROUNDS):
            is_carved, doubt = _cues(points, eyes, costs, ends, chosen if turn else None)
            if not turn:
                costs += _GHOST * _are_ghosts(capture, voters, points, costs, is_carved, depths)
            cues = _CARVED * is_carved + _UNCONFIRMED * doubt
            totals = means(own, costs + cues)[own]
            ends = chosen = _assigned(voters.row, totals, _SHARED)
        is_chosen = chosen[:, None] == lines
        weight = 1.0 * (
            np.where(is_chosen, np.inf, totals).min(axis=1) > totals[is_chosen] + _MARGIN
        )
    else:  # only the order tells, in rows that show every line
        _, row, shown = np.unique(voters.row, return_inverse=True, return_counts=True)
        lit = np.array([len(capture.rig.seen_by(c)) for c in range(len(capture.rig.cameras))])
        weight = 1.0 * (shown[row] == lit[voters.camera])
    weight[costs[np.arange(len(own)), chosen] >= _IMPOSSIBLE] = 0
    votes = np.zeros((piece.max() + 1, len(lines)))
    np.add.at(votes, (own, chosen), weight)
    is_clear = votes.max(axis=1) > 0.6 * votes.sum(axis=1)
    found = np.where(is_clear, votes.argmax(axis=1), UNNUMBERED)[piece]
    # A piece that is too short to have a vote goes with those at its ends.
    behind, ahead = (found[each] for each in profiles.neighbours())
    is_agreed = (behind == ahead) | (np.minimum(behind, ahead) == UNNUMBERED)
    return np.where(is_agreed & ~np.isin(piece, own), np.maximum(behind, ahead), found)


def _pieces(profiles: Profiles) -> IntArray:
    """Short lengths of stripe, which end where stripes part, join, cross or bend."""
    before, own = profiles.previous(), np.arange(len(profiles.frame))
    touching = (np.diff(profiles.row) == 0) & (np.diff(profiles.across) < 2 * profiles.width[1:])
    crowded = np.r_[touching, False] | np.r_[False, touching]
    forks = np.bincount(before[before != own], minlength=len(own))[before] > 1
    # Where one stripe passes behind another, the two seem to be one with a sharp bend.
    behind, ahead = profiles.neighbours()
    slopes = (
        np.arctan((profiles.across[b] - profiles.across[a]) / 4)
        for a, b in ((behind, own), (own, ahead))
    )
    is_bent = (np.abs(np.subtract(*slopes)) > _BEND) & (
        profiles.along[ahead] - profiles.along[behind] > 4
    )
    kind = crowded + 2 * is_bent
    goes_on = ~forks & (kind == kind[before]) & (profiles.along % _LONGEST > 0)
    return linked(len(own), own[goes_on], before[goes_on])


def _candidates(
    capture: Capture, voters: Profiles, eyes: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Each centre's point on each sheet (N, lines, 3), and what the rig alone has against it."""
    rig = capture.rig
    points = np.empty((len(voters.frame), rig.lines, 3), np.float32)
    costs = np.empty(points.shape[:2])
    for line, sheet in enumerate(rig.sheets):
        world = world_points(capture, voters, line)
        side, _, ahead = rig.axes[line] @ (world - sheet.origin).T
        is_lit = np.degrees(np.arctan2(np.abs(side), ahead)) <= sheet.fan / 2 + 1
        is_lit &= np.isin(voters.camera, sheet.cameras or voters.camera)
        points[:, line] = np.where(
            is_lit[:, None], to_subject(capture, world, voters.frame), np.nan
        )
        is_beyond = ~in_reach(rig, points[:, line], eyes)
        costs[:, line] = np.where(is_lit, _OUT_OF_REACH * is_beyond, _IMPOSSIBLE)
    return points, costs


def _assigned(row: IntArray, costs: FloatArray, shared: float = np.inf) -> IntArray:
    """The cheapest lines for the centres of each row. For two to have one costs `shared` more."""
    chosen = costs.argmin(axis=1)
    keys = np.sort(row * costs.shape[1] + chosen)
    clashing = np.unique(keys[1:][np.diff(keys) == 0] // costs.shape[1])
    for first, end in zip(*(row.searchsorted(clashing, s) for s in ("left", "right")), strict=True):
        apart = linear_sum_assignment(own := costs[first:end])
        if own[apart].sum() < own.min(axis=1).sum() + shared:
            chosen[first:end] = apart[1]
    return chosen


def _cues(
    points: FloatArray,
    eyes: FloatArray,
    costs: FloatArray,
    ends: IntArray,
    chosen: IntArray | None,
) -> tuple[BoolArray, FloatArray]:
    """Which candidates lie in space that is seen to be empty, and the `_doubt` of each."""
    if not (likely := costs < _OUT_OF_REACH).any():
        return likely, 0 * costs
    low, high = np.quantile(points[likely], [0.002, 0.998], axis=0)
    cell = max(float((high - low).max()) / _CELLS, 1e-6)
    cells = np.nan_to_num((points - low) / cell + 2, nan=-1e6)
    shape = tuple(np.ceil((high - low) / cell + 4).astype(int))
    carved = _carved(cells[np.arange(len(ends)), ends], (eyes - low) / cell + 2, shape)
    is_carved = ndimage.map_coordinates(carved.view(np.uint8), cells.T, order=0).T > 0
    lines = np.arange(likely.shape[1])
    present = likely & ~is_carved & (True if chosen is None else chosen[:, None] == lines)
    doubts = [_doubt(cells[:, line], cells[present & (lines != line)]) for line in lines]
    return is_carved, np.column_stack(doubts)


def _are_ghosts(
    capture: Capture,
    voters: Profiles,
    points: FloatArray,
    costs: FloatArray,
    is_carved: BoolArray,
    depths: FloatArray,
) -> BoolArray:
    """Which candidates are a wall's stripe, read with the wrong line.

    That stripe keeps still, so its ghost is as consistent as a centred vase. But part of it is
    seen through, or it hangs in the air.
    """
    rig, ghosts, up = capture.rig, np.zeros(costs.shape, bool), up_of(capture.rig)
    still = np.flatnonzero(is_still(rig, voters._replace(line=0 * voters.line)))
    if not len(still) or up is None or not rig.stage:
        return ghosts
    places = np.column_stack([voters.pixels, 1e5 * voters.camera])[still]
    stripe, is_lit = clusters(places, 4 * _STRIDE), costs < _IMPOSSIBLE
    is_nearer = is_lit & (depths < np.where(is_lit, depths, 0).max(axis=1, keepdims=True))
    distance = np.median(depths.min(axis=1))
    for own in (still[stripe == number] for number in range(stripe.max() + 1)):
        is_solid = (costs < _OUT_OF_REACH) & ~is_carved
        is_solid[own] = False
        others = points[is_solid]
        for line in np.flatnonzero(is_nearer[own].mean(axis=0) > 0.8):
            near = points[own[is_lit[own, line]], line]
            lowest = near[(near @ up).argmin()]
            beneath = np.linalg.norm(others[others @ up < lowest @ up] - lowest, axis=1)
            gap = beneath.min(initial=(lowest - rig.stage.origin) @ up)
            ghosts[own, line] = gap > _HANGING * distance or is_carved[own, line].mean() > _SEEN
    return ghosts


def _doubt(cells: FloatArray, surface: FloatArray) -> FloatArray:
    """From 0, for a place that lies on the other lines' `surface`, to 1."""
    if len(surface) < 3:
        return np.ones(len(cells))
    centroids = means(voxels_of(surface, 1.5), surface)
    normals = fitted_normals(centroids, np.zeros_like(centroids))
    gaps, nearest = KDTree(centroids).query(cells, distance_upper_bound=_REACH)
    nearest = nearest.clip(max=len(centroids) - 1)
    off = np.abs(np.vecdot(cells - centroids[nearest], normals[nearest]))
    return np.minimum(np.where(normals[nearest].any(axis=1), off, gaps / 2) + gaps / _REACH / 2, 1)


def _carved(ends: FloatArray, eyes: FloatArray, shape: tuple[int, ...]) -> BoolArray:
    """The cells well within the space that rays cross on their way from `ends` to `eyes`."""
    rays = eyes - ends
    lengths = np.linalg.norm(rays, axis=1)
    rays /= lengths[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        walls = np.stack([-ends / rays, (np.subtract(shape, 1) - ends) / rays])
    at = np.maximum(np.nanmax(walls.min(axis=0), axis=1), 2)
    leaves = np.minimum(np.nanmin(walls.max(axis=0), axis=1), lengths)
    crossed, going = np.zeros(shape, bool), np.flatnonzero((at < leaves) & (ends[:, 0] > -1e5))
    place = (ends + at[:, None] * rays + 0.5)[going].astype(np.float32)
    rays, left = rays[going].astype(np.float32), (leaves - at)[going]
    order = np.argsort(-left)
    place, rays, left = place[order], rays[order], left[order]
    for step in range(int(left.max(initial=0))):
        count = np.searchsorted(-left, -step)
        crossed[*(place[:count] + step * rays[:count]).astype(np.int32).T] = True
    # A ray that grazes the surface crosses cells that hold some of it.
    return np.asarray(ndimage.binary_erosion(crossed), bool)
