"""A stand-in for a GRBL 1.1 board: its X axis, its laser and its coolant pin, with no planner.

It is our own model, not GRBL's code. Tests replay recordings of the real thing against it.
"""

import math
import os
import re
import select
import time
from contextlib import ExitStack, suppress

from .board import EmulatedBoard, Pins, pseudo_terminal, repeat

STEPS_PER_MM = 250
BUFFER = 128
LONGEST_LINE = 79
RAPID = 500
DWELL_STEP = 0.05
ALARM_DELAY = 0.5
"""Seconds after an alarm in which GRBL heeds nothing, not even a reset."""
TICK = 0.001
_WORDS = r"([FGMPSXY]-?[0-9.]+)*"
_CODES = {"G": {0, 1, 4, 20, 21, 53, 54, 90, 91, 94}, "M": {3, 4, 5, 8, 9}}
_LIMITS = (1, 2)
"""The alarms after which GRBL waits for a reset."""


class GrblModel:
    """Bytes in and bytes out, as time is advanced. Only a feed hold has any acceleration."""

    def __init__(self) -> None:
        self.settings = {20: 0.0, 22: 0.0, 30: 1000.0, 32: 0.0, 120: 10.0, 130: 200.0}
        self.startup = ["", ""]
        """The stored lines that run after every reset, and after homing."""
        self.offset = 0.0
        """The stored origin of G54."""
        self.banner, self.options = "Grbl 1.1h ['$' for help]", "V"
        self.switches = "XYZ"
        """The axes that have a home switch."""
        self.position = 0.0
        """Where the axis really is, whatever the board believes."""
        self.output = b""
        self.power_up()

    @property
    def lit(self) -> bool:
        dark = self._rapid or (self._held and not self._braking)
        dark |= self._spindle == 4 and not self.moving
        return self._spindle != 5 and self._power > 0 and not (self.settings[32] and dark)

    @property
    def moving(self) -> bool:
        return self.position != self._target

    @property
    def busy(self) -> bool:
        """Whether time alone will change anything."""
        return self.moving or bool(self._dwell or self._deaf)

    def power_up(self) -> None:
        """Start afresh, as when the port is opened: wherever the axis stands is now zero."""
        self._zero, self._deaf, self._code, self._line = self.position, 0.0, 0, None
        self.alarm = bool(self.settings[22])
        self._restart()

    def receive(self, data: bytes) -> None:
        for byte in map(chr, data):
            if self._deaf or (self._code and byte != "\x18"):
                continue
            if byte == "\x18":
                self._spindle = 5
                if self.moving and (self._braking or not self._held):
                    self.raise_alarm(3)
                else:
                    self._restart()
            elif byte == "?":
                self._say(f"<{self._state}|MPos:{self.position - self._zero:.3f},0.000,0.000>")
            elif byte == "~":
                self._held, self._braking = False, 0.0
            elif byte == "!":
                if not (self._held or self.alarm):
                    stopping = min(self._speed / self.settings[120], self._under_way)
                    self._held, self._braking = True, stopping * self.moving
            elif len(self._inbox) < BUFFER:
                self._inbox += byte.replace("\r", "\n")
                self._read()

    def advance(self, seconds: float) -> None:
        while seconds > 0 and self.busy:
            self._tick(min(seconds, TICK))
            seconds -= TICK
        self._read()

    def raise_alarm(self, code: int) -> None:
        """Stop dead. A limit switch (1) leaves the beam as it was, the worst that was recorded."""
        self.alarm, self._code, self._deaf = True, code, ALARM_DELAY
        self._target, self._dwell = self.position, 0.0
        if code != 1:
            self._spindle = 5
        self._say(f"ALARM:{code}")

    @property
    def _speed(self) -> float:
        return (RAPID if self._rapid else self._feed) / 60

    @property
    def _state(self) -> str:
        if self.alarm:
            return "Alarm"
        return f"Hold:{bool(self._braking):d}" if self._held else "Run" if self.moving else "Idle"

    def _tick(self, seconds: float) -> None:
        if self._deaf:
            self._deaf = max(self._deaf - seconds, 0)
            if not self._deaf and self._code in _LIMITS:
                self._say("[MSG:Reset to continue]")
            elif not self._deaf:
                self._restart()
            return
        reach = seconds * self._speed * (bool(self._braking) / 2 if self._held else 1)
        way = self._target - self.position
        self.position = (
            self._target if abs(way) <= reach else self.position + reach * way / abs(way)
        )
        self._braking, self._under_way = max(self._braking - seconds, 0), self._under_way + seconds
        if self._dwell and not self._held:
            self._dwell = max(self._dwell - seconds, 0)
            if not self._dwell:
                self._answer(0)
        self._read()

    def _read(self) -> None:
        """Run each whole line that nothing holds up."""
        while not (self._dwell or self._held or self._code):
            if self._line is None:
                if "\n" not in self._inbox:
                    return
                self._line, _, self._inbox = self._inbox.partition("\n")
            line = self._line.replace(" ", "")
            if self.moving and re.search("G4|M|X", line):
                return
            error = self._system(line) if line.startswith("$") else self._run(line)
            if not (self._dwell or self._code):
                self._answer(error)

    def _answer(self, error: int) -> None:
        if self._line is not None:
            self._say(f"error:{error}" if error else "ok")
        self._line = None

    def _restart(self) -> None:
        self._answer(0)  # even a line that was cut short
        self._inbox, self._target, self._feed, self._power = "", self.position, 0.0, 0.0
        self._rapid, self._spindle, self._held, self._code = True, 5, False, 0
        self._dwell = self._braking = self._under_way = 0.0
        self.coolant = False
        self._say("", self.banner)
        if self.alarm:
            self._say("[MSG:'$H'|'$X' to unlock]")
        else:
            self._run_startup()

    def _run_startup(self) -> None:
        for line in filter(None, self.startup):
            self._run(line)
            self._say(f">{line}:ok")

    def _system(self, line: str) -> int:
        if self.moving:
            return 8
        if line == "$$":
            self._say(*(f"${number}={value:g}" for number, value in self.settings.items()))
        elif line == "$I":
            self._say("[VER:1.1h.20190830:]", f"[OPT:{self.options},15,{BUFFER}]")
        elif line == "$N":
            self._say(*(f"$N{number}={text}" for number, text in enumerate(self.startup)))
        elif line == "$X":
            self.alarm = False
        elif line.startswith("$H"):
            return self._home(line[2:])
        elif stored := re.fullmatch(r"\$N([01])=(.*)", line):
            self.startup[int(stored[1])] = stored[2]
        elif (setting := re.fullmatch(r"\$(\d+)=(\d+)", line)) and int(setting[1]) < 256:
            if line == "$20=1" and not self.settings[22]:
                return 10
            self.settings[int(setting[1])] = float(setting[2])
        elif line != "$G":
            return 3
        return 0

    def _home(self, axis: str) -> int:
        if not self.settings[22]:
            return 5
        if axis and "H" not in self.options:
            return 3
        if not set(axis or "XYZ") <= set(self.switches):
            self.raise_alarm(9)
            return 0
        self.alarm, self.position, self._target, self._zero = False, 0, 0, 0
        if not axis:
            self._run_startup()
        return 0

    def _run(self, line: str) -> int:
        if len(line) > LONGEST_LINE:
            return 11
        if self.alarm and line:
            return 9
        if not re.fullmatch(_WORDS, line):
            return 2
        words = [(letter, float(value)) for letter, value in re.findall(r"(\w)([-0-9.]+)", line)]
        if any(value not in _CODES[letter] for letter, value in words if letter in _CODES):
            return 20
        values = dict(words)
        self._feed, self._power = values.get("F", self._feed), values.get("S", self._power)
        if ("G", 1) in words and not self._feed:
            return 22
        self._rapid = ("G", 0) in words or (self._rapid and ("G", 1) not in words)
        for code in (value for letter, value in words if letter == "M"):
            if code in (8, 9):
                self.coolant = code == 8
            else:
                self._spindle = code  # before a dwell on the same line
        if ("G", 4) in words:
            self._dwell = math.ceil(round(values.get("P", 0) / DWELL_STEP, 6)) * DWELL_STEP
        if "X" in values:
            self._move(values["X"] + (0 if ("G", 53) in words else self.offset))
        return 0

    def _move(self, machine: float) -> None:
        if self.settings[20] and not -self.settings[130] <= machine <= 0:
            self.raise_alarm(2)
        else:
            self._target = self._zero + round(machine * STEPS_PER_MM) / STEPS_PER_MM
            self._under_way = 0.0

    def _say(self, *lines: str) -> None:
        self.output += "".join(f"{line}\r\n" for line in lines).encode()


class EmulatedGrbl(EmulatedBoard):
    """A `GrblModel` in real time. Its pins count steps of `step` units from `home`."""

    def __init__(self, home: float = 0, step: float = 1 / STEPS_PER_MM) -> None:
        self._home, self._step = home, step
        super().__init__(tilt=0, powered=True)
        self.model = GrblModel()

    def _start(self, stack: ExitStack) -> None:
        self.terminal, self.port = pseudo_terminal(stack)
        repeat(self._serve, stack)

    def _serve(self) -> None:
        model = self.model
        ready = select.select([self.terminal], [], [], TICK if model.busy else 0.02)[0]
        # In the board's own time, so that a busy computer does not stretch a dwell.
        now = time.perf_counter()
        while (left := now - self.now.seen) > 0:
            self._advance(min(left, TICK) if model.busy else left)
        if ready:
            model.receive(self.to_board(os.read(self.terminal, 4096)))
            self._advance(0)
        if model.output:
            said, model.output = model.output, b""
            with suppress(BlockingIOError):  # nobody is listening
                os.write(self.terminal, self.to_host(said))

    def _advance(self, seconds: float) -> None:
        self.model.advance(seconds)
        clock, seen = self.now.clock + seconds, self.now.seen + seconds
        tilt = round((self.model.position - self._home) / self._step)
        self._note(Pins(clock, seen, tilt, 0, self.model.lit, True, int(self.model.coolant)))
