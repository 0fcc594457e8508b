"""The results as Markdown, and their place in the docs."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "benchmarks.md"
START, END = "<!-- make bench: start -->", "<!-- make bench: end -->"
COLUMNS = (
    *("Job", "Size", "Time", "`--help`", "Peak memory"),
    *("Peer", "Its time", "Ratio", "Target", "Result", "Memory limit"),
)
SECTIONS = (
    "Headline",
    "Small and large scans",
    "Cameras and photographs",
    "Classifiers",
    "Python",
    "Emulated hardware",
    "Studio",
    "Commands",
    "First runs",
    "Studies",
    "Every command, cold",
    "Large datasets",
)
Row = Mapping[str, str]


def amount(number: float) -> str:
    """Three significant figures at most, and no exponent."""
    return f"{float(f'{number:.3g}'):,g}"


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-4 else ("µs", 1e6)
    return f"{amount(seconds * scale)} {unit}"


def section(title: str, rows: Iterable[Row], conditions: str) -> str:
    """A table of the columns that are in use. Rows of one job and size are joined."""
    joined: dict[tuple[str, str], dict[str, str]] = {}
    for row in rows:
        joined.setdefault((row["Job"], row["Size"]), {}).update(row)
    used = [name for name in COLUMNS if any(name in row for row in joined.values())]
    cells = [used, ["---"] * len(used), *([r.get(n, "") for n in used] for r in joined.values())]
    lines = "\n".join(f"| {' | '.join(each)} |" for each in cells)
    return f"### {title}\n\n{lines}\n\n{conditions}\n"


def in_order(sections: Mapping[str, str]) -> str:
    return "\n".join(sections[title] for title in SECTIONS if title in sections)


def rewrite(sections: Mapping[str, str], page: Path = PAGE) -> None:
    """Replace these sections between the page's markers, and keep the others."""
    before, old, after = re.split(f"{START}|{END}", page.read_text("utf-8"))
    parts = (f"### {part.strip()}\n" for part in re.split("(?m)^### ", old)[1:])
    kept = {part.partition("\n")[0][4:]: part for part in parts}
    page.write_text(f"{before}{START}\n\n{in_order({**kept, **sections})}\n{END}{after}", "utf-8")
