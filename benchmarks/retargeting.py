"""Measure retargeted clips against their sources.

    python benchmarks/retargeting.py [--makehuman FILE]

It reads the folders `motion` and `rigged` of the one that STRIPESCAN_DATA names,
and the model that `stripescan import-makehuman` wrote.
"""

import argparse
import os
from pathlib import Path

import numpy as np

from stripescan.core.labels import Part
from stripescan.scenes.schema.subjects.motion import JointNames
from stripescan.scenes.schema.subjects.sources import MakeHumanSettings
from stripescan.scenes.schema.subjects.subject import SubjectSettings
from stripescan.sim.bodies.imported.gltf import gltf_body
from stripescan.sim.bodies.imported.makehuman import draw_makehuman
from stripescan.sim.bodies.rigged import RiggedBody
from stripescan.sim.bodies.shape import build_body
from stripescan.sim.bodies.skeleton import INDEX, turned
from stripescan.sim.meshes.loading import UPRIGHT
from stripescan.sim.motion.binding import unit
from stripescan.sim.motion.bvh import read_bvh
from stripescan.sim.motion.clip import MotionClip
from stripescan.sim.motion.matching import LIMBS, Tree, match_joints
from stripescan.sim.motion.retarget import load_clip

DATA = Path(os.environ.get("STRIPESCAN_DATA", "../shared/data"))
SHAPES = [{"stature": 1.2, "bmi": 38, "sex": 0}, {"stature": 2.05, "bmi": 18, "sex": 1}]
OURS = np.array([[INDEX[joint] for joint in limb] for limb in LIMBS])


def poses(clip: MotionClip, body: RiggedBody) -> list[np.ndarray]:
    """The pose in each frame, with the heading that it has in the file."""
    heading = np.degrees(2 * np.arctan2(*clip.turns[0, 0, 2:].tolist()))
    times = np.arange(len(clip.turns)) * clip.frame_time
    return [turned(clip.at(time, 0, body).pose, heading) for time in times]


def accuracy(makehuman: MakeHumanSettings) -> None:
    rng = np.random.default_rng(0)
    settings = [SubjectSettings(makehuman=makehuman, **shape) for shape in SHAPES]
    bodies = {
        "built-in": [build_body(shape) for shape in SHAPES],
        "MakeHuman": [draw_makehuman(each, rng)[0] for each in settings],
        "glTF": [gltf_body(p, JointNames(), 1.72)[0] for p in (DATA / "rigged").glob("*.glb")],
    }
    average = build_body({"stature": 1.72, "bmi": 23, "sex": 0.5})
    skin = average.mesh
    feet = [skin.faces[skin.parts == part] for part in (Part.LEFT_FOOT, Part.RIGHT_FOOT)]
    print("The worst limb in any frame, in degrees; the feet of an average built-in body, in mm")
    print("clip", *bodies, "lower foot", "other planted foot: median, most", "jump", sep=" | ")
    for path in sorted((DATA / "motion").glob("*.bvh")):
        bvh, clip = read_bvh(path), load_clip(path)
        nodes = match_joints(Tree(bvh.names, bvh.parents, bvh.rest()), JointNames(), path)
        source = bvh.play()[1][:, [[nodes[joint] for joint in limb] for limb in LIMBS]]
        source = source @ UPRIGHT["y"]
        worst = []
        for kind in bodies.values():
            limbs = [[body.locate(pose)[OURS] for pose in poses(clip, body)] for body in kind]
            cosines = (unit(np.diff(limbs, axis=-2)) * unit(np.diff(source, axis=-2))).sum(axis=-1)
            worst.append(f"{np.degrees(np.arccos(min(cosines.min(), 1))):.1f}")

        leg = np.linalg.norm(np.diff(source[0, 2], axis=0), axis=1).sum()
        ankles = source[:, 2:, 2, 2] / leg
        planted = (ankles < np.quantile(ankles, 0.2, axis=0) + 0.015).all(axis=1)[::4]
        heights = (average.posed(pose)[0].vertices[:, 2] for pose in poses(clip, average)[::4])
        soles = 1000 * np.sort([[z[foot].min() for foot in feet] for z in heights])
        other = "-"
        if planted.any():
            other = "{:.0f}, {:.0f}".format(*np.quantile(soles[planted, 1], (0.5, 1)))
        jump = 1000 * max(
            clip.at(t, t, average).shift[2] for t in np.arange(0, clip.duration, 0.01)
        )
        print(path.stem, *worst, f"{soles[:, 0].max():.0f}", other, f"{jump:.0f}", sep=" | ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure motion and imported bodies.")
    parser.add_argument("--makehuman", type=Path, help="the imported model")
    arguments = parser.parse_args()
    accuracy(MakeHumanSettings(file=arguments.makehuman))
