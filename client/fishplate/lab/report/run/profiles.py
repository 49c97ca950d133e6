"""Speed against distance, under the limits and over the height of the line."""

from collections.abc import Sequence

import numpy as np

from fishplate.lab.output.units import KMH_PER_MPS
from fishplate.lab.report.document import figures
from fishplate.lab.report.document.figures import GREY, RED, Plot, numbers, text
from fishplate.lab.report.document.markup import Figure, Section, paragraph
from fishplate.lab.report.run.story import OTHERS, Story, Train
from fishplate.lab.report.run.traces import Floats, Trace
from fishplate.scenarios import Scenario
from fishplate.track import Pose

MOST_PROFILES = 8
MOST_POINTS = 4000
LINE_POINTS = 400
"""At how many places the limit and the gradient are looked up."""


def sections(story: Story, traces: list[Trace], along: Sequence[Train]) -> list[Section]:
    """A plot for each train that was named, and for the one of each class that ran furthest."""
    moving = {trace.train: trace for trace in traces if trace.metres}
    furthest: dict[object, Trace] = {train: moving[train] for train in along if train in moving}
    for trace in sorted(moving.values(), key=lambda trace: -round(trace.metres)):
        furthest.setdefault(trace.train.classes or trace.train.flow, trace)
    chosen = {trace.train: trace for trace in furthest.values()}
    shown = list(chosen.values())[: max(MOST_PROFILES, len(along))]
    if not shown:
        return []
    plots = [_figure(story, trace) for trace in sorted(shown, key=lambda t: t.train.index)]
    notes = ["The dashed line is the speed limit at the front."]
    if any("yaxis2" in figure.plot["layout"] for figure in plots):
        notes.append("The shape below is the line's height above where the train began.")
    if len(shown) < len(moving):
        notes.append(f"These are {len(shown)} of {len(moving):,} trains: name others with --along.")
    return [Section("Speed", [paragraph(*notes), *plots])]


def _figure(story: Story, trace: Trace) -> Figure:
    train, row = trace.train, trace.train.row
    group = story.group(train, train.trip_at(trace.time[0]))
    colour = figures.COLOURS[0] if group == OTHERS else story.colours[group]
    along, limits, heights = _line_under(trace, story.scenario)
    kept = slice(None, None, -(-len(trace.time) // MOST_POINTS))
    speeds = trace.speed * KMH_PER_MPS
    data = [
        _line(
            along, limits, "limit %{y:.0f} km/h", {"color": GREY, "dash": "4px,3px", "shape": "hvh"}
        ),
        _line(trace.odometer[kept], speeds[kept], "%{y:.0f} km/h", {"color": colour, "width": 1.6}),
    ]
    if stalls := [wait["time"] for wait in train.waits if wait["cause"] == "stall"]:
        where = numbers(np.interp(stalls, trace.time, trace.odometer) / 1000, 4)
        mark = {"mode": "markers+text", "text": "stalled", "textposition": "top left"}
        look = {"marker": {"symbol": "x", "size": 10, "color": RED}, "cliponaxis": False}
        data.append({"x": where, "y": [0] * len(where), "hoverinfo": "x+text"} | mark | look)
    top = max(min(1.08 * limits.max(), 1.6 * speeds.max()), 1.1 * speeds.max(), 1.0)
    x = figures.axis("km run", range=numbers(trace.odometer[[0, -1]] / 1000, 4))
    y, layout = figures.axis("km/h", range=[0, float(top)]), {}
    if hilly := np.ptp(heights) >= 1:
        ground = _line(along, heights, "height %{y:.0f} m", {"color": GREY})
        data.append(ground | {"yaxis": "y2", "fill": "tozeroy", "fillcolor": figures.FAINT})
        x["anchor"], y["domain"] = "y2", [0.36, 1]
        layout["yaxis2"] = figures.axis("height (m)", domain=[0, 0.29], automargin=True)
    notes = [train.classes]
    if row["traction_kwh"] or row["braking_kwh"]:
        notes.append(
            f"traction {row['traction_kwh']:,.1f} kWh, braking {row['braking_kwh']:,.1f} kWh"
        )
    plot = figures.plot(data, 340 if hilly else 240, x, y, **layout)
    caption = "; ".join(filter(None, notes))
    return Figure(f"Speed of {train.label}", plot, caption and f"({caption})", small=True)


def _line(metres: Floats, values: Floats, note: str, look: Plot) -> Plot:
    points = {"x": numbers(metres / 1000, 4), "y": numbers(values, 1), "mode": "lines"}
    hover = f"{text(note)} at %{{x:.2f}} km<extra></extra>"
    return points | {"line": {"width": 1} | look, "hovertemplate": hover}


def _line_under(trace: Trace, scenario: Scenario) -> tuple[Floats, Floats, Floats]:
    """Some readings of a train's odometer, and at each the limit in km/h and the height."""
    geometry, tracks = scenario.network.geometry, scenario.layout.tracks
    marks = np.floor((trace.odometer - trace.odometer[0]) / trace.metres * LINE_POINTS)
    samples, limits, gradients = np.unique(marks, return_index=True)[1], [], []
    for point, heading in zip(trace.points[samples], trace.headings[samples], strict=True):
        spot = geometry.nearest(tuple(point / geometry.scale))[1][0]
        zones = tracks[spot.track].zones
        zone = next((zone for zone in zones if spot.offset <= zone.end), zones[-1])
        forward = heading @ geometry.heading(Pose(2 * spot.track, spot.offset)) >= 0
        limits.append(zone.speed_limit if forward else zone.speed_limit_back)
        gradients.append(zone.gradient if forward else -zone.gradient)
    along, slopes = trace.odometer[samples], np.array(gradients)
    heights = np.cumsum([0.0, *(np.diff(along) * (slopes[1:] + slopes[:-1]) / 2)])
    return along, np.array(limits) * KMH_PER_MPS, heights
