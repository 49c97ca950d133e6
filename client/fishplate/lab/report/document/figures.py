"""What the plots share: their look, their axes, and text that Plotly leaves as it is.

Plots are built as plain dicts, since Plotly's own classes take seconds to check a large one.
"""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fishplate.protocol.text import printable

Plot = dict[str, Any]

INK, GREY, FAINT, RED = "#1f2933", "#7b8794", "#e3e7eb", "#c0182b"
COLOURS = (
    *("#0b66c3", "#d9640d", "#12876a", "#a23fa6", "#8c564b", "#0097ad"),
    *("#d1495b", "#6b8e23", "#5b4fcf", "#b08900", "#d465b0", "#2f4858"),
)
_DAY_S = 86_400
_AXIS = {"gridcolor": FAINT, "linecolor": "#aab2bb", "zeroline": False, "automargin": True}


def plot(data: Sequence[Plot], height: int, x: Plot, y: Plot, **layout: Any) -> Plot:
    """A plot of some traces on two axes."""
    common = {
        "height": height,
        "template": {},
        "margin": {"l": 8, "r": 12, "t": 30, "b": 8},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "xaxis": _AXIS | {"showline": True} | x,
        "yaxis": _AXIS | y,
        "hovermode": "closest",
        "hoverlabel": {"align": "left"},
        "showlegend": any(trace.get("showlegend") for trace in data),
        "legend": {"orientation": "h", "traceorder": "normal", "yref": "container", "y": 0},
    }
    return {"data": list(data), "layout": common | layout}


def axis(title: str, **more: Any) -> Plot:
    """An axis of numbers."""
    return {"title": {"text": text(title), "standoff": 6, "font": {"size": 12}}} | more


def rows_axis(names: Sequence[str]) -> Plot:
    """An axis with a name for each of 0, 1, 2, …, from the top down."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [text(name, 28) for name in names],
        "ticklabelstandoff": 6,
        "range": [len(names) - 0.4, -0.6],
        "showgrid": False,
        "fixedrange": True,
    }


class Clock:
    """Puts a run's seconds on an axis of dates, which Plotly marks well at any zoom."""

    def __init__(self, date: str | None) -> None:
        self._zero = np.datetime64(date or "1970-01-01", "ms")
        self._day = "%a %-d %b" if date else "day %-j"

    def __call__(self, seconds: ArrayLike) -> list[str | None]:
        """Some times as Plotly takes them. NaN makes a gap in a line."""
        times = np.asarray(seconds, float)
        dates = self._zero + np.round(np.nan_to_num(times) * 1000).astype("timedelta64[ms]")
        found: list[str | None] = np.where(
            np.isnan(times), np.array(None), np.datetime_as_string(dates)
        ).tolist()
        return found

    def axis(self, start: float, end: float) -> Plot:
        """An axis over some times. It names the days if there are several."""
        margin = max(end - start, 10) / 100
        day = f"\n{self._day}" if end - start > _DAY_S or end > 1.25 * _DAY_S else ""
        return {
            "type": "date",
            "range": self([start - margin, end + margin]),
            "tickangle": 0,
            "tickformatstops": [
                {"dtickrange": [None, 999], "value": f"%H:%M:%S.%1f{day}"},
                {"dtickrange": [1000, 59_999], "value": f"%H:%M:%S{day}"},
                {"dtickrange": [60_000, None], "value": f"%H:%M{day}"},
            ],
            "hoverformat": "%H:%M:%S",
        }


def numbers(values: ArrayLike, digits: int) -> list[float | None]:
    """Some numbers, rounded to keep the page small. NaN makes a gap in a line."""
    array = np.round(np.asarray(values, float), digits)
    found: list[float | None] = np.where(np.isnan(array), np.array(None), array).tolist()
    return found


def with_gaps(parts: Iterable[ArrayLike]) -> np.ndarray[Any, Any]:
    """Some lines' coordinates as those of one, with a gap after each."""
    return np.concatenate([[], *(np.append(part, np.nan) for part in parts)])


def text(name: str, most: int = 200) -> str:
    """A name as a label. Plotly would take tags in it as markup, and dollars as a formula."""
    name = printable(name)
    name = name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"
    return escape(name, quote=False).replace("$", "&#36;")


def time_unit(seconds: float) -> tuple[float, str]:
    """The size and the name of the unit for an axis that reaches so many seconds."""
    return (60.0, "minutes") if seconds >= 300 else (1.0, "seconds")


def histogram(seconds: Sequence[float], title: str, noun: str) -> Plot:
    """How many of some durations fall in each of up to 30 round steps."""
    size, unit = time_unit(max(map(abs, seconds)))
    values = np.array(seconds) / size
    least = max(float(np.ptp(values)) / 30, 1 / size)
    power = 10 ** np.floor(np.log10(least))
    step = next(power * n for n in (1, 2, 5, 10) if power * n >= least)
    bins, counts = np.unique(np.floor(values / step + 1e-6), return_counts=True)
    bars = {
        "type": "bar",
        "x": numbers((bins + 0.5) * step, 4),
        "y": counts.tolist(),
        "width": float(step * 0.92),
        "marker": {"color": COLOURS[0]},
        "hovertext": [f"{n * step:g} to {(n + 1) * step:g} {unit}" for n in bins],
        "hovertemplate": "%{hovertext}: %{y:,}<extra></extra>",
    }
    whole = {"dtick": 1} if counts.max() < 6 else {}
    return plot([bars], 300, axis(f"{title} ({unit})"), axis(noun, **whole))
