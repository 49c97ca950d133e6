"""How closely trains can follow on a line, and how much of its time they take up."""

from collections import Counter
from typing import Any

from fishplate.engine.studies.capacity import MOST_KINDS, Usage
from fishplate.engine.studies.day import Day
from fishplate.engine.studies.legs import Line
from fishplate.engine.studies.sites import Sites
from fishplate.lab.output.tables import Table
from fishplate.lab.output.units import percent_text
from fishplate.lab.studies.answer import Answer, aligned
from fishplate.protocol.errors import BadArgument
from fishplate.protocol.text import clock_text, duration_text

KINDS_SHOWN = 6


class Capacity(Answer):
    """Of the line that one train takes."""

    def __init__(
        self, title: str, day: Day, along: int, since: float | None, until: float | None
    ) -> None:
        super().__init__(title, day)
        booking, self.along = day.booking, day.booking.labels[along]
        self.line = Line.along(booking, day.alone[along]) if along in day.alone else None
        if self.line is None or not self.line.leg.metres:
            raise BadArgument(f"{self.along} goes nowhere, so it has no line")
        self.usage = usage = Usage(day, self.line, since, until)
        self.since, self.until, self.sites = usage.since, usage.until, Sites(booking)
        self.stretches = usage.stretches
        self.fullest = max(self.stretches, key=lambda stretch: round(stretch.seconds, 3))
        self.occupancy = self.fullest.seconds / (self.until - self.since) if usage.legs else 0.0
        """The share of the time that the compressed timetable needs, where that is most."""

        if any(map(set(usage.legs).issuperset, usage.clashing)):
            self.notes.append(
                "Some of these trains conflict. They are compressed one behind another."
            )

        kinds, counts = usage.kinds(), Counter[str]()
        if len(kinds) > MOST_KINDS:
            self.notes.append(
                f"Headways are for the commonest {MOST_KINDS} of {len(kinds):,} kinds."
            )
        self.kinds: dict[str, list[str]] = {}
        """The ids of the trains of each kind, by the id of the first one's table."""
        self.labels: dict[str, str] = {}
        """What people call each kind."""
        self.examples = [legs[0] for legs in kinds[:MOST_KINDS]]
        for legs in kinds[:MOST_KINDS]:
            spec = booking.specs[legs[0].train]
            counts[spec.id] += 1
            again = f" ({counts[spec.id]})" * (counts[spec.id] > 1)
            self.kinds[spec.id + again] = [*{day.trains[leg.train].id: None for leg in legs}]
            self.labels[spec.id + again] = (
                booking.labels[legs[0].train] if spec.name else spec.id
            ) + again
        self.found, names = list(usage.headways(self.examples)), list(self.kinds)
        rows = [
            {"first": names[each.first], "second": names[each.second], "seconds": each.seconds}
            | {"at": [*site.at], "section": site.section, "near": site.near}
            for each in self.found
            for site in [self.sites[each.section]]
        ]
        self.headways = Table.of(rows, ("first", "second", "seconds", "at", "section", "near"))
        """For each pair of kinds that share a section."""

    def extent(self, sections: list[int]) -> tuple[float, float]:
        """From how many metres along the line to how many."""
        ends = self.usage.line.sections
        return ends[sections[0]][0], ends[sections[-1]][1]

    def as_dict(self) -> dict[str, Any]:
        stretches = [
            dict(zip(("start", "end"), self.extent(each.sections), strict=True))
            | {"trains": len(each.shifts), "seconds": each.seconds}
            for each in self.stretches
        ]
        return {
            "headways": list(self.headways),
            "occupancy": self.occupancy,
            "from": self.since,
            "until": self.until,
            "stretches": stretches,
            "kinds": self.kinds,
            "notes": self.notes,
        }

    def summary(self) -> str:
        """The occupancy, in a sentence."""
        times = f"from {clock_text(self.since)} to {clock_text(self.until)}"
        if not self.usage.legs:
            return f"No train comes on to the way of {self.along} {times}."
        count, (start, end) = len(self.fullest.shifts), self.extent(self.fullest.sections)
        where = f" from km {start / 1000:.1f} to km {end / 1000:.1f}" * (len(self.stretches) > 1)
        need = f"{count:,} trains need" if count > 1 else "1 train needs"
        return (
            f"Occupancy along the way of {self.along}, {times}: {percent_text(self.occupancy)}. "
            f"Compressed, {need} {duration_text(self.fullest.seconds)}{where}."
        )

    def lines(self) -> list[str]:
        labels, rows = list(self.labels.values()), [["first", "second", "binds at", "headway"]]
        for each in self.found:
            if max(each.first, each.second) < KINDS_SHOWN:
                site = str(self.sites[each.section])
                rows.append(
                    [labels[each.first], labels[each.second], site, f"{each.seconds:,.1f} s"]
                )
        lines = [self.summary(), *(aligned(rows, 3) if self.found else ())]
        if more := len(self.found) + 1 - len(rows):
            lines.append(f"  and {more:,} more pairs of {len(labels)} kinds, which --json lists")
        return lines
