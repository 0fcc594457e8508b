"""What the emulated boards share: a port for the host, and a record of the laser and its motor."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

from ..jobs.service import Service

HISTORY = 100_000


class Pins(NamedTuple):
    """The mechanism just after a change."""

    clock: float
    """The board's own seconds since it started."""
    seen: float
    """When this came to light, by `time.perf_counter`."""
    tilt: int
    """Steps from the home switch."""
    spun: int
    """Steps that the spinning mirror has been given."""
    lit: bool
    powered: bool
    selected: int = 0
    """Which of two lasers the laser pin is routed to."""


class EmulatedBoard(Service):
    """A board on the pseudo-terminal `port`, for the length of a `with` block."""

    port: str

    def __init__(self, tilt: int, powered: bool) -> None:
        self.now = Pins(0, time.perf_counter(), tilt, 0, False, powered)
        self.history = deque([self.now], HISTORY)
        """Each change of the tilt, the laser or the motors' power."""

    def states(self, start: float, stop: float) -> list[Pins]:
        """Every state that the mechanism was in between two times, latest first."""
        found = []
        for pins in reversed(self.history.copy()):
            if pins.seen < stop:
                found.append(pins)
            if pins.seen <= start:
                break
        return found

    def lit_steps(self, start: float, stop: float) -> set[int]:
        """Every place where the beam shone between two times."""
        return {pins.tilt for pins in self.states(start, stop) if pins.lit}

    def to_board(self, data: bytes) -> bytes:
        """What arrives of the host's bytes. Replace this and `to_host` for a faulty cable."""
        return data

    def to_host(self, data: bytes) -> bytes:
        return data

    def _note(self, pins: Pins) -> None:
        before, self.now = self.now, pins
        if pins._replace(clock=before.clock, seen=before.seen, spun=before.spun) != before:
            self.history.append(pins)


def repeat(step: Callable[[], None], stack: ExitStack) -> None:
    """Call `step` over and over in a thread, until `stack` closes."""
    stopping = threading.Event()

    def run() -> None:
        while not stopping.is_set():
            step()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    stack.callback(thread.join)
    stack.callback(stopping.set)


def pseudo_terminal(stack: ExitStack) -> tuple[int, str]:
    """Our end of a raw pseudo-terminal, and the path of the other. It closes with `stack`."""
    import tty  # there is none on Windows

    ours, theirs = os.openpty()
    stack.callback(os.close, ours)
    stack.callback(os.close, theirs)
    tty.setraw(theirs)
    os.set_blocking(ours, False)
    return ours, os.ttyname(theirs)
