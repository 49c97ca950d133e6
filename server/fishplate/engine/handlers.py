"""The world's commands: from ids, places and tables as on the wire to the things they name."""

from array import array
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from fishplate import scenarios
from fishplate.engine.punctuality import Arrivals
from fishplate.protocol import limits
from fishplate.scenarios.model import Place
from fishplate.sim import Refused, World
from fishplate.sim.commands import dispatching, lineside, programs, relocation
from fishplate.sim.commands import speeds as driving
from fishplate.sim.core.errors import unknown
from fishplate.sim.infrastructure import position_name
from fishplate.sim.operations import entry
from fishplate.sim.queries import plans
from fishplate.sim.queries import trains as views
from fishplate.sim.queries.programs import remaining_orders
from fishplate.sim.queries.timetable import timetable
from fishplate.track import Path, Span, find_path

if TYPE_CHECKING:
    from fishplate.sim.people import People

Map = dict[str, Any]
Where = str | Sequence[float] | Map


class Handlers:
    """One method for each command that reads or changes a world. The command table documents them.

    Arguments have the types and ranges that the table states.
    """

    def __init__(self, world: World, arrivals: Arrivals | None = None) -> None:
        self._arrivals = arrivals or Arrivals()
        self._world, self._rail, self._lineside = world, world.rail, world.lineside
        self._interlocking = world.rail.interlocking
        self._scenario, self._network = world.scenario, world.scenario.network

    def get_summary(self) -> Map:
        summary = self._world.summary()
        people = {"people": summary.pop("people")} if "people" in summary else {}
        return summary | self._arrivals.figures() | people

    # Trains

    def get_trains(self) -> list[str]:
        return list(self._rail.fleet.on_track)

    def get_train(self, train: str) -> Map:
        found, people = self._world.train(train), self._world.people
        return views.describe(self._rail, found, people.passengers(train) if people else 0)

    def get_speed(self, train: str) -> float:
        rail = self._rail
        return (rail.fleet.on_track.get(train) or self._world.train(train)).motion.state(
            rail.clock.now
        )[1]

    def get_position(self, train: str) -> list[float]:
        return list(self._rail.point(self._world.train(train)))

    def get_frame(
        self, fields: Sequence[str], *, packed: bool, region: Sequence[float] | None, **_: bool
    ) -> Map:
        return self._world.frames.frame(fields, packed, region)

    def explain(self, train: str) -> Map:
        found = self._world.train(train, entered=False)
        why = self._rail.causes.explain(found)
        turn = "" if why.reason == "deadlock" else plans.who_goes_first(self._rail, found)
        return why._asdict() | {"message": why.message + turn}

    def add_train(self, train: Map) -> str:
        spec = scenarios.parse_train(train, self._scenario)
        programs.add_train(self._rail, spec)
        return spec.id

    def remove_train(self, train: str) -> None:
        programs.remove_train(self._rail, self._world.engaged(train))

    def get_program(self, train: str) -> Map:
        return remaining_orders(self._rail, self._world.train(train, entered=False))

    def set_program(self, train: str, orders: Sequence[Map], *, repeat: bool) -> None:
        found = self._world.train(train, entered=False)
        program = scenarios.parse_program(orders, self._scenario)
        programs.set_program(self._rail, found, program, repeat)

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
        driving.set_speeds(self._rail, [self._world.engaged(train)], [speed])

    def set_speeds(self, trains: Sequence[str], speeds: Sequence[float | None] | bytes) -> None:
        column = _unpack_speeds(speeds) if isinstance(speeds, bytes) else speeds
        if len(column) != len(trains):
            raise Refused("bad_argument", f"{len(trains)} trains, but {len(column)} speeds")
        ids, found = self._world.frames.roster()
        if trains is not ids:
            found = [self._world.train(train, entered=False) for train in trains]
            found = [each if each.path.elements else self._world.engaged(each.id) for each in found]
        driving.set_speeds(self._rail, found, column)

    def set_throttle(self, train: str, throttle: float | None) -> None:
        driving.set_throttle(self._rail, self._world.engaged(train), throttle)

    def slow_down(self, train: str, speed: float, seconds: float) -> None:
        driving.slow_down(self._rail, self._world.train(train), speed, seconds)

    def set_max_speed(self, train: str, speed: float | None) -> None:
        driving.set_max_speed(self._rail, self._world.engaged(train), speed)

    def turn(self, train: str) -> None:
        programs.turn(self._rail, self._world.train(train))

    def get_braking_distance(self, train: str) -> float:
        found, now = self._world.train(train), self._world.now
        return found.stopping_point(now) - found.motion.state(now)[0]

    # Yard work

    def set_auto_drive(self, train: str, on: bool) -> None:
        driving.set_auto_drive(self._rail, self._world.engaged(train), on)

    def set_auto_switch(self, train: str, on: bool) -> None:
        driving.set_auto_switch(self._rail, self._world.engaged(train), on)

    def decouple(self, train: str, after: int, *, id: str | None) -> str:
        name = None if id is None else scenarios.parse_id(id)
        return programs.decouple(self._rail, self._world.train(train), after, name).id

    def couple(self, train: str, *, to: str | None) -> None:
        other = None if to is None else self._world.train(to)
        programs.couple(self._rail, self._world.train(train), other)

    def add_sign(self, sign: Map) -> str:
        return lineside.put_up_sign(self._rail, scenarios.parse_sign(sign, self._scenario))

    def change_sign(self, id: str, sign: Map) -> None:
        number = self._lineside.sign(id)
        lineside.change_sign(self._rail, number, scenarios.parse_sign(sign, self._scenario))

    def remove_sign(self, id: str) -> None:
        lineside.take_down_sign(self._rail, self._lineside.sign(id))

    # The network

    def get_network(self) -> Map:
        people = self._world.people
        return self._lineside.describe(people.crossings if people else ())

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
        return self._lineside.switch_state(self._toe(switch))

    def toggle_switch(self, switch: Where) -> Map:
        toe = self._toe(switch)
        legs = len(self._network.switches[toe].legs)
        self._interlocking.set_switch(toe, (self._interlocking.settings.leg(toe) + 1) % legs)
        return self._lineside.switch_state(toe)

    def set_switch(self, switch: Where, position: str) -> Map:
        toe = self._toe(switch)
        names = [position_name(i) for i in range(len(self._network.switches[toe].legs))]
        if position not in names:
            raise Refused(
                "bad_argument", f"position must be {' or '.join(names)}, not {position!r}"
            )
        self._interlocking.set_switch(toe, names.index(position))
        return self._lineside.switch_state(toe)

    def set_manual(self, switch: Where, on: bool) -> Map:
        toe = self._toe(switch)
        lineside.set_manual(self._rail, toe, on)
        return self._lineside.switch_state(toe)

    # Dispatching

    def get_signal(self, signal: Where) -> Map:
        return self._lineside.signal_state(self._signal(signal))

    def set_signal(self, signal: Where, mode: str) -> Map:
        number = self._signal(signal)
        self._interlocking.hold_signal(number, mode == "red")
        return self._settled_signal(number)

    def set_red_range(self, signal: Where, metres: float) -> Map:
        number = self._signal(signal)
        self._interlocking.set_red_range(number, metres)
        return self._settled_signal(number)

    def set_priority(self, train: str, n: int) -> None:
        dispatching.set_priority(self._rail, self._world.engaged(train), n)

    def get_plan(self, train: str) -> Map:
        found = self._world.train(train, entered=False)
        with entry.engaging(self._rail, [found], keep=False) as (found,):
            return plans.plan(self._rail, found)

    def get_conflicts(self, horizon: float) -> list[Map]:
        return plans.conflicts(self._rail, horizon)

    def get_timetable(self, *, from_: float | None, until: float | None) -> list[Map]:
        return timetable(self._rail, from_, until)

    def set_order(self, place: Where, trains: Sequence[str]) -> None:
        found = [self._world.train(train, entered=False) for train in trains]
        dispatching.set_order(self._rail, self.any_place(place), found)

    def set_platform(self, train: str, place: Where) -> None:
        found, platform = self._world.train(train, entered=False), self._place(place)
        if found.on_track:  # one that is not can wait outside for as long as it must
            trial = self._world.copy(people=False)
            dispatching.set_platform(trial.rail, trial.train(train), platform)
            trial.settle()
            dispatching.must_not_jam(self._rail, trial.rail, found)
        dispatching.set_platform(self._rail, found, platform)

    def any_place(self, where: Where) -> Place:
        """A place, or the id of a signal or a switch."""
        plant, geometry = self._rail.infrastructure, self._network.geometry
        if isinstance(where, str) and all(s.id != where for s in self._scenario.stations):
            if where in plant.signal_numbers:
                poses = plant.signals[plant.signal_numbers[where]].poses
                return Place(tuple(geometry.spot(self._network.at(p)) for p in poses), where)
            if where in plant.toes:
                return self._place(self._network.switches[plant.toes[where]].at)
        return self._place(where)

    def close_track(self, from_: Where, to: Where) -> Map:
        spans = list(scenarios.track_between(from_, to, self._scenario))
        return self._closure(spans, [train.id for train in self._interlocking.close(spans)])

    def open_track(self, from_: Where, to: Where) -> Map:
        spans = list(scenarios.track_between(from_, to, self._scenario))
        self._interlocking.reopen(spans)
        return self._closure(spans, [])

    def add_disruption(self, disruption: Map) -> str:
        spec = scenarios.parse_disruption(disruption, self._scenario)
        self._world.disruptions.check(spec)
        return self._world.disruptions.add(spec)

    def repair(self, train: str) -> None:
        self._world.disruptions.repair(self._world.train(train, entered=False))

    # People

    def add_person(self, person: Map) -> str:
        spec = scenarios.parse_person(person, self._scenario)
        return self._world.populate().add(spec)

    def get_person(self, person: str) -> Map:
        return self._people("person", person).describe(person)

    def has_pedestrians(self, crossing: str) -> bool:
        return self._people("crossing", crossing).has_pedestrians(crossing)

    def blocked_at_dist(self, crossing: str, distance: float, *, width: float) -> bool:
        return self._people("crossing", crossing).blocked_at_dist(crossing, distance, width)

    def next_blocking(self, crossing: str, *, distance: float) -> Map | None:
        return self._people("crossing", crossing).next_blocking(crossing, distance)

    def _people(self, kind: str, name: str) -> "People":
        if self._world.people is None:
            raise unknown(kind, name, ())
        return self._world.people

    def _place(self, where: Where) -> Place:
        return scenarios.parse_place(where, self._scenario)

    def _toe(self, switch: Where) -> int:
        if isinstance(switch, str):
            return self._lineside.toe(switch)
        return scenarios.parse_switch(switch, self._scenario)

    def _signal(self, signal: Where) -> int:
        if isinstance(signal, str):
            return self._lineside.signal(signal)
        place = self._place(signal)
        return self._lineside.signal_at(place.spots[0], place.name)

    def _settled_signal(self, signal: int) -> Map:
        self._world.settle()
        return self._lineside.signal_state(signal)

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
