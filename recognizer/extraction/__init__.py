"""Sub-pixel stripe centres, from photographs and from simulated frames alike.

`extract` takes one of two paths. Both find `crests` and measure them as `peaks`, over a frame's
`levels`. The `even` path then keeps the `chains` that line up. A `photograph` is first split into
`planes`, and levelled into `layers` of `ridges`; its peaks are judged as `runs`, placed by one of
the `methods`, and numbered in the `layout`.
"""

from .extract import DEFAULT_METHOD, METHODS, WholeFramesNeeded, extract
from .levels import probes

__all__ = ["DEFAULT_METHOD", "METHODS", "WholeFramesNeeded", "extract", "probes"]
