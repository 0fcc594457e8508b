"""The laser's second bounce against Mitsuba 3's path tracer, in absolute radiance."""

import mitsuba as mi
import numpy as np

from stripescan.scenes import load_scene
from stripescan.sim.imaging import optics
from stripescan.sim.imaging.surface import albedo, given_materials
from stripescan.sim.scanner import VirtualScanner

MATT = {"colour": 0.7, "specular": 0}
DIVERGENCE = 0.03  # radians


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


SCENES = {
    "corner": {"room.furniture": [{"size": [0.2, 0.4, 0.4], "position": [0.25, 0.8, 0]}]},
    "shadowed corner": {"room.furniture": [{"size": [0.2, 0.1, 0.08], "position": [0, 0.8, 0]}]},
    "polished floor": {"surface.material.floor": metal(0.05)},
    "satin floor": {"surface.material.floor": metal(0.3)},
    "stripe on a polished floor": {"surface.material.floor": metal(0.1), "laser.tilt": [-30, -30]},
    "groove": {"room.furniture": groove(metal(0.35))},
    "cylinder": {"room.furniture": cylinder({"material": metal(0.3)}), "laser.tilt": [-24, -24]},
}


def shot_of(name, size=(160, 120), **more):
    keys = {
        "laser": {"position": [0, 0, 0.5], "lines": 1, "tilt": [-19, -19], "fan": 50},
        "camera": {"size": size, "position": [0.05, 0, 0.25], "pitch": -10, "fov": 45},
        "room": {"wall": 1, "width": 3, "height": 2},
        "surface": {
            "second_bounce": True,
            "material": dict.fromkeys(("wall", "floor", "things"), MATT),
        },
        "subject": {"labels": ["nobody"]},
    }
    changes = {"laser.divergence_mrad": 1000 * DIVERGENCE, "laser.waist_mm": 0.001}
    return VirtualScanner(load_scene(keys, changes | SCENES[name] | more)).shot(0)


def radiance(shot, electrons):
    """For a laser of 1 W."""
    camera = shot.rig.camera
    return electrons * camera.focal[0] ** 2 / optics.laser_electrons(shot.settings, camera)


def described(shot, integrator="path"):
    """A shot's room, laser and camera. Its materials are matt or metal."""
    settings, camera, place = shot.settings, shot.rig.camera, mi.ScalarTransform4f
    half, sigma = np.radians(settings.laser.fan / 2), settings.laser.divergence_mrad / 4000
    x = ((np.arange(2048) + 0.5) / 1024 - 1) * np.tan(half)
    rows = int(4.5 * sigma / np.tan(half) * 1024) + 1
    x, y = np.meshgrid(x, x[1024 - rows : 1024 + rows])
    across = np.exp(-0.5 * (y / np.hypot(1, x) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
    slide = across / (2 * half) / (1 + x * x) ** 1.5  # irradiance 1 m ahead
    slide /= np.pi  # by which Mitsuba's projector multiplies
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
            "irradiance": {"type": "bitmap", "raw": True, "bitmap": mi.Bitmap(slide.astype("f4"))},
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
