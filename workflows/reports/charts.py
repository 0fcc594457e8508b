"""Charts that can be read on a phone, and in any script.

Each is as wide as a phone, so several panels are several charts, which a page's `.charts` grid
arranges. They are SVG, whose text the browser draws with the reader's fonts.
"""

import io
import warnings
from typing import TYPE_CHECKING

from .pages import data_uri

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDTH = 4.2  # inches, at which 9-point text is 10.6 px high on a screen of 390 px
_MOST_POINTS = 2000  # of one line or scatter, beyond which a bitmap of it is smaller
_DPI = 170


def new_chart(height: float = 3.0) -> "Figure":
    """A figure `height` inches high that needs no display. Keep its text at 9 points or more."""
    from matplotlib.figure import Figure

    return Figure((WIDTH, height), layout="constrained")


def chart_uri(figure: "Figure") -> str:
    """A figure as the `src` of an `<img>`."""
    from matplotlib import rc_context

    for axes in figure.axes:
        lines = sum(len(each.get_xydata()) for each in axes.lines)  # pyright: ignore[reportArgumentType]
        dots = sum(len(each.get_offsets()) for each in axes.collections)  # pyright: ignore[reportArgumentType]
        for artist in (*axes.lines, *axes.collections) if lines + dots > _MOST_POINTS else ():
            artist.set_rasterized(True)
    buffer = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "chart"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the browser has it
        figure.savefig(buffer, format="svg", dpi=_DPI, metadata={"Date": None, "Creator": None})
    return data_uri(buffer.getvalue(), "svg+xml")
