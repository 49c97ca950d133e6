"""What trains lost time to, who delayed whom, and where that began."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from fishplate.lab.output.tables import Row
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
from fishplate.protocol.text import clock_text, duration_text

MOST_BARS = 24
MOST_ROWS, MOST_VICTIMS = 15, 3


def seconds_by_cause(story: Story) -> dict[Train, dict[str, float]]:
    """For each train that lost time, how much to each cause in words."""
    found: dict[Train, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for train in story.trains:
        for loss in train.losses:
            found[train][cause_text(loss["cause"])] += loss["seconds"]
    return dict(found)


def knock_on_share(story: Story) -> float:
    """How much of the time that was lost was lost to other trains."""
    losses = _losses(story)
    return _total(losses, "knock_on") / _total(losses) if losses else 0.0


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
    """A bar for each of the trains that lost the most, and whom and what they lost it to."""
    held, title = seconds_by_cause(story), "Hold-ups"
    if not held:
        return Section(title, [paragraph("No train lost any time.")])
    shown, losses = sorted(held, key=lambda t: -sum(held[t].values()))[:MOST_BARS], _losses(story)
    made_up = sum(stop["recovered"] for train in story.trains for stop in train.stops)
    lead = paragraph(
        f"{len(held):,} of {counted(len(story.trains), 'train')} lost time:",
        f"{duration_text(_total(losses, 'primary'))} as primary delay,",
        f"and {duration_text(_total(losses, 'knock_on'))} as knock-on from other trains.",
        f"Margins in the timetable made up {duration_text(made_up)}." * (made_up >= NOTICED_S),
        "Braking and starting again count with the wait that led to them.",
    )
    caption = f"(the {len(shown)} that lost the most)" if len(shown) < len(held) else ""
    bars = Figure("Time lost, by cause", _bars(held, shown), caption)
    return Section(title, [lead, bars, *_roots(story, losses), *_who_delayed_whom(story, losses)])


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


def _roots(story: Story, losses: list[Row]) -> Iterator[Html]:
    """A row for each train or disruption where delay began, by all that came of it."""
    began: dict[str, list[Row]] = defaultdict(list)
    for loss in losses:
        began[_root_text(story, loss)].append(loss)

    def seconds(heading: str, kind: str) -> Column:
        def cell(root: str) -> str:
            return duration_text(total) if (total := _total(began[root], kind)) else ""

        return Column(heading, cell)

    columns = [
        Column("Root", str, words=True),
        Column("From", lambda root: clock_text(round(min(x["time"] for x in began[root])))),
        seconds("Primary", "primary"),
        seconds("Knock-on", "knock_on"),
        Column("Who lost it", lambda root: _victims(story, began[root]), words=True),
    ]
    about = "Each knock-on delay is followed from train to train, back to its root."
    return _ranked("Where delay began", about, columns, began)


def _who_delayed_whom(story: Story, losses: list[Row]) -> Iterator[Html]:
    """A row for each train that others lost time to, by how much."""
    caused: dict[str, list[Row]] = defaultdict(list)
    for loss in losses:
        if loss["caused_by"] is not None:
            caused[story.name(loss["caused_by"], loss["caused_by_name"], loss["time"])].append(loss)

    def greatest(by: str) -> Row:
        return max(caused[by], key=lambda loss: loss["seconds"])

    def told(loss: Row) -> str:
        when, why = clock_text(round(loss["time"])), cause_text(loss["cause"])
        return f"{_whose(story, loss)} from {when}{_where(story, loss)}: {why}"

    columns = [
        Column("Train in the way", str, words=True),
        Column("Others lost", lambda by: duration_text(_total(caused[by]))),
        Column("Who lost it", lambda by: _victims(story, caused[by]), words=True),
        Column("The greatest loss", lambda by: told(greatest(by)), words=True),
        Column("Its root", lambda by: _root_text(story, greatest(by)), words=True),
    ]
    about = "Each is put down to the nearest train in the way, which may itself have been held."
    return _ranked("Who delayed whom", about, columns, caused)


def _ranked(
    title: str, about: str, columns: list[Column], groups: dict[str, list[Row]]
) -> Iterator[Html]:
    """A table of the groups of losses that add up to the most."""
    if groups:
        keys = sorted(groups, key=lambda key: -_total(groups[key]))
        more = f"These are the first {MOST_ROWS} of {len(keys):,}. --delays writes every loss."
        yield element("h3", title)
        yield paragraph(about, more * (len(keys) > MOST_ROWS))
        yield table(columns, keys[:MOST_ROWS], title)


def _losses(story: Story) -> list[Row]:
    return [loss for train in story.trains for loss in train.losses]


def _total(losses: list[Row], kind: str | None = None) -> float:
    return float(sum(loss["seconds"] for loss in losses if kind in (None, loss["kind"])))


def _victims(story: Story, losses: list[Row]) -> Html:
    lost: dict[str, float] = defaultdict(float)
    for loss in losses:
        lost[_whose(story, loss)] += loss["seconds"]
    ranked = Counter(lost).most_common()
    lines = [f"{name} ({duration_text(seconds)})" for name, seconds in ranked[:MOST_VICTIMS]]
    lines += [f"and {more:,} more"] if (more := len(ranked[MOST_VICTIMS:])) else []
    return element("div", *(element("div", line) for line in lines), class_="lines")


def _whose(story: Story, loss: Row) -> str:
    return story.name(loss["train"], loss["name"], loss["time"])


def _root_text(story: Story, loss: Row) -> str:
    name = story.name(loss["root"], loss["root_name"], loss["time"])
    return f"{name}: {cause_text(loss['root_cause'])}"


def _where(story: Story, loss: Row) -> str:
    """The stop at or before which a train lost time, to follow other words."""
    train = story.train(loss["train"], loss["time"])
    stop = next((s for s in (train.stops if train else ()) if s["stop"] == loss["stop"]), None)
    there = not loss["stop"] or (stop and stop["arrival"] <= loss["time"])
    return f" {'at' if there else 'before'} {loss['place_name']}" if loss["place_name"] else ""
