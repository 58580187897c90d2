"""Fills the templates. A page escapes every value; in Markdown, users' text takes `| text`."""

import base64
import html
import re
from importlib import resources
from pathlib import Path
from urllib.parse import urlencode

import jinja2
from matplotlib.figure import Figure

from carpyncho_like.plots.style import as_png

STATIC = Path(__file__).parent / "static"
PLOTLY = Path(str(resources.files("plotly") / "package_data" / "plotly.min.js"))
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


def render_explorer(title: str, token: str | None = None, **values: object) -> str:
    """Return the explorer's page: that of `review` if it has a token, and else a release's."""
    query = "" if token is None else "?" + urlencode({"token": token})

    def asset(name: str) -> str:
        return f"site/{name}{query}"

    return render("explorer.html", title=title, reviewing=token is not None, asset=asset, **values)


def static_files() -> dict[str, Path]:
    """Return the scripts and styles that the explorer loads, by their names under `site/`."""
    paths = [path for path in STATIC.rglob("*") if path.is_file()]
    files = {path.relative_to(STATIC).as_posix(): path for path in paths}
    return files | {PLOTLY.name: PLOTLY}
