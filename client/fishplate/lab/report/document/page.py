"""The one file that holds a page: its markup, its plots' data, and the scripts that draw them."""

import gzip
import hashlib
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files
from itertools import count, groupby
from typing import TYPE_CHECKING, Any, Self

import msgspec
from plotly.offline import get_plotlyjs

from fishplate.lab.report.document.markup import Figure, Html, Section, element
from fishplate.protocol import VERSION

if TYPE_CHECKING:
    from plotly import graph_objects

_SCRIPTS = ("labels.js", "plots.js", "calls.js", "main.js")
_NO_SCRIPT = "The plots are drawn by a script in this file, which the browser has not run."


class Page(str):
    """The text of an HTML file that loads nothing. A notebook shows it as a page."""

    _plots: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, title: str, lead: Sequence[Html], sections: Sequence[Section], **data: Any) -> Self:
        """Put a page together. ``data`` is for its scripts."""
        figures = [part for each in sections for part in each.parts if isinstance(part, Figure)]
        anchors = {each.title: re.sub(r"\W+", "-", each.title.lower()) for each in sections}
        links = (element("a", name, href=f"#{anchor}") for name, anchor in anchors.items())
        body = [element("header", element("h1", title), *lead), element("nav", *links)]
        body.append(element("noscript", element("p", _NO_SCRIPT, class_="fault")))
        numbers = count()
        body += (_section(each, anchors[each.title], numbers) for each in sections)
        page = cls(_document(title, body, data | {"plots": [each.plot for each in figures]}))
        page._plots = {figure.title: figure.plot for figure in figures}
        return page

    @property
    def figures(self) -> dict[str, "graph_objects.Figure"]:
        """Its plots by title, as Plotly figures to show or to change."""
        from plotly import graph_objects

        return {title: graph_objects.Figure(plot) for title, plot in self._plots.items()}

    def _repr_html_(self) -> str:
        look = 'style="width:100%;height:80vh;min-height:480px;border:0"'
        allowed = 'sandbox="allow-scripts allow-forms"'
        return f'<iframe {allowed} {look} srcdoc="{escape(self)}"></iframe>'

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(f"<Page of {len(self._plots)} plots>")  # or a notebook would store it twice


def _section(section: Section, anchor: str, numbers: Iterator[int]) -> Html:
    parts = [element("h2", section.title)]
    for small, group in groupby(section.parts, lambda p: isinstance(p, Figure) and p.small):
        shown = [_figure(p, next(numbers)) if isinstance(p, Figure) else p for p in group]
        parts += [element("div", *shown, class_="grid")] if small else shown
    return element("section", *parts, id=anchor)


def _figure(figure: Figure, number: int) -> Html:
    height = f"height:{figure.plot['layout']['height']}px"
    caption = element("figcaption", element("strong", figure.title), " ", figure.caption)
    area = element("div", class_="plot", id=f"plot-{number}", style=height)
    return element("figure", caption, area)


def _document(title: str, body: Sequence[Html], data: Mapping[str, Any]) -> str:
    static = files(__package__) / "static"
    own = "".join((static / name).read_text("utf-8") for name in _SCRIPTS)
    scripts = (get_plotlyjs(), f'"use strict";\n{{\n{own}}}\n')
    hashes = (b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in scripts)
    allowed = " ".join(f"'sha256-{each}'" for each in hashes)
    policy = f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'"
    packed = b64encode(gzip.compress(msgspec.json.encode(data), 4, mtime=0)).decode()
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{policy}; img-src data:">',
            f'<meta name="generator" content="fishplate {VERSION}">',
            element("title", title),
            f"<style>{(static / 'page.css').read_text('utf-8')}</style>",
            '<main aria-busy="true">',
            *body,
            "</main>",
            f'<script type="application/gzip" id="data">{packed}</script>',
            *(f"<script>{script}</script>" for script in scripts),
            "</html>\n",
        ]
    )
