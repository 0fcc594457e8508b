"""Where stripes lie in frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .arrays import BoolArray, FloatArray, IntArray

STEPS_PER_PIXEL = 64


class Crosswise(NamedTuple):
    """The centres of those parts of the stripes that run across the traces, as in a cross."""

    trace: IntArray  # (N,): the nearest
    pixels: FloatArray  # (N, 2): u and v
    intensity: FloatArray


@dataclass(frozen=True, eq=False)
class Stripes:
    """Stripe centres, as traces: at most one centre for each pixel column.

    For vertical stripes, read "row" for "column" and "column" for "row". Centres are whole
    multiples of 1/64 px, and a missing one is NaN.
    """

    centres: FloatArray  # (traces, columns) float32: the row of the stripe
    intensity: FloatArray  # (traces, columns) float32: grey levels above the background,
    # which a dataset does not keep: there it is NaN
    frames: IntArray  # (traces,): the frame that each trace lies in, in rising order
    vertical: bool
    threshold: float | None = None  # the least intensity that could be found, where that is known
    learnt: BoolArray | None = None  # (traces,): whether the network found it, where that is known
    crosswise: Crosswise | None = None  # only where neither direction nor number was given

    @property
    def extractor(self) -> str | None:
        """Which path found them: `even`, `learnt` or `both`."""
        if self.learnt is None:
            return None
        return "learnt" if self.learnt.all() else "both" if self.learnt.any() else "even"

    def points(self) -> tuple[IntArray, FloatArray]:
        """The trace (N,) and the pixel (N, 2), as u and v, of every centre."""
        trace, along = np.nonzero(~np.isnan(self.centres))
        across, along = self.centres[trace, along], along.astype(float)
        pixels = np.column_stack((across, along) if self.vertical else (along, across))
        if rest := self.crosswise:
            return np.concatenate([trace, rest.trace]), np.concatenate([pixels, rest.pixels])
        return trace, pixels

    def intensities(self) -> FloatArray:
        """The intensity (N,) of each of `points`."""
        own = self.intensity[~np.isnan(self.centres)]
        return np.concatenate([own, self.crosswise.intensity]) if self.crosswise else own

    @classmethod
    def joined(cls, parts: Sequence["Stripes"], counts: Sequence[int]) -> "Stripes":
        """Those of consecutive batches, of `counts` frames each."""
        if len(parts) == 1:
            return parts[0]
        frames, traces = (
            np.cumsum([0, *sizes]) for sizes in (counts, [len(p.frames) for p in parts])
        )
        rests = [
            rest._replace(trace=rest.trace + traces[n])
            for n, part in enumerate(parts)
            if (rest := part.crosswise)
        ]
        paths = [part.learnt for part in parts if part.learnt is not None]
        return cls(
            np.concatenate([part.centres for part in parts]),
            np.concatenate([part.intensity for part in parts]),
            np.concatenate([part.frames + frames[n] for n, part in enumerate(parts)]),
            parts[0].vertical,
            parts[0].threshold,
            np.concatenate(paths) if len(paths) == len(parts) else None,
            Crosswise._make(map(np.concatenate, zip(*rests, strict=True))) if rests else None,
        )
