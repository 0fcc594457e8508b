"""Lit pieces of a stripe, each within one pixel column, and how they are stored."""

import numpy as np

ROOM = 240  # pieces in a block
LANES = ROOM + 16  # a loop may run on past the last piece, to fill a processor's vector

# A block holds consecutive pieces of one sheet, side by side.
PIECES = np.dtype(
    [
        ("sight", "f4", (3, LANES)),  # x, y and depth: its point is (x, y, 1) × depth
        ("crossing", "f4", LANES),  # v where it crosses its column's middle, or NaN
        ("u", "f4", LANES),  # its middle in the image
        ("v", "f4", LANES),
        ("height", "f4", LANES),  # its extent in v
        ("slope", "f4", LANES),  # x/z in the sheet
        ("breadth", "f4", LANES),  # its extent in that
        ("normal", "f4", (3, LANES)),  # on the camera's side
        ("face", "i4", LANES),
        ("seen", "i4", LANES),  # whether nothing stands between it and the camera
        ("sheet", "i8"),
        ("count", "i8"),
    ]
)
