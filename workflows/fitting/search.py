"""The search for a look, by space mapping: solve on a swatch, and correct by drawing the scene."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.io.notices import ignoring
from ...core.progress import Progress, counted, silent
from ...scenes.geometry import build_rig
from ...scenes.scene import Scene, load_scene
from ...scenes.schema.imaging import SensorSettings
from ...scenes.schema.settings import Settings
from ...sim.imaging.camera.tone import linear
from ...sim.scanner import shot_of
from .appearance import Appearance, appearance, mismatch
from .footage import Footage, samples_of
from .parameters import light_keys
from .solver import cost, solve
from .strips import Sample, reach_in
from .swatch import LIGHT, Parameters, Swatch, camera_keys

Drawing = Callable[[Scene], Sequence[Sample]]

_OF_COLOUR = ("chroma_blur_px", "saturation", "red_gain", "blue_gain", "first_leak", "second_leak")
# Effects cost time in every scan. Each is left as the scene has it, unless that looks worse.
_EFFECTS = {
    "halo": ("halo_px", "halo_falloff"),
    "coring": (),
    "sharpen": (),
    "glare": (),
    "ambient": (),
}
_WORTH = 0.03  # the least that an effect must take off the cost
_SCALINGS, _CORRECTIONS = 5, 4
_CLOSE_ENOUGH = 0.04
_PIXELS, _MOST_FRAMES = 3e6, 12  # in one drawing


def render(scene: Scene, seed: int = 0) -> list[Sample]:
    """Some frames of a scene's typical scan, with the stripes that the extractor finds in them."""
    rig = build_rig(scene.typical)
    count = min(max(round(_PIXELS / np.prod(rig.camera.size)), 3), _MOST_FRAMES)
    # Other rigs draw only the frames that are asked for, and a projector's lines share its power.
    if rig.is_plain and rig.lines > count and scene.typical.laser.mechanism != "projector":
        lines = ((np.arange(count) + 0.5) * rig.lines / count).astype(int).tolist()
        with ignoring():
            scene = load_scene(scene, {"rig": rig.head(0, lines)})
    return samples_of(shot_of(scene.typical, seed, 0, scene=scene).capture, count)


def tune(
    footage: Footage,
    goal: Appearance,
    scene: Scene,
    draw: Drawing = render,
    progress: Progress = silent,
    widest: bool = False,
) -> dict[str, Any]:
    """The keys of the look that bring what `draw` shows of a `scene` nearest to `goal`.

    The scene must already have `frame_keys`. For `widest`, see `light_keys`.
    """
    settings, channel, shape = scene.typical, footage.channel, footage.samples[0].image.shape
    camera = build_rig(settings).camera
    if camera.size != (shape[1], shape[0]):
        theirs, ours = f"{shape[1]}×{shape[0]}", "×".join(map(str, camera.size))
        raise InputError(f"{settings.rig}: its camera is {ours}, but the frames are {theirs}")
    swatch = Swatch(settings, channel, reach_in(shape))
    rounds = iter(
        counted(
            range(1 + _SCALINGS + _CORRECTIONS), 1 + _SCALINGS + _CORRECTIONS, "Fitting", progress
        )
    )
    next(rounds)
    look, free = _on_swatch(swatch, goal, settings)
    tried: list[tuple[float, dict[str, Any]]] = []
    scales, settled, corrections = np.ones(len(LIGHT)), False, 0
    for number in rounds:
        asked = look._replace(**dict(zip(LIGHT, (scales * look[:3]).tolist(), strict=True)))
        keys = camera_keys(look, settings, channel) | light_keys(asked, scene, camera, widest)
        keys = _rounded(keys)
        with ignoring():
            found = appearance(draw(load_scene(scene, keys)), channel)
        if found is None:
            scales[1] *= 8
            continue
        tried.append((cost(found, goal), keys))
        if np.abs(mismatch(found, goal)).max() < _CLOSE_ENOUGH or corrections == _CORRECTIONS:
            break
        if not settled:  # how wide and bright a swatch would be that looked like the scene
            seen = solve(swatch, found, look, [name for name in LIGHT if name in free], 12)
            ratios = np.clip(np.add(look[:3], 1e-4) / np.add(seen[:3], 1e-4), 1 / 8, 8)
            settled = number >= _SCALINGS or np.abs(np.log(ratios)).max() < 0.1
            if not settled:
                scales *= ratios
                continue
        bias = np.subtract(found, swatch.appearance(look) or found)
        before, look = look, solve(swatch, goal, look, free, 5, bias)
        if np.allclose(before, look, 0.01):
            break
        corrections += 1
    if not tried:
        raise InputError(f"{scene.name}: the simulator shows no stripe; check its room and sheets")
    return min(tried, key=lambda each: each[0])[1]


def _on_swatch(
    swatch: Swatch, goal: Appearance, settings: Settings
) -> tuple[Parameters, list[str]]:
    """The best look from a few starts, without needless effects, and its parameters that count."""

    def cost_of(look: Parameters) -> float:
        return cost(swatch.appearance(look), goal)

    free = [k for k in Parameters._fields if settings.sensor.colour or k not in _OF_COLOUR]
    starts = [
        solve(swatch, goal, each, LIGHT, 6) for each in _starts(goal, swatch.usual, settings.sensor)
    ]
    look = min((solve(swatch, goal, start, free, 6) for start in starts), key=cost_of)
    look = solve(swatch, goal, look, free, 16)
    for effect, its_own in _EFFECTS.items():
        rest = [name for name in free if name != effect and name not in its_own]
        plain = look._replace(**{name: getattr(swatch.usual, name) for name in (effect, *its_own)})
        plain = solve(
            swatch, goal, solve(swatch, goal, plain, [k for k in LIGHT if k in rest], 3), rest, 4
        )
        if cost_of(plain) < cost_of(look) + (_WORTH if effect != "ambient" else _WORTH / 10):
            look, free = plain, rest
    return look, free


def _starts(goal: Appearance, usual: Parameters, sensor: SensorSettings) -> list[Parameters]:
    """The scene's own camera, and a guess. A clipped stripe says only that its light is ample."""
    levels = goal.background + np.array([0, goal.brightness, max(goal.noise, 0.1)])
    ambient, top, above = linear(levels, sensor).tolist()
    own = usual._replace(sigma=goal.width / 2.355, peak=top - ambient, ambient=ambient)
    noise = max(above - ambient, 1e-4)
    white_e = 2 * (ambient + 0.1) / noise**2
    guess = own._replace(white_e=white_e, read_noise_e=0.7 * noise * white_e)
    guess = guess._replace(speckle=0.2, speckle_px=0.6, glare=0.05, halo=0.1, chroma_blur_px=0.8)
    clips = sensor.colour or levels[1] > 0.9 * (2**sensor.bits - 1)
    amounts = (1.5, 6, 25) if clips else (1,)
    guesses = (guess._replace(sigma=own.sigma / k**0.25, peak=own.peak * k) for k in amounts)
    return [own, *guesses]


def _rounded(value: Any) -> Any:
    """To the four figures that are written."""
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items()}
    return list(map(_rounded, value)) if isinstance(value, list) else float(f"{value:.4g}")
