"""PNG files of noisy frames, written three times as fast as OpenCV writes them.

Nearly all of a frame is noise, which PNG's filters only double. So rows go unfiltered to ISA-L's
deflate. The files are 5 % larger than OpenCV's, or up to a third for a smooth photograph.
"""

import struct

import numpy as np
from isal import isal_zlib

from .arrays import IntArray

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_GREY, _RGB = 0, 2


def encode_png(image: IntArray) -> bytes:
    """An image of 8 or 16 bits, (height, width) or (height, width, 3), as a file's bytes."""
    height, width = image.shape[:2]
    samples = np.ascontiguousarray(image, image.dtype.newbyteorder(">")).reshape(height, -1)
    rows = np.zeros((height, 1 + samples[0].nbytes), np.uint8)  # each starts with its filter, 0
    rows[:, 1:] = samples.view(np.uint8)
    kind = _RGB if image.ndim == 3 else _GREY
    header = struct.pack(">2I5B", width, height, 8 * image.itemsize, kind, 0, 0, 0)
    pieces, packed = [_SIGNATURE], isal_zlib.compress(rows.data, 1)
    for name, data in (b"IHDR", header), (b"IDAT", packed), (b"IEND", b""):
        check = isal_zlib.crc32(data, isal_zlib.crc32(name))
        pieces += [len(data).to_bytes(4), name, data, check.to_bytes(4)]
    return b"".join(pieces)
