"""What the answers about a timetable have in common."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from fishplate.engine.studies.day import Day
from fishplate.lab.extras import needing_extras
from fishplate.protocol.notebook import element
from fishplate.protocol.text import printable

if TYPE_CHECKING:
    from fishplate.lab.report.document.page import Page


class Answer(ABC):
    """It prints as its command does."""

    def __init__(self, title: str, day: Day) -> None:
        self.title, self.day = title, day
        self.notes = list(day.booking.notes)
        """What the scenario has that the answer takes no account of."""

    @abstractmethod
    def as_dict(self) -> dict[str, Any]:
        """What its command prints with ``--json``."""

    @abstractmethod
    def lines(self) -> list[str]:
        """It in words, without the notes."""

    def page(self) -> "Page":
        """It drawn, as one HTML page that refers to nothing outside itself."""
        with needing_extras():
            from fishplate.lab.studies.pages import draw

        return draw(self)

    def __str__(self) -> str:
        return "\n".join(map(printable, [*self.lines(), *self.notes]))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {printable(self.lines()[0])}>"

    def _repr_html_(self) -> str:
        return f"<pre>{'<br>'.join(element('span', line) for line in str(self).splitlines())}</pre>"


def aligned(rows: list[list[str]], words: int = 1) -> list[str]:
    """Rows of cells as lines. The first few columns hold words, and the rest figures."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    cells = (
        [c.ljust(widths[k]) if k < words else c.rjust(widths[k]) for k, c in enumerate(row)]
        for row in rows
    )
    return [f"  {'  '.join(row)}".rstrip() for row in cells]
