"""The driver of a GRBL 1.1 board that tilts a line laser.

One line is sent at a time, ended by LF alone: GRBL drops what overflows its buffer without a word,
and answers CR and LF separately.
"""

import re
import time
from contextlib import suppress

from .errors import HardwareError
from .link import Link
from .settings import GrblSettings

RESET = b"\x18"
QUIET = 0.25
"""Seconds of silence after which GRBL has had its say."""
LONGEST_MOVE = 120

_BANNER = re.compile(rb"Grbl\w* (\d+\.\d+\w*) \[")
_CHATTER = re.compile(r"|\[.*\]|\$\w+=.*|<.*>|>.*")
_CAUSES = {
    "ALARM:1": "a limit switch was hit",
    "ALARM:2": "a position is beyond the soft limits",
    "ALARM:3": "the board was reset while moving",
    "ALARM:8": "the homing switch did not release",
    "ALARM:9": "the homing switch was not found",
    "error:5": "homing is not enabled; set $22=1, or home = false in the rig file",
    "error:9": "the board is locked by an alarm",
}


class Grbl:
    """A `Controller`. GRBL has no watchdog: the beam stays as it is until it is told otherwise."""

    def __init__(self, settings: GrblSettings) -> None:
        self._settings = settings
        self._link = Link(settings.port, settings.baud)
        self._power = 0.0
        self._lit = self._moved = self._was_cut = False

    def start(self) -> str:
        version = self._reset()
        if not version.startswith("1.1"):
            raise self._link.fault(f"this is GRBL {version}; the driver needs 1.1")
        if self._settings.home:
            self._command("$H", answers_status=False)
        elif self._state() == "Alarm":
            raise self._link.fault(
                "GRBL is in alarm, so its position is unsure; home it, or return the axis to "
                "zero and switch the board off and on"
            )
        full = re.search(r"^\$30=(\d{1,9}(\.\d*)?)$", "\n".join(self._command("$$")), re.MULTILINE)
        if not full or not float(full[1]):
            raise self._link.fault("GRBL's $30, the S value of full power, must be above 0")
        self._power = float(full[1]) * self._settings.power
        self._set_modes()
        return f"GRBL {version}"

    def go(self, position: float) -> None:
        self._moved = True
        self._command(f"G1 {self._settings.axis}{position:.4f}")
        self._command("G4 P0")  # the first `ok` only meant that the move was queued

    def light(self, on: bool) -> None:
        self._lit |= on
        self._command(f"M3 S{self._power:.3f}" if on else "M5")
        self._lit = on

    def poll(self) -> None:
        if (state := self._state()) != "Idle":
            raise self._halted(state)

    def cut(self) -> bool:
        self._was_cut = True
        with suppress(HardwareError):
            self._link.send(RESET)  # M5 would wait behind a move
            if self._lit:
                self._await_banner()
                self._lit = False
        return not self._lit

    def close(self) -> None:
        """Without homing, return to zero: most boards restart whenever their port is opened."""
        try:
            with suppress(HardwareError):
                if self._moved and not self._lit and not self._settings.home:
                    if self._was_cut:
                        self._reset()
                        self._set_modes()
                    self.go(0)
        finally:
            self._link.close()

    def _set_modes(self) -> None:
        # In laser mode, M3 lights the beam at rest only while G1 is the motion mode.
        self._command("G21 G90")
        self._command(f"G1 F{self._settings.feed:.3f}")

    def _reset(self) -> str:
        self._link.send(RESET)
        return self._await_banner()

    def _await_banner(self) -> str:
        """Pass over all that GRBL says when it restarts, errors included. Its version."""
        version, heard = "", False
        deadline = time.monotonic() + self._settings.timeout
        while time.monotonic() < deadline:
            line = self._link.receive(QUIET)
            if line is None and version:
                return version
            heard |= line is not None
            if banner := _BANNER.search(line or b""):
                version = banner[1].decode()
        if version:
            return version
        if heard or self._link.unfinished:
            raise self._link.fault(
                f"only garbage came back at {self._settings.baud} baud; the baud rate is wrong "
                "(GRBL 1.1 uses 115200), or this is not a GRBL board"
            )
        raise self._silent()

    def _command(self, text: str, answers_status: bool = True) -> list[str]:
        """Send a line and wait for its `ok`, for as long as GRBL is seen to be at work."""
        self._link.send(f"{text}\n".encode())
        said: list[str] = []
        heard = started = time.monotonic()
        while time.monotonic() < started + LONGEST_MOVE:
            line = self._line(QUIET, text)
            if line == "ok":
                return said
            if line is None:
                if answers_status and time.monotonic() > heard + self._settings.timeout:
                    raise self._silent()
                self._link.send(b"?")
            elif not line.startswith("<"):
                said.append(line)
            elif (state := _state_in(line)) in ("Run", "Home"):
                heard = time.monotonic()
            elif state != "Idle" and answers_status:
                raise self._halted(state)
        raise self._link.fault(f"GRBL did not finish {text} in {LONGEST_MOVE} s")

    def _state(self) -> str:
        self._link.send(b"?")
        deadline = time.monotonic() + self._settings.timeout
        while (line := self._line(deadline - time.monotonic(), "?")) is not None:
            if line.startswith("<"):
                return _state_in(line)
        raise self._silent()

    def _line(self, patience: float, sent: str) -> str | None:
        """The next line, unless it tells of a fault."""
        if (raw := self._link.receive(patience)) is None:
            return None
        line = raw.decode("ascii", "replace")
        if re.fullmatch(r"(ALARM|error):\d+", line):
            cause = _CAUSES.get(line, "see GRBL's list of codes")
            raise self._link.fault(f"GRBL answered {sent} with {line}: {cause}")
        if _BANNER.search(raw):
            raise self._link.fault("GRBL restarted; its supply may sag when the motor runs")
        if line != "ok" and not _CHATTER.fullmatch(line):
            raise self._link.fault(f"garbage on the line ({raw!r:.40}); suspect a noisy cable")
        return line

    def _halted(self, state: str) -> HardwareError:
        return self._link.fault(f"GRBL is in state {state!r:.20}; was a switch or button pressed?")

    def _silent(self) -> HardwareError:
        return self._link.fault(
            "no answer; check the board's power, the cable, the port's name and the baud rate"
        )


def _state_in(report: str) -> str:
    return re.split(r"[|:>]", report[1:])[0]
