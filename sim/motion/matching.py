"""Finding our joints in someone else's skeleton, by their names and by its hierarchy."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import InputError
from ...core.validation import suggestion
from ...scenes.schema.subjects.motion import JointNames
from ..bodies.skeleton import SIDES

ARM, LEG = ("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle")
LIMBS = tuple(tuple(f"{side}_{name}" for name in limb) for limb in (ARM, LEG) for side in SIDES)
"""The joints that a skeleton must have."""

# The surest name comes first. "shoulder" is not among them, as it so often means the collar.
_USUAL = {
    "neck": "neck lowerneck",
    "head": "head",
    "shoulder": "upperarm uparm armupper humerus shldr shldrbend arm",
    "elbow": "forearm forearmbend lowerarm lowarm armlower elbow radius",
    "wrist": "wrist hand",
    "hip": "upleg upperleg legupper thigh thighbend femur hip",
    "knee": "knee shin calf lowerleg lowleg leglower tibia leg",
    "ankle": "ankle foot",
}
_FILLER = {"def", "j", "jnt", "joint", "bone", "c", "m"}


@dataclass(frozen=True, eq=False)
class Tree:
    """A skeleton as its file has it. Parents come first, and a mere end point has no name."""

    names: Sequence[str]
    parents: Sequence[int]
    places: FloatArray
    """(N, 3), at rest."""

    def lineage(self, node: int) -> list[int]:
        """The nodes from the root down to `node`."""
        line = []
        while node >= 0:
            line.append(node)
            node = self.parents[node]
        return line[::-1]

    def shared(self, *nodes: int) -> list[int]:
        """The lineage of the nodes' last common ancestor."""
        lines = zip(*map(self.lineage, nodes), strict=False)
        return [step[0] for step in lines if len(set(step)) == 1]

    def lengths(self, line: Sequence[int]) -> FloatArray:
        """The distance from each node of `line` to the next."""
        return np.linalg.norm(np.diff(self.places[list(line)], axis=0), axis=1)

    def children(self, node: int) -> list[int]:
        """Those that are joints, and not end points."""
        return [n for n, parent in enumerate(self.parents) if parent == node and self.names[n]]


def match_joints(tree: Tree, given: JointNames, source: object) -> dict[str, int]:
    """The node of each of our joints that `tree` has: at least `LIMBS`, the pelvis and the chest.

    What is `given` comes first, then usual names, and then the shape of the tree.
    """
    chosen = _given(tree, given, source)
    named, shaped = _by_name(tree), _by_shape(tree)
    found = {key: named[key] for key in ("neck", "head") if key in named}
    if "head" in shaped:
        found.setdefault("head", shaped["head"])
    for shoulder, elbow, _ in LIMBS[:2]:
        if elbow in named | chosen:
            named.setdefault(shoulder, tree.parents[(named | chosen)[elbow]])
    missing = []
    for limb in LIMBS:
        options = [named | chosen, shaped | named | chosen, shaped | chosen]
        nodes = ([option.get(joint, -1) for joint in limb] for option in options)
        sound = next((n for n in nodes if _is_limb(tree, n) and not {*n} & {*found.values()}), None)
        if sound:
            found |= zip(limb, sound, strict=True)
        else:
            missing += [joint for joint in limb if joint not in options[0]] or limb
    if not missing and not tree.shared(*(found[limb[0]] for limb in LIMBS)):
        raise InputError(f"{source}: the arms and the legs do not hang from one root joint")
    if missing:
        used = {*found.values(), *named.values(), *chosen.values()}
        spare = [name for node, name in enumerate(tree.names) if name and node not in used]
        listed = ", ".join(spare[:60]) + (" and more" if len(spare) > 60 else "")
        raise InputError(
            f"{source}: no joint was matched to {', '.join(missing)}. "
            f"Unmapped joints in the file: {listed or 'none'}. Map them in the scene's "
            f'[subject.joint_names], or with --set subject.joint_names.{missing[0]}="NAME"'
        )
    return _completed(tree, found | chosen)


def _given(tree: Tree, given: JointNames, source: object) -> dict[str, int]:
    nodes = {}
    for joint, name in given:
        if name and name not in tree.names:
            hint = suggestion(name, list(filter(None, tree.names)))
            raise InputError(f"{source}: subject.joint_names.{joint}: no joint is {name}; {hint}")
        if name:
            nodes[joint] = tree.names.index(name)
    return nodes


def _words(name: str) -> list[str]:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", re.split("[:|]", name)[-1])
    return [word.lower() for word in words]


def _read_name(name: str, filler: Collection[str] = ()) -> tuple[str, str]:
    """The side, if any, and the rest: "rig:LeftUpLeg", "lUpLeg" and "upleg.L" are all alike."""
    text = " ".join(word for word in _words(name) if word not in filler)
    for side in SIDES:
        rest, count = re.subn(rf"{side}|\b{side[0]}\b", "", text)
        if count:
            return side, rest.replace(" ", "")
    return "", text.replace(" ", "")


def _by_name(tree: Tree) -> dict[str, int]:
    # A word that nearly every name has is the rig's own, such as "Bip01" or "Character1".
    counts = Counter(word for name in tree.names for word in set(_words(name)))
    most = 0.75 * sum(map(bool, tree.names))
    filler = _FILLER | {word for word, count in counts.items() if count > most}
    first: dict[tuple[str, str], int] = {}
    for node, name in enumerate(tree.names):
        side, rest = _read_name(name, filler)
        first.setdefault((side, rest), node)
        if not side and rest[:1] in ("l", "r"):  # as in "lfemur"
            first.setdefault((SIDES[rest[0] == "r"], rest[1:]), node)
    found = {}
    for joint, usual in _USUAL.items():
        for side in SIDES if joint in ARM + LEG else ("",):
            if nodes := [first[side, word] for word in usual.split() if (side, word) in first]:
                found[f"{side}_{joint}".lstrip("_")] = nodes[0]
    return found


def _by_shape(tree: Tree) -> dict[str, int]:
    """The limbs and the head, as the five longest branches; nothing if there are not five."""
    tips = _extremities(tree)
    if len(tips) < 5:
        return {}
    upper = max(combinations(tips, 3), key=lambda three: len(tree.shared(*three)))
    fork = len(tree.shared(*upper))
    head, *hands = sorted(upper, key=lambda tip: tree.lengths(tree.lineage(tip)[fork - 1 :]).sum())
    feet = [tip for tip in tips if tip not in upper]
    arms, legs = ([_long_bones(tree, tip, ends) for tip in ends] for ends in (hands, feet))
    if fork <= len(tree.shared(*tips)) or not (_are_twins(tree, arms) and _are_twins(tree, legs)):
        return {}
    # The toes show which way is forward. Without them, left is +X, as it is in most files.
    up = tree.places[head] - tree.places[[leg[2] for leg in legs]].mean(axis=0)
    ahead = sum(tree.places[tip] - tree.places[leg[2]] for tip, leg in zip(feet, legs, strict=True))
    left = np.cross(up, ahead) + np.array([0.01 * (up @ up), 0, 0])
    skull = [node for node in tree.lineage(head)[fork:] if tree.names[node]]
    # Of a head's children, such as eyes, there are several.
    found = (
        {"head": next((n for n in skull if len(tree.children(n)) != 1), skull[-1])} if skull else {}
    )
    for both, joints in ((arms, LIMBS[:2]), (legs, LIMBS[2:])):
        sides = [{_read_name(tree.names[node])[0] for node in limb} for limb in both]
        swap = (tree.places[both[0][0]] - tree.places[both[1][0]]) @ left < 0
        if ("left" in sides[0]) != ("left" in sides[1]):
            swap = "left" in sides[1]
        for limb, names in zip(both[::-1] if swap else both, joints, strict=True):
            found |= zip(names, limb, strict=True)
    return found


def _extremities(tree: Tree) -> list[int]:
    """Up to five tips, each the one that adds the most bone to those before it."""
    tips: list[int] = []
    covered: set[int] = set()
    for _ in range(5):
        reach = np.zeros(len(tree.parents))
        for node, parent in enumerate(tree.parents):
            if parent >= 0 and node not in covered:
                reach[node] = reach[parent] + tree.lengths([parent, node])[0]
        if not reach.any():
            break
        tips.append(int(reach.argmax()))
        covered.update(tree.lineage(tips[-1]))
    return tips


def _long_bones(tree: Tree, tip: int, both: Sequence[int]) -> list[int]:
    """The three joints that bound the two long bones of the limb that ends at `tip`."""
    line = tree.lineage(tip)[len(tree.shared(*both)) :]
    lengths = tree.lengths(line)
    if len(lengths) < 2:
        return []
    # A collar bone can be as long as a forearm, so of two like pairs the outer one wins.
    start = int(np.argmax(lengths[:-1] * lengths[1:] * 1.3 ** np.arange(len(lengths) - 1)))
    return line[start : start + 3]


def _are_twins(tree: Tree, limbs: list[list[int]]) -> bool:
    return all(limbs) and np.allclose(*map(tree.lengths, limbs), rtol=0.3, atol=0)


def _is_limb(tree: Tree, nodes: list[int]) -> bool:
    if min(nodes) < 0 or any(a not in tree.lineage(b)[:-1] for a, b in pairwise(nodes)):
        return False
    lengths = tree.lengths(nodes)
    return bool(lengths.max() < 3 * lengths.min())


def _completed(tree: Tree, found: dict[str, int]) -> dict[str, int]:
    """`found`, with the joints that follow from where the limbs join."""
    shoulders, hips = ([found[limb[0]] for limb in both] for both in (LIMBS[:2], LIMBS[2:]))
    trunk = [node for node in tree.shared(*shoulders) if node != found.get("neck")]
    pelvis = found.setdefault("pelvis", tree.shared(*hips)[-1])
    chest = found.setdefault("chest", trunk[-1])
    if spine := [node for node in tree.lineage(chest)[:-1] if node not in tree.lineage(pelvis)]:
        low, high = tree.places[hips].mean(axis=0), tree.places[shoulders].mean(axis=0)
        misses = np.linalg.norm(tree.places[spine] - (0.7 * low + 0.3 * high), axis=1)
        found.setdefault("waist", spine[misses.argmin()])
    if neck := [node for node in tree.lineage(found.get("head", -1))[:-1] if node not in trunk]:
        found.setdefault("neck", neck[0])
    for side, shoulder in zip(SIDES, shoulders, strict=True):
        if tree.parents[shoulder] not in tree.shared(*shoulders):
            found.setdefault(f"{side}_collar", tree.parents[shoulder])
        if toes := tree.children(found[f"{side}_ankle"]):
            found.setdefault(f"{side}_toes", toes[0])
    return found
