"""From stripe centres to people, with NumPy, OpenCV and ONNX Runtime, and none of stripescan.

    python examples/onnx_people.py MODEL.zip RIG.toml CENTRES.csv [EMPTY_ROOM.csv]

RIG is a rig file or a capture's `capture.toml`. A CSV file starts with the columns frame, stripe,
u and v, and frame N shows line N. docs/guide/onnx.md describes each step.
"""

import json
import sys
import tomllib
import zipfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime

ANGLE = 0.0075  # radians between the samples of a stripe
PILLAR, SLICES = 0.125, 15  # the detector's cell, in metres, and its slices of height
SIZE, CELL = 32, 0.075  # the pose network's crop
STATIC, MOVED = -1, 1

Array = np.ndarray


def read_points(rig: dict[str, Any], centres: str, empty: str | None) -> tuple[Array, Array]:
    """Points (N, 3) in the world, and for each `STATIC`, `MOVED`, or 0 without an empty room."""
    camera, sheets = rig["camera"], rig["sheets"]
    if any(sheet.get("cone") for sheet in sheets):
        sys.exit("this example takes only flat sheets of light")
    eye, rotation = np.array(camera["position"]), np.array(camera["rotation"])
    origins, normals = (np.array([sheet[key] for sheet in sheets]) for key in ("origin", "normal"))
    right, down, _ = np.abs(np.cross([s["forward"] for s in sheets], normals) @ rotation.T).sum(0)
    along, across = (1, 0) if down > right else (0, 1)

    def table(path: str) -> Array:
        rows = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 2, 3), ndmin=2)
        found = np.full((len(sheets), camera["size"][along]), np.nan)
        found[rows[:, 0].astype(int), rows[:, 1 + along].round().astype(int)] = rows[:, 1 + across]
        return found

    centres, step = table(centres), max(round(ANGLE * camera["focal"][along]), 1)
    line, column = np.nonzero(np.isfinite(centres[:, ::step]))
    column *= step
    if not len(line):
        sys.exit("there are no stripe centres")
    change = np.zeros(len(line))
    if empty:
        room = np.pad(table(empty), ((0, 0), (1, 1)), constant_values=np.nan)
        parallax = camera["focal"][across] * np.median((origins - eye) @ rotation[across])
        gaps = np.abs([room[line, column + n] - centres[line, column] for n in range(3)])
        change = np.where((gaps < max(0.0035 * abs(parallax), 1)).any(axis=0), STATIC, MOVED)

    pixels = np.column_stack([column, centres[line, column]])[:, [along, across]]
    (fx, fy), (cx, cy) = camera["focal"], camera["centre"]
    matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    flat = cv2.undistortPoints(
        pixels[:, None], matrix, np.array(camera.get("distortion", [0.0] * 5))
    )
    rays = flat[:, 0] @ rotation[:2] + rotation[2]
    depth = ((origins - eye) * normals).sum(axis=1)[line] / (rays * normals[line]).sum(axis=1)
    return (eye + depth[:, None] * rays)[depth > 0], change[depth > 0]


def facing(x: float, y: float) -> Array:
    """The axes right, ahead and up, as rows, of someone who looks along (x, y)."""
    sin, cos = np.array([x, y]) / np.hypot(x, y)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def propose(detector: Any, points: Array, change: Array) -> tuple[Array, Array]:
    """The places (K, 3) that may be a waist, and their logits."""
    corner = np.floor(points[:, :2].min(axis=0) / 0.5 - 0.5) * 0.5
    far = np.ceil(points[:, :2].max(axis=0) / 0.5 + 0.5) * 0.5
    level = np.maximum(np.ceil((points[:, 2] - 0.06) / 0.15), 0).astype(int)
    points, change, level = (each[level < SLICES] for each in (points, change, level))
    column, row = ((points[:, :2] - corner) // PILLAR).astype(int).T
    reach = np.hypot(points[:, 0], points[:, 1])
    grid = np.zeros((*((far - corner) / PILLAR).astype(int)[::-1], 2 * SLICES + 2), np.float32)
    np.add.at(
        grid, (row, column, level + SLICES * (change == STATIC)), (reach + 1) * ANGLE / PILLAR
    )
    grid = grid.clip(max=1)
    grid[row[change == MOVED], column[change == MOVED], -2] = 1
    grid[row, column, -1] = reach / 8

    found = detector.run(None, {"input": grid[None]})[0][0]
    heat = found[..., 0].copy()
    row, column = np.nonzero((heat > -2.6) & (heat == cv2.dilate(heat, np.ones((3, 3)))))
    best = np.argsort(-heat[row, column])[:16]
    centres = found[row, column, 1:].astype(float)
    centres[:, :2] += corner + PILLAR * (np.column_stack([column, row]) + 0.5)
    return centres[best], heat[row, column][best]


def crop(points: Array, change: Array, centre: Array, axes: Array, eye_height: float) -> Array:
    """The nearest surface about `centre`, as the camera sees it."""
    near = np.hypot(*(points - centre)[:, :2].T) < 1.3
    x, y, z = axes @ (points[near] - centre).T
    pitch = np.arctan2(eye_height - centre[2], np.hypot(*centre[:2]))
    up, depth = z * np.cos(pitch) + y * np.sin(pitch), y * np.cos(pitch) - z * np.sin(pitch)
    cells = SIZE // 2 + np.floor(np.column_stack([-up, x]) / CELL).astype(int)
    values = np.column_stack([np.ones(len(x)), x, y, z, z + centre[2], depth, change[near]])
    inside = ((cells >= 0) & (cells < SIZE)).all(axis=1)
    cells, values, depth = cells[inside] @ (SIZE, 1), values[inside], depth[inside]
    front, image = np.full(SIZE * SIZE, np.inf), np.zeros((SIZE * SIZE, 7))
    np.minimum.at(front, cells, depth)
    seen = depth < front[cells] + 0.1
    np.add.at(image, cells[seen], values[seen])
    return (image / image[:, :1].clip(min=1)).reshape(SIZE, SIZE, 7)


def find_people(model: str, rig_file: str, centres: str, empty: str | None = None) -> list[Any]:
    """Everyone in a scan, with the most visible first."""
    with zipfile.ZipFile(model) as files:
        detector, pose = (
            onnxruntime.InferenceSession(files.read(name), providers=["CPUExecutionProvider"])
            for name in ("detector.onnx", "pose.onnx")
        )
        names = json.loads(files.read("names.json"))
        threshold = np.load(files.open("thresholds.npy"))[int(bool(empty))]
        temperature = np.load(files.open("temperature.npy"))
    if "adapted" in names:
        sys.exit("this example does not run the head of an adapted model")
    joints = names["joints"]
    other = {"left": "right", "right": "left"}
    mirror = [joints.index("_".join(other.get(w, w) for w in name.split("_"))) for name in joints]

    # The networks' frame is on the floor beneath the camera, and looks where it does.
    tables = tomllib.loads(Path(rig_file).read_text(encoding="utf-8"))
    rig = tables.get("rig", tables)
    x, y, eye_height = rig["camera"]["position"]
    origin, frame = np.array([x, y, 0]), facing(*rig["camera"]["rotation"][2][:2])
    points, change = read_points(rig, centres, empty)
    points = (points - origin) @ frame.T
    keep = (np.abs(points[:, :2]) < 12).all(axis=1) & (points[:, 2] > -0.3) & (points[:, 2] < 2.6)
    points, change = points[keep], change[keep]

    def look(centre: Array, mirrored: bool) -> dict[str, Array]:
        axes = facing(*centre[:2]) * [[-1 if mirrored else 1], [1], [1]]
        image = crop(points, change, centre, axes, eye_height).astype(np.float32)
        wanted = ["joints", "person", "visible", "postures", "supports"]
        found = {
            k: v[0] for k, v in zip(wanted, pose.run(wanted, {"input": image[None]}), strict=True)
        }
        placed = found["joints"][mirror if mirrored else slice(None)] @ axes + centre
        return found | {"joints": placed}

    candidates, kept = [], []
    for centre, logit in zip(*propose(detector, points, change), strict=True):
        first, logit = look(centre, False), logit / 2
        if first["person"][0] + logit > threshold - 1:
            second = look(first["joints"][joints.index("waist")], True)
            both = {key: (first[key] + second[key]) / 2 for key in first}
            candidates.append(both | {"person": both["person"][0] + logit})
    for each in sorted(candidates, key=lambda each: -each["person"]):
        waists = (np.linalg.norm((each["joints"] - k["joints"])[1]) for k in kept)
        if each["person"] > threshold and all(apart > 0.5 for apart in waists):
            kept.append(each)

    people = []
    for each in sorted(kept, key=lambda each: -each["visible"][0]):
        odds = np.exp((each["postures"] - each["postures"].max()) / temperature)
        confidence, placed = float(1 / odds.sum()), each["joints"] @ frame + origin
        people.append(
            {
                "label": names["postures"][odds.argmax()] if confidence >= 0.3 else "unknown",
                "confidence": confidence / (1 + np.exp(-1.2 - 0.7 * (each["person"] - threshold))),
                "position": placed[0, :2].tolist(),
                "support": names["supports"][each["supports"].argmax()],
                "joints": dict(zip(joints, placed.tolist(), strict=True)),
            }
        )
    return people


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    print(json.dumps(find_people(*sys.argv[1:])))
