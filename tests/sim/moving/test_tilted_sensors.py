"""OpenCV's rational, thin-prism and tilted-sensor models in the simulator."""

import cv2
import numpy as np
import pytest

import stripescan as ss
from stripescan.core import Camera, Rig
from stripescan.scenes.geometry import build_rig
from stripescan.sim.truth.maps import surfaces

OPENCV = [
    -0.1,
    0.03,
    0.002,
    -0.001,
    0.01,
    0.05,
    0.01,
    0.002,
    0.01,
    -0.004,
    0.006,
    0.003,
    0.2,
    -0.12,
]
EMPTY = {"camera.size": [200, 150], "laser.lines": 5, "subject.labels": ["nobody"]}


@pytest.mark.parametrize("roll", [0, 90])
def test_stripes_and_surfaces_fall_where_opencv_projects_them(roll):
    keys = EMPTY | {"camera.roll": roll, "room.furniture": [{"position": [0.3, 3, 0]}]}
    rig = build_rig(ss.load_scene("reference", keys).typical)
    camera = Camera(**dict(rig.camera) | Camera.lens_keys(OPENCV))
    scene = ss.load_scene(
        ss.load_scene("reference", keys), {"rig": Rig(camera=camera, sheets=rig.sheets)}
    )
    shot, still = ss.VirtualScanner(scene).shot(0), np.zeros(3)
    assert shot.rig.vertical == bool(roll) and len(shot.truth.line) > 400
    local = camera.local(shot.truth.points)
    expected = cv2.projectPoints(local, still, still, camera.matrix, np.array(OPENCV))[0][:, 0]
    assert np.abs(shot.truth.pixels - expected).max() < 0.02
    assert np.abs(rig.camera.project(shot.truth.points) - expected).max() > 5
    u, v = np.rint(expected).astype(int).T
    assert np.median(np.abs(surfaces(shot)[0][v, u] - local[:, 2])) < 0.005


def test_scheimpflugs_tilt_keeps_the_whole_sheet_in_focus():
    """The lens's plane, the sensor's and the sheet then meet in one line."""
    focal, pitch, base, distance = 1500, 10e-6, 0.1, 0.1
    tilt = np.degrees(np.arctan(focal * pitch / base))

    def widths(tau):
        found = []
        for wall in 0.085, 0.1, 0.12:
            scene = {
                "camera": {"size": [32, 640], "focal": focal, "position": [0, 0, 1]},
                "laser": {"position": [0, 0, 1 + base], "pitch": -45, "lines": 1, "tilt": [0, 0]},
                "lens": {"focus": distance, "f_number": 2, "tilt": [tau, 0]},
                "sensor": {"preset": "ideal", "pixel_um": 1e6 * pitch, "exposure_ms": 0.01},
                "room": {"wall": wall},
                "subject": {"labels": ["nobody"]},
            }
            scene["laser"] |= {"waist_mm": 0.02, "divergence_mrad": 0, "power_mw": 1}
            light = ss.VirtualScanner(scene).shot(0).frames[0][:, 16].astype(float)
            found.append(np.cov(np.arange(640), aweights=light, ddof=0) ** 0.5)
        return np.array(found)

    level, right, wrong = widths(0), widths(-tilt), widths(tilt)
    assert level[1] < 1 and min(level[::2]) > 3
    assert right.max() < 1 and (wrong[::2] > 1.5 * level[::2]).all()
