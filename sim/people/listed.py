"""Placing the people whom a scene lists."""

from collections.abc import Callable, Sequence

import numpy as np

from ...core.errors import InputError
from ...core.validation import suggestion
from ...scenes.schema.subjects.crowd import PersonSettings
from ..rooms.interior.joinery import pick
from ..rooms.obstacles import BODIES, WALLS
from ..rooms.plan import Bed, FloorPlan
from .crowd import Field, add_anywhere
from .figures import Actor, Figure
from .furniture import Rest, rests_on, suited
from .stage import Stage, focus

_TRIES = 40


def add_listed(
    stage: Stage,
    entry: Callable[[], PersonSettings],
    someone: Actor | Figure,
    names: Sequence[str | None],
    field: Field,
) -> str | None:
    """Add someone where an `entry` says, which is asked for anew at each try.

    `names` are those of the people before. The result is why there was no room, if there was none.
    """
    cause = None
    for _ in range(_TRIES):
        person = entry()
        if (cause := _try(stage, person, someone, names, field)) is None:
            if person.blanket:
                stage.cover()
            break
    return cause


def describe(plan: FloorPlan, listed: int, owner: int) -> str:
    """What a user calls the owner of a solid. The first `listed` items are the scene's own."""
    if owner in (WALLS, BODIES):
        return "a wall or the ceiling" if owner == WALLS else "another person"
    kind = plan.items[owner].kind
    return f"room.furniture[{owner}], a {kind}" if owner < listed else f"the room's {kind}"


def _try(
    stage: Stage,
    person: PersonSettings,
    someone: Actor | Figure,
    names: Sequence[str | None],
    field: Field,
) -> str | None:
    rng, label = stage.rng, person.label or "standing"
    if person.on is not None:
        bearer = pick(rng, _items(stage, person.on, ()))
        cause = f"does not fit on {describe(stage.plan, stage.listed, bearer)}"
        return None if _put_on(stage, person, someone, rests_on(stage.plan, bearer)) else cause
    if person.position:
        figure = stage.figure(someone, label)
        places = np.array([(*person.position, person.yaw or 0)], float)
        if stage.put(figure, places):
            return None
        x, y, _ = person.position
        inside = describe(stage.plan, stage.listed, stage.blocker(figure, places))
        return f"at ({x:g}, {y:g}) would be inside {inside}; move them, or give `on` or `beside`"
    if person.beside is None:
        found = add_anywhere(stage, someone, label, field, 0, person.yaw)
        return None if found else f"finds no place for {label} in the rig's view; give a position"
    if person.beside in names:
        target = focus(stage.placed[names.index(person.beside)])
    else:
        target = stage.plan.items[pick(rng, _items(stage, person.beside, names))].position[:2]
    found = stage.put_beside(stage.figure(someone, label), target, 0.2 * rng.random(), person.yaw)
    return None if found else f"finds no room beside {person.beside}"


def _put_on(
    stage: Stage, person: PersonSettings, someone: Actor | Figure, rests: list[Rest]
) -> bool:
    is_bed = any(rest.surface.support == "bed" for rest in rests)
    label = person.label or ("lying" if is_bed else "sitting")
    rests = suited(rests, lying=person.is_rigid or not stage.is_seated(label))
    if rests and (yaw := person.yaw) is not None and not person.is_rigid:
        gaps = [abs((rest.surface.yaw - yaw + 180) % 360 - 180) for rest in rests]
        rests = [rest for rest, gap in zip(rests, gaps, strict=True) if gap < min(gaps) + 1]
    if not rests:
        return False
    rest = pick(stage.rng, rests)
    if isinstance(someone, Actor):
        return stage.rest(someone, label, rest)
    assert isinstance(rest.surface, Bed)
    lengthways = 90 if np.ptp(someone.spheres[:, 0]) > np.ptp(someone.spheres[:, 1]) else 0
    return stage.lay(
        someone, rest, lengthways if person.yaw is None else person.yaw - rest.surface.yaw
    )


def _items(stage: Stage, reference: str | int, names: Sequence[str | None]) -> list[int]:
    """The numbers of the items that a kind or a number means."""
    if isinstance(reference, int):
        return [reference]
    kinds = [item.kind for item in stage.plan.items]
    if reference not in kinds:
        known = sorted({*kinds, *filter(None, names)})
        hint = suggestion(reference, known) if known else "it has no furniture"
        raise InputError(f"there is no {reference} in the room; {hint}")
    return [number for number, kind in enumerate(kinds) if kind == reference]
