import signal
import subprocess
import sys

import pytest

# The handler runs at the first Python call after the signal, which Numba makes to build the result.
PROGRAM = """
import signal, sys
import numba, numpy as np
from numba.core import serialize
from stripescan.cli import main

kernel = numba.njit(lambda: (np.zeros(1), np.zeros(1)))

class Raising(dict):
    def __getitem__(self, key):
        serialize._unpickled_memo = dict(self.items())
        signal.raise_signal(int(sys.argv[1]))

def app(prog_name):
    kernel()
    serialize._unpickled_memo = Raising(serialize._unpickled_memo)
    kernel()

signal.signal(signal.SIGINT, signal.default_int_handler)
main.app = app
main.main()
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_arrives_within_a_kernel_ends_a_command_quietly(number):
    run = subprocess.run([sys.executable, "-c", PROGRAM, str(int(number))], capture_output=True)
    assert run.returncode == 128 + number
    assert b"Traceback" not in run.stderr
