"""Punctuality by class and by station, and how delays went through the day."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from fishplate.lab.output.tables import Row
from fishplate.lab.output.units import percent_text
from fishplate.lab.report.document import figures
from fishplate.lab.report.document.figures import COLOURS, GREY, Plot, numbers, text
from fishplate.lab.report.document.markup import (
    Column,
    Figure,
    Html,
    Section,
    counted,
    meter,
    paragraph,
    table,
)
from fishplate.lab.report.run.story import OTHERS, Story, Train
from fishplate.protocol.text import duration_text

MOST_ROWS = 500
MOST_DOTS = 6000
"""More arrivals than this are drawn as percentiles, in so many steps of time as below."""
STEPS = 100


def sections(story: Story, other: Story | None) -> list[Section]:
    """Nothing if no train arrived where it was due."""
    timed = [
        (train, stop)
        for train in story.trains
        for stop in train.stops
        if stop["arrival_delay"] is not None
    ]
    if not timed:
        return []
    allowed = duration_text(story.scenario.on_time)
    lead = paragraph(
        f"An arrival is on time if it is no more than {allowed} late.",
        "In the tables an early one counts as 0 s late, and the least punctual come first.",
    )
    delays = [stop["arrival_delay"] for _, stop in timed]
    plots = [
        Figure("Delay at each arrival", _through_the_day(story, timed), "(early is below 0)", True),
        Figure("Arrivals by delay", figures.histogram(delays, "delay", "arrivals"), small=True),
    ]
    tables = [part for by in ("class", "station") for part in _table(story, other, by)]
    return [Section("Punctuality", [lead, *plots, *tables])]


def _table(story: Story, other: Story | None, by: str) -> Iterator[Html]:
    rows = [row for row in story.results.punctuality if row["by"] == by]
    rows.sort(key=lambda row: (row["punctuality"], -round(row["mean_delay"])))
    columns = [
        Column(by.capitalize(), lambda row: row["name"], words=True),
        Column("Arrivals", lambda row: f"{row['timed_arrivals']:,}"),
        Column("On time", lambda row: meter(row["punctuality"], percent_text(row["punctuality"]))),
        Column("Mean delay", lambda row: duration_text(row["mean_delay"])),
        Column("95% within", lambda row: duration_text(row["p95_delay"])),
        Column("Worst", lambda row: duration_text(row["max_delay"])),
    ]
    if other is not None:
        theirs = {row["id"]: row for row in other.results.punctuality if row["by"] == by}

        def cell(row: Row, key: str) -> str:
            show = percent_text if key == "punctuality" else duration_text
            return show(theirs[row["id"]][key]) if row["id"] in theirs else ""

        columns += [
            Column(f"On time in {other.title}", lambda row: cell(row, "punctuality")),
            Column(f"Mean delay in {other.title}", lambda row: cell(row, "mean_delay")),
        ]
    if len(rows) > MOST_ROWS:
        yield paragraph(f"These are {MOST_ROWS} of {len(rows):,}. --punctuality writes them all.")
    if rows:
        yield table(columns, rows[:MOST_ROWS], f"Punctuality by {by}")


def _through_the_day(story: Story, timed: list[tuple[Train, Row]]) -> Plot:
    times, delays = np.array([(s["arrival"], s["arrival_delay"]) for _, s in timed]).T
    size, unit = figures.time_unit(abs(delays).max())
    if len(timed) > MOST_DOTS:
        data = list(_percentiles(story, times, delays / size))
    else:
        data = list(_dots(story, timed, size))
    layout = {}
    if delays.max() > story.scenario.on_time:
        edge, look = story.scenario.on_time / size, {"color": GREY, "width": 1, "dash": "dash"}
        line = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": edge, "y1": edge}
        label = {"text": "on time", "textposition": "start", "yanchor": "top"}
        layout["shapes"] = [line | {"line": look, "label": label | {"font": {"size": 10}}}]
    y = figures.axis(f"delay ({unit})", zeroline=True, zerolinecolor=GREY, rangemode="tozero")
    margin = max(np.ptp(times) / 40, 30)
    x = story.clock.axis(times.min() - margin, times.max() + margin)
    return figures.plot(data, 300, x, y, **layout)


def _dots(story: Story, timed: list[tuple[Train, Row]], size: float) -> Iterator[Plot]:
    groups: dict[str, list[tuple[Train, Row]]] = defaultdict(list)
    for train, stop in timed:
        groups[story.group(train, stop)].append((train, stop))
    plain = list(groups) == [OTHERS]
    for group, its in groups.items():
        colour = COLOURS[0] if plain else story.colours[group]
        yield {
            "x": story.clock([stop["arrival"] for _, stop in its]),
            "y": numbers([stop["arrival_delay"] / size for _, stop in its], 2),
            "mode": "markers",
            "name": text(group, 30),
            "showlegend": not plain,
            "marker": {"color": colour, "size": 7 if len(timed) < 300 else 3.5},
            "text": [text(_arrival_text(train, stop)) for train, stop in its],
            "hoverinfo": "x+text",
        }


def _percentiles(story: Story, times: np.ndarray, delays: np.ndarray) -> Iterator[Plot]:
    order = np.argsort(times)
    steps = np.array_split(order, STEPS)
    middles = story.clock([np.median(times[step]) for step in steps])
    each = counted(len(steps[-1]), "arrival")
    lines = {f"worst of each {each}": 100, "95th percentile": 95, "median": 50}
    for (name, percent), colour in zip(lines.items(), COLOURS, strict=False):
        values = numbers([np.percentile(delays[step], percent) for step in steps], 2)
        yield {
            "x": middles,
            "y": values,
            "name": name,
            "showlegend": True,
            "line": {"color": colour},
        }


def _arrival_text(train: Train, stop: Row) -> str:
    delay = stop["arrival_delay"]
    how = f"{duration_text(abs(delay))} {'late' if delay > 0 else 'early'}"
    where = stop["station_name"] or stop["place"]
    return f"{stop['name']}{train.suffix} at {where}: {how if round(delay) else 'to time'}"
