"""Sub-pixel stripe centres, from photographs and from simulated frames alike.

`extract` takes one of two paths. Both find `crests` and measure them as `peaks`, over a frame's
`levels`. The `even` path then keeps the `chains` that line up, and `uneven` has the other.
`read` extracts a whole capture, and `read_frame` one frame of a capture that moves.
"""

from .extract import DEFAULT_METHOD, METHODS, WholeFramesNeeded, extract
from .levels import probes
from .reading import read, read_frame

__all__ = [
    "DEFAULT_METHOD",
    "METHODS",
    "WholeFramesNeeded",
    "extract",
    "probes",
    "read",
    "read_frame",
]
