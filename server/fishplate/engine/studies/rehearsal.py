"""A booked timetable as it really runs, and whether one more train changes that."""

from collections.abc import Iterator
from math import inf, isclose
from operator import attrgetter

from msgspec.structs import replace

from fishplate.engine import Engine, run
from fishplate.engine.blocking import Block, BlockLog
from fishplate.engine.studies.booking import Booking
from fishplate.scenarios.model import Scenario, TrainSpec
from fishplate.sim.traffic import Reservation

MOST_BLOCKS = 50_000
"""A run with more blocking times than this takes seconds, which is too long for each path."""
UNCHANGED_S = 1e-3
_AS_RUN = -2
"""The train of a reservation that is taken from a run."""


class Rehearsal:
    """A run in which nothing goes wrong."""

    def __init__(self, booking: Booking) -> None:
        self._booking = booking
        self._blocks = self._run(booking.scenario)
        self.is_short = len(self._blocks) <= MOST_BLOCKS

    def reservations(self) -> Iterator[Reservation]:
        """Its blocking times as plans count them: from the grant to the next one."""
        booking, start = self._booking, self._booking.scenario.start
        rules, sections = booking.scenario.rules, booking.rail.infrastructure.sections
        numbers = {name: number for number, name in booking.section_names.items()}
        for block in self._blocks:
            section = numbers[block.section]
            grant = block.locked + rules.route_setting * (block.locked > start)
            end = inf if block.released is None else block.released - rules.release
            yield Reservation(grant, end + sum(sections.lags([section])), section, _AS_RUN, 0, 0)

    def is_changed_by(self, spec: TrainSpec) -> bool:
        """Whether with one more train any other would take another track, or at another time."""
        scenario = self._booking.scenario
        blocks = self._run(replace(scenario, trains=(*scenario.trains, spec)))
        known = {block.train for block in self._blocks}
        others = [block for block in blocks if block.train in known]
        return len(others) != len(self._blocks) or not all(map(_alike, others, self._blocks))

    def _run(self, scenario: Scenario) -> list[Block]:
        """By train, and then in the order in which each runs over them."""
        engine = Engine(scenario if scenario.until is None else replace(scenario, until=None))
        log, until = BlockLog(engine.world), self._booking.until
        run(engine, until if until < inf else None)
        return sorted(log.blocks(), key=attrgetter("train", "start", "locked", "section"))


def _alike(a: Block, b: Block) -> bool:
    times = (a.entered, b.entered), (a.cleared, b.cleared)
    same = (isclose(x or 0.0, y or 0.0, rel_tol=0, abs_tol=UNCHANGED_S) for x, y in times)
    return (a.train, a.section) == (b.train, b.section) and all(same)
