"""The driver of a GRBL 1.1 or FluidNC board that tilts a line laser, or moves a stage.

GRBL has no watchdog, so leases are its dead man's switch: M3, a dwell and M5, queued together.
At most one lease waits behind the one that is running, so a host that dies loses the beam too.
"""

import math
import re
import time
from contextlib import suppress

from ..errors import HardwareError
from ..settings import GrblSettings
from .grbl_protocol import GrblProtocol, state_in

DWELL_STEP = 0.05
"""GRBL rounds every dwell up to a multiple of this many seconds."""
LEASE = 0.2
LEAD = 0.01
"""Seconds allowed for a lease to reach the board, and for its first answer to come back."""

_UNSAFE = re.compile(r"M0*[34](?!\d)|[XYZABC]|G0*(4|28|30)(?!\d)")


class Grbl:
    """A `Controller`. The axis moves only in the dark."""

    def __init__(self, settings: GrblSettings) -> None:
        self._settings = settings
        self._protocol = GrblProtocol(settings.port, settings.baud, settings.timeout)
        self._power = 0.0
        self._wanted = self._leased = -math.inf
        """Until when the beam is wanted, and until when the leases so far will run at least."""
        self._lapsed = math.inf
        self._moving = self._moved = self._was_cut = self._resets_light = False

    @property
    def lit_until(self) -> float:
        return min(self._leased, self._lapsed)

    def start(self) -> str:
        protocol = self._protocol
        banner = protocol.reset()
        if not (banner["fluid"] or banner["version"].startswith("1.1")):
            raise protocol.fault(f"this is GRBL {banner['version']}; the driver needs 1.1")
        if not banner["fluid"]:
            self._refuse_startup_lines()
        stored = "\n".join(protocol.command("$$"))
        full = re.search(r"^\$30=(\d{1,9}(\.\d*)?)$", stored, re.MULTILINE)
        if not full or not float(full[1]):
            raise protocol.fault("GRBL's $30, the S value of full power, must be above 0")
        self._power = float(full[1]) * self._settings.power
        if self._settings.home:
            self._home()
        else:
            self._unlock(must_home="$22=1" in stored.split())
        self._set_modes()
        return f"{banner['fluid'] or 'GRBL'} {banner['version']}"

    def go(self, position: float) -> None:
        self._move(f"G1 {self._settings.axis}{position:.4f}")

    def select(self, laser: int) -> None:
        """Set the coolant pin, which routes the laser pin to laser 0 or 1 and so lights nothing."""
        self.light(False)
        self._protocol.command("M8" if laser else "M9")

    def light(self, on: bool, start: float = -math.inf, stop: float = math.inf) -> None:
        if not on:
            self._wanted = -math.inf
            self._protocol.finish()
            return
        if self._wanted == -math.inf:
            if math.isfinite(stop - start):  # a dwell cannot be cut short, so have it end on time
                time.sleep(max(stop - _whole_dwells(stop - start + LEAD) - time.perf_counter(), 0))
            self._wanted, self._lapsed = stop, math.inf
            self._lease()
            self._protocol.finish(leaving=2)  # M3 is done
        self._wanted = stop
        self._renew()

    def poll(self) -> None:
        self._renew()
        self._protocol.probe()

    def cut(self) -> bool:
        self._was_cut, self._wanted = True, -math.inf
        if self._moving:
            with suppress(HardwareError):
                self._protocol.brake()
        if self._protocol.may_be_lit or not self._resets_light:
            with suppress(HardwareError):
                self._protocol.reset()  # M5 would wait behind a dwell, which a feed hold can freeze
        return not self._protocol.may_be_lit

    def close(self) -> None:
        """Without homing, return to where the board started: that is zero after a restart."""
        try:
            with suppress(HardwareError):
                if not (self._was_cut and self._protocol.unanswered):
                    self._rest()
        finally:
            self._protocol.close()

    def _rest(self) -> None:
        self.light(False)
        if self._moved and not self._settings.home:
            self._set_modes()
            self._move(f"G53 G1 {self._settings.axis}0")

    def _move(self, line: str) -> None:
        self.light(False)
        self._moving = self._moved = True
        self._protocol.command(line, "G4 P0")  # the first `ok` only means that the move is queued
        self._moving = False

    def _renew(self) -> None:
        """Keep one lease queued ahead for as long as the beam is wanted, and note any break."""
        self._protocol.listen()
        for _ in range(2):  # no more, even if the board answers them at once
            if self._leases >= 2 or max(self._leased, time.perf_counter()) >= self._wanted:
                return
            before = self._leased
            self._lease()
            self._protocol.listen()
            if self._leases < 2:
                self._lapsed = min(self._lapsed, before)

    @property
    def _leases(self) -> int:
        return self._protocol.unanswered.count("M5")

    def _lease(self) -> None:
        now = time.perf_counter()
        begins = max(self._leased, now) if self._leases else now
        seconds = _whole_dwells(min(max(self._wanted - begins, DWELL_STEP), LEASE))
        self._leased = begins + seconds
        # On one line, M5 would run before the dwell.
        self._protocol.send(f"M3 S{self._power:.3f}", f"G4 P{seconds:.2f}", "M5")

    def _refuse_startup_lines(self) -> None:
        for line in self._protocol.command("$N"):
            name, _, text = line.partition("=")
            if name.startswith("$N") and _UNSAFE.search(text):
                self._resets_light = True
                raise self._protocol.fault(
                    f"the start-up line {line:.40} can light the beam or move it after every "
                    f"reset; erase it by sending {name:.4}= from a serial terminal"
                )

    def _home(self) -> None:
        # Stock GRBL sticks in its homing state after refusing $HX, so ask whether it has that.
        alone = re.search(r"^\[OPT:[^,\]]*H", "\n".join(self._protocol.command("$I")), re.MULTILINE)
        self._protocol.command(f"$H{self._settings.axis if alone else ''}")
        self._protocol.command("M5")  # homing runs the start-up lines again

    def _unlock(self, must_home: bool) -> None:
        """Lift the lock that $22=1 sets at power-up. Any later alarm may have cost steps."""
        if state_in(report := self._protocol.status()) != "Alarm":
            return
        if not (must_home and _is_at_zero(report)):
            raise self._protocol.fault(
                "GRBL is in alarm, so its position is unsure; switch the board off, return the "
                "axis to zero, and switch it on"
            )
        self._protocol.command("$X")

    def _set_modes(self) -> None:
        # In laser mode, M3 lights the beam at rest only while G1 is the motion mode.
        self._protocol.command("G21 G90 G94", f"G1 F{self._settings.feed:.3f}")


def _whole_dwells(seconds: float) -> float:
    return math.ceil(round(seconds / DWELL_STEP, 6)) * DWELL_STEP


def _is_at_zero(report: str) -> bool:
    """Whether the machine position is zero. By $10, a report may give it as WPos plus WCO."""
    fields = {
        name: [float(number) for number in re.findall(r"-?\d+\.\d+", numbers)]
        for name, numbers in re.findall(r"\|(MPos|WPos|WCO):([^|>]*)", report)
    }
    parts = zip(fields.get("WPos", ()), fields.get("WCO", ()), strict=False)
    machine = fields.get("MPos") or [work + offset for work, offset in parts]
    return bool(machine) and not any(machine)
