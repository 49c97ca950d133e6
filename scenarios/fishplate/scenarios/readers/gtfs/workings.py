"""Workings: the trips that one train runs, one after another."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from fishplate.scenarios.errors import Findings, ScenarioError
from fishplate.scenarios.model import Preset, Vehicle
from fishplate.scenarios.readers.gtfs.successions import Succession
from fishplate.scenarios.readers.gtfs.trips import Call, Frequency, Trip
from fishplate.scenarios.readers.modes import preset_of

LONGEST_LAYOVER_S = 3600
"""After a longer wait between the trips of a block, a train is taken to have gone to a depot."""
SAMPLED = 200
"""After so many trains of one flow, the rest are taken to need nothing new."""

System = tuple[str, int]
"""A mode, and a number among the separate railways that are built for it."""


class Working(NamedTuple):
    """A train's day. Where one trip ends and the next begins there is a single call."""

    mode: str
    calls: list[Call]
    trips: list[Trip]
    """For each call but the last, the trip that leaves it."""
    frequencies: tuple[Frequency, ...]
    system_number: int = 0

    @property
    def system(self) -> System:
        """The track that it runs on, where a railway is built for it."""
        return self.mode, self.system_number

    @property
    def shifts(self) -> list[float]:
        """How much later than its calls each of its trains runs, up to ``SAMPLED`` a frequency."""
        return [
            start + headway * n - self.calls[0].departure
            for start, headway, times in self.frequencies
            for n in range(min(times, SAMPLED))
        ] or [0.0]

    @property
    def length(self) -> float:
        """Of its train, in metres."""
        vehicles: tuple[Vehicle, ...] = self.trips[0].stated["vehicles"]
        return sum(vehicle.length for vehicle in vehicles)


def preset_for(workings: list[Working]) -> Preset:
    """That of the heaviest mode, or a metro's if its trains make most of the calls.

    A main line can run under a metro's rules, but a busy metro cannot under a main line's.
    """
    calls = Counter[str]()
    for working in workings:
        trains = sum(times for _, _, times in working.frequencies) or 1
        calls[working.mode] += trains * len(working.calls)
    return preset_of(["subway"] if 2 * calls["subway"] > calls.total() else calls)


def workings_of(
    trips: list[Trip], successions: list[Succession], places: Mapping[str, int], findings: Findings
) -> list[Working]:
    """Trips, which come by first departure, strung together where one train can work them."""
    into = {succession.after.id: succession for succession in successions}
    workings: list[Working] = []
    ending_with: dict[str, Working] = {}
    moved: dict[str, None] = {}
    for trip in trips:
        calls = list(_distinct(trip, places, findings))
        if len(calls) < 2:
            findings.leave_out("trips with fewer than two stops", trip.id)
            continue
        working = None
        if succession := into.get(trip.id):
            if obstacle := _obstacle(succession, places):
                whose = "linked trip" if succession.linked else "block"
                findings.guess(
                    f"trips given a new train, as their {whose}'s is {obstacle}", trip.id
                )
            else:
                working = ending_with.get(succession.before.id)
        if working is None:
            workings.append(working := Working(trip.mode, calls[:1], [], trip.frequencies))
        else:
            arrived, leaves = working.calls[-1].stop, calls[0].stop
            if arrived.station != leaves.station:
                moved[f"{leaves.station} from {arrived.station}"] = None
            working.calls[-1] = working.calls[-1].until(calls[0])
            findings.count("turn-rounds")
        working.calls.extend(calls[1:])
        working.trips.extend([trip] * (len(calls) - 1))
        ending_with[trip.id] = working
    for name in moved:
        findings.guess("first stops of trips, served from the stop where their train arrived", name)
    if not workings:
        raise ScenarioError("no rail trip of that day runs from one station to another")
    return workings


def _obstacle(succession: Succession, places: Mapping[str, int]) -> str | None:
    """Why a train cannot go on from one trip to the next, if it cannot."""
    before, after, linked = succession
    last, first = before.calls[-1], after.calls[0]
    if before.mode != after.mode or places[last.stop.id] != places[first.stop.id]:
        return "elsewhere"
    if not before.shares_stock_with(after):
        return "of another class"
    if first.departure < last.arrival:
        return "still running"
    if first.departure - last.arrival > LONGEST_LAYOVER_S and not linked:
        return "idle for over an hour"
    return None


def _distinct(trip: Trip, places: Mapping[str, int], findings: Findings) -> Iterator[Call]:
    """A trip's calls, with those in a row at one station made into one."""
    held = trip.calls[0]
    for call in trip.calls[1:]:
        if places[held.stop.id] == places[call.stop.id]:
            pick_up, set_down = held.pick_up or call.pick_up, held.set_down or call.set_down
            held = held.until(call)._replace(pick_up=pick_up, set_down=set_down)
            findings.guess("trips with two calls in a row at one station, made into one", trip.id)
        else:
            yield held
            held = call
    yield held
