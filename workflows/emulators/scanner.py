"""A whole scanner on loopback: a board tilts the simulator's laser, and a stream films it."""

import math
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import tomli_w

from ...core.arrays import IntArray
from ...core.io.files import writing
from ...core.rig import Rig
from ...core.validation import validate
from ...hardware.settings import HardwareSettings
from ...scenes.geometry import build_rig
from ...scenes.scene import load_scene
from ..bringup.wiring import HOME_STEPS, check_stepped, line_tilts, mirror_step, wiring
from ..jobs.service import Service
from .as_built import as_built, gearing_error, hidden_errors
from .camera import StreamingCamera
from .grbl import EmulatedGrbl
from .loopback import serve_requests
from .mirrors import EmulatedMirrors
from .sights import Sight, film

STEPS_PER_TURN = 20
GRBL_STEPS_PER_LINE = 3
FEED = 60_000
LATENCY = 0.05
MOST_FRAME_RATE = 30  # or coding and decoding would take much of the computer
TIMEOUT = 20
"""Long, since the emulator is slow and shares the computer with what it serves."""


class Bench(Service):
    """The devices of a scene's scanner, for the length of a `with` block.

    Two mirrors are driven by the real firmware, and a tilting laser by a model of GRBL. A frame is
    drawn for every step of the motor, not just every line, so a lost step misplaces the stripe.
    With `errors`, the scanner differs from its design as one built by hand would.
    """

    def __init__(
        self,
        scene: str | Path = "thesis",
        overrides: Mapping[str, Any] | None = None,
        seed: int = 0,
        errors: bool = False,
        sight: Sight | None = None,
    ) -> None:
        design = load_scene(scene, overrides or {})
        check_stepped(design.typical, scene, "the bench")
        built, self._seed = as_built(design), seed
        self._design = settings = built.typical
        self.rig = build_rig(settings)
        """The design's, which is all that a builder knows."""
        tilts, mirrors = line_tilts(settings), settings.laser.mechanism == "mirrors"
        step = (tilts[1] - tilts[0]) / GRBL_STEPS_PER_LINE
        if mirrors:
            step = math.copysign(mirror_step(settings), tilts[-1] - tilts[0])
        self.steps = [HOME_STEPS + round((tilt - tilts[0]) / step) for tilt in tilts]
        """Where the motor should stand for each line."""
        count, home = self.steps[-1] + HOME_STEPS + 1, tilts[0] - HOME_STEPS * step
        keys = hidden_errors(settings, seed) if errors else {}
        gearing = gearing_error(seed) if errors and not mirrors else 1
        span = [gearing * home, gearing * (home + (count - 1) * step)]
        keys |= {"laser.lines": count, "laser.tilt": span, "laser.spacing": "ends"}
        self._scene = load_scene(built, keys)
        self._scene.name = str(scene)
        self.true_rig = build_rig(self._scene.typical).head(0, self.steps)
        """What a perfect calibration would give."""
        self.board = EmulatedMirrors(STEPS_PER_TURN) if mirrors else EmulatedGrbl(home, step)
        if isinstance(self.board, EmulatedGrbl):
            self.board.model.settings[22] = 1  # it can home, as the driver expects by default
        sensor = settings.sensor
        period = max(sensor.period, 1 / MOST_FRAME_RATE)
        self.camera = StreamingCamera(self._view, period, sensor.exposure_ms / 1000, LATENCY)
        self._changing, self._shown = threading.Lock(), {"subject": 0, "board": 0}
        self.show(0, sight)

    @property
    def frames(self) -> IntArray:
        """What is on show, at each step of the motor."""
        return self._reel.frames

    @property
    def label(self) -> str | None:
        """What is on show: a subject's label, or a board's name."""
        return self._reel.label

    def show(self, index: int | None = None, sight: Sight | None = None) -> None:
        """Put a sight before the scanner: by default the subject of scan `index`, or the next.

        Boards are counted apart, so the subjects are the same however many a calibration took.
        """
        sight = sight or Sight()
        with self._changing:
            kind = "subject" if sight.board is None else "board"
            index = self._shown[kind] + 1 if index is None else index
            self._reel = film(self._scene, sight, self._seed, index)
            self._shown[kind] = index

    def save_rig(
        self, path: Path, force: bool = False, assistant: bool = False, **stated: Any
    ) -> None:
        """Write the rig file of the running bench. `stated` are more keys for its camera."""
        source = self.camera.frame_url if stated.get("triggered") else self.camera.url
        hardware = wiring(self._design, self.board.port, source)
        hardware["camera"] |= {"timeout": TIMEOUT, "frame_rate": 1 / self.camera.period} | stated
        if "mirrors" in hardware:
            hardware["mirrors"] |= {"timeout": TIMEOUT, "steps_per_turn": STEPS_PER_TURN}
        else:
            hardware["grbl"] |= {"timeout": TIMEOUT, "feed": FEED, "settle_ms": 0, "home": False}
        hardware["bench"] = {"port": self._port, "assistant": assistant}
        write_bench_rig(self.rig, hardware, path, force)

    def _start(self, stack: ExitStack) -> None:
        stack.enter_context(self.board)
        stack.enter_context(self.camera)
        self._port = serve_requests(self._obey, stack)

    def _obey(self, request: Any) -> str:
        self.show(sight=validate(Sight, request, "the request"))
        return self.label or "a subject"

    def _view(self, start: float, stop: float) -> IntArray:
        frames, dark, _ = self._reel
        steps = [n for n in self.board.lit_steps(start, stop) if 0 <= n < len(frames)]
        return frames[steps].max(axis=0) if steps else dark


def write_bench_rig(rig: Rig, hardware: dict[str, Any], path: Path, force: bool) -> None:
    """A rig file with a `[hardware]` table."""
    validate(HardwareSettings, hardware, "the bench")
    with writing(path, force) as draft:
        text = tomli_w.dumps(rig.model_dump(exclude_none=True) | {"hardware": hardware})
        draft.write_text(text, encoding="utf-8")
