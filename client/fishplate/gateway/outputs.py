"""SUMO's tripinfo, stop and fcd files, with the attributes that mean something for a train."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from html import escape
from pathlib import Path
from typing import Self, TextIO

from fishplate.client import BadArgument
from fishplate.gateway.files import check_replaceable, open_text
from fishplate.gateway.memory import Trip
from fishplate.gateway.source import Service, Stop
from fishplate.gateway.working.railway import Railway
from fishplate.protocol.replies import Event

TRIPS, STOPS, POSITIONS = "tripinfo-output", "stop-output", "fcd-output"
_ROOTS = {TRIPS: "tripinfos", STOPS: "stops", POSITIONS: "fcd-export"}


def check_outputs(paths: Mapping[str, Path]) -> None:
    """Refuse files, by option, that could not be written without losing something."""
    for option, path in paths.items():
        check_replaceable(path, f"<{_ROOTS[option]}".encode())
    files = [path.resolve() for path in paths.values() if not path.is_char_device()]
    if len(set(files)) < len(files):
        raise BadArgument("each output needs a file of its own")


class Outputs(ExitStack):
    """The open files, by option. They are whole documents once this is closed."""

    def __init__(self, paths: Mapping[str, Path]) -> None:
        super().__init__()
        self._paths = paths
        self.files: dict[str, TextIO] = {}

    def __enter__(self) -> Self:
        for option, path in self._paths.items():
            file = self.files[option] = self.enter_context(open_text(path))
            file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<{_ROOTS[option]}>\n')
            self.callback(file.write, f"</{_ROOTS[option]}>\n")
        return self


class Recorder:
    """Writes what happens in each step."""

    busy = True

    def __init__(self, rail: Railway, files: Mapping[str, TextIO]) -> None:
        self._rail, self._sim, self._services, self._files = rail, rail.sim, rail.services, files
        self._trips = rail.sim.memory.trips
        self._eventful = dict.fromkeys(rail.services.logs)
        """The trains to look at after this step."""
        self._speeds: tuple[list[str], list[float]] = [], []
        """The trains before this step, and their speeds."""
        rail.sim.watchers.append(self)
        rail.sim.listeners.append(self._hear)
        rail.services.on_leave.append(self._left)

    def before_step(self) -> None:
        self._speeds = list(self._sim.trains()), self._sim.field("speed")

    def after_step(self) -> None:
        for train in self._eventful:
            if train in self._services.logs:
                self._look_at(train)
        self._eventful = {}
        if POSITIONS in self._files:
            self._write_positions(self._files[POSITIONS])

    def _hear(self, event: Event) -> None:
        if event["kind"] in ("enter", "arrive", "depart", "turn", "moved", "decouple"):
            self._eventful[event["other" if "other" in event else "train"]] = None

    def _look_at(self, train: str) -> None:
        sim, services = self._sim, self._services
        index, metres = services.front(train)
        service, row = services.of(train), sim.row(train)
        odometer = sim.field("odometer")[row]
        if train not in self._trips:
            lane, position = f"{service.edges[index]}_0", metres - services.starts(train)[index]
            speed = sim.field("speed")[row]
            self._trips[train] = Trip(sim.now, lane, position, speed, odometer, metres, odometer)
        trip = self._trips[train]
        self._run(train, trip, odometer)
        trip.metres = metres
        if not service.fixed and sim.field("state")[row] != "shunting":
            self._rail.stops.to_come(train)
        self._write_stops(train, service, trip)

    def _run(self, train: str, trip: Trip, odometer: float) -> None:
        """Add the least time for what a train has run since it was last looked at."""
        service, starts = self._services.of(train), self._services.starts(train)
        end = trip.metres + odometer - trip.odometer
        first, last = (self._services.index(train, at) for at in (trip.metres, end))
        for step in range(first, last + 1):
            metres = (end if step == last else starts[step + 1]) - max(starts[step], trip.metres)
            trip.least += metres / self._rail.source.limit(service.edges[step], service)
        trip.metres, trip.odometer = end, odometer

    def _left(self, train: str, event: Event) -> None:
        trip = self._trips.pop(train, None)
        if trip is None:
            return
        services, log = self._services, self._services.logs[train]
        service, (ids, speeds) = services.of(train), self._speeds
        self._run(train, trip, event.get("odometer", trip.odometer))
        self._write_stops(train, service, trip)
        index, duration = services.index(train, trip.metres), event["time"] - trip.depart
        stood = sum(s.ended - s.started for s in service.stops if s.ended and s.started is not None)
        moving = not any(s.ended == event["time"] for s in service.stops[-1:])
        last_speed = speeds[ids.index(train)] if moving and train in ids else 0.0
        self._write(
            TRIPS,
            "tripinfo",
            id=train,
            depart=trip.depart,
            departLane=trip.lane,
            departPos=trip.position,
            departSpeed=trip.speed,
            departDelay=max(trip.depart - service.depart, 0.0),
            arrival=event["time"],
            arrivalLane=f"{service.edges[index]}_0",
            arrivalPos=trip.metres - services.starts(train)[index],
            arrivalSpeed=event.get("speed", last_speed),
            duration=duration,
            routeLength=trip.odometer - trip.first_odometer,
            waitingTime=log.waited,
            waitingCount=log.halts,
            stopTime=float(stood),
            timeLoss=max(duration - stood - trip.least, 0.0),
            rerouteNo=service.reroutes,
            vType=service.type,
            speedFactor=service.speed_factor,
            vaporized="traci" if event.get("removed") else "",
        )

    def _write_stops(self, train: str, service: Service, trip: Trip) -> None:
        for stop in service.stops[trip.stops_written : service.made]:
            trip.least += self._rail.source.stopping_loss(stop.edge, service)
            self._write(STOPS, "stopinfo", id=train, type=service.type, **_stop_attributes(stop))
        trip.stops_written = service.made

    def _write_positions(self, file: TextIO) -> None:
        sim, services = self._sim, self._services
        file.write(f'    <timestep time="{sim.now:.2f}">\n')
        columns = map(sim.field, ("x", "y", "heading", "speed"))
        digits = 6 if sim.network["kind"] == "geographic" else 2
        for train, x, y, angle, speed in sorted(zip(sim.trains(), *columns, strict=True)):
            (index, position), service = services.on_edge(train), services.of(train)
            edge = service.edges[index]
            slope = math.degrees(math.atan(self._rail.source.gradient(edge, position)))
            file.write(
                f'        <vehicle id={_quoted(train)} x="{x:.{digits}f}" y="{y:.{digits}f}" '
                f'angle="{angle:.2f}" type={_quoted(service.type)} speed="{speed:.2f}" '
                f'pos="{position:.2f}" lane={_quoted(edge + "_0")} slope="{slope:.2f}"/>\n'
            )
        file.write("    </timestep>\n")

    def _write(self, option: str, tag: str, **attributes: object) -> None:
        if option in self._files:
            pairs = (
                f"{key}={_quoted(f'{value:.2f}' if isinstance(value, float) else str(value))}"
                for key, value in attributes.items()
                if value is not None
            )
            self._files[option].write(f"    <{tag} {' '.join(pairs)}/>\n")


def _stop_attributes(stop: Stop) -> dict[str, object]:
    assert stop.started is not None and stop.ended is not None
    return {
        "lane": f"{stop.edge}_0",
        "pos": stop.end,
        "parking": 0,
        "started": stop.started,
        "ended": stop.ended,
        "delay": None if stop.booked is None else stop.ended - stop.booked,
        "arrivalDelay": None if stop.due is None else stop.started - stop.due,
        "busStop": stop.station,
        "tripId": stop.trip or None,
        "line": stop.line or None,
    }


def _quoted(text: str) -> str:
    return f'"{escape(text)}"'
