"""Fills the templates. A page escapes every value; in Markdown, users' text takes `| text`."""

import base64
import html
import re
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from carpyncho_like.plots.style import as_png

STATIC = Path(__file__).parent / "static"
# An underscore inside a word is no markup, and is common in the names of files.
_MARKDOWN = re.compile(r"[\\`*\[\]#|~$:@]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")


def _inline(figure: Figure) -> str:
    return "data:image/png;base64," + base64.b64encode(as_png(figure)).decode()


def _cell(value: object) -> str:
    if value is None:
        return ""
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _markdown_text(value: object) -> str:
    one_line = " ".join(str(value).splitlines())
    return _MARKDOWN.sub(r"\\\g<0>", html.escape(one_line, quote=False))


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("carpyncho_like.web"),
    autoescape=jinja2.select_autoescape(["html"]),
    trim_blocks=True,
)
_templates.filters.update(inline=_inline, cell=_cell, text=_markdown_text)


def render(template: str, **values: object) -> str:
    """Return the text of a file in `templates/`, filled with these values."""
    return _templates.get_template(template).render(**values)
