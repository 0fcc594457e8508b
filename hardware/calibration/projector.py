"""Lines that share one exposure: telling them apart on a board, and numbering them.

A board shows only some of the lines, and nothing marks which. But their spacing on a tilted board
tells where the projector is, and from there each stripe has an angle, and so a number.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.errors import InputError
from ...core.rig import MAX_LINES, Camera
from .laser import Mechanism
from .lens import GROUPS, jackknife
from .sheets import chord
from .traces import LEAST_CENTRES, Trace, on_board

BAND = 1.5  # pixels either side of a stripe
LEAST_STRIPES = 3
LEAST_VIEWS = 5
MOST_DOUBT, MOST_MISS = 0.4, 0.08  # of the step between lines


def split_stripes(whole: Trace, camera: Camera, pitch: float) -> list[Trace]:
    """The stripes that cross a board, from the top or the left, numbered from 0 with any gaps."""
    pixels = whole.pixels[(whole.on_pattern(camera)[1] <= 0).all(axis=1)]
    flat, rng, stripes = camera.normalized(pixels) * camera.focal, np.random.default_rng(0), []
    while len(pixels) >= LEAST_CENTRES and (near := _longest(flat, rng)).sum() >= LEAST_CENTRES:
        stripes.append(on_board(whole._replace(pixels=pixels[near]), camera, pitch))
        pixels, flat = pixels[~near], flat[~near]
    stripes = list(filter(None, stripes))
    if len(stripes) < 2:
        return stripes
    # Where each crosses one line of the image, which runs down it or to the right.
    ends = np.array([chord(each.pixels) for each in stripes])
    along = np.abs(ends[:, 1] - ends[:, 0]).sum(axis=0).argmax()
    (start, first), (stop, last) = np.moveaxis(ends[..., [along, 1 - along]], 0, 2)
    places = first + (last - first) * (ends[..., along].mean() - start) / (stop - start)
    gaps = np.diff(np.sort(places)).astype(float)
    numbers = np.cumsum([0, *np.rint(gaps / np.median(gaps))]).astype(int).tolist()
    return [stripes[k]._replace(line=n) for k, n in zip(np.argsort(places), numbers, strict=True)]


def _longest(points: FloatArray, rng: np.random.Generator) -> BoolArray:
    """Which points lie along the best-supported line, by RANSAC, and then along its bow."""
    a, b = points[rng.integers(len(points), size=(2, 400))]
    normals = (b - a)[:, ::-1] * [1, -1] / (np.linalg.norm(b - a, axis=1, keepdims=True) + 1e-9)
    across = points @ normals.T - np.vecdot(a, normals)
    best = ((np.abs(across) < BAND).sum(axis=0) * (a != b).any(axis=1)).argmax()
    along, near = points @ (b - a)[best], np.abs(across[:, best]) < BAND
    terms = np.vander((along - along.mean()) / (np.ptp(along) + 1e-9), 3)
    for _ in range(3):
        curve = terms @ np.linalg.lstsq(terms[near], across[near, best])[0]
        near = np.abs(across[:, best] - curve) < BAND
    return near


def number_stripes(
    views: Mapping[str, list[Trace]], camera: Camera, mechanism: Mechanism, left_out: dict[str, str]
) -> tuple[list[Trace], Mechanism]:
    """Each photograph's stripes with their lines' numbers, and what that shows of the projector."""
    count = mechanism.lines or 0
    whole = {name: stripes for name, stripes in views.items() if len(stripes) == count}
    if 2 * len(whole) > len(views):
        for name in views.keys() - whole.keys():
            left_out[name] = f"{len(views[name])} stripes cross the board, not {count}"
        traces = [t._replace(line=n) for stripes in whole.values() for n, t in enumerate(stripes)]
        return traces, Mechanism(mechanism.cones)
    usable = {name: stripes for name, stripes in views.items() if len(stripes) >= LEAST_STRIPES}
    left_out |= dict.fromkeys(views.keys() - usable.keys(), "under three stripes cross the board")
    if len(usable) < LEAST_VIEWS:
        raise InputError(
            f"numbering the lines needs {LEAST_VIEWS} photographs with three stripes or more on "
            f"the board, not {len(usable)}; or show it all the lines at once, and give --lines"
        )
    fan = _Fan.of(list(usable.values()), camera, mechanism.cones)
    firsts, angles = fan.numbered()
    if not (count or len(angles)) == len(angles) <= MAX_LINES:
        raise InputError(
            f"the boards span {len(angles)} lines, but --lines is {count}; "
            "hold the board in the first line and in the last"
        )
    each = zip(usable.values(), firsts.tolist(), strict=True)
    traces = [t._replace(line=t.line + first) for stripes, first in each for t in stripes]
    return traces, Mechanism(mechanism.cones, len(angles), tuple(angles.tolist()))


class _Fan(NamedTuple):
    """Points of stripes, whose line's number is a smooth function of their angle at the source.

    The numbers of one `view` are right but for an offset of its own.
    """

    points: FloatArray
    view: IntArray
    number: IntArray
    axes: FloatArray  # a first guess at sideways, up and forward
    cones: bool
    degree: int = 1

    @classmethod
    def of(cls, views: Sequence[list[Trace]], camera: Camera, cones: bool) -> "_Fan":
        stripes = [(n, trace) for n, each in enumerate(views) for trace in each]
        halves = [np.array_split(_in_order(trace.points(camera)), 2) for _, trace in stripes]
        points = np.array([[half.mean(axis=0) for half in each] for each in halves])
        side = np.linalg.svd(points[:, 1] - points[:, 0], full_matrices=False)[2][0]
        up = np.cross(side, points.mean(axis=(0, 1)))
        up /= np.linalg.norm(up)
        view, number = np.repeat([(n, trace.line) for n, trace in stripes], 2, axis=0).T
        return cls(
            points.reshape(-1, 3), view, number, np.array([side, up, np.cross(side, up)]), cones
        )

    def numbered(self) -> tuple[IntArray, FloatArray]:
        """The line of each view's first stripe, and each line's angle."""
        cause = ""
        for degree in 1, 3:  # even steps, and then steps that widen as a grating's do
            fan = self._replace(degree=degree)
            place = fan.source(np.zeros(6))
            if (doubt := fan.doubt(place)) > MOST_DOUBT:
                cause = cause or f"which is which is uncertain by {doubt:.1f} lines"
                continue
            fixed, place = fan.rounded(place)
            miss = fixed.misses(place)
            if (
                np.median(np.abs(miss)) < MOST_MISS / 3
                and np.quantile(np.abs(miss), 0.9) < MOST_MISS
            ):
                number = fixed.number - fixed.number.min()
                curve = np.polynomial.Polynomial.fit(number, fixed.angles(place), degree)
                firsts = (number - self.number)[np.unique(self.view, return_index=True)[1]]
                return firsts, curve(np.arange(number.max() + 1))
            cause = "they do not fit one fan of smoothly spaced lines"
        raise InputError(
            f"the stripes cannot be numbered: {cause}; add photographs with the board tilted "
            "about the stripes' direction, and check --sheet"
        )

    def angles(self, place: FloatArray) -> FloatArray:
        axes = Rotation.from_rotvec(place[3:]).apply(self.axes)
        side, up, forward = axes @ (self.points - place[:3]).T
        return np.arctan2(up, np.hypot(forward, side * self.cones))

    def _solved(self, place: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each point's miss and each view's offset, in lines."""
        curve = np.vander(self.angles(place), self.degree + 1)[:, :-1]
        terms = np.hstack([curve, -1.0 * (self.view[:, None] == np.arange(self.view.max() + 1))])
        values = np.linalg.lstsq(terms, self.number.astype(float))[0]
        return terms @ values - self.number, values[self.degree :]

    def misses(self, place: FloatArray) -> FloatArray:
        return self._solved(place)[0]

    def source(self, start: FloatArray) -> FloatArray:
        """Where the light starts and how it is turned. A faint pull holds what nothing fixes."""

        def residuals(place: FloatArray) -> FloatArray:
            return np.append(self.misses(place), 1e-3 * place)

        return least_squares(residuals, start, loss="soft_l1", f_scale=0.01, max_nfev=60).x

    def doubt(self, place: FloatArray) -> float:
        """The largest standard error of an offset, by a jackknife over the views."""
        groups, offsets = min(GROUPS, self.view.max() + 1), []
        for group in range(groups):
            kept = self.view % groups != group
            some = self._replace(
                **{k: getattr(self, k)[kept] for k in ("points", "view", "number")}
            )
            found = self._solved(some.source(place))[1]
            offsets.append(found - found.mean())
        return float(jackknife(offsets).max())

    def rounded(self, place: FloatArray) -> tuple["_Fan", FloatArray]:
        """Join the views, nearest first, at whole offsets. Each join steadies the rest."""
        fan = self
        while fan.view.any():
            offsets = fan._solved(place)[1]
            middles = [fan.points[fan.view == n].mean(axis=0) for n in range(len(offsets))]
            apart = np.linalg.norm(np.array(middles)[:, None] - middles, axis=2)
            pair = np.where(np.tri(len(apart), dtype=bool), np.inf, apart).argmin()
            first, second = divmod(int(pair), len(apart))
            joining = fan.view == second
            number = fan.number + joining * round(offsets[second] - offsets[first])
            view = np.unique(np.where(joining, first, fan.view), return_inverse=True)[1]
            fan = fan._replace(view=view, number=number)
            place = fan.source(place)
        return fan, place


def _in_order(points: FloatArray) -> FloatArray:
    return points[np.argsort(points[:, np.ptp(points, axis=0).argmax()])]
