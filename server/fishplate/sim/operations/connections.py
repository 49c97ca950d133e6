"""Trains that wait at a station for people to change from another."""

from fishplate.scenarios.model import Connection
from fishplate.sim.core.clock import NS, nanoseconds
from fishplate.sim.core.events import Arrived, ConnectionKept, ConnectionMissed
from fishplate.sim.operations.books import Meeting
from fishplate.sim.operations.notices import ReadyToDepart
from fishplate.sim.operations.railway import Railway
from fishplate.sim.train import Train

_SAME_S = 1e-3


class Connections:
    """Follows the scenario's connections."""

    def __init__(self, rail: Railway) -> None:
        self._rail, self._meetings = rail, rail.connections
        self._by_call: dict[tuple[str, str], list[tuple[int, Connection]]] = {}
        for index, each in enumerate(rail.scenario.connections):
            for train in {each.feeder: None, each.onward: None}:
                self._by_call.setdefault((train, each.station), []).append((index, each))
        if self._by_call:
            rail.bus.subscribe(Arrived, self._arrived)
            rail.bus.subscribe(ReadyToDepart, lambda notice: self._departing(notice.train))

    def _arrived(self, event: Arrived) -> None:
        rail = self._rail
        for index, each in self._by_call.get((event.train, event.station or ""), ()):
            if each.feeder == event.train and _means(each.arrival, event.due):
                meeting = self._meetings.setdefault(index, Meeting())
                if meeting.ready is None:
                    meeting.ready = rail.clock.now + nanoseconds(each.change)
                    onward = rail.fleet.on_track.get(each.onward)
                    if onward and onward.duty.lift_hold("connection"):
                        rail.dispatcher.delayed(onward)
                        rail.fleet.wake(onward)

    def _departing(self, train: Train) -> None:
        rail, duty, now = self._rail, train.duty, self._rail.clock.now
        for index, each in self._by_call.get((train.id, duty.station or ""), ()):
            if each.onward != train.id or not _means(each.departure, duty.due_out_s):
                continue
            meeting = self._meetings.setdefault(index, Meeting())
            if meeting.settled:
                continue
            if meeting.limit is None:
                booked = now / NS if duty.due_out_s is None else duty.due_out_s
                meeting.limit = nanoseconds(booked + each.max_wait)
            ready = meeting.ready
            kept = ready is not None and ready <= max(meeting.limit, now)
            until = meeting.limit if ready is None else ready if kept else now
            if until > now:
                duty.keep_standing("connection", until, each.feeder)
                rail.dispatcher.delayed(train)
            elif kept or duty.ready_ns <= now:
                meeting.settled = True
                kind = ConnectionKept if kept else ConnectionMissed
                rail.bus.emit(kind(train.id, each.feeder, each.station))


def _means(stated: float | None, booked: float | None) -> bool:
    """Whether a connection that may state a booked time means a call."""
    return stated is None or (booked is not None and abs(stated - booked) < _SAME_S)
