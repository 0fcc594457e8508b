"""An assessment in sentences, for the terminal, the page and the studio."""

import re

from .figures import DesignFigures
from .precision import MOST_LUX

DISCLAIMER = "An estimate certifies nothing: have a real scanner measured before it is used."
LAMPS = {
    "flat": "white light",
    "led": "LED light",
    "halogen": "halogen light",
    "daylight": "daylight",
}
_ENTERS = {
    "planes": "the brightest stretch of one line",
    "projector": "the lines that cross it where they are densest",
    "mirrors": "the beam of a stalled mirror",
}


def conclusion(found: DesignFigures) -> str:
    """Whether it may be built, and what it will miss."""
    if found.laser_class == "1":
        verdict = "It can be built: the laser is Class 1 by estimate."
    else:
        verdict = (
            f"Do not point it at people: the laser is Class {found.laser_class} by "
            f"estimate, and Class 1 only up to {found.most_power_mw:g} mW."
        )
    if found.settings.room.bench and not found.usual:
        return f"{verdict} The bench has no subject on which to measure its depth error."
    if found.surface:
        sight = f"It would scan {percent(found.surface.covered)} of its subject's surface"
    elif not found.maps["standing"].area:
        return f"{verdict} There is no floor for a person to stand on."
    else:
        standing, lying = map(percent, found.coverage.values())
        sight = f"It would see a standing person on {standing} of the free floor"
        sight += f" and a lying one on {lying}"
    if not (usual := found.usual) or found.lost_lux is None:
        return f"{verdict} {sight}."
    at = f"at {usual.distance_m:g} m"
    if usual.depth_error_mm is None:
        return f"{verdict} {sight}; {at} its stripes are lost even in the room's own light."
    most = f"up to {lux(found.lost_lux)}" if found.lost_lux < MOST_LUX else "any amount"
    light = f"in {most} of {LAMPS[found.settings.room.lamp]}"
    depth = f"its depth error is {millimetres(usual.depth_error_mm)}"
    return f"{verdict} {sight}; {at} {depth}, and it finds stripes {light}."


def decider(found: DesignFigures) -> str:
    """What decides the laser class."""
    hazard = found.hazard
    if hazard.is_aided:
        stop, power = "binoculars of 50 mm at 2 m collect", hazard.telescope_mw
    else:
        stop, power = "a 7 mm pupil at 100 mm collects", hazard.pupil_mw
    count, enters = len(found.rig.lasers), _ENTERS[hazard.mechanism]
    lasers = f"the {hazard.power_mw:.4g} mW laser"
    if count > 1:
        lasers = f"{'both' if count == 2 else f'all {count}'} lasers of {hazard.power_mw:.4g} mW"
        enters += ", and as much of the other lasers as could reach it"
    return (
        f"With {lasers} stuck on and still, {stop} {power:.3g} mW: "
        f"{enters}. At {hazard.wavelength_nm:.0f} nm, Class 1 allows "
        f"{hazard.limit_mw:.3g} mW, which holds the laser to {found.most_power_mw:g} mW."
    )


def as_text(found: DesignFigures) -> str:
    """What the command prints."""
    lines = [conclusion(found), "", decider(found)]
    lines.append(f"A scan takes {found.scan_time_s:.3g} s.")
    if found.surface and found.surface.spacing_mm is not None:
        gap, error = map(millimetres, (found.surface.spacing_mm, found.surface.stage_error_mm))
        lines.append(f"Its steps are up to {gap} apart. Runout and the encoder add {error} RMS.")
    if found.by_distance:
        lines += ["", "distance  depth error  found  stripes lost at"]
    for reach, level in zip(found.by_distance, found.lost_lux_by_distance, strict=True):
        error, share = millimetres(reach.depth_error_mm), percent(reach.found)
        lines.append(f"{reach.distance_m:6g} m{error:>13}{share:>7}{lux(level):>17}")
    if found.usual and found.lost_lux_by_lamp:
        lines += [
            "",
            f"{f'lost at {found.usual.distance_m:g} m in':15}   usual clothes   black clothes",
        ]
    for lamp, levels in found.lost_lux_by_lamp.items():
        lines.append(f"{LAMPS[lamp]:15}{lux(levels['usual']):>16}{lux(levels['black']):>16}")
    return "\n".join([*lines, "", DISCLAIMER])


def unbroken(text: str) -> str:
    """For a page: with each number tied to its unit."""
    return re.sub(r"(?<=\d) (?=(%|(m|mm|mW|nm|lux)\b))|(?<=Class) ", "\N{NO-BREAK SPACE}", text)


def percent(share: float) -> str:
    return f"{100 * share:.0f} %"


def millimetres(error: float | None) -> str:
    return "–" if error is None else f"{float(f'{error:.2g}'):g} mm"


def lux(level: float | None) -> str:
    if level is None:
        return "–"
    return f"{'> ' * (level >= MOST_LUX)}{level:,.0f} lux"
