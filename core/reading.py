"""A capture reduced to its stripe centres."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from .arrays import BoolArray, IntArray
from .rig import Rig
from .stripes import Stripes


class Faint(NamedTuple):
    """Centres (traces, columns) so near the detection limit that the other scan may lack them.

    The room's light sets that limit, and differs between a scan and its empty room's.
    """

    scan: BoolArray
    room: BoolArray


@dataclass(frozen=True, eq=False)
class Reading:
    """What the extractor measured in one capture. Datasets store these; classifiers read them."""

    rig: Rig
    stripes: Stripes
    lines: IntArray
    """(traces,): the line of each trace, or `ALL_LINES` where one exposure held them all."""
    empty: "Reading | None" = None
    """The same of the empty room."""
    faint: Faint | None = None
    """None without an empty room, and in datasets from before release 0.4."""

    @property
    def extractor(self) -> str | None:
        """Which path found the centres: `even`, `learnt` or `both`. Older datasets do not say."""
        return self.stripes.extractor

    @property
    def alone(self) -> "Reading":
        """The same with no empty room."""
        return replace(self, empty=None, faint=None)
