"""Materials and the laser's indirect light, against closed forms and mirror geometry."""

import numpy as np
import pytest
import trimesh

from stripescan import InputError
from stripescan.scenes import load_scene
from stripescan.sim.imaging import optics
from stripescan.sim.scanner import VirtualScanner

MATT = {"colour": 0.6, "specular": 0}
MIRROR = {"colour": 1, "metalness": 1, "roughness": 0}
BENCH = {
    "laser": {"position": [0, 0, 0.5], "lines": 1, "tilt": [-19, -19], "fan": 50, "power_mw": 0.3},
    "camera": {"size": [160, 120], "position": [0, 0, 0.25], "pitch": -10, "fov": 45},
    "room": {"wall": 1, "width": 3, "height": 2},
    "surface": {"second_bounce": True, "material": {"wall": MATT, "floor": MATT}},
    "subject": {"labels": ["nobody"]},
}


def shot_of(**changes):
    keys = {key.replace("__", "."): value for key, value in changes.items()}
    return VirtualScanner(load_scene(BENCH, keys)).shot(0)


def floor_points(shot, rows, column):
    camera = shot.rig.camera
    rays = np.c_[camera.normalized(np.c_[0 * rows + column, rows] * 1.0), 1 + 0 * rows]
    rays = rays @ camera.rotation
    return camera.position - rays * (camera.position[2] / rays[:, 2:])


def test_the_glow_is_the_sum_over_the_lasers_rays():
    shot, rows = shot_of(), np.arange(80, 120)
    angles, tilt = np.radians(np.linspace(-25, 25, 2001)), np.radians(-19)
    rays = np.c_[np.sin(angles), np.cos(angles)[:, None] * [np.cos(tilt), np.sin(tilt)]]
    steps = [0, 0, 0.5] + rays / rays[:, 1:2] - floor_points(shot, rows, 37)[:, None]
    irradiance = (0.6 / np.pi * steps[..., 1] * steps[..., 2] / (steps**2).sum(2) ** 2).mean(1)
    gain = optics.laser_electrons(shot.settings, shot.rig.camera) / shot.rig.camera.focal[0] ** 2
    light = shot.laser_light()
    np.testing.assert_allclose(light.glow[0, rows, 37], gain * 0.6 / np.pi * irradiance, rtol=0.05)
    assert not light.glow[0, :70].any()  # a wall cannot light itself
    assert not light.reflected.any()


@pytest.mark.parametrize("tilt", [-19, -31])
@pytest.mark.parametrize("roll", [0, 90])
def test_a_mirror_floor_shows_the_stripe_where_geometry_puts_it(tilt, roll):
    """The sheet meets the wall first, or else the floor."""
    shot = shot_of(surface__material__floor=MIRROR, laser__tilt=[tilt, tilt], camera__roll=roll)
    assert shot.rig.vertical == bool(roll)
    height = 0.5 + np.tan(np.radians(tilt))
    image = shot.rig.camera.project(np.array([[0, 1, -height]]))[0]
    reflections, across = shot.truth.reflections, int(not roll)
    assert len(reflections.line) > 110
    np.testing.assert_allclose(reflections.pixels[:, across], image[across], atol=0.15)
    np.testing.assert_allclose(shot.truth.points[:, 2], max(height, 0), atol=1e-4)


def test_a_mirror_keeps_the_light_that_it_turns():
    folded = shot_of(surface__material__floor=MIRROR, laser__tilt=[-31, -31], laser__waist_mm=8)
    changes = {"laser__position": [0, 0, -0.5], "laser__tilt": [31, 31], "room__floor": False}
    unfolded = shot_of(**changes, laser__waist_mm=8).laser_light().direct
    assert folded.laser_light().reflected[0, :70].sum() == pytest.approx(unfolded.sum(), rel=0.06)


def test_a_rougher_floor_spreads_the_reflection():
    floors = [MIRROR | {"roughness": each} for each in (0, 0.1, 0.2, 0.4)]
    peaks = [
        shot_of(surface__material__floor=each).laser_light().reflected.max() for each in floors
    ]
    assert (np.diff(peaks) < 0).all()


def test_furniture_shadows_the_glow():
    screen = {"size": [2.5, 0.02, 0.1], "position": [0, 0.8, 0], "material": MATT}
    clear, screened = (shot_of(room__furniture=each).laser_light() for each in ([], [screen]))
    assert clear.glow[0, 92:104].min() > 0
    assert not screened.glow[0, 92:104].any()


@pytest.mark.parametrize("spread", [8, 25])
def test_plastic_spreads_its_light_and_keeps_it(spread):
    plastic = MATT | {"translucency": 0.7, "translucency_mm": spread}
    keys = {"surface__second_bounce": False, "laser__tilt": [-14, -14], "camera__pitch": 0}
    solid, light = (
        shot_of(surface__material__wall=each, **keys).laser_light() for each in (MATT, plastic)
    )
    assert not solid.indirect.any()
    np.testing.assert_allclose(light.direct, 0.3 * solid.direct, rtol=1e-3, atol=0.01)
    profile = light.subsurface[0, :, 80]
    assert profile.sum() == pytest.approx(0.7 * solid.direct[0, :, 80].sum(), rel=0.05)
    # The profile's line spread is 3 / 4a at its middle, where a² is twice the variance.
    a = np.sqrt(2) * spread / 1000 * solid.direct.shape[2] / 2 / np.tan(np.radians(22.5))
    assert profile.max() / profile.sum() == pytest.approx(0.75 / a, rel=0.2)


def test_frames_hold_the_direct_and_the_indirect_light():
    shot = shot_of(surface__material__floor=MIRROR | {"roughness": 0.2}, laser__lines=3)
    light, sensor = shot.laser_light(), shot.settings.sensor
    expected = sensor.black_level + sensor.gain * (light.direct + light.indirect)
    glowing = (expected < 200) & (sensor.gain * light.indirect > 3)
    assert glowing.sum() > 1000
    assert shot.frames[glowing].mean() == pytest.approx(expected[glowing].mean(), rel=0.02)


def test_each_mesh_has_its_own_material(tmp_path):
    trimesh.creation.box((0.1, 0.1, 0.8)).export(tmp_path / "bar.stl")
    bars = [
        {"size": [0.1, 0.1, 0.4], "position": [x, 0.8, 0], "material": MATT | {"colour": colour}}
        for x, colour in ((-0.15, 0.2), (0.15, 0.8))
    ]
    subject = {"mesh": str(tmp_path / "bar.stl"), "mesh_position": [0, 0.8, 0]}

    def columns(furniture, colour):
        keys = {"room__furniture": furniture, "surface__material__subject": MATT | colour}
        return shot_of(subject=subject, **keys).laser_light().direct[0].sum(axis=0)[[40, 80, 119]]

    plain = columns([bar | {"material": MATT} for bar in bars], {})
    np.testing.assert_allclose(columns(bars, {"colour": 0.3}) / plain, [1 / 3, 0.5, 4 / 3], 1e-3)


def test_too_many_materials_are_refused():
    with pytest.raises(InputError, match="201 materials; the limit is 200"):
        shot_of(room__furniture=[{"material": {"roughness": k / 200}} for k in range(201)])


@pytest.mark.parametrize("seed", range(6))
def test_any_heap_of_materials_gives_finite_light_that_follows_the_power(seed):
    rng = np.random.default_rng(seed)

    def material():
        keys = "colour", "roughness", "metalness", "specular", "translucency"
        return {key: float(rng.choice([0, 1, rng.random()])) for key in keys}

    furniture = [
        {
            "kind": str(rng.choice(["box", "column", "shelves"])),
            "size": rng.uniform(0.02, 0.4, 3).tolist(),
            "position": [rng.uniform(-0.3, 0.3), rng.uniform(0.5, 1), 0],
            "yaw": float(rng.choice([0, 45, rng.uniform(0, 90)])),
            "material": material(),
        }
        for _ in range(5)
    ]
    keys = {"room__furniture": furniture, "surface__material__floor": material()}
    keys |= {"laser__lines": 2, "laser__tilt": [-15, -35], "camera__size": [75, 50]}
    keys |= {"laser__mechanism": ("planes", "mirrors", "projector")[seed % 3]}
    dim, bright = (shot_of(laser__power_mw=mw, **keys).laser_light().indirect for mw in (1, 2))
    assert np.isfinite(dim).all()
    assert dim.min() >= 0
    np.testing.assert_allclose(bright, 2 * dim, rtol=1e-4, atol=1e-9)


@pytest.mark.parametrize("index", [1, 2, 3])
def test_the_workbench_has_indirect_light_and_less_of_it_than_direct(index):
    scene = load_scene("workbench", {"camera.size": [160, 120]})
    light = VirtualScanner(scene, 1).shot(index).laser_light()
    assert 0.002 < (light.glow + light.reflected).sum() / light.direct.sum() < 1
