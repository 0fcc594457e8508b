"""The `reference` rig as a user would script it: Embree's rays, NumPy's stripes, OpenCV's noise.

It has no defocus, speckle or distortion, and it poses and stores nothing.
"""

from typing import NamedTuple

import cv2
import numpy as np
from open3d.core import Tensor
from open3d.t.geometry import RaycastingScene

EYE, LASER, STAND = np.float32([[0, 0, 1], [0, 0, 2], [0, 3, 0]])
# The wall and the floor, each as one large triangle.
ROOM = np.float32([[-20, 4, 0], [20, 4, 0], [0, 4, 20], [0, -20, 0]])
ROOM_FACES = np.uint32([[0, 1, 2], [0, 3, 1]])
RAYS_PER_COLUMN = 2
BLACK, NOISE, PEAK = 8, 2, 120


class Spots(NamedTuple):
    """Lit points that the camera sees, in order of line."""

    line: np.ndarray
    pixels: np.ndarray
    points: np.ndarray
    on_subject: np.ndarray


class EmbreeScanner:
    """Any number of lines, and any size of image."""

    def __init__(self, lines: int, size: tuple[int, int]) -> None:
        self.lines, self.size = lines, np.array(size)
        self.focal = 600 * size[0] / 640
        self.sigma = 1.2 * self.focal / 600
        tilt = np.radians(np.linspace(-2, -33, lines))[:, None]
        fan = np.radians(np.linspace(-30, 30, RAYS_PER_COLUMN * size[0]))
        ahead = np.cos(fan)
        rays = np.broadcast_arrays(*LASER, np.sin(fan), np.cos(tilt) * ahead, np.sin(tilt) * ahead)
        self.rays = np.stack(rays, axis=-1, dtype=np.float32).reshape(-1, 6)

    def trace(self, vertices: np.ndarray, faces: np.ndarray) -> Spots:
        """The stripes on a body that stands on the origin, in metres with Z up."""
        world = RaycastingScene(nthreads=1)
        body = world.add_triangles(np.float32(vertices) + STAND, np.uint32(faces))
        world.add_triangles(ROOM, ROOM_FACES)
        hits = world.cast_rays(Tensor.from_numpy(self.rays), nthreads=1)
        sight = np.empty_like(self.rays)
        sight[:, :3] = EYE
        sight[:, 3:] = LASER - EYE + self.rays[:, 3:] * hits["t_hit"].numpy()[:, None]
        hidden = world.test_occlusions(Tensor.from_numpy(sight), tfar=0.9999, nthreads=1).numpy()
        (width, height), scale = self.size.tolist(), self.focal / sight[:, 4]
        u, v = (width - 1) / 2 + scale * sight[:, 3], (height - 1) / 2 - scale * sight[:, 5]
        seen = np.flatnonzero(~hidden & (u >= 0) & (u <= width - 1) & (v >= 0) & (v <= height - 1))
        return Spots(
            seen // (RAYS_PER_COLUMN * width),
            np.stack([u[seen], v[seen]]),
            sight[seen, 3:] + EYE,
            hits["geometry_ids"].numpy()[seen] == body,
        )

    def expose(self, spots: Spots) -> np.ndarray:
        """Frames (lines, height, width) of 8 bits."""
        (width, height), (u, v), reach = self.size, spots.pixels, round(3.5 * self.sigma)
        rows = np.rint(v)[:, None] + np.arange(-reach, reach + 1, dtype=np.float32)
        light = PEAK / RAYS_PER_COLUMN * np.exp(-0.5 * ((rows - v[:, None]) / self.sigma) ** 2)
        places = rows.clip(0, height - 1).astype(int) * width + np.rint(u).astype(int)[:, None]
        frames, charge = np.empty((self.lines, height, width), "u1"), np.empty(height * width, "f4")
        ends = np.searchsorted(spots.line, range(1, self.lines))
        lines = zip(frames, np.split(places, ends), np.split(light, ends), strict=True)
        for frame, where, amount in lines:
            cv2.randn(charge.reshape(height, width), BLACK, NOISE)
            np.add.at(charge, where.ravel(), amount.ravel())
            cv2.convertScaleAbs(charge.reshape(height, width), frame)
        return frames

    def extract(self, frames: np.ndarray) -> np.ndarray:
        """The centre of gravity about each column's brightest pixel, as (lines, width)."""
        reach = round(2.5 * self.sigma)
        steps, columns = np.arange(-reach, reach + 1)[:, None], np.arange(frames.shape[2])
        centres = np.empty(frames.shape[::2])
        for frame, centre in zip(frames, centres, strict=True):
            rows = (cv2.transpose(frame).argmax(axis=1) + steps).clip(0, len(frame) - 1)
            weights = frame[rows, columns].astype(np.float32)
            centre[:] = (weights * rows).sum(axis=0) / weights.sum(axis=0).clip(1)
            centre[weights[reach] < PEAK / 4] = np.nan
        return centres
