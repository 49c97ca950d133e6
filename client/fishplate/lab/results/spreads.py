"""How figures vary from seed to seed in a sweep."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from fishplate.lab.output.tables import Row, Table
from fishplate.lab.results.punctuality import GROUP, percentile

PERCENTS = (5, 25, 50, 75, 95)
_SPREAD = ("punctuality", "mean_delay", "max_delay")
COLUMNS = (
    *(*GROUP, "runs", "timed_arrivals"),
    *(f"{name}{end}" for name in _SPREAD for end in ("", *(f"_p{n}" for n in PERCENTS))),
)


class Spread(NamedTuple):
    """Of one figure over some runs."""

    mean: float
    p5: float
    p25: float
    p50: float
    p75: float
    p95: float
    least: float
    most: float

    @property
    def percentiles(self) -> tuple[float, ...]:
        """Those of ``PERCENTS``."""
        return self.p5, self.p25, self.p50, self.p75, self.p95


def spread(values: Iterable[Any]) -> Spread | None:
    """Of those of some values that are finite numbers, if there are any."""
    ordered = sorted(v for v in values if isinstance(v, int | float) and abs(v) < 1e300)
    if not ordered:
        return None
    return Spread(fmean(ordered), *(percentile(ordered, n) for n in (*PERCENTS, 0, 100)))


def by_variant(runs: Table, keys: Sequence[str]) -> dict[str, list[Row]]:
    """A sweep's rows, under the values of its varied ``keys`` in words."""
    variants: dict[str, list[Row]] = defaultdict(list)
    for row in runs:
        variants[variant_text(row, keys)].append(row)
    return variants


def variant_text(row: Mapping[str, Any], keys: Sequence[str], *, bare: bool = False) -> str:
    """The values that a row of a sweep was run with, and unless ``bare`` their keys."""
    return ", ".join(str(row[k]) if bare else f"{k} = {row[k]}" for k in keys) or "all runs"


def across_seeds(tables: Iterable[Table]) -> list[Row]:
    """From the table of punctuality of each run, the mean and percentiles of each of its rows."""
    groups: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for table in tables:
        for row in table:
            groups[tuple(row[column] for column in GROUP)].append(row)
    found = []
    for group in sorted(groups, key=lambda group: (group[0], group[2], group[1])):
        rows = groups[group]
        spreads = filter(None, (spread(row[name] for row in rows) for name in _SPREAD))
        figures = [figure for each in spreads for figure in (each.mean, *each.percentiles)]
        cells = (*group, len(rows), fmean(row["timed_arrivals"] for row in rows), *figures)
        found.append(dict(zip(COLUMNS, cells, strict=True)))
    return found
