"""GTFS timetables, on a layout or on a railway built for them."""

from pathlib import Path

from msgspec.structs import replace

from fishplate.scenarios.errors import Findings
from fishplate.scenarios.readers.gtfs.feed import read_feed
from fishplate.scenarios.readers.gtfs.linking import first_in_first_out, one_by_one
from fishplate.scenarios.readers.gtfs.on_layout import lay_on
from fishplate.scenarios.readers.gtfs.places import places_of
from fishplate.scenarios.readers.gtfs.railway import build
from fishplate.scenarios.readers.gtfs.successions import successions_of
from fishplate.scenarios.readers.gtfs.tables import Tables
from fishplate.scenarios.readers.gtfs.trains import add_trains
from fishplate.scenarios.readers.gtfs.workings import preset_for, workings_of
from fishplate.scenarios.readers.imported import Imported, Request
from fishplate.scenarios.readers.modes import MODES


def read(
    path: Path, request: Request, base: Imported | None, findings: Findings, modes: tuple[str, ...]
) -> Imported:
    """``base``, or a railway built for the feed, with the trains of the days asked for."""
    tables = Tables(path)
    feed = read_feed(tables, request, modes, findings)
    trips = one_by_one(feed.trips) if request.link else feed.trips
    successions = successions_of(trips, tables, findings)
    places = places_of(trips, successions)
    if request.link:
        successions += first_in_first_out(trips, successions, places)
    workings = workings_of(trips, successions, places, findings)
    used = {trip.mode for trip in trips}
    if base is None:
        railway, runs = build(workings, places, feed.shapes, findings)
    else:
        railway, runs = lay_on(base, workings, findings)
    if base is None or base.track_modes:
        block_length = min(MODES[mode].block_length for mode in used)
        railway = replace(railway, block_length=block_length, preset=preset_for(workings))
    for name in tables.unread():
        if name == "pathways.txt":
            findings.leave_out("ways inside stations, so a change of platform takes no time", name)
        else:
            findings.leave_out("tables that a run does not need", name, matters=False)
    railway = replace(railway, date=feed.date, routes=feed.routes)
    return add_trains(railway, runs, request.start, findings)
