"""A stand-in for a GRBL 1.1 board: its X axis and its laser, with no acceleration or planner.

It is our own model, not GRBL's code. A test replays a recording of the real thing against it.
"""

import os
import re
import select
import time
from contextlib import ExitStack, suppress

from .board import Board, Pins, pseudo_terminal, repeat

STEPS_PER_MM = 250
BUFFER = 128
RAPID = 500
_WORDS = r"(\s*[FGMPSXY]-?[0-9.]+)*\s*"


class GrblModel:
    """Bytes in and bytes out, as time is advanced."""

    def __init__(self) -> None:
        self.settings = {22: 0.0, 30: 1000.0, 32: 0.0}
        self.position = self._target = 0.0
        self.alarm = False
        self.output = b""
        self._restart()

    @property
    def lit(self) -> bool:
        dark = self.settings[32] and (self._rapid or self._held)
        return self._spindle and self._power > 0 and not dark

    @property
    def moving(self) -> bool:
        return self.position != self._target

    def receive(self, data: bytes) -> None:
        for byte in map(chr, data):
            if byte == "\x18":
                if self.moving and not self._held:
                    self.raise_alarm(3)
                self._restart()
            elif byte == "?":
                state = "Hold:0" if self._held else "Run" if self.moving else "Idle"
                self._say(f"<{'Alarm' if self.alarm else state}|MPos:{self.position:.3f},0.000>")
            elif byte in "!~":
                self._held = byte == "!"
            elif len(self._inbox) < BUFFER:
                self._inbox += byte.replace("\r", "\n")
                self.advance(0)

    def advance(self, seconds: float) -> None:
        reach = 0 if self._held else seconds * (RAPID if self._rapid else self._feed) / 60
        way = self._target - self.position
        self.position = (
            self._target if abs(way) <= reach else self.position + reach * way / abs(way)
        )
        while "\n" in self._inbox:
            line, _, rest = self._inbox.partition("\n")
            if self.moving and re.search("G4|M|X", line):
                return
            self._inbox = rest
            error = self._system(line) if line.startswith("$") else self._run(line)
            self._say(f"error:{error}" if error else "ok")

    def raise_alarm(self, code: int) -> None:
        self.alarm, self._spindle, self._target = True, False, self.position
        self._say(f"ALARM:{code}")

    def _restart(self) -> None:
        self._inbox, self._target, self._feed, self._power = "", self.position, 0.0, 0.0
        self._rapid, self._spindle, self._held = True, False, False
        self._say("", "Grbl 1.1h ['$' for help]", *["[MSG:'$H'|'$X' to unlock]"] * self.alarm)

    def _system(self, line: str) -> int:
        if line == "$$":
            self._say(*(f"${number}={value:g}" for number, value in self.settings.items()))
        elif line == "$H" and not self.settings[22]:
            return 5
        elif line in ("$H", "$X"):
            self.alarm = False
            self.position = self._target = 0 if line == "$H" else self.position
        elif setting := re.fullmatch(r"\$(\d+)=(\d+)", line):
            self.settings[int(setting[1])] = float(setting[2])
        return 0

    def _run(self, line: str) -> int:
        if self.alarm:
            return 9
        if not re.fullmatch(_WORDS, line):
            return 2
        words = [(letter, float(value)) for letter, value in re.findall(r"(\w)([-0-9.]+)", line)]
        values = dict(words)
        self._feed, self._power = values.get("F", self._feed), values.get("S", self._power)
        if ("G", 1) in words and not self._feed:
            return 22
        self._rapid = ("G", 0) in words or (self._rapid and ("G", 1) not in words)
        self._spindle = ("M", 3) in words or (self._spindle and ("M", 5) not in words)
        self._target = round(values.get("X", self._target) * STEPS_PER_MM) / STEPS_PER_MM
        return 0

    def _say(self, *lines: str) -> None:
        self.output += "".join(f"{line}\r\n" for line in lines).encode()


class EmulatedGrbl(Board):
    """A `GrblModel` in real time."""

    def __init__(self) -> None:
        super().__init__(tilt=0, powered=True)
        self.model = GrblModel()

    def _start(self, stack: ExitStack) -> None:
        self.terminal, self.port = pseudo_terminal(stack)
        repeat(self._serve, stack)

    def _serve(self) -> None:
        model = self.model
        ready = select.select([self.terminal], [], [], 0.001 if model.moving else 0.02)[0]
        now = time.monotonic()
        passed = now - self.now.seen
        model.advance(passed)
        if ready:
            model.receive(self.to_board(os.read(self.terminal, 4096)))
        tilt = round(model.position * STEPS_PER_MM)
        self._note(Pins(self.now.clock + passed, now, tilt, 0, model.lit, True))
        if model.output:
            said, model.output = model.output, b""
            with suppress(BlockingIOError):  # nobody is listening
                os.write(self.terminal, self.to_host(said))
