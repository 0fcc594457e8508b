"""One camera of a rig, with its lasers and the stage, as a file for OpenCV or ROS."""

from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
import yaml

from ...core.errors import InputError
from ...core.io.files import writing
from ...core.io.signatures import Kind
from ...core.rig import Camera, Rig
from .cameras import ROS_MODELS

Target = Literal["opencv", "ros"]
_SUFFIXES = {"opencv": (".yml", ".yaml", ".xml", ".json"), "ros": (".yaml", ".yml")}


def export_rig(
    rig: Rig, path: str | Path, target: Target = "opencv", camera: int = 0, force: bool = False
) -> None:
    """Write OpenCV's YAML, XML or JSON, as the suffix says, or ROS's `camera_info` YAML."""
    path, suffixes = Path(path), _SUFFIXES[target]
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: a file for {target} must end in {', '.join(suffixes)}")
    if not 0 <= camera < len(rig.cameras):
        raise InputError(f"--camera must be from 0 to {len(rig.cameras) - 1} for this rig")
    head = rig.head(camera)
    keys = {"written_by": "stripescan export-rig"} | _lens(head.camera)
    if target == "ros":
        text = _ros_text(keys | _ros_keys(head.camera, f"camera{camera}") | _scanner(head, rig))
    else:
        text = _opencv_text(keys | _scanner(head, rig), path.suffix.lower())
    with writing(path, force, kind=Kind.CALIBRATION) as draft:
        draft.write_text(text, encoding="utf-8")


def _lens(camera: Camera) -> dict[str, Any]:
    return {
        "image_width": camera.size[0],
        "image_height": camera.size[1],
        "camera_matrix": camera.matrix,
        "distortion_coefficients": camera.coefficients[None],
    } | ({"mirrored": 1} if camera.mirrored else {})


def _ros_keys(camera: Camera, name: str) -> dict[str, Any]:
    models = {count: model for model, count in ROS_MODELS.items()}
    if not (model := models.get(len(camera.coefficients))):
        raise InputError("ROS has no model of a tilted sensor or a thin prism; use --to opencv")
    return {
        "camera_name": name,
        "distortion_model": model,
        "rectification_matrix": np.eye(3),
        "projection_matrix": camera.matrix @ np.eye(3, 4),
    }


def _scanner(head: Rig, rig: Rig) -> dict[str, Any]:
    """Keys of our own, which both programs pass over."""
    rotation = np.array(head.camera.rotation, float)
    origins = head.camera.local(head.origins)
    _, normals, forwards = np.moveaxis(head.axes @ rotation.T, 1, 0)
    angles = np.array([(sheet.fan, sheet.cone) for sheet in head.sheets])
    planes = np.column_stack([normals, np.vecdot(normals, origins)])
    keys = {
        "length_unit": "m",
        "rotation_matrix": rotation,
        "translation_vector": -rotation @ np.reshape(head.camera.position, (3, 1)),
        "floor": int(rig.floor),
        # Under another name, so that no program takes a cone for a plane.
        "laser_cone_bases" if angles[:, 1].any() else "laser_planes": planes,
        "laser_fans": np.hstack([origins, forwards, angles]),
    }
    for key, value in rig.stage.model_dump(exclude_none=True).items() if rig.stage else ():
        keys[f"stage_{key}"] = np.array([value], float).T if isinstance(value, tuple) else value
    return keys


def _opencv_text(keys: dict[str, Any], suffix: str) -> str:
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for key, value in keys.items():
        storage.write(key, value)
    return storage.releaseAndGetString()


def _ros_text(keys: dict[str, Any]) -> str:
    """ROS needs neither the header nor `dt`, but with them OpenCV can read the file too."""

    def stored(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value
        rows, columns = value.shape
        return {"rows": rows, "cols": columns, "dt": "d", "data": value.ravel().tolist()}

    tables = {key: stored(value) for key, value in keys.items()}
    layout = {"sort_keys": False, "default_flow_style": None, "width": 2**30}
    return yaml.safe_dump(tables, version=(1, 1), **layout)
