"""The world's commands: from ids, places and tables as on the wire to the things they name."""

from array import array
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from fishplate import scenarios
from fishplate.protocol import limits
from fishplate.scenarios.model import Place
from fishplate.sim import (
    Refused,
    World,
    dispatching,
    driving,
    explain,
    interlocking,
    motion,
    readback,
    relocation,
    views,
)
from fishplate.sim.refusal import unknown
from fishplate.sim.train import INF
from fishplate.track import Path, Span, find_path

if TYPE_CHECKING:
    from fishplate.sim.people import People

Map = dict[str, Any]
Where = str | Sequence[float] | Map


class Handlers:
    """One method for each command that reads or changes a world. The command table documents them.

    Arguments have the types and ranges that the table states.
    """

    def __init__(self, world: World) -> None:
        self._world, self._rail, self._plant = world, world.rail, world.plant
        self._scenario, self._network = world.scenario, world.scenario.network

    def get_summary(self) -> Map:
        return self._world.summary()

    # Trains

    def get_trains(self) -> list[str]:
        return list(self._rail.trains)

    def get_train(self, train: str) -> Map:
        return views.describe(self._rail, self._world.train(train))

    def get_speed(self, train: str) -> float:
        rail = self._rail
        return (rail.trains.get(train) or self._world.train(train)).state(rail.clock.now)[1]

    def get_position(self, train: str) -> list[float]:
        return list(self._rail.point(self._world.train(train)))

    def get_frame(
        self, fields: Sequence[str], *, packed: bool, region: Sequence[float] | None, **_: bool
    ) -> Map:
        return self._world.frames.frame(fields, packed, region)

    def explain(self, train: str) -> Map:
        return explain.explain(self._rail, self._world.train(train, entered=False))

    def add_train(self, train: Map) -> str:
        spec = scenarios.parse_train(train, self._scenario)
        driving.add_train(self._rail, spec)
        return spec.id

    def remove_train(self, train: str) -> None:
        driving.remove_train(self._rail, self._world.train(train, entered=False))

    def get_program(self, train: str) -> Map:
        return readback.program(self._rail, self._world.train(train, entered=False))

    def set_program(self, train: str, orders: Sequence[Map], *, repeat: bool) -> None:
        found = self._world.train(train, entered=False)
        program = scenarios.parse_program(orders, self._scenario)
        driving.set_program(self._rail, found, program, repeat)

    def move_to_xy(
        self, train: str, x: float, y: float, *, facing: str | None, speed: float, tolerance: float
    ) -> list[float]:
        found, geometry = self._world.train(train), self._network.geometry
        distance, spots = geometry.nearest((x, y))
        if distance > tolerance:
            raise Refused("off_track", f"[{x:g}, {y:g}] is {distance:.4g} m from the nearest track")
        fronts = scenarios.facing_poses(Place(spots, f"[{x:g}, {y:g}]"), facing, self._scenario)
        if facing is None:
            fronts = relocation.by_heading(self._rail, found, fronts)
        relocation.move(self._rail, found, fronts, speed)
        return list(self._rail.point(found))

    # Driving

    def set_speed(self, train: str, speed: float | None) -> None:
        driving.set_speeds(self._rail, [self._world.train(train, entered=False)], [speed])

    def set_speeds(self, trains: Sequence[str], speeds: Sequence[float | None] | bytes) -> None:
        column = _unpack_speeds(speeds) if isinstance(speeds, bytes) else speeds
        if len(column) != len(trains):
            raise Refused("bad_argument", f"{len(trains)} trains, but {len(column)} speeds")
        ids, found = self._world.frames.roster()
        if trains is not ids:
            found = [self._world.train(train, entered=False) for train in trains]
        driving.set_speeds(self._rail, found, column)

    def set_throttle(self, train: str, throttle: float | None) -> None:
        found = self._world.train(train, entered=False)
        driving.demand(self._rail, found, None if throttle is None else INF, throttle)

    def slow_down(self, train: str, speed: float, seconds: float) -> None:
        driving.slow_down(self._rail, self._world.train(train), speed, seconds)

    def set_max_speed(self, train: str, speed: float | None) -> None:
        found = self._world.train(train, entered=False)
        found.speed_cap = INF if speed is None else speed
        driving.reconsider(self._rail, found)

    def turn(self, train: str) -> None:
        driving.turn(self._rail, self._world.train(train))

    def get_braking_distance(self, train: str) -> float:
        found = self._world.train(train)
        s, v = found.state(self._world.now)
        return motion.stopping_point(found, s, v) - s

    # Yard work

    def set_auto_drive(self, train: str, on: bool) -> None:
        driving.set_auto_drive(self._rail, self._world.train(train, entered=False), on)

    def set_auto_switch(self, train: str, on: bool) -> None:
        found = self._world.train(train, entered=False)
        found.auto_switch = on
        driving.reconsider(self._rail, found)

    def decouple(self, train: str, after: int, *, id: str | None) -> str:
        name = None if id is None else scenarios.parse_id(id)
        return driving.decouple(self._rail, self._world.train(train), after, name).id

    def couple(self, train: str, *, to: str | None) -> None:
        other = None if to is None else self._world.train(to)
        driving.couple(self._rail, self._world.train(train), other)

    def add_sign(self, sign: Map) -> str:
        return dispatching.put_up_sign(self._rail, scenarios.parse_sign(sign, self._scenario))

    def change_sign(self, id: str, sign: Map) -> None:
        number = self._plant.sign(id)
        dispatching.put_up_sign(self._rail, scenarios.parse_sign(sign, self._scenario), number)

    def remove_sign(self, id: str) -> None:
        dispatching.take_down_sign(self._rail, self._plant.sign(id))

    # The network

    def get_network(self) -> Map:
        return self._plant.describe()

    def find_route(self, from_: Where, to: Where, *, facing: str | None) -> Map:
        network, start, goal = self._network, self._place(from_), self._place(to)
        fronts = scenarios.facing_poses(start, facing, self._scenario)
        path = find_path(network, fronts, network.fronts(goal.spots))
        if path is None:
            raise Refused("no_route", f"there is no route from {start.name} to {goal.name}")
        back = network.overhang
        centres = Path(path.ways, path.start - back, path.end - back, path.length)
        points = views.polyline(self._rail, centres.spans(network))
        return {"length": path.length, "points": [list(point) for point, _ in groupby(points)]}

    def get_switch(self, switch: Where) -> Map:
        return self._plant.switch_state(self._toe(switch))

    def toggle_switch(self, switch: Where) -> Map:
        toe = self._toe(switch)
        legs = len(self._network.switches[toe].legs)
        dispatching.set_switch(self._rail, toe, (self._rail.books.lies.get(toe, 0) + 1) % legs)
        return self._plant.switch_state(toe)

    def set_switch(self, switch: Where, position: str) -> Map:
        toe = self._toe(switch)
        names = [
            interlocking.position_name(i) for i in range(len(self._network.switches[toe].legs))
        ]
        if position not in names:
            raise Refused(
                "bad_argument", f"position must be {' or '.join(names)}, not {position!r}"
            )
        dispatching.set_switch(self._rail, toe, names.index(position))
        return self._plant.switch_state(toe)

    def set_manual(self, switch: Where, on: bool) -> Map:
        toe = self._toe(switch)
        dispatching.set_manual(self._rail, toe, on)
        return self._plant.switch_state(toe)

    # Dispatching

    def get_signal(self, signal: Where) -> Map:
        return self._plant.signal_state(self._signal(signal))

    def set_signal(self, signal: Where, mode: str) -> Map:
        number = self._signal(signal)
        dispatching.hold_signal(self._rail, number, mode == "red")
        return self._settled_signal(number)

    def set_red_range(self, signal: Where, metres: float) -> Map:
        number = self._signal(signal)
        dispatching.set_red_range(self._rail, number, metres)
        return self._settled_signal(number)

    def set_priority(self, train: str, n: int) -> None:
        found = self._world.train(train, entered=False)
        found.priority, self._rail.books.ranked = n, True
        driving.reconsider(self._rail, found)

    def close_track(self, from_: Where, to: Where) -> Map:
        spans = self._between(from_, to)
        return self._closure(spans, [train.id for train in dispatching.close(self._rail, spans)])

    def open_track(self, from_: Where, to: Where) -> Map:
        spans = self._between(from_, to)
        dispatching.reopen(self._rail, spans)
        return self._closure(spans, [])

    # People

    def add_person(self, person: Map) -> str:
        spec = scenarios.parse_person(person, self._scenario)
        return self._world.people().add(spec)

    def get_person(self, person: str) -> Map:
        return self._people("person", person).describe(person)

    def has_pedestrians(self, crossing: str) -> bool:
        return self._people("crossing", crossing).has_pedestrians(crossing)

    def blocked_at_dist(self, crossing: str, distance: float, *, width: float) -> bool:
        return self._people("crossing", crossing).blocked_at_dist(crossing, distance, width)

    def next_blocking(self, crossing: str, *, distance: float) -> Map | None:
        return self._people("crossing", crossing).next_blocking(crossing, distance)

    def _people(self, kind: str, name: str) -> "People":
        if self._rail.people is None:
            raise unknown(kind, name, ())
        return self._rail.people

    def _place(self, where: Where) -> Place:
        return scenarios.parse_place(where, self._scenario)

    def _toe(self, switch: Where) -> int:
        if isinstance(switch, str):
            return self._plant.toe(switch)
        return scenarios.parse_switch(switch, self._scenario)

    def _signal(self, signal: Where) -> int:
        if isinstance(signal, str):
            return self._plant.signal(signal)
        place = self._place(signal)
        return self._plant.signal_at(place.spots[0], place.name)

    def _settled_signal(self, signal: int) -> Map:
        self._world.settle()
        return self._plant.signal_state(signal)

    def _between(self, from_: Where, to: Where) -> list[Span]:
        """The shortest stretch between two places. On a drawing it takes in both cells."""
        network, ends = self._network, (self._place(from_), self._place(to))
        starts, goals = ([p for s in end.spots for p in network.geometry.poses(s)] for end in ends)
        for a, b in ((starts, goals), (goals, starts)):
            if path := find_path(network, a, b):
                reach = network.overhang
                spans = Path(path.ways, path.start - reach, path.end + reach, 0.0).spans(network)
                if found := [span for span in spans if span[2] > span[1]]:
                    return found
                raise Refused("bad_argument", "the two places are the same")
        raise Refused("no_route", f"no track leads from {ends[0].name} to {ends[1].name}")

    def _closure(self, spans: list[Span], keeping: list[str]) -> Map:
        return {
            "length": sum(end - start for _, start, end in spans),
            "points": [list(point) for point in views.polyline(self._rail, spans)],
            "keep_authority": keeping,
        }


def _unpack_speeds(packed: bytes) -> list[float]:
    if len(packed) % 8:
        raise Refused("bad_argument", "packed speeds must be 8 bytes each")
    speeds = array("d", packed).tolist()
    if speeds and not (min(speeds) >= 0 and max(speeds) <= limits.SPEED_MPS and sum(speeds) >= 0):
        raise Refused("bad_argument", f"every speed must be from 0 to {limits.SPEED_MPS} m/s")
    return speeds
