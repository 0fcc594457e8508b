"""Procedural textures, on rooms, on people and on the workbench."""

from typing import get_args

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stripescan as ss
from stripescan.core.labels import Part
from stripescan.scenes.schema.materials import Pattern
from stripescan.sim.meshes.mesh import Material
from stripescan.sim.shot import Shot
from stripescan.sim.textures.catalogue import draw_coat
from stripescan.sim.textures.mipmap import Mipmap, modulate
from stripescan.sim.truth.maps import surfaces

SMALL = {"camera.size": [96, 72], "surface.second_bounce": False}


def shot_of(scene, keys, index=0, **options):
    scene = ss.load_scene(scene, keys)
    return Shot(scene.draw(0, index), 0, index, scene=scene, **options)


def sampled(image, uv, width):
    mipmap, colours = Mipmap.of(image), np.ones((len(uv), 3), np.float32)
    places = np.column_stack([uv, np.full(len(uv), width)]).astype(np.float32)
    every, palette = np.arange(len(uv), dtype=np.uint32), np.eye(3, dtype=np.float32)
    modulate(mipmap.texels, mipmap.levels, palette, places, every, colours)
    return colours


@given(st.integers(1, 40), st.integers(1, 40))
def test_an_image_is_interpolated_as_by_opencv_and_averaged_from_afar(height, width):
    rng = np.random.default_rng(height * width)
    image, uv = rng.random((height, width, 3), np.float32), rng.uniform(-2, 2, (50, 2))
    places = ((uv * (1, -1) + (0, 1)) * (width, height) - 0.5).astype(np.float32)[None]
    expected = cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)[0]
    np.testing.assert_allclose(sampled(image, uv, 0), expected, atol=0.03)
    np.testing.assert_allclose(sampled(image, uv, 9) - image.mean(axis=(0, 1)), 0, atol=1e-3)


@pytest.mark.parametrize("pattern", sorted(set(get_args(Pattern)) - {"plain"}))
def test_every_pattern_varies_and_reflects_no_more_than_it_gets(pattern):
    coat = draw_coat(pattern, np.random.default_rng(1))
    colours = coat.image.texels / 65535 @ coat.palette.T
    assert colours.std(axis=0).max() > 0.005 * colours.mean() > 0
    assert coat.mean.max() < 1


@pytest.mark.parametrize(("nm", "channel"), [(650, 0), (540, 1), (450, 2)])
@pytest.mark.parametrize(
    "keys", [{}, {"laser.mechanism": "mirrors", "laser.turns_per_second": 2000}]
)
def test_the_stripe_has_the_colours_that_the_picture_shows(nm, channel, keys):
    wall = {"texture": "checks", "texture_m": 9, "colour": 0.2, "specular": 0}
    keys = keys | {"laser.lines": 1, "laser.tilt": [0, 0], "laser.position": [0, 0, 1.001]}
    keys |= {"camera.size": [320, 41], "laser.wavelength_nm": nm, "laser.fan": 70, "look.fill": 1}
    keys |= {"room.floor": False, "room.antialiasing": 8, "laser.power_mw": 0.001}
    shots = [
        shot_of({}, keys | {"surface.material.wall": each}, subjects=())
        for each in (wall, wall | {"texture": None})
    ]
    laser = np.divide(*(each.laser_light().direct[0].sum(axis=0) for each in shots))
    room = np.divide(*(each.room_light()[20, :, channel] for each in shots))
    assert room.std() > 0.1 * room.mean()
    assert np.median(abs(laser / room - 1)) < 0.02
    assert np.corrcoef(laser, room)[0, 1] > 0.97


def test_a_texture_keeps_the_scenes_colour_and_has_the_size_given():
    wall = {"texture": "chessboard", "texture_m": 0.8, "colour": [0.3, 0.2, 0.1], "specular": 0}
    keys = {"camera.size": [240, 30], "camera.focal": 200, "look.fill": 1, "room.floor": False}
    picture = shot_of({}, keys | {"surface.material.wall": wall}, subjects=()).room_light()
    assert picture.mean(axis=(0, 1)) == pytest.approx([0.3, 0.2, 0.1], rel=0.1)
    assert abs(np.fft.rfft(picture[5, :, 0])[1:]).argmax() + 1 == 6  # in 4.8 m


def test_a_look_changes_no_geometry():
    plain, textured = (shot_of("home", SMALL | more, 3) for more in ({}, {"look.textures": True}))
    np.testing.assert_array_equal(plain.truth.points, textured.truth.points)
    assert not np.array_equal(plain.frames, textured.frames)


def test_furniture_that_moved_since_the_empty_room_keeps_its_coat():
    keys = SMALL | {
        "look.textures": True,
        "room.interior.moved": 1,
        "room.interior.kind": "dining_room",
    }
    now, before = (
        [item for item in shot_of("home", keys, **each).setup.plan.items if item.kind == "chair"]
        for each in ({}, {"subjects": ()})
    )
    assert {each.position for each in now} != {each.position for each in before}
    np.testing.assert_allclose(now[0].mesh.appearance.uv, before[0].mesh.appearance.uv, atol=1e-4)
    np.testing.assert_array_equal(*(e[0].mesh.appearance.coats[0].palette for e in (now, before)))


def test_people_have_their_own_colours_and_keep_them_as_they_move():
    keys = SMALL | {"look.textures": True, "crowd.count": 3, "crowd.pets": 0, "subject.sway": 3}
    first, later = (each.subjects for each in shot_of("home", keys).instants)

    def colour(person, material):
        body = person.meshes[0]
        face = np.argmax(person.body.materials == material)
        return tuple(body.appearance.coats[body.appearance.coat_of[face]].mean)

    for material in Material.TOP, Material.SKIN:
        colours = [colour(each, material) for each in first]
        assert len(set(colours)) == len(first) > 1
        assert colours == [colour(each, material) for each in later]
    np.testing.assert_array_equal(*(each[0].meshes[0].appearance.uv for each in (first, later)))


def test_a_face_has_dark_features_and_the_back_of_a_bald_head_has_none():
    keys = {"look.fill": 1, "subject.labels": ["attention"], "camera.position": [0, 0, 1.6]}
    keys |= {"camera.size": [96, 96], "camera.fov": 8}

    def dark_share(yaw):
        shot = shot_of({}, keys | {"subject.yaw": yaw})
        inner = cv2.erode(np.uint8(surfaces(shot).parts == Part.HEAD), np.ones((9, 9))) > 0
        head = shot.room_light()[..., 0][inner]
        return np.mean(head < 0.5 * np.median(head))

    assert dark_share(0) > 0.02 > 10 * dark_share(180)


@settings(max_examples=12)
@given(st.integers(0, 10**6))
def test_every_bench_is_lit_and_does_not_depend_on_its_laser(index):
    picture = shot_of("workbench", SMALL, index).room_light()
    assert np.isfinite(picture).all()
    assert picture.min() >= 0
    assert picture.mean() > 0.003
    other = shot_of("workbench", SMALL | {"laser.roll": 0, "laser.waist_mm": 9}, index)
    if not (other.rig.vertical or shot_of("workbench", SMALL, index).rig.vertical):
        np.testing.assert_array_equal(other.room_light(), picture)


@pytest.mark.parametrize("roll", [-70, 0, 30, 90])
def test_the_benchs_laser_meets_the_middle_at_its_roll(roll):
    keys = {"laser.roll": roll, "laser.lines": 1, "laser.tilt": [0, 0], "room.bench.elevation": 40}
    keys |= {f"camera.{key}": 0 for key in ("yaw", "pitch", "roll")}
    shot = shot_of("workbench", SMALL | keys)
    (sheet,), camera = shot.rig.sheets, shot.rig.camera
    right, down, ahead = np.array(camera.rotation)
    middle = camera.position + ahead * shot.settings.room.bench.distance
    along = right * np.cos(np.radians(roll)) + down * np.sin(np.radians(roll))
    assert np.dot([middle - sheet.origin, along], sheet.normal) == pytest.approx(0, abs=1e-9)
    assert abs(np.dot(ahead, sheet.normal)) > 0.09


def test_the_bench_refuses_a_place_for_the_camera():
    with pytest.raises(ss.InputError, match=r"as room\.bench sets it"):
        ss.load_scene("workbench", {"camera.position": [0, 0, 1]})
