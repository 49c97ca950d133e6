"""Punctuality and delay over a whole run, by class of train and by station."""

from collections import defaultdict
from collections.abc import Sequence

from fishplate.engine.punctuality import Arrivals
from fishplate.lab.output.tables import Row, Table
from fishplate.scenarios import Scenario
from fishplate.scenarios.model import Station

GROUP = ("by", "id", "name")
FIGURES = ("timed_arrivals", "punctuality", "mean_delay", "median_delay", "p95_delay", "max_delay")
ONE_STATION_M = 1000.0
"""Stations of one name that are this close count as one, as a feed's two sides of a station do."""


def punctuality(calls: Table, scenario: Scenario) -> Table:
    """A row for all the timed arrivals among some calls, one for each class and one a station."""
    site_of = sites(scenario)
    everything: list[float] = []
    by_class: dict[str, list[float]] = defaultdict(list)
    by_site: dict[tuple[str, str], list[float]] = defaultdict(list)
    columns = (calls["category"], calls["station"], calls["arrival_delay"])
    for category, station, delay in zip(*columns, strict=True):
        if delay is not None:
            everything.append(delay)
            if category is not None:
                by_class[category].append(delay)
            if station is not None:
                by_site[site_of[station]].append(delay)
    groups = [(("all", None, None), everything)] if everything else []
    rows = [
        dict(zip(GROUP, group, strict=True)) | _figures(delays, scenario.on_time)
        for group, delays in (
            *groups,
            *((("class", name, name), by_class[name]) for name in sorted(by_class)),
            *(
                (("station", *site), by_site[site])
                for site in sorted(by_site, key=lambda s: s[::-1])
            ),
        )
    ]
    return Table.of(rows, [*GROUP, *FIGURES])


def percentile(ordered: Sequence[float], percent: float) -> float:
    """Of some numbers in rising order, by straight lines between them, as spreadsheets do."""
    whole, part = divmod((len(ordered) - 1) * percent / 100, 1)
    low = ordered[int(whole)]
    return low + part * (ordered[int(whole) + 1] - low) if part else low


def _figures(delays: list[float], on_time: float) -> Row:
    arrivals = Arrivals()
    for delay in delays:
        arrivals.add(delay, on_time)
    lateness = sorted(max(delay, 0.0) for delay in delays)
    return arrivals.figures() | {
        "median_delay": percentile(lateness, 50),
        "p95_delay": percentile(lateness, 95),
        "max_delay": lateness[-1],
    }


def sites(scenario: Scenario) -> dict[str, tuple[str, str]]:
    """By a station's id, the id and name of the row that it counts in."""
    geometry = scenario.network.geometry
    namesakes: dict[str, list[list[Station]]] = defaultdict(list)

    def near(a: Station, b: Station) -> bool:
        ends = (geometry.point(station.platforms[0]) for station in (a, b))
        return geometry.distance(*ends) <= ONE_STATION_M

    for station in sorted(scenario.stations, key=lambda station: station.id):
        found = namesakes[station.name or station.id]
        if site := next((site for site in found if near(site[0], station)), None):
            site.append(station)
        else:
            found.append([station])
    return {
        station.id: ("+".join(each.id for each in site), name)
        for name, found in namesakes.items()
        for site in found
        for station in site
    }
