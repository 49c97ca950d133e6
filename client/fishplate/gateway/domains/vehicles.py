"""TraCI's vehicles, which are trains."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from fishplate.client import BadArgument, NoRoute, Occupied, OffTrack, SwitchLocked
from fishplate.gateway import wire
from fishplate.gateway.domains.catalogue import Catalogue
from fishplate.gateway.domains.domain import Action, Domain, Getter
from fishplate.gateway.domains.journeys import Journeys
from fishplate.gateway.domains.persons import Persons
from fishplate.gateway.edges import Edge
from fishplate.gateway.errors import Unsupported, note
from fishplate.gateway.wire import NO_VALUE
from fishplate.gateway.working.railway import Railway
from fishplate.gateway.working.services import TOUCH_M
from fishplate.protocol.replies import TrainState

ALL_LIMITS, ACCELERATION, BRAKING = 31, 2, 4
"""The default speed mode, and two of its bits."""
COMPASS = ("north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest")
_NOT_AT_SPEED = (BadArgument, Occupied, SwitchLocked)
_CREEP_MPS = 1e-3
"""A train that is to stand at once brakes from this speed, so that the world reports a halt."""
_NO_NUMBER, _NO_NAME = wire.double(NO_VALUE), wire.string("")
_NO_LEADER = wire.compound(_NO_NAME, wire.double(-1.0))


class Vehicles:
    """The vehicle domain. As in SUMO, a train that has yet to enter reads as having no value."""

    def __init__(self, rail: Railway, catalogue: Catalogue, persons: Persons) -> None:
        self._sim, self._stops, self._limits = rail.sim, rail.stops, rail.limits
        self._services, self._catalogue, self._persons = rail.services, catalogue, persons
        self._rerouting, self._warned = rail.rerouting, False

    def domain(self, journeys: Journeys) -> Domain:
        sim, column, of_state = self._sim, self._column, self._of_state
        getters: dict[int, Getter] = {
            0x40: column("speed"),  # getSpeed
            0x72: column("accel"),  # getAcceleration
            0x43: column("heading"),  # getAngle
            0x42: self._position,  # getPosition
            0x84: self._distance,  # getDistance
            0x44: self._length,  # getLength
            0x41: lambda train: wire.double(self._limits.top_speed(train)),  # getMaxSpeed
            0xB7: of_state(lambda s: wire.double(_allowed_speed(s))),  # getAllowedSpeed
            0x36: of_state(lambda s: wire.double(_slope(s))),  # getSlope
            0x50: of_state(lambda s: wire.string(self._edge(s).id), _NO_NAME),  # getRoadID
            0x51: of_state(lambda s: wire.string(self._edge(s).lane), _NO_NAME),  # getLaneID
            0x56: of_state(lambda s: wire.double(self._edge(s).along(s["offset"]))),  # ...Position
            0xB3: lambda train: wire.integer(self._speed_mode(train)),  # getSpeedMode
            0x67: lambda train: wire.integer(len(self._aboard(train))),  # getPersonNumber
            0x1A: lambda train: wire.strings(self._aboard(train)),  # getPersonIDList
        }
        setters: dict[int, Action] = {
            0x40: ("d", self._set_speed),  # setSpeed
            0x14: ("dd", sim.slow_down),  # slowDown
            0x41: ("d", self._limits.set_top_speed),  # setMaxSpeed
            0xB3: ("i", self._set_speed_mode),  # setSpeedMode
            0xB4: ("sidddid", self._move_to_xy),  # moveToXY
            0x81: ("i", lambda train, _reason: sim.remove(train)),  # remove
        }
        getters, setters = getters | journeys.getters(), setters | journeys.setters()
        queries = journeys.queries() | {0x68: ("d", self._leader)}  # getLeader
        return Domain("vehicle", sim.trains, getters, setters, queries)

    # Getting

    def _column(self, name: str) -> Getter:
        row_of, field, double = self._sim.row, self._sim.field, wire.double

        def get(train: str) -> bytes:
            row = row_of(train)
            return _NO_NUMBER if row is None else double(field(name)[row])

        return get

    def _position(self, train: str) -> bytes:
        sim = self._sim
        row = sim.row(train)
        if row is None:
            return wire.position(NO_VALUE, NO_VALUE)
        return wire.position(sim.field("x")[row], sim.field("y")[row])

    def _distance(self, train: str) -> bytes:
        sim = self._sim
        row = sim.row(train)
        if row is None:
            return _NO_NUMBER
        return wire.double(sim.field("odometer")[row] + sim.jumped.get(train, 0.0))

    def _of_state(self, read: Callable[[TrainState], bytes], absent: bytes = _NO_NUMBER) -> Getter:
        return lambda train: read(state) if (state := self._sim.state(train)) else absent

    def _edge(self, state: TrainState) -> Edge:
        return self._sim.edges.on(state["track"], state["against"])

    def _leader(self, train: str, reach: float) -> bytes:
        """As in SUMO, a leader runs the same way, on an edge that begins within ``reach``."""
        sim, services = self._sim, self._services
        if (row := sim.row(train)) is None or not (leader := sim.field("leader")[row]):
            return _NO_LEADER
        gap, (index, metres) = sim.field("gap")[row], services.front(train)
        starts, step = services.starts(train), services.index(train, metres + gap + 2 * TOUCH_M)
        if metres + gap > starts[-1] or (step > index and starts[step] - metres > reach):
            return _NO_LEADER
        edge = sim.edges[services.of(train).edges[step]]
        opposite = sim.edges.on(edge.track, not edge.against)
        if opposite != edge and opposite.id in services.under(leader):
            return _NO_LEADER
        gap -= self._catalogue.type_of(train).min_gap
        return wire.compound(wire.string(leader), wire.double(gap))

    def _length(self, train: str) -> bytes:
        row = self._sim.row(train)
        if row is None:
            return wire.double(self._services.of(train).length)
        return wire.double(self._sim.field("length")[row])

    def _speed_mode(self, train: str) -> int:
        self._sim.row(train)
        return self._sim.speed_modes.get(train, ALL_LIMITS)

    def _aboard(self, train: str) -> list[str]:
        self._sim.row(train)
        return self._persons.aboard(train)

    # Setting

    def _set_speed(self, train: str, speed: float) -> None:
        sim = self._sim
        sim.row(train)
        sim.speeds.set(train, None if speed < 0 else speed)
        if speed >= 0 and train in sim.speed_modes:
            sim.before_step.append(partial(self._jump_to_speed, train, speed))

    def _jump_to_speed(self, train: str, speed: float) -> None:
        """Change speed at once, if the train's speed mode says so and it is safe."""
        sim = self._sim
        state = sim.state(train) if train in sim.speed_modes else None
        if state is None or self._stops.state(train):
            return
        speed = min(speed, _allowed_speed(state))
        limit = ACCELERATION if speed > state["speed"] else BRAKING
        if speed != state["speed"] and not sim.speed_modes[train] & limit:
            with suppress(*_NOT_AT_SPEED):
                sim.client.move_to_xy(train, state["x"], state["y"], speed=max(speed, _CREEP_MPS))

    def _set_speed_mode(self, train: str, mode: int) -> None:
        sim, rates = self._sim, ACCELERATION | BRAKING
        sim.row(train)
        if ~mode & rates and sim.network["kind"] == "drawing":
            raise Unsupported("on a drawing, jumps in speed are not implemented")
        if ~mode & ALL_LIMITS & ~rates and not self._warned:
            self._warned = True
            note("whatever the speed mode, trains keep to signals, stops and speed limits")
        sim.speed_modes[train] = mode

    def _move_to_xy(
        self,
        train: str,
        _edge: str,
        _lane: int,
        x: float,
        y: float,
        angle: float,
        keep_route: int,
        tolerance: float,
    ) -> None:
        sim = self._sim
        sim.row(train)
        if keep_route & 2:
            raise Unsupported("moving a train off the track (keepRoute=2) is not implemented")
        try:
            sim.client.find_route([x, y], [x, y])
        except OffTrack as error:
            raise OffTrack(f"Could not map vehicle '{train}': {error}") from None
        if not math.isfinite(angle):
            raise BadArgument("the angle must be a number of degrees")
        facing = None if angle == NO_VALUE else COMPASS[round(angle / 45) % 8]
        sim.after_move[train] = partial(self._place, train, x, y, facing, tolerance)

    def _place(self, train: str, x: float, y: float, facing: str | None, tolerance: float) -> None:
        """Override the move phase. The speed is that of the step's distance, if that is safe."""
        sim, before = self._sim, self._sim.before_move
        state = sim.client.get_train(train)
        distance = run = 0.0
        if before and train in before.ids:
            row = before.ids.index(train)
            run = state["odometer"] - before["odometer"][row]
            with suppress(NoRoute):
                start = [before["x"][row], before["y"][row]]
                distance = sim.client.find_route(start, [x, y])["length"]
        move = partial(sim.client.move_to_xy, train, x, y, facing=facing, tolerance=tolerance)
        with self._rerouting.moving(train):
            try:
                move(speed=min(distance / sim.step_length, _allowed_speed(state)))
            except _NOT_AT_SPEED:
                move()
        sim.jumped[train] = sim.jumped.get(train, 0.0) + distance - run


def _allowed_speed(state: TrainState) -> float:
    top = state["max_speed"]
    return state["speed_limit"] if top is None else min(state["speed_limit"], top)


def _slope(state: TrainState) -> float:
    return math.degrees(math.atan(state["gradient"]))
