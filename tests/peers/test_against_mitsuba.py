"""Frames against Mitsuba 3's under a projected Gaussian line: a body, and the second bounce."""

import cv2
import mitsuba as mi
import numpy as np
import pytest
import trimesh
from scipy import ndimage

from stripescan.scenes import load_scene
from stripescan.sim import VirtualScanner
from stripescan.sim.imaging import optics
from stripescan.sim.imaging.surface import albedo, given_materials

SIGMA = 7.5e-3 / 4  # radians: the default divergence is between the 1/e² points


def slide(fan, sigma, width):
    """The picture with which Mitsuba's projector, which multiplies it by π, draws a line of 1 W."""
    half = np.radians(fan / 2)
    x = (2 * (np.arange(width) + 0.5) / width - 1) * np.tan(half)
    rows = np.abs(x) < 7 * sigma
    x, y = np.meshgrid(x, x[rows])
    across = np.exp(-0.5 * (y / np.hypot(1, x) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
    irradiance = across / (2 * half) / (1 + x * x) ** 1.5  # 1 m ahead
    return mi.Bitmap((irradiance / np.pi).astype("f4"))


def described(path, tilt):
    """The reference rig, with a laser of 1 W, before a mesh. The benchmarks render it too."""
    place, tilt = mi.ScalarTransform4f, float(tilt)

    def grey(reflectance):
        return {"type": "twosided", "bsdf": {"type": "diffuse", "reflectance": reflectance}}

    ahead = [0, np.cos(np.radians(tilt)), 2 + np.sin(np.radians(tilt))]
    film = {"type": "hdrfilm", "width": 640, "height": 480, "rfilter": {"type": "box"}}
    return {
        "type": "scene",
        "integrator": {"type": "direct", "emitter_samples": 1, "bsdf_samples": 0},
        "sensor": {
            "type": "perspective",
            "fov": float(np.degrees(2 * np.arctan(320 / 600))),
            "to_world": place().look_at([0, 0, 1], [0, 1, 1], [0, 0, 1]),
            "sampler": {"type": "multijitter", "sample_count": 64},
            "film": film,
        },
        "laser": {
            "type": "projector",
            "fov": 60.0,
            "irradiance": {"type": "bitmap", "raw": True, "bitmap": slide(60, SIGMA, 4096)},
            "to_world": place().look_at([0, 0, 2], ahead, [0, 0, 1]),
        },
        "wall": {
            "type": "rectangle",
            "to_world": place().translate([0, 4, 2]).rotate([1, 0, 0], 90).scale([6, 2, 1]),
            "bsdf": grey(0.8),
        },
        "body": {"type": "ply", "filename": path, "face_normals": True, "bsdf": grey(0.4)},
    }


def render(path, tilt, top, rows):
    """Radiance in some rows of the crop."""
    mi.set_variant("scalar_rgb")
    scene = described(path, tilt)
    crop = {"crop_offset_x": 200, "crop_width": 240, "crop_offset_y": top, "crop_height": rows}
    scene["sensor"]["film"] |= crop
    return np.array(mi.render(mi.load_dict(scene)))[..., 0]


@pytest.mark.parametrize("tilt", [-13, -16, -24])
def test_centres_brightness_and_shadows_agree(empty_shot, mesh_file, tilt):
    body = empty_shot(subject__labels=["arms_out_legs_apart"], index=2).subject.meshes[0]
    entry = mesh_file(trimesh.Trimesh(body.vertices, body.faces, process=False))
    shot = empty_shot(laser__tilt=[tilt, tilt], laser__slices=9, room__furniture=[entry])
    true_row = shot.truth.traces(1)[1][0, 200:440]
    top, bottom = int(np.nanmin(true_row)) - 8, int(np.nanmax(true_row)) + 9
    ours = shot.frames[0, top:bottom, 200:440].astype(float)
    theirs = render(entry["mesh"], tilt, top, bottom - top)
    theirs *= ours.sum() / theirs.sum()

    # Away from edges: where the true stripe runs on, gently, for two columns each way.
    jumps = np.nan_to_num(np.abs(np.gradient(true_row)), nan=9)
    smooth = ndimage.maximum_filter1d(jumps, 3) < 1
    rows = np.arange(top, bottom)[:, None]
    near = np.abs(rows - np.nan_to_num(true_row)) <= 6
    light = [(image * near).sum(axis=0)[smooth] for image in (ours, theirs)]
    centres = [(i * near * rows).sum(axis=0)[smooth] for i in (ours, theirs)] / np.array(light)
    centre_error = np.sqrt(np.mean(np.diff(centres, axis=0) ** 2))
    brightness_error = np.sqrt(np.mean((light[0] / light[1] - 1) ** 2))

    # A pixel is in dispute if it is bright in one image, and nothing beside it is in the other.
    bright, dim = 0.2 * ours.max(), 0.1 * ours.max()
    disputed = [
        (one > bright) & (cv2.dilate(other, np.ones((3, 3))) < dim)
        for one, other in ((ours, theirs), (theirs, ours))
    ]
    print(f"centre {centre_error:.3f} px, brightness {brightness_error:.1%}")
    assert (smooth & (true_row < np.nanmax(true_row) - 10)).sum() > 30  # on the body
    assert centre_error < 0.1
    assert brightness_error < 0.05
    assert not np.any(disputed)


MATT = {"colour": 0.7, "specular": 0}


def metal(roughness):
    return {"colour": 0.8, "metalness": 1, "roughness": roughness}


def groove(material):
    """Two upright plates that meet at 70°."""
    return [
        {"size": [0.3, 0.01, 0.4], "position": [side * 0.09, 0.86, 0], "yaw": -side * 55}
        | {"material": material}
        for side in (-1, 1)
    ]


def cylinder(material):
    return [{"kind": "column", "size": [0.2, 0.2, 0.3], "position": [0, 0.8, 0]} | material]


SHINY = {
    "corner": {"room.furniture": [{"size": [0.2, 0.4, 0.4], "position": [0.25, 0.8, 0]}]},
    "shadowed corner": {"room.furniture": [{"size": [0.2, 0.1, 0.08], "position": [0, 0.8, 0]}]},
    "polished floor": {"surface.material.floor": metal(0.05)},
    "satin floor": {"surface.material.floor": metal(0.3)},
    "stripe on a polished floor": {"surface.material.floor": metal(0.1), "laser.tilt": [-30, -30]},
    "groove": {"room.furniture": groove(metal(0.35))},
    "cylinder": {"room.furniture": cylinder({"material": metal(0.3)}), "laser.tilt": [-24, -24]},
}


def shiny_shot(name, width=160, seed=0):
    keys = {
        "laser": {"position": [0, 0, 0.5], "lines": 1, "tilt": [-19, -19], "fan": 50},
        "camera": {
            "size": [width, width * 3 // 4],
            "position": [0.05, 0, 0.25],
            "pitch": -10,
            "fov": 45,
        },
        "room": {"wall": 1, "width": 3, "height": 2},
        "surface": {
            "second_bounce": True,
            "material": dict.fromkeys(("wall", "floor", "things"), MATT),
        },
        "subject": {"labels": ["nobody"]},
    }
    changes = {"laser.divergence_mrad": 30, "laser.waist_mm": 0.001}
    return VirtualScanner(load_scene(keys, changes | SHINY[name]), seed).shot(0)


def radiance(shot, electrons):
    """For a laser of 1 W."""
    camera = shot.rig.camera
    return electrons * camera.focal[0] ** 2 / optics.laser_electrons(shot.settings, camera)


def described_shiny(name, integrator, width=160):
    """The room, the laser and the camera of `shiny_shot`. The benchmarks render these too."""
    shot = shiny_shot(name, int(width))
    settings, camera, place = shot.settings, shot.rig.camera, mi.ScalarTransform4f
    line = slide(settings.laser.fan, settings.laser.divergence_mrad / 4000, 2048)
    origin, (_, _, ahead), (width, height) = shot.rig.origins[0], shot.rig.axes[0], camera.size
    eye = np.array(camera.position)
    scene = {
        "type": "scene",
        "integrator": {"type": integrator, "max_depth": 3},
        "sensor": {
            "type": "perspective",
            "fov": settings.camera.fov,
            "to_world": place().look_at(eye, eye + camera.rotation[2], [0, 0, 1]),
            "sampler": {"type": "multijitter" if integrator == "path" else "independent"},
            "film": {
                "type": "hdrfilm",
                "width": width,
                "height": height,
                "rfilter": {"type": "box"},
                "pixel_format": "luminance",
            },
        },
        "laser": {
            "type": "projector",
            "fov": settings.laser.fan,
            "irradiance": {"type": "bitmap", "raw": True, "bitmap": line},
            "to_world": place().look_at(origin, origin + ahead, [0, 0, 1]),
        },
    }
    colours = albedo(settings.palette, settings.laser.wavelength_nm)
    for number, own in enumerate(shot.room):
        given, colour = (
            given_materials(settings.palette)[own.materials[0]],
            colours[own.materials[0]],
        )
        bsdf = {"type": "diffuse", "reflectance": float(colour)}
        if given.metalness:
            bsdf = {"type": "principled", "base_color": float(colour), "metallic": 1.0}
            bsdf["roughness"] = given.roughness
        properties = mi.Properties()
        properties["bsdf"] = mi.load_dict({"type": "twosided", "bsdf": bsdf})
        mesh = mi.Mesh(f"mesh{number}", len(own.vertices), len(own.faces), props=properties)
        arrays = mi.traverse(mesh)
        arrays["vertex_positions"], arrays["faces"] = (
            own.vertices.ravel(),
            own.faces.ravel().astype("u4"),
        )
        arrays.update()
        scene[f"mesh{number}"] = mesh
    return scene


@pytest.mark.parametrize("name", SHINY)
def test_the_second_bounce_agrees(name):
    """In absolute radiance, away from the direct stripe. Mitsuba's own noise is in the figures."""
    shot = shiny_shot(name)
    light = shot.laser_light()
    direct, indirect = radiance(shot, light.direct[0]), radiance(shot, light.indirect[0])
    mi.set_variant("scalar_rgb")
    mi.set_log_level(mi.LogLevel.Error)
    # Only paths from the camera find a mirror's image, and only those from the laser its caustic.
    scene = described_shiny(
        name, "path" if name in ("polished floor", "satin floor") else "ptracer"
    )
    theirs = np.array(mi.render(mi.load_dict(scene), spp=64))[..., 0]
    away = direct <= 0.3 * indirect + 1e-3 * indirect.mean()
    ours, theirs = (cv2.blur(each * away, (7, 7)) for each in (direct + indirect, theirs))
    total, local = ours.sum() / theirs.sum() - 1, np.abs(ours - theirs).sum() / theirs.sum()
    print(f"{name}: {total:+.1%} in all, and {local:.1%} from place to place")
    assert abs(total) < (0.12 if name == "groove" else 0.06)
    assert local < (0.15 if name == "groove" else 0.1)
