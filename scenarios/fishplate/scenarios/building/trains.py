"""``[[train]]``: where a train enters, and whether it can do what it is told."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from fishplate.scenarios.building import orders, spreads
from fishplate.scenarios.building.flows import check_flow
from fishplate.scenarios.building.places import Places
from fishplate.scenarios.building.stock import make_up
from fishplate.scenarios.errors import Key, ScenarioError, within
from fishplate.scenarios.model import Place, Scenario, TrainSpec
from fishplate.scenarios.programs.itinerary import Unworkable, check_program
from fishplate.scenarios.toml.schema.trains import TrainTable, WorkingTable
from fishplate.scenarios.units import show_point
from fishplate.track import TOUCH_M, Body, Network, Point, Pose, Spot, reverse, track_of


def train(table: TrainTable, scenario: Scenario, places: Places) -> TrainSpec:
    """One train or flow. With no ``facing``, it faces a way in which its program can be run."""
    check_flow(table)
    if table.repeat and not table.program:
        raise ScenarioError("there is no 'program' to repeat", key=("repeat",))
    with within("program"):
        program = orders.program(table.program, places)
    spec = TrainSpec(
        table.id,
        starts=(),
        program=program,
        repeat=table.repeat,
        depart=table.depart,
        depart_speed=table.depart_speed or 0.0,
        every=table.every,
        count=table.count if table.every else None,
        auto_drive=table.auto_drive,
        auto_switch=table.auto_switch,
        short_notice=table.short_notice,
        **table.stated("stop_tolerance"),
        **habits(table),
        **make_up(table, scenario.stock, scenario.layout),
    )
    with within("at"):
        place = None if table.at is None else places.place(table.at)
    if table.starts:
        if table.facing is not None:
            raise ScenarioError("each of 'starts' has a facing of its own", key=("facing",))
        starts = []
        for index, start in enumerate(table.starts):
            with within("starts", index):
                starts += _starts(spec, places.place(start.at), start.facing, scenario, places)
    elif place is None:
        raise ScenarioError("the key 'at' is missing")
    else:
        starts = _starts(spec, place, table.facing, scenario, places)
    return replace(spec, starts=tuple(starts), station=place.station if place else None)


def habits(table: WorkingTable) -> dict[str, Any]:
    """What a table states about how a train is worked, as fields of a ``TrainSpec``."""
    fields = table.stated("priority", "driving", "min_dwell", "turnaround", "name", "category")
    for key, value in table.stated("depart_delay", "dwell_delay").items():
        fields[key] = spreads.delay(value, key)
    if table.performance is not None:
        fields["performance"] = spreads.share(table.performance, "performance")
    return fields


def _starts(
    spec: TrainSpec, place: Place, facing: str | None, scenario: Scenario, places: Places
) -> list[Pose]:
    """At each platform of a place, the best pose that has room and suits the program."""
    network, length = places.network, _length(spec)
    fronts = [front for front in places.fronts(place, facing) if network.allows(front.way)]
    if not fronts:
        cause = f"the track at {place.name} is one-way, and the train faces against it"
        raise ScenarioError(cause, key=("facing",), code="no_route")
    if facing is None and places.drawn:
        fronts.sort(key=lambda front: _east_then_south(front, network))
    choices = [(front, front) for front in fronts if network.ways_under(front, length) is not None]
    if place.station is not None:  # at a terminus, it may stand with its rear at the buffers
        choices += [
            (front, Pose(front.way, length))
            for front in fronts
            if not network.joined[reverse(front.way)]
            and front.along + TOUCH_M < length <= network.lengths[front.way]
        ]
    if not choices:
        room = max(network.room_behind(front, length) for front in fronts)
        size, behind = f"{length:g} m", f"{room:g} m"
        if places.drawn:
            size, behind = f"{len(spec.vehicles)} cells", f"{room / network.layout.cell:g}"
        raise ScenarioError(
            f"there is no room for a train of {size} with its front at {place.name}: "
            f"its rear would be off the track, which has room for {behind}",
            key=("at",),
            code="off_track",
        )
    starts: dict[Point, Pose] = {}
    refusals = []
    for mark, front in choices:
        platform = _point_of(mark, network)
        if platform not in starts:
            try:
                check_program(scenario, replace(spec, starts=(front,)))
            except Unworkable as refusal:
                refusals.append(refusal)
            else:
                starts[platform] = front
    if not starts:
        furthest = max(refusals, key=lambda refusal: refusal.order)
        key: Key = ("program", furthest.order[0])
        if len(furthest.order) > 1:
            key += ("moves", furthest.order[1])
        raise ScenarioError(furthest.message, key=key, code="no_route")
    return list(starts.values())


def _length(spec: TrainSpec) -> float:
    return sum(vehicle.length for vehicle in spec.vehicles)


def _east_then_south(front: Pose, network: Network) -> Point:
    east, north = network.geometry.heading(network.at(front))
    return -round(east, 6), north


def _point_of(front: Pose, network: Network) -> Point:
    """The coordinates of a train with this front, rounded so that they can be compared."""
    spot = network.geometry.spot(network.at(front))
    x, y = network.geometry.point(spot)
    return round(x, 7), round(y, 7)


def refuse_overlaps(specs: Sequence[TrainSpec], network: Network) -> None:
    """Refuse trains that are placed on top of each other. One with a ``depart`` waits its turn."""
    crossing: dict[int, list[tuple[float, Spot]]] = defaultdict(list)
    for own, second in network.layout.diamonds:
        crossing[second.track].append((second.offset, own))
    covered = []
    for index, spec in enumerate(specs):
        if len(spec.starts) == 1 and (spec.depart, spec.depart_delay, spec.every) == (None,) * 3:
            for track, low, high in _body(spec, network):
                covered.append((track, low, high, index))
                covered += [
                    (own.track, own.offset - network.overhang, own.offset + network.overhang, index)
                    for offset, own in crossing[track]
                    if low < offset < high
                ]
    track_before, reach, holder = -1, 0.0, -1
    for track, low, high, index in sorted(covered):
        if track == track_before and low < min(reach, high) - TOUCH_M and index != holder:
            first, second_index = sorted((holder, index))
            x, y = network.geometry.point(Spot(track, low + network.overhang))
            raise ScenarioError(
                f"it stands on top of train {specs[first].id!r}: they overlap at "
                f"{show_point((round(x, 6), round(y, 6)))}. Move one, or give one a 'depart'",
                key=("train", second_index, "at"),
                code="occupied",
            )
        if track != track_before or high > reach:
            track_before, reach, holder = track, high, index


def _body(spec: TrainSpec, network: Network) -> Iterator[tuple[int, float, float]]:
    """The tracks under a train as it enters, each with the offsets between which it lies."""
    body = Body.behind(network, spec.starts[0], _length(spec))
    assert body
    for way, *ends in body.spans(network):
        low, high = sorted(network.geometry.spot(Pose(way, along)).offset for along in ends)
        yield track_of(way), low, high
