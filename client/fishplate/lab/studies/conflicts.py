"""Where a booked timetable cannot work."""

from collections.abc import Iterator
from typing import Any

from fishplate.engine.studies.conflicts import Conflict, Verdict
from fishplate.lab.output.conflicts import conflict_text
from fishplate.lab.output.tables import Row, Table
from fishplate.lab.studies.answer import Answer
from fishplate.protocol.text import clock_text

MOST_LINES = 20
_COLUMNS = ("trains", "at", "time", "seconds", "section", "near")


class Conflicts(Answer):
    """In the order of time. Iterating gives each as a dict, and with none it is false."""

    def __init__(self, title: str, verdict: Verdict, since: float | None) -> None:
        super().__init__(title, day := verdict.day)
        self.since = day.booking.scenario.start if since is None else since
        self.found = [each for each in verdict.conflicts if each.time >= self.since]
        if (late := verdict.late) and self.found:
            name = day.booking.label(late.train)
            self.notes.append(
                f"Plans leave room for every train, but a run delays {name}. "
                "These are its conflicts if no train gives way."
            )

    def __len__(self) -> int:
        return len(self.found)

    def __iter__(self) -> Iterator[Row]:
        for each in self.found:
            site = each.site
            cells = [*each.trains], [*site.at], each.time, each.seconds, site.section, site.near
            yield dict(zip(_COLUMNS, cells, strict=True))

    @property
    def table(self) -> Table:
        """A row for each."""
        return Table.of(list(self), _COLUMNS)

    def names(self, conflict: Conflict) -> list[str]:
        """What people call the two trains of a conflict."""
        return [self.day.booking.label(train, conflict.time) for train in conflict.trains]

    def as_dict(self) -> dict[str, Any]:
        return {"conflicts": list(self), "notes": self.notes}

    def lines(self) -> list[str]:
        count, trains = len(self), len(self.day.alone)
        among = f"conflict{'s' * (count != 1)} among {trains:,} train{'s' * (trains != 1)}"
        lines = [f"{count:,} {among}:" if count else f"No {among}."]
        for each in self.found[:MOST_LINES]:
            lines.append(f"  {clock_text(each.time)}  {conflict_text(each, *self.names(each))}")
        if count > MOST_LINES:
            lines.append(f"  and {count - MOST_LINES:,} more, which --json lists")
        return lines
