"""A sweep as one page: how each figure is spread over the seeds, for each variant."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from fishplate.lab.output.tables import Row, Table
from fishplate.lab.output.units import percent_text
from fishplate.lab.report.document import figures
from fishplate.lab.report.document.figures import COLOURS
from fishplate.lab.report.document.markup import (
    Column,
    Figure,
    Html,
    Section,
    counted,
    element,
    paragraph,
    table,
)
from fishplate.lab.report.document.page import Page
from fishplate.lab.report.document.rules import day_text, rules, rules_list
from fishplate.lab.results.spreads import by_variant, spread, variant_text
from fishplate.protocol.text import duration_text
from fishplate.scenarios import Scenario

MOST_VARIANTS = 40
"""In a plot. The tables have up to ``MOST_ROWS``."""
MOST_ROWS = 1000
MOST_PLOTS = 16

_FIGURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "punctuality": ("On time", percent_text),
    "mean_delay": ("Mean delay", duration_text),
    "max_delay": ("Worst delay", duration_text),
    "people.mean_wait": ("Mean wait for a train", duration_text),
    "people.mean_journey": ("Mean journey", duration_text),
}
_OTHERS = {
    "time": "Time at the end (s)",
    "entered": "Trains that entered",
    "left": "Trains that left",
    "deadlocks": "Deadlocks",
}
_LEFT_OUT = ("seed", "running", "to_enter", "timed_arrivals", "unmet")


def sweep_page(
    title: str, scenarios: Iterable[Scenario], keys: Sequence[str], runs: Table, groups: Table
) -> Page:
    """Draw a sweep from its variants' scenarios, its rows, and its punctuality across seeds."""
    variants = by_variant(runs, keys)
    names = {key: variant_text(rows[0], keys, bare=True) for key, rows in variants.items()}
    named = {names[key]: rows for key, rows in variants.items()}
    heading = ", ".join(keys) or "Variant"
    size = f"{counted(len(runs), 'run')}: {counted(len(set(runs['seed'])), 'seed')}"
    size += f" with each of {len(variants):,} values of {heading}." if keys else "."
    days, every = zip(*((day_text(s), rules(s, with_seed=False)) for s in scenarios), strict=True)
    day = days[0] if len(set(days)) == 1 else ""
    common = {
        name: t if all(r[name] == t for r in every) else "varied" for name, t in every[0].items()
    }
    lead = [paragraph(day + size), rules_list(common), *_faults(runs), *_overview(heading, named)]
    sections = [_distributions(named, [name for name in runs.columns if name not in keys])]
    sections += (each for by in ("class", "station") for each in _groups(groups, keys, by))
    return Page.of(title, lead, sections)


def _faults(runs: Table) -> Iterator[Html]:
    for column, what in (("error", "failed"), ("first_unmet", "did not do all that was asked")):
        if found := [row for row in runs if row[column]]:
            first = f"The first, with seed {found[0]['seed']}: {found[0][column]}"
            yield element("p", f"{counted(len(found), 'run')} {what}. {first}", class_="fault")


def _overview(heading: str, variants: Mapping[str, list[Row]]) -> Iterator[Html]:
    def column(key: str, title: str, show: Callable[[float], str]) -> Column:
        def cell(name: str) -> str:
            found = spread(row.get(key) for row in variants[name])
            return "" if found is None else _between(found.p50, found.p5, found.p95, show)

        return Column(title, cell, words=True)

    def count(name: str, key: str) -> str:
        return f"{found:,}" if (found := sum(bool(row[key]) for row in variants[name])) else ""

    timed = any(
        row["timed_arrivals"] or row["max_delay"] for its in variants.values() for row in its
    )
    columns = [
        Column(heading, str, words=True),
        Column("Runs", lambda name: f"{len(variants[name]):,}"),
        Column("Failed", lambda name: count(name, "error")),
        Column("Not as asked", lambda name: count(name, "unmet")),
        *(column(key, *how) for key, how in _FIGURES.items() if key != "max_delay" or timed),
    ]
    more = f"These are the first {MOST_ROWS:,} variants." * (len(variants) > MOST_ROWS)
    yield table(columns, list(variants)[:MOST_ROWS], "Variants")
    yield paragraph(
        "Each figure is the median of the runs, over their 5th to 95th percentile.", more
    )


def _distributions(variants: Mapping[str, list[Row]], columns: Sequence[str]) -> Section:
    """A plot for each figure that is not the same in every run."""
    shown = dict(list(variants.items())[:MOST_VARIANTS])
    plots = []
    for key in dict.fromkeys([*_FIGURES, *columns]):
        if key in columns and key not in _LEFT_OUT and (key in _FIGURES or "people." not in key):
            values = [[row[key] for row in rows] for rows in shown.values()]
            if len({v for each in values for v in each if isinstance(v, int | float)}) > 1:
                plots.append(_boxes(key, list(shown), values))
    notes = ["A box holds the middle half of the runs, with a line at the median."]
    notes.append(
        "Its whiskers reach the 5th and 95th percentiles, and dots mark the least and most."
    )
    if len(shown) < len(variants):
        notes.append(f"These are the first {len(shown)} of {len(variants):,} variants.")
    if len(plots) > MOST_PLOTS:
        notes.append(f"These are the first {MOST_PLOTS} of {len(plots)} figures that differ.")
    lead = paragraph(*notes) if plots else paragraph("Every run gave the same figures.")
    return Section("Distributions", [lead, *plots[:MOST_PLOTS]])


def _boxes(key: str, names: Sequence[str], values: Sequence[Sequence[Any]]) -> Figure:
    title, show = _FIGURES.get(key, (_OTHERS.get(key, key), None))
    found = {row: s for row, each in enumerate(values) if (s := spread(each))}
    size, unit = (0.01, "%") if show is percent_text else (1.0, "")
    if show is duration_text:
        size, unit = figures.time_unit(max(each.most for each in found.values()))
    data = []
    for row, each in found.items():
        colour, parts = (
            COLOURS[row % len(COLOURS)],
            ("lowerfence", "q1", "median", "q3", "upperfence"),
        )
        marks = figures.numbers([v / size for v in each.percentiles], 6)
        box = {part: [mark] for part, mark in zip(parts, marks, strict=True)}
        look = {"line": {"color": colour, "width": 1.5}, "width": 0.6, "hoverinfo": "x"}
        data.append({"type": "box", "orientation": "h", "y": [row]} | box | look)
        ends = {"x": [each.least / size, each.most / size], "y": [row, row], "mode": "markers"}
        data.append(ends | {"marker": {"color": colour, "size": 5}, "hoverinfo": "x"})
    plot = figures.plot(data, 110 + 30 * len(names), figures.axis(unit), figures.rows_axis(names))
    return Figure(title, plot, small=True)


def _groups(groups: Table, keys: Sequence[str], by: str) -> Iterator[Section]:
    """The percentiles of each class or station, the least punctual first."""
    rows = [row for row in groups if row["by"] == by]
    worst: dict[str, tuple[float, float]] = {}
    for row in rows:
        rank = row["punctuality_p50"], -row["mean_delay_p50"]
        worst[row["id"]] = min(rank, worst.get(row["id"], rank))
    rows.sort(key=lambda row: (worst[row["id"]], row["id"]))

    def column(key: str) -> Column:
        def cell(row: Row) -> str:
            return _between(row[f"{key}_p50"], row[f"{key}_p5"], row[f"{key}_p95"], show)

        title, show = _FIGURES[key]
        return Column(title, cell, words=True)

    columns = [
        Column(by.capitalize(), lambda row: row["name"], words=True),
        Column(
            ", ".join(keys), lambda r: variant_text(r, keys, bare=True) * bool(keys), words=True
        ),
        Column("Arrivals a run", lambda row: f"{row['timed_arrivals']:,.0f}"),
        *map(column, ("punctuality", "mean_delay", "max_delay")),
    ]
    if rows:
        more = f"These are {MOST_ROWS:,} of {len(rows):,} rows. --punctuality writes them all."
        lead = paragraph("The least punctual come first.", more * (len(rows) > MOST_ROWS))
        title = f"Punctuality by {by}"
        yield Section(title, [lead, table(columns, rows[:MOST_ROWS], title)])


def _between(median: float, low: float, high: float, show: Callable[[float], str]) -> str:
    ends = dict.fromkeys(map(show, (low, high)))
    return element("span", show(median), " ", element("small", " to ".join(ends) * (len(ends) > 1)))
