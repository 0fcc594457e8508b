"""Draw the picture in the README: a room, its stripes, and the people whom `default` finds.

python examples/picture.py scans.jpg

A number after the name is the seed.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

import stripescan as ss
from stripescan.core import BONES, encode_image, viewable

ROOM = {
    "look": {"shadow_px": 2, "rays": 4},
    "room.interior.kind": "living_room",
    "room.interior.size": [4.6, 4.6],
    "room.interior.moved": 0,
    "room.lamp": "led",
    "mounting.height": 1.5,
    "mounting.baseline": 0.5,
    "camera.fov": 90,
    "crowd": {"count": 3, "in_view": 1, "together": 0},
    "subject.labels": ["sitting", "sitting", "walking", "one_arm_up", "standing"],
    "subject.sway": 0,
}
SIZE, GREEN, WHITE = (800, 600), (60, 255, 120), (255, 255, 255)


def write(picture: np.ndarray, text: str, x: float, y: int, colour: tuple = WHITE) -> None:
    """Text on a dark plate, with the middle of its baseline at (x, y)."""
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.75, 2)
    left = int(np.clip(x - width / 2, 8, SIZE[0] - width - 8))
    cv2.rectangle(picture, (left - 7, y - height - 7), (left + width + 7, y + 9), (20, 20, 20), -1)
    cv2.putText(picture, text, (left, y), cv2.FONT_HERSHEY_SIMPLEX, 0.75, colour, 2, cv2.LINE_AA)


seed = int(sys.argv[2]) if sys.argv[2:] else 1
scene = ss.load_scene("home", ROOM)
capture = ss.VirtualScanner(scene, seed).capture()
people = ss.Recognizer.load("default").recognize(capture).people

# The rig's infrared is invisible, so on the left it is painted red over a colour view.
finer = ss.load_scene(scene, {"camera.size": SIZE, "room.antialiasing": 4})
view = ss.VirtualScanner(finer, seed).shot(0)
light = view.room_light()
colour = 255 * (0.85 * light / np.quantile(light, 0.98)).clip(0, 1) ** (1 / 2.2)
stripes = cv2.resize(cv2.subtract(capture.frames.max(axis=0), capture.off), SIZE)
stripes = (stripes - np.quantile(stripes, 0.5)) / np.quantile(stripes, 0.95)
cover = 0.65 * stripes.clip(0, 1)[..., None]
left = ((1 - cover) * colour + cover * (255, 20, 20)).astype(np.uint8)
write(left, "A simulated room; the infrared stripes shown in red", SIZE[0] / 2, SIZE[1] - 20)

frames = cv2.resize(viewable(capture.frames.max(axis=0)), SIZE, interpolation=cv2.INTER_CUBIC)
black, white = np.quantile(frames, [0.01, 0.995])
right = (255 * ((frames - black) / (white - black)).clip(0, 1) ** 0.7).astype(np.uint8)
for person in people:
    joints = view.rig.camera.project(person.skeleton).round().astype(np.int32)
    cv2.polylines(right, list(joints[np.array(BONES)]), False, GREEN, 3, cv2.LINE_AA)
    write(right, person.label, joints[:, 0].mean(), max(int(joints[:, 1].min()) - 20, 26), GREEN)
write(right, "What the scanner sees, and the people found", SIZE[0] / 2, SIZE[1] - 20)

picture = np.hstack([left, np.full((SIZE[1], 8, 3), 255, np.uint8), right])
Path(sys.argv[1]).write_bytes(encode_image(picture, ".jpg", cv2.IMWRITE_JPEG_QUALITY, 70))
print(f"Class {ss.assess(scene).laser_class}. Found:", *(each.summary for each in people), sep="\n")
print("Truly:", *(each.subject.label for each in view.people))
