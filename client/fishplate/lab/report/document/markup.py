"""Parts of a page. Any string that is not ``Html`` is escaped as it goes in."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

from fishplate.protocol.text import printable

LONG_TABLE = 40
"""On a screen, a table with more rows than this scrolls in a frame."""


class Html(str):
    """Markup, as opposed to text."""


class Figure(NamedTuple):
    """A plot, as Plotly's ``data`` and ``layout``."""

    title: str
    plot: dict[str, Any]
    caption: str = ""
    small: bool = False
    """Whether it may share a row with others."""


class Section(NamedTuple):
    """A heading, with what stands under it."""

    title: str
    parts: Sequence[Html | Figure]


class Column(NamedTuple):
    """A column of a table, and how a row gives its cell."""

    heading: str
    cell: Callable[[Any], str]
    words: bool = False
    """Whether it holds words, which stand to the left and may wrap, rather than figures."""


def element(tag: str, *content: str, **attributes: str) -> Html:
    """An element. The attribute ``class_`` is ``class``, and ``data_x`` is ``data-x``."""
    pairs = ((key.strip("_").replace("_", "-"), value) for key, value in attributes.items())
    opening = "".join(f' {key}="{_escaped(value)}"' for key, value in pairs if value)
    return Html(f"<{tag}{opening}>{''.join(map(_escaped, content))}</{tag}>")


def paragraph(*sentences: str) -> Html:
    """Those of some sentences that are not empty."""
    return element("p", " ".join(filter(None, sentences)))


def table(columns: Sequence[Column], rows: Sequence[Any], label: str) -> Html:
    """A table without its empty columns. ``label`` is what a screen reader calls it."""
    filled = {column: [column.cell(row) for row in rows] for column in columns}
    filled = {column: cells for column, cells in filled.items() if any(cells)}
    classes = ["words" if column.words else "" for column in filled]

    def line(tag: str, cells: Iterable[str]) -> Html:
        pairs = zip(cells, classes, strict=True)
        return element("tr", *(element(tag, cell, class_=kind) for cell, kind in pairs))

    head = element("thead", line("th", (column.heading for column in filled)))
    body = element("tbody", *(line("td", cells) for cells in zip(*filled.values(), strict=True)))
    whole = element("table", head, body)
    kind = "table long" if len(rows) > LONG_TABLE else "table"
    return element("div", whole, class_=kind, tabindex="0", role="region", aria_label=label)


def tiles(facts: Mapping[str, tuple[str, str]]) -> Html:
    """Some figures in large type, each under its name and over a note."""
    each = (
        element(
            "div", element("dt", name), element("dd", value), element("dd", note, class_="note")
        )
        for name, (value, note) in facts.items()
    )
    return element("dl", *each, class_="tiles")


def meter(share: float, text: str) -> Html:
    """Some text beside a bar that is filled to a share."""
    bar = element("span", element("span", style=f"width:{share:.1%}"), class_="meter")
    return element("span", bar, text, class_="metered")


def counted(count: float, noun: str, plural: str = "") -> str:
    """``1 train``, ``1,200 trains``."""
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 8) -> str:
    """The first few of some names, in words."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def _escaped(text: str) -> str:
    return text if isinstance(text, Html) else escape(printable(text))
