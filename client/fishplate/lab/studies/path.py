"""The quickest path for one more train."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from fishplate.engine.studies.pathing import Gaps, Slot
from fishplate.lab.output.tables import Row, Table
from fishplate.lab.studies.answer import Answer, aligned
from fishplate.protocol.text import clock_text, duration_text
from fishplate.scenarios import Scenario
from fishplate.scenarios.model import Drive, TrainSpec

_COLUMNS = ("place", "station", "track", "arrival", "departure")


class Path(Answer):
    """If there is none it is false, and its times and its scenario are None."""

    def __init__(
        self,
        title: str,
        others: Scenario,
        gaps: Gaps,
        like: TrainSpec,
        window: tuple[float, float],
    ) -> None:
        super().__init__(title, gaps.day)
        self.train, self.window = like.id, window
        self.alone, slot, thorough, ruled_out = gaps.quickest(like, *window)
        self.slot = slot
        if ruled_out:
            first, change = ruled_out[0]
            other, at = gaps.day.booking.label(*change), clock_text(change.time)
            fault = "is late" if change.train == like.id else f"changes what {other} does"
            self.notes.append(
                f"Paths ruled out by a run: {len(ruled_out)}. The quickest leaves at "
                f"{clock_text(first.depart)} and takes {duration_text(first.seconds)}, but {fault} "
                f"at {at}."
            )
        trips = [order.name for order in like.program if isinstance(order, Drive) and order.name]
        if len(trips := [*dict.fromkeys(trips)]) > 1:
            self.notes.append(f"This train works {', '.join(trips)}, and the path is for them all.")
        if not thorough:
            self.notes.append("Not every way was tried. A narrower window may do better.")
        self.depart = slot.depart if slot else None
        self.arrive = slot.arrive if slot else None
        self.calls = Table.of(list(_calls(others, slot)) if slot else [], _COLUMNS)
        """Each stop after it leaves. One that is made for other trains is named by its track."""
        self.scenario: Scenario | None = None
        """The scenario with the train on this path, at short notice and the lowest priority."""
        if slot:
            self.scenario = replace(others, trains=(*others.trains, slot.spec))
            if others.until is not None and others.until < slot.arrive:
                self.notes.append(f"A run stops at {clock_text(others.until)}, before it arrives.")

    def __bool__(self) -> bool:
        return self.slot is not None

    def as_dict(self) -> dict[str, Any]:
        times = {"depart": self.depart, "arrive": self.arrive}
        return times | {"calls": list(self.calls), "alone": self.alone.seconds, "notes": self.notes}

    def summary(self) -> str:
        """It in a sentence."""
        if (slot := self.slot) is None:
            earliest, latest = map(clock_text, self.window)
            return f"There is no path for {self.train} that leaves from {earliest} to {latest}."
        lost = round(slot.seconds - self.alone.seconds)
        versus = f"{duration_text(lost)} more than" if lost > 0 else "as"
        depart, arrive = clock_text(slot.depart), clock_text(slot.arrive)
        return (
            f"{self.train} leaves at {depart} and arrives at {arrive}. "
            f"It takes {duration_text(slot.seconds)}, {versus} on an empty railway."
        )

    def rows(self) -> list[list[str]]:
        """Its calls for people: where, on which track, and the two times."""
        names = {each.id: each.name for each in self.day.booking.scenario.stations}
        return [
            [names.get(call["station"]) or call["place"], call["track"]]
            + ["" if call[key] is None else clock_text(call[key]) for key in _COLUMNS[3:]]
            for call in self.calls
        ]

    def lines(self) -> list[str]:
        rows = [["stop", "track", "arrives", "leaves"], *self.rows()]
        return [self.summary(), *(aligned(rows, 2) if self else ())]


def _calls(scenario: Scenario, slot: Slot) -> Iterator[Row]:
    for place, track, arrival, departure in slot.calls():
        cells = place.name, place.station, scenario.layout.tracks[track].id, arrival, departure
        yield dict(zip(_COLUMNS, cells, strict=True))
