"""A railway for a feed that comes without one: double track, sized for the timetable.

Each direction has its own running line, on the right, and trains may also use the other's.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from itertools import zip_longest
from statistics import median

from fishplate.scenarios.errors import Findings
from fishplate.scenarios.model import Place, Station
from fishplate.scenarios.presets import PRESETS
from fishplate.scenarios.readers import earth
from fishplate.scenarios.readers.gtfs.corridors import Corridor, CorridorEnd, Corridors, far_end
from fishplate.scenarios.readers.gtfs.runs import Berth, Run, halt_of
from fishplate.scenarios.readers.gtfs.shapes import Shapes
from fishplate.scenarios.readers.gtfs.sites import Site, Visit, sites_of
from fishplate.scenarios.readers.gtfs.sizing import Capacity, Demand
from fishplate.scenarios.readers.gtfs.stations import (
    SHORTEST_LINE_M,
    SPACING_M,
    StationTracks,
    Throat,
    TrackList,
    clear_of,
)
from fishplate.scenarios.readers.gtfs.systems import in_systems
from fishplate.scenarios.readers.gtfs.workings import Working, preset_for
from fishplate.scenarios.readers.imported import Imported
from fishplate.scenarios.units import KM_H
from fishplate.track import Body, Layout, Network, Router, Spot, reverse


def build(
    workings: list[Working], places: dict[str, int], shapes: Shapes, findings: Findings
) -> tuple[Imported, list[Run]]:
    """The runs, and a railway that has each of the feed's stations and parentless stops."""
    workings = in_systems(workings, places, findings)
    corridors = Corridors(workings, places, shapes, findings)
    sites, visits = sites_of(corridors, workings)
    lengths: dict[str, float] = defaultdict(float)
    for working in workings:
        lengths[working.mode] = max(lengths[working.mode], working.length)
    signalling = PRESETS[preset_for(workings)]
    demand = Demand(zip(workings, visits, strict=True), signalling, lengths)

    tracks = TrackList()
    built = {
        site: StationTracks(site, demand, lengths[site.mode], signalling.rules.overlap, tracks)
        for site in sites
    }
    throats = {end: each for site in built.values() for each in site.throats for end in each.ends}
    capacities = {end: demand.capacity(end) for end in throats}
    for corridor in corridors.corridors:
        _add_lines(corridor, demand.speed(corridor), capacities, throats, tracks, findings)
    junctions = (j for site in built.values() for each in site.throats for j in each.junctions())
    layout = Layout(tuple(tracks.tracks), tuple(junctions), kind="geographic")
    platforms: dict[str, list[Spot]] = defaultdict(list)
    for site, station in built.items():
        for name in dict.fromkeys(stop.station for stop in site.stops):
            platforms[name] += [*station.platforms[0], *station.platforms[1]]
    _report(list(built.values()), capacities, findings)
    stations = tuple(Station(name, tuple(spots)) for name, spots in platforms.items())
    turnouts = dict.fromkeys(
        range(2 * len(layout.tracks)), math.inf
    )  # its tracks have their limits
    railway = Imported(layout, stations=stations, turnouts=turnouts)
    return railway, _runs(workings, visits, built, Network(layout))


def _add_lines(
    corridor: Corridor,
    speed: float,
    capacities: Mapping[CorridorEnd, Capacity],
    throats: Mapping[CorridorEnd, Throat],
    tracks: TrackList,
    findings: Findings,
) -> None:
    """Lay a corridor's tracks. The first of each direction is signalled for both."""
    for end in (0, 1):
        start, stop = throats[corridor, end], throats[far_end((corridor, end))]
        course = corridor.points[:: -1 if end else 1]
        course = clear_of(clear_of(course, start.drawn)[::-1], stop.drawn)[::-1]
        length = max(corridor.length - start.to_outer - stop.to_entry, SHORTEST_LINE_M)
        capacity, name = capacities[corridor, end], f"{start.name}>{stop.name}"
        for n in range(capacity.tracks):
            points = [start.outer, *course[1:-1], stop.entry]
            if n and len(points) == 2:
                (ax, ay), (bx, by) = points
                points[1:1] = [(ax + (bx - ax) * k, ay + (by - ay) * k) for k in (0.1, 0.9)]
                points[1:-1] = earth.beside(points, n * SPACING_M)[1:-1]
            else:
                points[1:-1] = earth.beside(course, (n + 0.5) * SPACING_M)[1:-1]
            first = tracks.add(
                f"{name}/{n + 1}" if n else name,
                points,
                length + 0.1 * n,
                speed,
                one_way=n > 0,
                block_length=capacity.block_length,
            )
            start.lines_out.append(first)
            stop.lines_in.append(reverse(first))
    count = sum(capacities[corridor, end].tracks for end in (0, 1))
    what = f"lines built {'as double track' if count == 2 else f'with {count} tracks'}"
    findings.guess(f"{what} for {speed / KM_H:.0f} km/h", f"{stop.name}>{start.name}")


def _runs(
    workings: list[Working],
    visits: list[list[Visit]],
    built: Mapping[Site, StationTracks],
    network: Network,
) -> list[Run]:
    """Each train may use any platform of its own direction."""
    router = Router(network)

    @cache
    def berth(
        station: str,
        here: tuple[Site, int],
        turn: bool,
        there: tuple[Site, int] | None,
        length: float,
    ) -> Berth:
        spots, path = built[here[0]].platforms[here[1]], None
        fronts = tuple(network.geometry.poses(spot)[0] for spot in spots)
        if there is not None:
            front = (
                Body((fronts[0].way,), fronts[0].along, length).turned(network).front
                if turn
                else fronts[0]
            )
            goal = network.geometry.poses(built[there[0]].platforms[there[1]][0])[0]
            path = router.path(front, (goal,))
        return Berth(Place(tuple(spots), station, station), fronts, turn, path)

    runs = []
    for working, its in zip(workings, visits, strict=True):
        halts, length = [], working.length
        for n, (visit, after) in enumerate(zip_longest(its, its[1:])):
            station = working.calls[n].stop.station
            found = berth(station, visit[:2], visit.turn, after and after[:2], length)
            halts.append(halt_of(working, n, found))
        runs.append(Run(working, halts))
    return runs


def _report(
    stations: list[StationTracks], capacities: Mapping[CorridorEnd, Capacity], findings: Findings
) -> None:
    """Say how much more has been built than the timetable needs."""
    extra = sum(end[0].length * (each.tracks - 1) for end, each in capacities.items())
    findings.built = {
        "platforms": sum(len(its) for each in stations for its in each.platforms),
        "platforms_needed": sum(sum(each.needed) for each in stations),
        "through_tracks": sum(len(each.site.passed) for each in stations),
        "crossovers": sum(2 * len(each.throats) for each in stations),
        "km_beyond_double_track": round(extra / 1000),
    }
    if shared := [each for each in capacities.values() if each.closest < math.inf]:
        findings.built |= {
            "median_seconds_between_closest_trains": round(median(e.closest for e in shared)),
            "median_seconds_that_signals_allow": round(median(e.headway for e in shared)),
        }
