"""The trains that are due, with their booked times."""

from collections.abc import Iterable, Iterator
from itertools import islice
from math import ceil
from typing import Any

from fishplate.scenarios.model import Drive, Wait
from fishplate.scenarios.programs.steps import Program, Step
from fishplate.sim.core.clock import NS
from fishplate.sim.core.errors import Refused
from fishplate.sim.operations import Railway
from fishplate.sim.operations.sources import Source
from fishplate.sim.queries.trains import state
from fishplate.sim.train import Train

MOST_CALLS = 100_000
"""In one answer, counting one for each train too."""
DAY_S = 86_400.0


def timetable(rail: Railway, start: float | None, end: float | None) -> list[dict[str, Any]]:
    """Those booked to enter between two times. With no end, an endless flow is listed for a day."""
    first, rows, calls = -DAY_S if start is None else start, [], 0
    last = float("inf") if end is None else end
    present = (t for t in rail.fleet.by_number.values() if first <= t.duty.booked_ns / NS <= last)
    day = max(first, rail.clock.now / NS) + DAY_S
    flows = (
        row
        for source in rail.sources.by_number.values()
        for row in _unmade(source, first, day if end is None and not source.spec.count else last)
    )
    for group in (map(_row, present), flows):
        for row in group:
            rows.append(row)
            if (calls := calls + 1 + len(row["calls"])) > MOST_CALLS:
                message = f"that is more than {MOST_CALLS:,} calls: narrow it with from and until"
                raise Refused("limit", message)
    return sorted(rows, key=lambda row: row["depart"])


def _row(train: Train) -> dict[str, Any]:
    duty = train.duty
    return {
        "id": train.id,
        "name": duty.name or train.id,
        "depart": duty.booked_ns / NS,
        "state": state(train) if train.on_track else "due",
        "calls": _calls(islice(duty.itinerary.program.steps, duty.index, None), duty.shift_s),
    }


def _unmade(source: Source, first: float, last: float) -> Iterator[dict[str, Any]]:
    spec, began = source.spec, source.first_ns / NS
    if spec.every is None:
        return
    n, steps = (
        max(source.made, ceil((first - began) / spec.every - 1e-9)),
        Program.of(spec.program).steps,
    )
    while n < (spec.count or n + 1) and began + n * spec.every <= last:
        name, shift = f"{spec.id}.{n}", n * spec.every
        calls = _calls(steps, shift)
        yield {
            "id": name,
            "name": spec.name or name,
            "depart": began + shift,
            "state": "due",
            "calls": calls,
        }
        n += 1


def _calls(steps: Iterable[Step], shift: float) -> list[dict[str, Any]]:
    calls: list[dict[str, Any]] = []
    for step in steps:
        order = step.order
        if step.do == "drive" and step.place and isinstance(order, Drive):
            due = None if order.due is None else order.due + shift
            calls.append(
                {
                    "place": step.place.name,
                    "station": step.place.station,
                    "arrival": due,
                    "departure": None,
                }
            )
        elif calls and isinstance(order, Wait) and order.until is not None:
            calls[-1]["departure"] = order.until + shift
    return calls
