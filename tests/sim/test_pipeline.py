"""Several subjects, several lasers, and the time of each pose."""

import gc
import weakref

import numpy as np
import pytest
import trimesh

from stripescan.core import InputError, Rig
from stripescan.core.labels import Part
from stripescan.recognizer.geometry.parallax import laser_position, parallax
from stripescan.scenes.scene import load_scene
from stripescan.sim import pipeline
from stripescan.sim.meshes.mesh import Material, Mesh
from stripescan.sim.scanner import VirtualScanner
from stripescan.sim.shot import Shot
from stripescan.sim.subjects import Subject
from stripescan.sim.truth.coverage import reach


def box(low, high):
    solid = trimesh.creation.box(bounds=[low, high])
    return Mesh.uniform(solid.vertices, solid.faces, Part.SUBJECT, Material.SKIN)


def pillar(x, y):
    return Subject((box((x - 0.2, y, 0), (x + 0.2, y + 0.1, 1.9)),), None, "pillar", (x, y), 0)


def with_lasers(rig, *origins):
    sheets = [s.model_copy(update={"origin": origin}) for origin in origins for s in rig.sheets]
    return Rig(camera=rig.camera, sheets=tuple(sheets))


def test_each_subject_has_its_instance_and_the_nearer_hides_the_further(empty_shot):
    truth = Shot(empty_shot().settings, 0, 0, [pillar(0.3, 3), pillar(0, 2)]).truth
    x, y, _ = truth.points.T
    for instance, depth in enumerate([4, 3, 2]):
        assert np.median(y[truth.instance == instance]) == pytest.approx(depth, abs=1e-4)
    # The near pillar's edge at x = 0.2 shades the far one up to x = 0.2 × 3 / 2.
    far = x[truth.instance == 1]
    assert (far.min(), far.max()) == pytest.approx((0.3, 0.5), abs=0.006)


def test_a_moving_subject_is_traced_where_it_is_at_each_exposure(empty_shot):
    settings = empty_shot(laser__lines=4, laser__tilt=[-10, -16], instants=4).settings
    setup = pipeline.set_up(settings, 0, 0)
    speed, light = 0.1 / settings.sensor.period, pipeline.illuminate(setup)
    instants = pipeline.pose(setup, (pillar(0, 3),), lambda time: (pillar(speed * time, 3),))
    traces = [pipeline.trace(setup, light, instant) for instant in instants]
    truth = pipeline.ground_truth(setup, light, traces)
    middles = [truth.points[(truth.line == n) & (truth.instance == 1), 0].mean() for n in range(4)]
    assert middles == pytest.approx([0, 0.1, 0.2, 0.3], abs=0.005)


def test_a_second_laser_lights_what_the_first_cannot(empty_shot):
    rig = empty_shot(laser__lines=8, laser__tilt=[0, -40]).rig
    body, screen = box((-0.1, 3, 1), (0.1, 3.1, 1.2)), box((-1.2, 0.5, 0), (-0.5, 0.6, 3))

    def lit(*origins):
        area, seen, unshaded, swept = reach(body, [screen], with_lasers(rig, *origins))
        return area @ (seen & unshaded & swept)

    behind_screen, clear = (-1, 0, 2), (1, 0, 2)
    assert lit(behind_screen) == 0
    assert lit(behind_screen, clear) == lit(clear, behind_screen) == pytest.approx(0.2 * 0.2)


def test_the_baseline_is_that_of_most_lines_whichever_comes_first(empty_shot):
    rig, low, high = empty_shot().rig, (0, 0, 1.5), (0, 0, 2)
    for origins in (low, high, high), (high, high, low):
        assert parallax(with_lasers(rig, *origins)) == pytest.approx(-600)
        assert laser_position(with_lasers(rig, *origins)).tolist() == list(high)
    with pytest.raises(InputError, match="both sides"):
        parallax(with_lasers(rig, high, (0, 0, 0.2)))


@pytest.mark.parametrize("keys", [{}, {"look.textures": True}])
def test_a_shot_is_freed_without_the_garbage_collector(keys):
    scanner = VirtualScanner(load_scene("reference", {"camera.size": (160, 120)} | keys))
    assert scanner.shot(0).frames.any()  # loading a kernel leaves cycles of its own
    gc.disable()
    try:
        shot = scanner.shot(1)
        assert shot.frames.any()
        left = weakref.ref(shot)
        del shot
        assert left() is None
    finally:
        gc.enable()
