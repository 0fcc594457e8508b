"""Sub-pixel stripe centres, from photographs and from simulated frames alike.

`extract` takes one of two paths. The `even` one finds `crests` over a frame's `levels`, and keeps
the `chains` that line up. The `learnt` one asks a network. Both measure `peaks` in the pixels.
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
