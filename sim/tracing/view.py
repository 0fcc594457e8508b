"""The camera's frame, turned so that stripes always run along the rows.

For vertical stripes x and y trade places. All of tracing and imaging works in this frame, and the
finished frames are transposed back.
"""

from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import FloatArray
from ...core.caching import memoized
from ...core.jit.kernels import inlined
from ...core.rig import Camera, Rig

MARGIN = 8  # pixels outside the image from which light can still spread into it
_WIDEST = 12  # x/z of a ray 85° off the axis
_NODES = 64


class Projection(NamedTuple):
    """The camera's intrinsics, for kernels."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, float, float, float, float]
    distorted: bool
    extended: bool  # whether the next two have any effect
    higher: tuple[float, float, float, float, float, float, float]  # k4 to k6, and s1 to s4
    tilt: tuple[float, ...]  # the tilted sensor's homography, by rows, without its last 1
    bulge: float  # the most pixels by which an edge bends, over the square of its length in x/z
    bounds: tuple[float, float, float, float]  # of x/z and then y/z: nothing outside can be seen
    reach: float  # the radius in (x/z, y/z) beyond which the lens model means nothing
    columns: tuple[int, int]  # only these are traced: the first, and the one past the last


class View(NamedTuple):
    camera: Camera
    vertical: bool
    eye: tuple[float, float, float]
    axes: FloatArray  # (3, 3): this frame's axes in the world
    projection: Projection

    def local(self, points: FloatArray) -> FloatArray:
        """World points (N, 3) in this frame."""
        return (points - self.eye) @ self.axes.T

    def within(self, left: int, right: int) -> "View":
        """The same view, tracing only the columns from `left` up to `right`."""
        most = self.projection.width + MARGIN
        columns = min(max(left, -MARGIN), most), min(max(right, -MARGIN), most)
        return View(*self[:-1], Projection(*self.projection[:-1], columns))


def view_of(rig: Rig) -> View:
    return _view(rig.camera, rig.vertical)


@memoized(8)
def _view(camera: Camera, vertical: bool) -> View:
    order = slice(None, None, -1 if vertical else 1)
    (width, height), (fx, fy), (cx, cy) = (
        pair[order] for pair in (camera.size, camera.focal, camera.centre)
    )
    width, height = int(width), int(height)
    k1, k2, p1, p2, k3 = map(float, camera.distortion)
    p1, p2 = (p1, p2)[order]
    x = (np.array([-MARGIN, width - 1 + MARGIN]) - cx) / fx
    y = (np.array([-MARGIN, height - 1 + MARGIN]) - cy) / fy
    bounds, reach = (*x.tolist(), *y.tolist()), np.inf
    distorted, extended = bool(camera.coefficients.any()), len(camera.coefficients) > 5
    k4, k5, k6 = map(float, camera.rational)
    s1, s2, s3, s4 = np.reshape(camera.prism, (2, 2)).astype(float)[order].ravel().tolist()
    swap = [1, 0, 2] if vertical else [0, 1, 2]
    tilt = _tilt_matrix(camera)[swap][:, swap]
    if distorted:
        corners = np.linalg.solve(tilt, [np.repeat(x, 2), np.tile(y, 2), np.ones(4)])
        widest = 1.1 * np.hypot(*corners[:2] / np.maximum(corners[2], 1e-9)).max()
        horizon = 0.9 / max(np.hypot(*tilt[2, :2]), 1e-9)  # the tilted sensor's own
        radii = np.linspace(0, _WIDEST, 12001)
        over, under = (np.polyval([*k, 1], radii**2) for k in ((k3, k2, k1), (k6, k5, k4)))
        bent = radii * over / np.maximum(under, 1e-9)
        beyond = (np.gradient(bent) <= 0) | (bent > min(widest, horizon))
        reach = float(radii[beyond.argmax() if beyond.any() else -1])
        bounds = (-reach, reach, -reach, reach)
    numbers = float(fx), float(fy), float(cx), float(cy)
    projection = Projection(
        width,
        height,
        *numbers,
        (k1, k2, p1, p2, k3),
        distorted,
        extended,
        (k4, k5, k6, s1, s2, s3, s4),
        tuple(tilt.ravel()[:8].tolist()),
        _bulge(camera, reach) if distorted else 0.0,
        bounds,
        reach,
        (-MARGIN, width + MARGIN),
    )
    axes = np.array(camera.rotation, float)[swap]
    eye = float(camera.position[0]), float(camera.position[1]), float(camera.position[2])
    return View(camera, vertical, eye, axes, projection)


def _tilt_matrix(camera: Camera) -> FloatArray:
    """OpenCV's projection onto a sensor that is turned by tauX and then by tauY."""
    (cx, cy), (sx, sy) = (f(np.radians(camera.tilt)) for f in (np.cos, np.sin))
    return np.array([[cx, 0, 0], [-sx * sy, cy, 0], [sy, -cy * sx, cy * cx]]) / (cy * cx)


def _bulge(camera: Camera, r: float) -> float:
    """An eighth of the projection's greatest second derivative within the radius `r`."""
    if len(camera.coefficients) == 5:
        k1, k2, p1, p2, k3 = map(abs, camera.distortion)
        bend = 6 * (k1 * r + p1 + p2) + 20 * k2 * r**3 + 42 * k3 * r**5
        return float(max(camera.focal) * bend / 8)
    steps = np.linspace(-r, r, _NODES)
    x, y = np.meshgrid(steps, steps)
    rays = np.stack([x, y, np.ones_like(x)], axis=2).reshape(-1, 3)
    pixels = camera.project(rays @ camera.rotation + camera.position).reshape(*x.shape, 2)
    slopes = np.gradient(pixels, steps, steps, axis=(0, 1))
    bends = np.array([np.gradient(each, steps, steps, axis=(0, 1)) for each in slopes])
    return float(np.sqrt((bends**2).sum(axis=(0, 1, 4)))[np.hypot(x, y) <= r].max() / 4)  # doubled


@inlined
def pixel(lens: Projection, x: float, y: float) -> tuple[float, float]:
    """Where the ray (x, y, 1) meets the image."""
    if lens.distorted:
        k1, k2, p1, p2, k3 = lens.distortion
        k4, k5, k6, s1, s2, s3, s4 = lens.higher
        r2 = x * x + y * y
        radial = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
        if lens.extended:
            radial /= 1 + r2 * (k4 + r2 * (k5 + r2 * k6))
        x, y = (
            x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
            y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y),
        )
        if lens.extended:
            x, y, h = x + r2 * (s1 + r2 * s2), y + r2 * (s3 + r2 * s4), lens.tilt
            scale = 1 / (h[6] * x + h[7] * y + 1)
            x, y = (h[0] * x + h[1] * y) * scale, (h[3] * x + h[4] * y) * scale
    return lens.fx * x + lens.cx, lens.fy * y + lens.cy


@inlined
def within_reach(lens: Projection, x: float, y: float) -> tuple[float, float]:
    """The nearest ray for which the lens model holds."""
    scale = min(1.0, lens.reach / np.sqrt(x * x + y * y))
    return x * scale, y * scale


@memoized(4)
def pixel_rays(camera: Camera, vertical: bool, samples: int = 1) -> FloatArray:
    """x/z and y/z in the view's frame, as (2, samples, height, width).

    A pixel's samples are spread evenly over it, and their mean is its centre.
    """
    from scipy.interpolate import make_interp_spline  # slow, and a dark room has no need of it

    width, height = camera.size
    steps = np.arange(samples)
    ranks = (steps * 0.618034 % 1).argsort().argsort()  # the golden ratio scatters them
    offsets = (np.column_stack([steps, ranks]) + 0.5) / samples - 0.5
    rays = np.empty((2, samples, height, width), np.float32)
    # Undoing distortion is slow, and so smooth that splines through a coarse grid do as well.
    us, vs = (np.linspace(-1, side, min(side // 2, _NODES)) for side in camera.size)
    nodes = np.nan_to_num(camera.normalized(np.stack(np.meshgrid(us, vs), axis=2).reshape(-1, 2)))
    nodes = nodes.clip(-_WIDEST, _WIDEST).T.reshape(2, len(vs), len(us))
    across, rows = make_interp_spline(us, np.eye(len(us))), make_interp_spline(vs, nodes, axis=1)
    # Idle BLAS threads would spin for ten times as long as this.
    with _thread_pools().limit(limits=1):
        for sample, (right, down) in enumerate(offsets):
            rays[:, sample] = rows(np.arange(height) + down) @ across(np.arange(width) + right).T
    return np.ascontiguousarray(rays[::-1].swapaxes(2, 3) if vertical else rays)


@memoized(1)
def _thread_pools() -> Any:
    """Finding them takes milliseconds."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
