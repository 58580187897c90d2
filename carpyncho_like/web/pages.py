"""Fills the templates. Every value in a page is escaped, so users' text stays text."""

import base64
from pathlib import Path
from typing import Any

import jinja2

from carpyncho_like.plots.style import as_png

STATIC = Path(__file__).parent / "static"


def _inline(figure: Any) -> str:
    return "data:image/png;base64," + base64.b64encode(as_png(figure)).decode()


def _cell(value: Any) -> str:
    return "" if value is None else f"{value:.3g}" if isinstance(value, float) else str(value)


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("carpyncho_like.web"),
    autoescape=jinja2.select_autoescape(["html"]),
    trim_blocks=True,
)
_templates.filters.update(inline=_inline, cell=_cell)


def render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(**values)
