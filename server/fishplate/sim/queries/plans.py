"""What the dispatcher means to happen, as clients see it. Nothing here changes anything."""

from collections.abc import Iterator
from typing import Any

from fishplate.sim.core.clock import NEVER, nanoseconds
from fishplate.sim.diagnosis.causes import clock_time
from fishplate.sim.infrastructure import NO_SIGNAL, Element
from fishplate.sim.interlocking import refusals
from fishplate.sim.operations import Railway
from fishplate.sim.queries.trains import polyline
from fishplate.sim.traffic import Plan
from fishplate.sim.train import Train
from fishplate.track import Point, Pose, reverse, track_of


def plan(rail: Railway, train: Train) -> dict[str, Any]:
    """A train's calls and waits to come, and its way. A time that nobody can know is None."""
    schedule = rail.dispatcher.forecast([train])
    found, spans = schedule.peek(train.number), []
    if train.on_track:
        s = train.motion.state(rail.clock.now)[0]
        spans = [span for span, _ in train.path.spans(s, train.authority(rail.clock.now))]
    ready = _known(rail, train, rail.dispatcher.outlook.ready(train))
    if found is None:
        return {"calls": [], "waits": [], "points": [], "ready": ready}
    spans += (e.span for stage in found.stages[found.next :] for e in stage.move.elements)
    waits = [
        {
            **_where(rail, train, found, index),
            "for": ahead and rail.fleet.by_number[ahead.train].id,
            "from": _known(rail, train, found.stages[index].ask),
            "until": _known(rail, train, found.stages[index].lock),
        }
        for index, ahead in schedule.waits(found)
    ]
    points = [list(point) for point in polyline(rail, (s for s in spans if s[2] > s[1]))]
    calls = list(_calls(rail, train, found))
    return {"calls": calls, "waits": waits, "points": points, "ready": ready}


def conflicts(rail: Railway, horizon: float) -> list[dict[str, Any]]:
    """The waits for another train that begin within some seconds, in the order of time."""
    schedule, trains, found = rail.dispatcher.forecast(), rail.fleet.by_number, []
    end = rail.dispatcher.outlook.now + horizon
    for train in trains.values():
        own = schedule.peek(train.number)
        for index, ahead in schedule.waits(own, end) if own else ():
            assert own is not None
            stage = own.stages[index]
            if ahead and _known(rail, train, stage.ask) is not None:
                where = _where(rail, train, own, index)
                where["at"] = contested(rail, own, index, ahead.section)
                until = _known(rail, train, stage.lock)
                wait = None if until is None else until - stage.ask
                first = trains[ahead.train].id
                found.append(
                    {**where, "time": stage.ask, "first": first, "second": train.id, "wait": wait}
                )
    return sorted(found, key=lambda conflict: conflict["time"])


def contested(rail: Railway, plan: Plan, index: int, section: int) -> list[float]:
    """The middle of a section that a stage waits for, or if it has none where the train stands."""
    if element := _element_in(plan, index, section):
        return list(_middle(rail, element))
    return list(rail.infrastructure.point(_front(rail, plan, index)))


def who_goes_first(rail: Railway, train: Train) -> str:
    """For a train that waits its turn, a clause on where and until when. For any other, nothing."""
    refusal = train.waiting.refusal
    if not isinstance(refusal, refusals.GivingWay | refusals.Occupied):
        return ""
    other = rail.fleet.by_number.get(refusal.train, train)
    if other is train or (isinstance(refusal, refusals.Occupied) and not other.motion.moving):
        return ""  # that train's own cause says it all
    found = rail.dispatcher.next_grant(train, other)
    if not (found and found.goes_on):
        return ""
    lock, element = (
        _known(rail, other, found.stages[found.next].lock),
        _element_in(found, found.next, refusal.section),
    )
    where = _in_words(rail, element) if element else "there"
    until = f", until about {clock_time(nanoseconds(lock))}" if lock is not None else ""
    return f"; {other.id} goes first {where}{until}"


def _calls(rail: Railway, train: Train, plan: Plan) -> Iterator[dict[str, Any]]:
    steps, stages = train.duty.itinerary.program.steps, plan.stages
    for index in range(max(plan.next - train.duty.running, 0), len(stages)):
        move = stages[index].move
        stop = move.stop
        if (
            index < plan.next
            and (last := train.path.elements[train.needed(rail.clock.now) - 1]).stops
        ):
            stop = last.step
        if stop is not None and (place := steps[stop].place):
            leaving = (s.lock for s in stages[index + 1 :] if s.move.kind in ("route", "leave"))
            track = track_of(_front(rail, plan, index + 1).way)
            spot = next((spot for spot in place.spots if spot.track == track), place.spots[0])
            yield {
                "place": place.name,
                "station": place.station,
                "track": rail.network.tracks[track].id,
                "at": list(rail.network.geometry.point(spot)),
                "arrival": _known(rail, train, stages[index].arrival),
                "departure": _known(rail, train, next(leaving, None)),
            }


def _front(rail: Railway, plan: Plan, index: int) -> Pose:
    """Where a train is said to be while it waits for a stage."""
    node = plan.stages[max(index - 1, 0)].move.to
    return rail.network.at(node.placement.body.front)


def _where(rail: Railway, train: Train, plan: Plan, index: int) -> dict[str, Any]:
    before, station, signal = plan.stages[max(index - 1, 0)].move, None, NO_SIGNAL
    if before.stop is not None and (place := train.duty.itinerary.program.steps[before.stop].place):
        station = place.station
    if index == plan.next and train.on_track:
        last = train.path.elements[train.needed(rail.clock.now) - 1]
        station, signal = station or train.duty.station, last.signal
    elif before.elements:
        signal = before.elements[-1].signal
    return {
        "at": list(rail.infrastructure.point(_front(rail, plan, index))),
        "station": station,
        "signal": None if signal == NO_SIGNAL else rail.infrastructure.signals[signal].id,
    }


def _element_in(plan: Plan, index: int, section: int) -> Element | None:
    return next((e for e in plan.stages[index].move.elements if e.section == section), None)


def _middle(rail: Railway, element: Element) -> Point:
    return rail.infrastructure.point(Pose(element.way, (element.start + element.end) / 2))


def _in_words(rail: Railway, element: Element) -> str:
    plant = rail.infrastructure
    ends = (element.way, reverse(element.way))
    for toe in (toe for end in ends for toe in (end, *rail.network.joined[reverse(end)])):
        if toe in plant.switch_ids and plant.switch_section(toe) == element.section:
            return f"at switch {plant.switch_ids[toe]}"
    return f"on track {rail.network.tracks[track_of(element.way)].id}"


def _known(rail: Railway, train: Train, time: float | None) -> float | None:
    """A time of a train's plan. If it has broken down with no end given, that is only a guess."""
    unknown = time is None or train.duty.ready_ns == NEVER or rail.dispatcher.outlook.is_far(time)
    return None if unknown else time
