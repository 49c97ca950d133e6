"""The way that a train would have taken on an empty railway, and what kept it from that."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from msgspec import Struct

from fishplate.engine.losses.hindrances import Detour, Hindrance, first_on
from fishplate.engine.losses.legs import Leg
from fishplate.scenarios.model import Disruption, Drive, Wait
from fishplate.scenarios.programs.itinerary import Itinerary, Placement, Unworkable
from fishplate.scenarios.programs.steps import Program, Step
from fishplate.sim.core.clock import NS
from fishplate.sim.infrastructure import NO_SIGNAL, Element
from fishplate.sim.operations import Railway
from fishplate.sim.train import Train
from fishplate.track import Path

_REMEMBERED = 4096


class _Way(NamedTuple):
    """How a train would get to a stop."""

    start: Placement
    paths: list[tuple[int, Path]]
    """Each with its step."""
    end: Placement
    after: int
    """The step that follows."""


class _Usual(Struct, frozen=True):
    """What is kept for one train between its legs."""

    of: Itinerary
    itinerary: Itinerary
    """One like it, since what the world's own remembers must not depend on who looks."""
    way: _Way | None = None
    causes: tuple[Hindrance, ...] = ()
    """If it has stopped at another place than it would have: its way there, and why it did not."""


class Diversions:
    """Compares each leg with the shortest way, from where the train would have stood."""

    def __init__(self, rail: Railway) -> None:
        self._rail = rail
        self.detours: list[Detour] = []
        self._usual: dict[Train, _Usual] = {}
        self._itinerary = lru_cache(_REMEMBERED)(partial(Itinerary, rail.scenario))
        self._way = lru_cache(_REMEMBERED)(self._find_way)
        self._used: dict[int, tuple[float, str]] = {}
        """By section, the end of the latest leg over it, and whose that was."""

    def forget(self, train: Train) -> None:
        """A train is about to go. Others may have been sent round the track that it was to have."""
        self._usual.pop(train, None)
        sections = [element.section for element in train.path.elements]
        if plan := self._rail.dispatcher.schedule.plans.get(train.number):
            sections += [
                each.section for stage in plan.stages[plan.next :] for each in stage.move.elements
            ]
        self._used |= dict.fromkeys(sections, (self._rail.clock.now / NS, train.id))

    def of(
        self,
        train: Train,
        leg: Leg,
        disruptions: Collection[Disruption],
        avoided: Mapping[int, str],
    ) -> tuple[Sequence[Element], Hindrance] | None:
        """If a leg that ends now is off its usual way: that, from the train's tail on, and why."""
        rail, itinerary, before = self._rail, train.duty.itinerary, self._usual.get(train)
        if not rail.infrastructure.switch_ids:
            return None
        if before is None or before.of is not itinerary:
            before = _Usual(itinerary, self._itinerary(_pattern(itinerary.program)))
        self._usual[train], found = _Usual(itinerary, before.itinerary), None
        taken, now = {element.section for element in leg.elements}, rail.clock.now / NS
        could_differ = before.way or any(e.switch_from is not None for e in leg.elements)
        if could_differ and leg.is_free and leg.itinerary is itinerary:
            start = (
                (before.way.after, before.way.end) if before.way else (leg.index, leg.placement())
            )
            way, ways = self._way(before.itinerary, *start), {e.way for e in leg.elements}
            if way and not all(ways.issuperset(path.ways) for _, path in way.paths):
                usual = self._lay(way)
                missed = [element for element in usual if element.section not in taken]
                met = self._disruptions(leg, usual, missed, disruptions)
                users = self._users([e.section for e in missed], leg.marks[0].time, avoided)
                causes = (
                    *(Hindrance("diversion", disruption=each.id) for each in met),
                    *(Hindrance("diversion", name) for name in users if name != train.id),
                )
                causes = tuple(dict.fromkeys((*causes, *before.causes)))
                if usual[-1].section not in taken:
                    self._usual[train] = _Usual(itinerary, before.itinerary, way, causes[:1])
                self.detours.append(Detour(train.id, leg.marks[0].time, now, causes))
                found = usual, (*before.causes, *causes, _likeliest(disruptions, avoided))[0]
        self._used |= dict.fromkeys(taken, (now, train.id))
        return found

    def _find_way(self, itinerary: Itinerary, index: int, start: Placement) -> _Way | None:
        """From a step to the next stop. None if there is yard work to do first, or no path."""
        program, paths = itinerary.program, []
        while program.steps[index].do in ("wait", "turn"):
            start, index = itinerary.standing(index, start), program.after(index)
        end = start
        while (action := program.steps[index].do) in ("via", "drive"):
            try:
                paths.append((index, itinerary.path(index, end)))
            except Unworkable:
                break
            end, index = end.moved(self._rail.network, paths[-1][1]), program.after(index)
            if action == "drive":
                return _Way(start, paths, end, index)
        return None

    def _lay(self, way: _Way) -> list[Element]:
        lay, body = self._rail.infrastructure.elements, way.start.body
        elements = lay.under(body, way.paths[0][0], ends_step=False)
        for step, path in way.paths:
            elements += lay.along(path.spans(self._rail.network), elements[-1], body.length, step)
        return elements

    def _disruptions(
        self,
        leg: Leg,
        usual: Sequence[Element],
        missed: Sequence[Element],
        disruptions: Collection[Disruption],
    ) -> Iterator[Disruption]:
        """Those that barred the missed part of a usual way, or made that way the slower."""
        network, signals = self._rail.network, self._rail.infrastructure.signals
        if closure := first_on(network, (d for d in disruptions if d.kind == "closure"), missed):
            yield closure
        if failures := {d.signal: d for d in disruptions if d.kind == "signal_failure"}:
            passed = (signals[e.signal].id for e in missed if e.signal != NO_SIGNAL)
            yield from (failures[name] for name in passed if name in failures)
        limits = tuple(d for d in disruptions if d.kind == "speed_limit")
        if (limit := first_on(network, limits, missed)) and leg.is_quicker_than(usual, limits):
            yield limit

    def _users(
        self, sections: Sequence[int], since: float, avoided: Mapping[int, str]
    ) -> Iterator[str]:
        """The trains that are in some sections, have been since a time, or will be as soon.

        Then those of the ``avoided`` that are still to come there, however late.
        """
        rail, locks = self._rail, self._rail.interlocking.locks
        yield from (other.id for other in locks.others_in(sections, None))
        for section in sections:
            time, name = self._used.get(section, (since, ""))
            if time > since:
                yield name
            elif (holder := locks.holder[section]) and holder.on_track and holder.id != name:
                yield holder.id  # it is still on that leg
        soon = 2 * rail.clock.now / NS - since
        for section in sections:
            for reservation in rail.dispatcher.schedule.sections[section][1:2]:
                if reservation.start < soon and (
                    other := rail.fleet.by_number.get(reservation.train)
                ):
                    yield other.id
        for section in sections if avoided else ():
            for reservation in rail.dispatcher.schedule.sections[section]:
                if reservation.train in avoided:
                    yield avoided[reservation.train]


def _likeliest(disruptions: Collection[Disruption], avoided: Mapping[int, str]) -> Hindrance:
    """The cause of a diversion with nothing on the way that it missed: something further on."""
    closure = next((each.id for each in disruptions if each.kind == "closure"), None)
    return Hindrance("diversion", None if closure else next(iter(avoided.values()), None), closure)


def _pattern(program: Program) -> Program:
    """A program without its times, speeds and names, so that trains which call alike share ways."""

    def plain(step: Step) -> Step:
        if step.place is not None:
            return Step(step.do, Drive(step.place), step.where, step.place)
        return Step("wait", Wait(), step.where) if step.do == "wait" else step

    return Program(tuple(map(plain, program.steps)), program.repeat_from)
