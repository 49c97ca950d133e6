"""Two runs side by side."""

from collections import defaultdict, deque
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from fishplate.lab.output.tables import Row
from fishplate.lab.output.units import percent_text
from fishplate.lab.report.document.markup import (
    Column,
    Html,
    Section,
    counted,
    element,
    listed,
    paragraph,
    table,
)
from fishplate.lab.report.document.rules import day_text, rules
from fishplate.lab.report.run import overview
from fishplate.lab.report.run.story import Story, Train
from fishplate.lab.report.run.trains import delay_text
from fishplate.protocol.text import clock_text

MOST_ROWS = 30


class _Change(NamedTuple):
    """A train's arrivals in both runs, at the stop where they differ most."""

    train: Train
    ours: Row
    theirs: Row

    @property
    def seconds(self) -> float:
        """How much later it is in the other run."""
        return float(self.theirs["arrival"] - self.ours["arrival"])


def lead(story: Story, other: Story) -> list[Html]:
    """The facts and rules of both, and what went wrong in the other."""
    ours, theirs = overview.facts(story), overview.facts(other)
    rows = []
    for name in ours | theirs:
        pair = (ours.get(name), theirs.get(name))
        cells = [fact.show(fact.value) if fact else "none" for fact in pair]
        rows.append([name, *cells, _difference(*pair)])
    both = [rules(each.scenario, with_seed=True) for each in (story, other)]
    rows += [[name, text, both[1][name], ""] for name, text in both[0].items()]
    rows.append(["Ended", *(day_text(s.scenario) + clock_text(s.end) for s in (story, other)), ""])
    headings = ["", story.title, other.title, "Change"]
    columns = [Column(text, itemgetter(i), words=True) for i, text in enumerate(headings)]
    return [table(columns, rows, "Both runs"), *overview.faults(other, f"In {other.title}: ")]


def section(story: Story, other: Story) -> Section:
    """The trains whose times differ most."""
    common = list(_changes(story, other))
    changes = sorted((c for c in common if round(c.seconds)), key=lambda c: -abs(c.seconds))
    later = sum(change.seconds > 0 for change in changes)
    notes = [
        f"Of {counted(len(common), 'train')} with a stop in both runs, {later:,} ran later in "
        f"{other.title} and {len(changes) - later:,} earlier.",
        "Each is shown at the stop where it differs most." * bool(changes),
    ]
    for one, another in ((story, other), (other, story)):
        known = {train.id for train in another.trains}
        if only := [train.label for train in one.trains if train.id not in known]:
            notes.append(f"Only in {one.title}: {listed(only)}.")
    if len(changes) > MOST_ROWS:
        notes.append(f"These are the {MOST_ROWS} greatest changes.")
    columns = [
        Column(
            "Train", lambda c: element("button", c.train.label, data_train=str(c.train.index)), True
        ),
        Column("At", lambda c: c.ours["station_name"] or c.ours["place"], words=True),
        Column(story.title, lambda c: clock_text(round(c.ours["arrival"]))),
        Column(other.title, lambda c: clock_text(round(c.theirs["arrival"]))),
        Column("Change (min:s)", lambda c: delay_text(c.seconds)),
    ]
    shown = [table(columns, changes[:MOST_ROWS], "Changes")] if changes else []
    return Section("What changed", [paragraph(*notes), *shown])


def _difference(ours: overview.Fact | None, theirs: overview.Fact | None) -> str:
    if ours is None or theirs is None:
        return ""
    change = theirs.value - ours.value
    size = ours.show(abs(change))
    if size == ours.show(0):
        return "none"
    size = size.replace("%", " points") if ours.show is percent_text else size
    return f"{'+' if change > 0 else '−'}{size}"


def _changes(story: Story, other: Story) -> Iterator[_Change]:
    others = {train.id: train for train in other.trains}
    for train in (train for train in story.trains if train.id in others):
        pairs = [_Change(train, *pair) for pair in _same_stops(train, others[train.id])]
        if pairs:
            yield max(reversed(pairs), key=lambda change: round(abs(change.seconds)))


def _same_stops(ours: Train, theirs: Train) -> list[tuple[Row, Row]]:
    """A train's arrivals in two runs: by number, or if its stops differ, by visits to a place."""
    one, two = ({s["stop"]: s for s in train.stops if s["stop"]} for train in (ours, theirs))
    pairs = [(stop, two[number]) for number, stop in one.items() if number in two]
    if all(a["place"] == b["place"] for a, b in pairs):
        return pairs
    visits: dict[str, deque[Row]] = defaultdict(deque)
    for stop in two.values():
        visits[stop["place"]].append(stop)
    return [
        (stop, visits[stop["place"]].popleft()) for stop in one.values() if visits[stop["place"]]
    ]
