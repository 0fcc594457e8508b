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
from .profiles import UNNUMBERED, Profiles, linked, means
from .sightlines import eyes_of, to_subject, world_points
from .subject import in_reach

MOST_CANDIDATES = 20_000_000
_STRIDE = 4  # rows from one that votes to the next
_LONGEST = 64  # rows in a piece, since stripes may cross
_CELLS = 96
_ROUNDS = 2
# What a candidate costs.
_IMPOSSIBLE, _CARVED, _OUT_OF_REACH, _UNCONFIRMED, _DEPTH = 10.0, 2.0, 1.0, 0.5, 0.05


def number(capture: Capture, profiles: Profiles) -> IntArray:
    """The line of each centre. It stays `UNNUMBERED` where nothing tells."""
    unknown = profiles.line == UNNUMBERED
    voting = unknown & (profiles.along % _STRIDE == 0)
    if not voting.any():
        return profiles.line
    if voting.sum() * capture.rig.lines > MOST_CANDIDATES:
        raise InputError(
            f"its frames show {capture.rig.lines} lines at once, too many to number in "
            f"{unknown.sum():,} centres; light them in turn"
        )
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
        for turn in range(_ROUNDS):
            cues = _cues(points, eyes, costs < _OUT_OF_REACH, ends, chosen if turn else None)
            ends = chosen = _assigned(voters.row, means(own, costs + cues)[own])
        weight = np.ones(len(own))
    else:  # only the order tells, in rows that show every line
        _, row, shown = np.unique(voters.row, return_inverse=True, return_counts=True)
        lit = np.array([len(capture.rig.seen_by(c)) for c in range(len(capture.rig.cameras))])
        weight = 1.0 * (shown[row] == lit[voters.camera])
    weight[costs[np.arange(len(own)), chosen] >= _IMPOSSIBLE] = 0
    votes = np.zeros((piece.max() + 1, len(lines)))
    np.add.at(votes, (own, chosen), weight)
    winner = np.where(votes.max(axis=1) > 0.6 * votes.sum(axis=1), votes.argmax(axis=1), UNNUMBERED)
    return np.where(unknown, winner[piece], profiles.line).astype(profiles.line.dtype)


def _pieces(profiles: Profiles) -> IntArray:
    """Short lengths of stripe, which end where stripes part, join or cross."""
    before, own = profiles.previous(), np.arange(len(profiles.frame))
    touching = (np.diff(profiles.row) == 0) & (np.diff(profiles.across) < 2 * profiles.width[1:])
    crowded = np.r_[touching, False] | np.r_[False, touching]
    forks = np.bincount(before[before != own], minlength=len(own))[before] > 1
    goes_on = ~forks & (crowded == crowded[before]) & (profiles.along % _LONGEST > 0)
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


def _assigned(row: IntArray, costs: FloatArray) -> IntArray:
    """The cheapest lines for the centres of each row, of which no two share one."""
    chosen = costs.argmin(axis=1)
    keys = np.sort(row * costs.shape[1] + chosen)
    clashing = np.unique(keys[1:][np.diff(keys) == 0] // costs.shape[1])
    for first, end in zip(*(row.searchsorted(clashing, s) for s in ("left", "right")), strict=True):
        chosen[first:end] = linear_sum_assignment(costs[first:end])[1]
    return chosen


def _cues(
    points: FloatArray,
    eyes: FloatArray,
    likely: BoolArray,
    ends: IntArray,
    chosen: IntArray | None,
) -> FloatArray:
    """What the other frames have against each candidate."""
    if not likely.any():
        return np.zeros(likely.shape)
    low, high = np.quantile(points[likely], [0.002, 0.998], axis=0)
    cell = max(float((high - low).max()) / _CELLS, 1e-6)
    cells = np.nan_to_num((points - low) / cell + 2, nan=-1e6)
    shape = tuple(np.ceil((high - low) / cell + 4).astype(int))
    carved = _carved(cells[np.arange(len(ends)), ends], (eyes - low) / cell + 2, shape)
    costs = _CARVED * ndimage.map_coordinates(carved.view(np.uint8), cells.T, order=0).T
    present = likely & (costs == 0)
    if chosen is not None:
        present &= chosen[:, None] == np.arange(likely.shape[1])
    for line in range(likely.shape[1]):
        others = cells[present & (np.arange(likely.shape[1]) != line)]
        tree = KDTree(others, balanced_tree=False, compact_nodes=False)
        gaps = tree.query(cells[:, line], distance_upper_bound=2)[0]
        costs[:, line] += _UNCONFIRMED * np.minimum(gaps / 2, 1)
    return costs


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
    return np.asarray(ndimage.binary_erosion(ndimage.binary_closing(crossed)), bool)
