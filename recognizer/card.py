"""An answer as a piece of a page: its label, and a bar for each of the likeliest labels."""

from html import escape

from .result import Result

_ROW = (
    '<span>{label}</span><span style="background: #8883; height: .7em; border-radius: 2px">'
    '<span style="display: block; height: 100%; width: {score:.1%}; border-radius: 2px; '
    'background: #d62828"></span></span><span style="text-align: right">{score:.0%}</span>'
)


def card(result: Result, most: int = 5) -> str:
    """HTML with bars for up to `most` labels. All text is escaped."""
    ranked = sorted(result.scores.items(), key=lambda item: -item[1])[:most]
    rows = "".join(_ROW.format(label=escape(label), score=score) for label, score in ranked)
    return (
        '<div style="max-width: 26em">'
        f'<strong style="font-size: 1.6em">{escape(result.label)}</strong>'
        '<div style="display: grid; grid-template-columns: 11em 1fr 3em; gap: 0 .5em; '
        f'align-items: center; font-size: .85em; overflow-wrap: anywhere">{rows}</div></div>'
    )
