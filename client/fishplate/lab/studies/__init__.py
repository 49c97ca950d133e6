"""Questions about a timetable: where it cannot work, how full a line is, and what else fits."""

from functools import cached_property
from math import inf

from msgspec.structs import replace

from fishplate.engine.studies.booking import Booking
from fishplate.engine.studies.conflicts import Verdict, judge
from fishplate.engine.studies.day import Day
from fishplate.engine.studies.pathing import Gaps
from fishplate.lab.studies.capacity import Capacity
from fishplate.lab.studies.conflicts import Conflicts
from fishplate.lab.studies.path import Path
from fishplate.lab.worlds.embedding import collecting_seldom
from fishplate.lab.worlds.settings import Source, loaded, title_of
from fishplate.protocol.errors import BadArgument
from fishplate.protocol.text import clock_text
from fishplate.scenarios import Scenario
from fishplate.scenarios.units import Time

When = float | str
"""Seconds from midnight, or a time as a scenario gives it, such as ``"07:15"``."""


class Timetable:
    """A scenario's trains as they are booked, up to those that are due in before ``until``.

    They are planned when they are first asked about, and later questions use the same plans.
    Raises ScenarioError and BadArgument.
    """

    def __init__(self, scenario: Source, *, until: When | None = None) -> None:
        self.title, self.scenario = title_of(scenario), loaded(scenario)
        self._until = None if until is None else _seconds(until, "until")
        if self._until is not None and self._until <= self.scenario.start:
            raise BadArgument(f"until must be after the start, {clock_text(self.scenario.start)}")
        self._gaps: dict[str | None, Gaps] = {}
        """By the train that has been taken out."""

    @collecting_seldom()
    def conflicts(self, *, since: When | None = None) -> Conflicts:
        """Where two trains cannot both keep time."""
        since = None if since is None else _seconds(since, "from")
        _check_window(since, self._until, "from", "until")
        return Conflicts(self.title, self._verdict, since)

    @collecting_seldom()
    def capacity(
        self, along: str, *, since: When | None = None, until: When | None = None
    ) -> Capacity:
        """The least headways and the occupancy of the line that a train takes, at some times."""
        number = self._booking.find(along)
        since = None if since is None else _seconds(since, "from")
        until = None if until is None else _seconds(until, "until")
        if until is None and self._booking.until < inf:
            until = self._booking.until
        _check_window(since, until, "from", "until")
        if until is not None and not self.scenario.start < until <= self._booking.until:
            raise BadArgument(f"until, {clock_text(until)}, is outside the timetable")
        return Capacity(self.title, self._day, number, since, until)

    @collecting_seldom()
    def path(
        self,
        train: str,
        earliest: When,
        latest: When,
        *,
        copy_as: str | None = None,
    ) -> Path:
        """The quickest path for a train that leaves in a window, and that delays no other.

        The train's own times are given up, unless the path is for a copy of it with another id.
        """
        earliest, latest = _seconds(earliest, "earliest"), _seconds(latest, "latest")
        _check_window(earliest, latest + 1e-9, "earliest", "latest")
        if latest >= self._booking.until:
            end = clock_text(self._booking.until)
            raise BadArgument(f"the timetable is planned only up to {end}: give a later until")
        tables = {spec.id: spec for spec in self._booking.scenario.trains}
        like = tables.get(train) or self._booking.specs[self._booking.find(train)]
        if copy_as is None and like.every is not None:
            copy_as = f"{like.id}+"
        if copy_as is not None:
            taken = {*tables, *(each.id for each in self._booking.trains.values())}
            if not copy_as or copy_as in taken:
                raise BadArgument(f"the copy needs an id that no train has, not {copy_as!r}")
        moved = like.id if copy_as is None else None
        if moved not in self._gaps:
            day = self._day if moved is None else Day(Booking(self._without(moved), self._until))
            self._gaps[moved] = Gaps(day)
        like = replace(like, id=copy_as, name=None) if copy_as else like
        others, window = self._without(moved), (earliest, latest)
        return Path(self.title, others, self._gaps[moved], like, window)

    @cached_property
    def _booking(self) -> Booking:
        return Booking(self.scenario, self._until)

    @cached_property
    def _day(self) -> Day:
        return Day(self._booking)

    @cached_property
    def _verdict(self) -> Verdict:
        return judge(self._day)

    def _without(self, train: str | None) -> Scenario:
        others = tuple(spec for spec in self.scenario.trains if spec.id != train)
        return replace(self.scenario, trains=others)


def _seconds(time: When, name: str) -> float:
    try:
        return float(Time.parse(time if isinstance(time, str) else float(time)))
    except (TypeError, ValueError) as fault:
        raise BadArgument(f"{name}: {fault}") from None


def _check_window(start: float | None, end: float | None, first: str, last: str) -> None:
    if start is not None and end is not None and start >= end:
        raise BadArgument(f"{first}, {clock_text(start)}, must be before {last}, {clock_text(end)}")
