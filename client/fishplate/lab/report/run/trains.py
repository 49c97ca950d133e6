"""The table of trains, and each train's calls: due, actual and delay."""

from collections.abc import Callable
from heapq import merge
from math import inf
from typing import Any

from fishplate.engine.punctuality import ROUNDING_S
from fishplate.lab.output.tables import Row
from fishplate.lab.report.document.markup import (
    Column,
    Html,
    Section,
    element,
    listed,
    paragraph,
    table,
)
from fishplate.lab.report.run.story import NOTICED_S, PARKED, Story, Train, cause_text
from fishplate.protocol.text import clock_text, duration_text, printable

MOST_ROWS = 500

_OUTCOMES = {"left": "finished", "removed": "removed", "coupled": "coupled to another"}
_CALL_HEADINGS = [
    {"text": "Stop", "words": True},
    {"text": "As", "words": True},
    *({"text": text} for text in ("Due", "Arrived")),
    {"text": "Delay", "delay": True},
    *({"text": text} for text in ("Due out", "Departed", "Delay out", "Made up")),
    {"text": "Time lost", "words": True},
]
_FINDER = Html(
    '<form id="finder"><label>Train <input name="train" type="search" list="names" '
    'autocomplete="off" placeholder="number, name or id"></label><datalist id="names"></datalist>'
    '<button name="diagram" type="button" hidden>Show in the diagram</button></form>'
    '<div id="shown" aria-live="polite"></div>'
)


def state(train: Train) -> str:
    """How a train was at the end of the run."""
    outcome, stuck = train.row["outcome"], train.row["stuck"]
    if outcome == "not_entered":
        return f"not entered: {cause_text(stuck)}" if stuck else "not entered"
    if outcome != "running":
        return _OUTCOMES[outcome]
    standing = train.standing["cause"] if train.standing else None
    if (cause := stuck or standing) in ("stall", "deadlock"):
        return "stalled" if cause == "stall" else "in a deadlock"
    if stuck:
        return f"stuck: {cause_text(stuck)}"
    if standing is None:
        return "under way"
    if standing in PARKED:
        return "parked"
    return f"standing: {cause_text(standing)}" if train.standing in train.hold_ups else "at a stop"


def calls_section() -> Section:
    """The place where the page's script shows one train's calls."""
    lead = "Delays are in minutes and seconds. A late arrival is red, and early is negative."
    return Section("Calls", [paragraph(lead), _FINDER])


def calls_data(story: Story, first: Train) -> dict[str, Any]:
    """What that script needs, with the train to begin with."""
    trains = [_calls(story, train) for train in story.trains]
    return {"headings": _CALL_HEADINGS, "trains": trains, "first": first.index}


def section(story: Story) -> Section:
    """A row for each train, or if they are too many for the most delayed."""
    trains, note = story.trains, "Choose a train to see its calls."
    if len(trains) > MOST_ROWS:
        latest = sorted(trains, key=lambda train: -(train.row["max_delay"] or 0.0))[:MOST_ROWS]
        which = "most delayed" if latest[0].row["max_delay"] else "first"
        note = f"The {MOST_ROWS} {which} of {len(trains):,}. --trains writes them all."
        trains = sorted(latest, key=lambda train: train.index)
    if story.start > story.scenario.start:
        note += " Stops, distance, delays and energy count from when each entered."
    has_energy = any(train.row["traction_kwh"] or train.row["braking_kwh"] for train in trains)

    def column(heading: str, key: str, show: Callable[[Any], str]) -> Column:
        return Column(heading, lambda train: _shown(train.row[key], show))

    def button(train: Train) -> Html:
        return element("button", train.label, data_train=str(train.index), title=train.id)

    columns = [
        Column("Train", button, words=True),
        Column("Class", lambda train: train.classes, words=True),
        Column("At the end", state, words=True),
        column("Due in", "entry_due", _time_text),
        column("Entered", "entered", _time_text),
        column("Left", "left", _time_text),
        column("Stops", "stops", str),
        column("Run (km)", "distance", lambda metres: f"{metres / 1000:,.1f}"),
        Column("Time lost", lambda train: _span_text(sum(x["seconds"] for x in train.losses))),
        column("Last delay", "delay", delay_text),
        column("Worst delay", "max_delay", delay_text),
    ]
    if has_energy:
        energies = (("Traction (kWh)", "traction_kwh"), ("Braking (kWh)", "braking_kwh"))
        columns += [column(heading, key, "{:,.1f}".format) for heading, key in energies]
    return Section("Trains", [paragraph(note), table(columns, trains, "Trains")])


def delay_text(seconds: float) -> str:
    """With its sign, in minutes and seconds: ``+2:05``."""
    minutes, rest = divmod(abs(whole := round(seconds)), 60)
    return f"{'+' if whole > 0 else '−' if whole else ''}{minutes}:{rest:02}"


def _calls(story: Story, train: Train) -> dict[str, Any]:
    several, held = len(train.names) > 1, dict[int, list[Row]]()
    for loss in train.losses:
        held.setdefault(loss["stop"], []).append(loss)
    calls, late = list[list[str]](), list[int]()
    made = merge(train.stops, train.passes, key=_when) if train.passes else train.stops
    for stop in (*made, *train.missed):
        if stop.get("passing") is not None:
            calls.append(list(map(printable, _passing_cells(stop, several))))
            continue
        if (stop.get("arrival_delay") or 0.0) > story.scenario.on_time + ROUNDING_S:
            late.append(len(calls))
        where = printable(stop["station_name"] or stop["place"] or "(entry)")
        cells = [where, printable(stop["name"]) if several else ""]
        cells += ["" if (cell := stop.get(key)) is None else show(cell) for key, show in _TIMES]
        losses = held.pop(stop["stop"], []) if "stop" in stop else []
        if "stop" not in stop:  # the rest was lost on the way to the first such call
            cells[3], losses = "not made", [loss for its in held.values() for loss in its]
            held = {}
        lost = printable(_losses_text(story, losses)) if losses else ""
        calls.append([*cells, _span_text(stop.get("recovered") or 0.0), lost])
    about = [train.classes, f"At the end: {state(train)}"]
    if losses := [loss for its in held.values() for loss in its]:
        about.append(f"Lost since its last stop: {_losses_text(story, losses)}")
    about += [f"Its id is {train.id}"] if train.id not in train.names else []
    return {
        "id": printable(train.id),
        "names": list(map(printable, train.names)),
        "title": printable(f"Train {train.label}"),
        "about": printable(". ".join(filter(None, about)) + "."),
        "calls": calls,
        "late": late,
    }


def _when(call: Row) -> float:
    return next((call[key] for key in ("passing", "arrival") if call[key] is not None), -inf)


def _passing_cells(row: Row, several: bool) -> list[str]:
    """A passing time stands in the columns of arrivals."""
    cells = [f"passes {row['station_name'] or row['place']}", row["name"] * several]
    cells += [_shown(row[key], _time_text) for key in ("passing_due", "passing")]
    cells.append(_shown(row["passing_delay"], delay_text))
    return cells + [""] * (len(_CALL_HEADINGS) - len(cells))


def _losses_text(story: Story, losses: list[Row]) -> str:
    greatest = sorted(losses, key=lambda loss: -loss["seconds"])
    return listed([_loss_text(story, loss) for loss in greatest], 3)


def _loss_text(story: Story, loss: Row) -> str:
    how_long = duration_text(loss["seconds"])
    if loss["caused_by"] is None:
        return f"{how_long} ({cause_text(loss['cause'])})"
    return f"{how_long} for {story.name(loss['caused_by'], loss['caused_by_name'], loss['time'])}"


def _span_text(seconds: float) -> str:
    return delay_text(seconds).lstrip("+") if seconds >= NOTICED_S else ""


def _time_text(seconds: float) -> str:
    return clock_text(round(seconds))  # rounded as delays are, so that the columns add up


def _shown(value: Any, show: Callable[[Any], str]) -> str:
    return "" if value is None else show(value)


_TIMES = [
    (f"{event}{part}", show)
    for event in ("arrival", "departure")
    for part, show in (("_due", _time_text), ("", _time_text), ("_delay", delay_text))
]
"""The columns of a call's times, and how each is shown."""
