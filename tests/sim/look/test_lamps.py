"""Lamps, shadows and highlights, against closed forms."""

import numpy as np
import pytest
import trimesh

import stripescan as ss
from stripescan.sim.shot import Shot

FOCAL, WALL = 150, 4
X = (np.arange(160) - 79.5) / FOCAL * WALL  # where each column meets the wall
MATT = {"colour": 0.5, "specular": 0, "roughness": 1}


def picture(lamp, **keys):
    """A grey wall, square on, under one lamp that is aimed at its middle."""
    tables = {
        "camera": {"size": [160, 61], "focal": FOCAL},
        "look": {"fill": 0, "shadow_px": 1, "lamps": [{"aim": [0, WALL, 1]} | lamp]},
        "room": {"floor": False, "ambient_lux": 100},
        "surface": {"material": {"wall": MATT}},
        "subject": {"labels": ["nobody"]},
    }
    scene = ss.load_scene(tables, {key.replace("__", "."): value for key, value in keys.items()})
    return Shot(scene.draw(0, 0), 0, 0).room_light()


@pytest.mark.parametrize(("kind", "power"), [("point", 3), ("area", 4), ("directional", 0)])
def test_light_falls_off_as_a_power_of_the_cosine(kind, power):
    row = picture({"kind": kind, "position": [0, 2, 1], "size": [0, 0]})[30, :, 1]
    np.testing.assert_allclose(row, 0.5 * (2 / np.hypot(X, 2)) ** power, rtol=0.01)


def test_a_lamp_has_the_colour_of_its_temperature_and_keeps_its_luminance():
    red, green, blue = picture({"position": [0, 0, 1], "kelvin": 3000})[30, 80]
    wien = np.exp(-1.4388e7 * (1 / 610 - 1 / 460) * (1 / 3000 - 1 / 6500))
    assert red / blue == pytest.approx(wien, rel=0.03)
    assert 0.2126 * red + 0.7152 * green + 0.0722 * blue == pytest.approx(0.5, rel=0.01)


def test_a_penumbra_is_the_lamps_image_through_an_edge():
    """The screen is behind the camera, midway between the wall and the lamp."""
    lamp = {"kind": "area", "position": [0, -6, 1], "size": [2, 0.1]}
    screen = {"size": [5, 0.001, 4], "position": [-2.5, -1, 0]}
    shaded = picture(lamp, room__furniture=[screen], look__rays=4)[30, :, 1]
    np.testing.assert_allclose(
        shaded / picture(lamp)[30, :, 1], np.clip(0.5 + X / 2, 0, 1), atol=0.04
    )


def test_the_sun_shines_through_walls_and_a_bulb_does_not():
    room = {
        "room__interior": {"size": [3, 3], "furniture": 0, "clutter": 0},
        "surface__material": {},
    }
    far = {"position": [0, -20, 1.5]}
    sun, bulb = (picture(far | {"kind": kind}, **room) for kind in ("directional", "point"))
    assert np.median(sun) > 3 * np.median(bulb)


def test_a_black_wall_takes_half_the_fill_from_the_corner_beside_it():
    fin = {"size": [0.001, 3, 4], "position": [0, 2.5, 0], "material": MATT | {"colour": 0}}
    lamp = {"position": [0, 0, 1]}
    row = picture(lamp, look__fill=1, look__rays=8, room__furniture=[fin])[20:40, :, 1].mean(axis=0)
    assert row[[0, -1]] == pytest.approx(0.5, rel=0.02)
    assert row[[77, 82]] == pytest.approx(0.27, abs=0.03)


def test_polished_metal_mirrors_a_lamp_at_its_own_radiance():
    lamp = {"kind": "area", "position": [1, -4, 1], "size": [2, 2]}
    mirror = {"colour": 0.9, "metalness": 1, "roughness": 0.05}
    row = picture(lamp, surface__material__wall=mirror)[30, :, 1]
    lit = X[row > row.max() / 2]
    assert (lit.min(), lit.max()) == pytest.approx((0, 2 / 3), abs=0.08)
    assert np.median(row[row > row.max() / 2]) == pytest.approx(0.9 * np.pi * 65 / 4, rel=0.15)


def test_a_faceted_ball_is_shaded_as_a_sphere():
    ball = trimesh.creation.icosphere(2, 0.5).apply_translation([0, 0, 0.5])
    keys = {"subject__mesh": ball, "subject__mesh_position": [0, 3, 0.5]}
    lamp = {"kind": "directional", "position": [0, -4, 1], "size": [0, 0]}
    row = picture(lamp, surface__material__subject=MATT, **keys)[30, 60:100, 1]
    slopes = (np.arange(60, 100) - 79.5) / FOCAL
    depth = (3 - np.sqrt(9 - (1 + slopes**2) * 8.75)) / (1 + slopes**2)
    np.testing.assert_allclose(row, 0.5 * (3 - depth) / 0.5, atol=0.012)


@pytest.mark.parametrize("keys", [{}, {"lens.filter_nm": 30}, {"sensor.colour": True}])
def test_a_plain_wall_is_as_bright_with_a_look_as_without(keys):
    keys |= {"room.light_from": [0, -1, 0], "room.ambient_lux": 300, "camera.size": [64, 48]}
    keys |= {"surface.wall": [0.7, 0.4, 0.2], "sensor.preset": "ideal", "camera.pitch": 0}
    lamps = [{"kind": "directional", "position": [0, -1, 0]}]
    look = {"look": {"textures": False, "fill": 0, "lamps": lamps}}
    old, new = (
        Shot(ss.load_scene({}, keys | more).draw(0, 0), 0, 0, subjects=()).off[10, 32]
        for more in ({}, look)
    )
    assert np.min(old) > 20
    np.testing.assert_allclose(new, old, rtol=0.02)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"look.lamps": [{"position": [0, 0, 0]}]}, "position and aim must differ"),
        ({"look.lamps": [{"position": [0, 0, 1], "colour": 0}]}, "must not be black"),
        ({"surface.material.wall.texture": "brick"}, r"needs a \[look\]"),
        ({"room.bench.things": 1}, r"needs a \[look\]"),
    ],
)
def test_keys_that_could_not_work_are_refused(keys, words):
    with pytest.raises(ss.InputError, match=words):
        ss.load_scene({}, keys)


def test_too_many_rays_are_refused():
    with pytest.raises(ss.InputError, match=r"lower look\.rays"):
        picture({"position": [0, 0, 1]}, camera__size=[640, 480], look__rays=256)
