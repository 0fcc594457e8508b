"""Reports: single HTML files that share one look. Templates escape all text."""

import base64
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from ...core.arrays import IntArray
from ...core.io.display import viewable
from ...core.io.files import writing
from ...core.io.images import encode_image
from ...core.io.notices import warning
from ...core.io.signatures import Kind

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(laser_warning=warning, today=date.today, version=version)
_TEMPLATES.filters["percent"] = lambda share: f"{100 * share:.1f} %"


def fill(template: str, **values: Any) -> str:
    """A template of `templates/` as HTML."""
    return _TEMPLATES.get_template(template).render(**values)


def write_report(template: str, path: Path, force: bool = False, **values: Any) -> None:
    """Fill a template of `templates/`, and write it.

    It extends `base.html`, and fills the blocks `title`, `conclusion`, `inputs` and `body`.
    """
    page = fill(template, **values)
    with writing(path, force, kind=Kind.REPORT) as draft:
        draft.write_text(page, encoding="utf-8")


def image_uri(image: IntArray, photograph: bool = False) -> str:
    """An image as the `src` of an `<img>`: JPEG for a photograph, or else PNG."""
    kind = "jpeg" if photograph else "png"
    return data_uri(encode_image(viewable(image), f".{kind}"), kind)


def data_uri(data: bytes, kind: str) -> str:
    """The bytes of an image file of this `kind`, such as `png`, as the `src` of an `<img>`."""
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
