"""Calibration boards: how they are named, where their marks lie, and how they print."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from PIL import Image

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError, blaming
from ...core.io.files import writing
from ...core.io.signatures import Kind
from ...core.validation import suggestion

KINDS = ("chess", "circles", "acircles", "charuco")
MOST_MARKS = 40  # a side; a ChArUco board of this size still fits a dictionary of 1,000
MARKER_SHARE = 0.75  # of a ChArUco square, unless the name says otherwise
PRINTED_DICTIONARY = cv2.aruco.DICT_5X5_1000
_METRES = {"mm": 0.001, "cm": 0.01, "m": 1.0, "in": 0.0254}


def parse_length(text: str) -> float:
    """Metres, from a length such as "7mm"."""
    match = re.fullmatch(r"([0-9]*\.?[0-9]+) ?(mm|cm|m|in)", text.strip().lower())
    if not match or not 1e-5 <= (length := float(match[1]) * _METRES[match[2]]) <= 10:
        raise InputError(f"{text!r:.40} is not a length from 0.01mm to 10m, in mm, cm, m or in")
    return length


def parse_offset(text: str) -> float:
    """Metres, from a length that may have a sign."""
    signed = text.strip()
    return (
        -parse_length(signed[1:]) if signed[:1] == "-" else parse_length(signed.removeprefix("+"))
    )


@dataclass(frozen=True)
class Board:
    """A flat grid of marks: the inner corners of squares, or the centres of circles."""

    kind: str
    columns: int
    rows: int
    pitch: float
    """Metres from one row of marks to the next."""
    marker: float = MARKER_SHARE
    """ChArUco: a marker's side over a square's."""

    @classmethod
    def parse(cls, name: str) -> Self:
        """The board named as in "chess:10x8:7mm", or "charuco:10x8:30mm:22mm" with its markers."""
        match = re.fullmatch(r"(\w+):([0-9]{1,4})[x×]([0-9]{1,4}):([^:]+)(?::(.+))?", name.lower())
        with blaming(f"board {name}"):
            if not match or (match[5] and match[1] != "charuco"):
                raise InputError("write it as KIND:COLUMNSxROWS:PITCH, such as chess:10x8:7mm")
            kind, columns, rows = match[1], int(match[2]), int(match[3])
            if kind not in KINDS:
                raise InputError(f"unknown kind {kind}; {suggestion(kind, KINDS)}")
            if not 3 <= min(columns, rows) <= max(columns, rows) <= MOST_MARKS:
                raise InputError(f"a side must have from 3 to {MOST_MARKS} marks")
            pitch = parse_length(match[4])
            marker = parse_length(match[5]) / pitch if match[5] else MARKER_SHARE
            if not 0.3 <= marker <= 0.95:
                raise InputError("a marker must be from 30 % to 95 % of a square")
        return cls(kind, columns, rows, pitch, marker)

    def __str__(self) -> str:
        return f"{self.kind}:{self.columns}x{self.rows}:{1000 * self.pitch:g}mm"

    @property
    def points(self) -> FloatArray:
        """The marks (N, 3) in the board's frame, row by row."""
        y, x = np.indices((self.rows, self.columns)).reshape(2, -1)
        if self.kind == "acircles":
            x = 2 * x + y % 2
        return np.column_stack([x, y, 0 * x]) * self.pitch

    def charuco(self, dictionary: int = PRINTED_DICTIONARY) -> cv2.aruco.CharucoBoard:
        """OpenCV's form of a ChArUco board."""
        markers = cv2.aruco.getPredefinedDictionary(dictionary)
        return cv2.aruco.CharucoBoard((self.columns + 1, self.rows + 1), 1, self.marker, markers)

    def picture(self, scale: int) -> IntArray:
        """The board at `scale` pixels a pitch. The marks stay two pitches from its edges."""
        marks = np.rint(self.points[:, :2] / self.pitch).astype(int)
        width, height = (marks.max(axis=0) + 4) * scale
        picture = np.full((height, width), 255, np.uint8)
        squares = picture[scale:-scale, scale:-scale]
        if self.kind in ("chess", "charuco"):
            y, x = np.ogrid[: squares.shape[0], : squares.shape[1]]
            squares[y // scale % 2 == x // scale % 2] = 0
            if self.kind == "charuco":
                self._draw_markers(squares, scale)
        else:
            y, x = np.ogrid[:scale, :scale]
            disc = np.hypot(x - (scale - 1) / 2, y - (scale - 1) / 2) < 0.3 * scale
            for left, top in (marks + 2) * scale - scale // 2:
                picture[top : top + scale, left : left + scale][disc] = 0
        return picture

    def _draw_markers(self, squares: IntArray, scale: int) -> None:
        """Centre each marker in its square.

        OpenCV rounds them to one side, and that pulls the measured corners with them.
        """
        layout = self.charuco()
        dictionary = layout.getDictionary()
        side = dictionary.markerSize + 2
        # Rounding from the middle outwards is the same on both sides of it.
        offsets = np.rint((np.arange(scale) - (scale - 1) / 2) * side / (self.marker * scale))
        bits = np.clip(offsets.astype(int) + side // 2 + 1, 0, side + 1)
        for number, corners in enumerate(layout.getObjPoints()):
            left, top = np.asarray(corners)[0, :2].astype(int) * scale
            marker = np.pad(dictionary.generateImageMarker(number, side), 1, constant_values=255)
            squares[top : top + scale, left : left + scale] = marker[np.ix_(bits, bits)]

    def save(self, path: Path, force: bool = False) -> tuple[float, float]:
        """Write a PDF or PNG that prints at true size; return its width and height in metres."""
        if path.suffix.lower() not in (".pdf", ".png"):
            raise InputError(f"{path}: a board is written as .pdf or .png")
        # Either gives each bit of a marker of the usual size whole pixels.
        scale = 168 if max(self.columns, self.rows) > 12 else 336
        page = Image.fromarray(self.picture(scale) > 127)
        with writing(path, force, kind=Kind.BOARD) as draft:
            page.save(draft, dpi=(scale * _METRES["in"] / self.pitch,) * 2, title=str(self))
        return page.width * self.pitch / scale, page.height * self.pitch / scale
