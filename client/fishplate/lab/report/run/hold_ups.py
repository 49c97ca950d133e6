"""Why trains stood when their programs did not ask them to, and who delayed whom."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from fishplate.lab.output.tables import Row
from fishplate.lab.output.units import duration_text
from fishplate.lab.report.document import figures
from fishplate.lab.report.document.figures import COLOURS, GREY, text
from fishplate.lab.report.document.markup import (
    Column,
    Figure,
    Html,
    Section,
    counted,
    element,
    listed,
    paragraph,
    table,
)
from fishplate.lab.report.run.story import NOTICED_S, Story, Train, cause_text
from fishplate.protocol.text import clock_text

MOST_BARS = 24
MOST_ROWS, MOST_VICTIMS = 15, 3
NEAR_M = 2000.0
ENTERING = "entering late"


def seconds_by_cause(story: Story) -> dict[Train, dict[str, float]]:
    """For each train that was held up, how long it stood or was late to enter, by cause."""
    found: dict[Train, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for train in story.trains:
        entered = story.end if train.row["entered"] is None else train.row["entered"]
        if (train.row["entry_delay"] or 0.0) >= NOTICED_S and entered >= story.start:
            found[train][ENTERING] = train.row["entry_delay"]
        for wait in train.hold_ups:
            found[train][cause_text(wait["cause"])] += wait["seconds"]
    return dict(found)


def stands_for_others(story: Story, train: Train) -> Iterator[tuple[float, float, str]]:
    """The start and end of each time that a train stood for others, and that in words."""
    stands: list[tuple[float, float, list[str]]] = []
    for wait in (wait for wait in train.hold_ups if wait["caused_by"] is not None):
        start, others = wait["time"], list[str]()
        if stands and start < stands[-1][1] + NOTICED_S:  # only the train in the way has changed
            start, _, others = stands.pop()
        others.append(story.name(wait["caused_by"], wait["caused_by_name"], wait["time"]))
        stands.append((start, wait["time"] + wait["seconds"], others))
    for start, end, others in stands:
        name, whom = (
            train.trip_at(start)["name"] + train.suffix,
            listed([*dict.fromkeys(others)], 4),
        )
        yield start, end, f"{name} stood {duration_text(end - start)} for {whom}"


def section(story: Story) -> Section:
    """A bar for each of the trains that were held up longest, and who held them."""
    held, title = seconds_by_cause(story), "Hold-ups"
    scope = "Planned stops are left out, and so is time lost by slowing down without stopping."
    if not held:
        return Section(title, [paragraph("No train had to stand, or was late to enter.", scope)])
    shown = sorted(held, key=lambda train: -sum(held[train].values()))[:MOST_BARS]
    were = "was" if len(held) == 1 else "were"
    lead = f"{len(held):,} of {counted(len(story.trains), 'train')} {were} held up."
    caption = f"(the {len(shown)} held up longest)" if len(shown) < len(held) else ""
    bars = Figure("Time held up, by cause", _bars(held, shown), caption)
    return Section(title, [paragraph(lead, scope), bars, *_who_delayed_whom(story)])


def _bars(held: dict[Train, dict[str, float]], shown: list[Train]) -> figures.Plot:
    size, unit = figures.time_unit(sum(held[shown[0]].values()))
    causes = dict.fromkeys(cause for train in shown for cause in held[train])
    colours = dict(zip(causes, COLOURS, strict=False))
    data = []
    for cause in causes:
        seconds = [held[train].get(cause, 0.0) for train in shown]
        notes = (
            f"{t.label}: {cause}, {duration_text(s)}" for t, s in zip(shown, seconds, strict=True)
        )
        data.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": text(cause),
                "showlegend": True,
                "x": figures.numbers([each / size for each in seconds], 3),
                "y": list(range(len(shown))),
                "marker": {"color": colours.get(cause, GREY)},
                "hovertext": list(map(text, notes)),
                "hoverinfo": "text",
            }
        )
    height = 110 + 14 * len(causes) + 22 * len(shown)
    rows = figures.rows_axis([train.label for train in shown])
    return figures.plot(data, height, figures.axis(unit), rows, barmode="stack")


def _who_delayed_whom(story: Story) -> Iterator[Html]:
    """A row for each train that others stood for, by the time that it cost them."""
    caused: dict[str, list[tuple[str, Row]]] = defaultdict(list)
    for train in story.trains:
        for wait in train.hold_ups:
            if wait["caused_by"] is not None:
                by = story.name(wait["caused_by"], wait["caused_by_name"], wait["time"])
                caused[by].append((wait["name"] + train.suffix, wait))
    if not caused:
        return
    totals = {by: sum(wait["seconds"] for _, wait in waits) for by, waits in caused.items()}
    culprits = sorted(caused, key=lambda by: -totals[by])

    def whom(by: str) -> str:
        lost: dict[str, float] = defaultdict(float)
        for name, wait in caused[by]:
            lost[name] += wait["seconds"]
        ranked = Counter(lost).most_common()
        lines = [f"{name} ({duration_text(seconds)})" for name, seconds in ranked[:MOST_VICTIMS]]
        lines += [f"and {more:,} more"] if (more := len(ranked[MOST_VICTIMS:])) else []
        return element("div", *(element("div", line) for line in lines), class_="lines")

    def longest(by: str) -> str:
        name, wait = max(caused[by], key=lambda each: each[1]["seconds"])
        when, why = clock_text(round(wait["time"])), cause_text(wait["cause"])
        return f"{name} from {when}{_where(story, wait)}: {why}"

    columns = [
        Column("Train in the way", str, words=True),
        Column("Others stood", lambda by: duration_text(totals[by])),
        Column("Who stood for it", whom, words=True),
        Column("The longest wait", longest, words=True),
    ]
    yield element("h3", "Who delayed whom")
    yield paragraph(
        "Each wait is put down to the nearest train in the way, which may itself have been held.",
        f"These are the first {MOST_ROWS} of {len(culprits):,}. --waits writes every wait."
        if len(culprits) > MOST_ROWS
        else "",
    )
    yield table(columns, culprits[:MOST_ROWS], "Who delayed whom")


def _where(story: Story, wait: Row) -> str:
    """The station at, near or before which a train waited, to follow other words."""
    train, geometry = story.train(wait["train"], wait["time"]), story.scenario.network.geometry
    stop = next((s for s in (train.stops if train else ()) if s["stop"] == wait["stop"]), None)
    if stop and stop["station"] and (stop["arrival"] or 0.0) <= wait["time"]:
        return f" at {stop['station_name']}"
    around = (
        (
            geometry.distance((wait["x"], wait["y"]), geometry.point(spot)),
            station.name or station.id,
        )
        for station in story.scenario.stations
        for spot in station.platforms
    )
    metres, name = min(around, default=(NEAR_M, ""))
    if metres < NEAR_M:
        return f" near {name}"
    return f" before {stop['station_name']}" if stop and stop["station"] else ""
