"""The driver against a model of GRBL, and the model against a recording of the real thing."""

import ast
import re
import termios
from contextlib import closing

import pytest

from stripescan.hardware import HardwareError
from stripescan.hardware.grbl import Grbl
from stripescan.hardware.settings import GrblSettings
from stripescan.workflows.bench.grbl import EmulatedGrbl, GrblModel

NOT_MODELLED = ("power-up", "errors", "$32=1: M4", "soft limit", "receive buffer", "DTR")
VERDICT = re.compile(r"^(ok|error:\d+|ALARM:\d+|Grbl .*?|<[A-Za-z]+)(?=[\r|:])", re.MULTILINE)


@pytest.fixture(scope="module")
def sections(data):
    """Each part of the transcript, as (seconds, kind, text)."""
    parts = (data / "grbl" / "transcript.txt").read_text().split("\n## ")[1:]
    rows = re.compile(r"^ *([0-9.]+) (>|<|PINS) (.*)$", re.MULTILINE)
    return {part.partition("\n")[0]: rows.findall(part) for part in parts}


@pytest.fixture
def board():
    with EmulatedGrbl() as board:
        yield board


def driver(board, **changes):
    values = {"port": board.port, "positions": (0,), "home": False, "timeout": 20}
    return closing(Grbl(GrblSettings(**values | changes)))


def test_the_model_answers_and_lights_as_real_grbl_did(sections):
    model, clock, real, compared = GrblModel(), 0, "", 0
    model.output = b""
    for title, rows in sections.items():
        if title.startswith(NOT_MODELLED):
            continue
        for seconds, kind, text in rows:
            model.advance(float(seconds) - clock)
            clock = float(seconds)
            if kind == "PINS":
                assert model.lit == ("connected=1" in text), (title, seconds)
                compared += 1
            elif kind == ">":
                model.receive(ast.literal_eval(text).encode())
            else:
                real += ast.literal_eval(text)
        ours = model.output.decode()
        if title.startswith("ok comes"):  # with no acceleration, the model stops sooner
            ours, real = (re.sub(r"(<Run.*\n|<Idle.*\n)+$", "", said) for said in (ours, real))
        assert VERDICT.findall(ours) == VERDICT.findall(real), title
        model.output, real = b"", ""
    assert compared >= 19


def test_the_driver_starts_through_a_real_boards_first_words(board, sections):
    def said(title):
        return "".join(ast.literal_eval(text) for _, kind, text in sections[title] if kind == "<")

    settings = re.search(r"\$0=.*?ok\r\n", said("identity"), re.DOTALL)[0]
    real = {b"Grbl": said("power-up, blank EEPROM").encode(), b"$30": settings.encode()}
    board.to_host = lambda data: next((real[key] for key in real if key in data), data)
    with driver(board) as grbl:
        assert grbl.start() == "GRBL 1.1h"
        grbl.light(True)
        assert board.now.lit


@pytest.mark.parametrize("laser_mode", [0, 1])
def test_a_move_has_ended_when_go_returns_and_the_beam_shines_at_rest(board, laser_mode):
    sent = []
    board.model.settings |= {32: laser_mode, 30: 255}
    board.to_board = lambda data: sent.append(data) or data
    with driver(board, feed=100, power=0.2) as grbl:
        grbl.start()
        grbl.light(True)
        assert board.now.lit
        grbl.go(0.6)
        assert (board.now.tilt, board.now.lit) == (150, True)
        grbl.light(False)
        assert not board.now.lit
    assert board.now.tilt == 0
    assert b"M3 S51.000\n" in sent
    assert all(data.count(b"\n") <= 1 and b"\r" not in data for data in sent)


def test_starting_ends_a_beam_that_was_left_on_and_homes(board):
    board.model.settings[22] = 1
    board.model.receive(b"G1 F9000 X0.1 M3 S1000\n")
    with driver(board, home=True) as grbl:
        grbl.start()
        assert (board.now.tilt, board.now.lit) == (0, False)


def test_homing_that_is_not_enabled_is_explained(board):
    with driver(board, home=True) as grbl, pytest.raises(HardwareError, match="home = false"):
        grbl.start()


def test_an_alarm_is_never_cleared_without_homing(board):
    board.model.alarm = True
    with driver(board) as grbl, pytest.raises(HardwareError, match="position is unsure"):
        grbl.start()
    assert board.model.alarm


def test_a_feed_hold_ends_a_move_instead_of_hanging(board):
    with driver(board, feed=1) as grbl:
        grbl.start()
        board.model.receive(b"!")
        with pytest.raises(HardwareError, match="Hold"):
            grbl.go(5)
        grbl.cut()


def test_a_silent_port_is_named(board):
    board.to_host = lambda data: b""
    with driver(board, timeout=0.3) as grbl, pytest.raises(HardwareError, match="no answer"):
        grbl.start()


def test_a_wrong_baud_rate_is_named(board):
    def at_the_hosts_speed(data):
        right = termios.tcgetattr(board.terminal)[4] == termios.B115200
        return data if right else b"\xe0\xfe\x00"

    board.to_host = at_the_hosts_speed
    named = pytest.raises(HardwareError, match="9600 baud; the baud rate is wrong")
    with driver(board, baud=9600, timeout=1) as grbl, named:
        grbl.start()
    with driver(board) as grbl:
        assert grbl.start() == "GRBL 1.1h"


def test_a_port_that_is_missing_or_taken_is_named(board, tmp_path):
    with pytest.raises(HardwareError, match="no such port"):
        driver(board, port=str(tmp_path / "gone"))
    with driver(board), pytest.raises(HardwareError, match="another program"):
        driver(board)
