"""The `[hardware]` table that a design implies, until a builder says otherwise."""

from typing import Any

from ...core.errors import InputError
from ...scenes.geometry import build_rig
from ...scenes.schema.settings import Settings

HOME_STEPS = 2
"""From the tilting mirror's home switch to the first line."""


def check_stepped(design: Settings, name: object, job: str) -> None:
    """Refuse a design whose lines are not drawn one at a time by one motor, before one camera."""
    laser = design.laser
    if design.rig:
        raise InputError(f"{name}: {job} needs the design, and not a scene with a rig file")
    if laser.mechanism == "projector" or (laser.mechanism == "mirrors" and not laser.step_deg):
        raise InputError(f"{name}: {job} needs a laser that moves in steps, as in lobby or thesis")
    if laser.lines < 2 or laser.tilt[0] == laser.tilt[1]:
        raise InputError(f"{name}: {job} needs two lines or more")
    build_rig(design).check_plain(f"{name}: {job}")


def line_tilts(design: Settings) -> list[float]:
    """Each line's degrees above the axis of the laser's head."""
    laser = design.laser
    if laser.mechanism == "mirrors":
        return [sheet.cone for sheet in build_rig(design).sheets]
    first, last = laser.tilt
    pitch = (last - first) / (laser.lines - (laser.spacing == "ends"))
    return [first + pitch * (n + (laser.spacing == "bands") / 2) for n in range(laser.lines)]


def mirror_step(design: Settings) -> float:
    """The degrees that one motor step turns the beam, which is twice what it turns the mirror."""
    return 2 * design.laser.step_deg / design.laser.gear


def wiring(design: Settings, port: str, source: int | str) -> dict[str, Any]:
    """A GRBL axis counts degrees of tilt, and a mirror starts `HOME_STEPS` from its switch."""
    laser, sensor, tilts = design.laser, design.sensor, line_tilts(design)
    camera = {"source": source, "colour": sensor.colour, "exposure_ms": sensor.exposure_ms}
    camera["frame_rate"] = 1 / sensor.period
    if laser.mechanism != "mirrors":
        ends = [round(tilts[0], 4), round(tilts[-1], 4)]
        return {"camera": camera, "grbl": {"port": port, "positions": ends}}
    steps = [HOME_STEPS + round(abs(tilt - tilts[0]) / mirror_step(design)) for tilt in tilts]
    mirrors = {"port": port, "positions": steps, "turns_per_second": laser.turns_per_second}
    return {"camera": camera, "mirrors": mirrors}
