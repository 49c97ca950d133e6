"""``[[track]]`` and ``[[junction]]``: polylines, joined to each other and to other track."""

from collections.abc import Sequence
from itertools import pairwise
from math import copysign
from typing import Literal

from msgspec.structs import replace

from fishplate.scenarios.building.alterations import after_cuts, with_tracks
from fishplate.scenarios.building.track_ends import NEARLY_M, TrackEnds
from fishplate.scenarios.errors import Findings, ScenarioError, unknown, within
from fishplate.scenarios.readers import Imported
from fishplate.scenarios.toml.schema.railway import JunctionTable, TrackTable
from fishplate.scenarios.units import Length
from fishplate.scenarios.validation import quantity, require_unique
from fishplate.track import (
    Geometry,
    Junction,
    Layout,
    Point,
    Spot,
    Track,
    Zone,
    is_backward,
    track_of,
)
from fishplate.track.cuts import Cuts
from fishplate.track.geometry import leap
from fishplate.track.joints import join_by_angle

PREFERRED: dict[str | None, Literal[-1, 0, 1]] = {"forward": 1, "backward": -1, None: 0}

_Meeting = tuple[Sequence[int], Spot]
"""Some ends, and the spot of another track that they lie on."""


def with_polylines(
    base: Imported,
    tables: Sequence[TrackTable],
    junctions: Sequence[JunctionTable],
    speed_limit: float,
    findings: Findings,
) -> Imported:
    """``base``, which may be empty, with more track: joined as ``junctions`` say, or by angles."""
    old, count = base.layout, len(base.layout.tracks)
    own = Layout(_tracks(tables, old, speed_limit), kind=old.kind)
    ends, under = TrackEnds(own), Geometry(old)
    made: list[Junction] = []
    for index, junction in enumerate(junctions):
        with within("junction", index):
            made.append(ends.take(junction))
    meetings: list[_Meeting] = []
    for end in list(ends.free):
        if end not in ends.free:
            continue
        meeting = ends.at(ends.point(end))
        spot = ends.lying_on(meeting)
        spot = spot and Spot(spot.track + count, spot.offset)
        if spot := spot or _on_old_track(ends.point(end), old, under):
            meetings.append(([each + 2 * count for each in meeting], spot))
        elif len(meeting) > 1:
            made.append(ends.by_angle(meeting))
            for lone in set(meeting).difference(*made[-1].passes):
                findings.leave_out("joins too sharp for a train", ends.name(lone))
        else:
            ends.refuse_near_miss(end)
            if count:
                findings.guess(
                    f"ends of new track with no other within {NEARLY_M:g} m, left dead",
                    ends.name(end),
                )
        ends.remove(meeting)
    passes = [[(a + 2 * count, b + 2 * count) for a, b in junction.passes] for junction in made]
    base = with_tracks(base, own.tracks, passes)
    return _joined_midway(base, meetings, findings) if meetings else base


def _tracks(tables: Sequence[TrackTable], old: Layout, speed_limit: float) -> tuple[Track, ...]:
    ids = [table.id or f"track{index + 1}" for index, table in enumerate(tables)]
    require_unique("track", ids, (track.id for track in old.tracks))
    outlines = tuple(
        Track(name, table.points, 0.0, ()) for name, table in zip(ids, tables, strict=True)
    )
    geometry, tracks, known = Geometry(Layout(outlines, kind=old.kind)), [], set(ids)
    for index, (outline, table) in enumerate(zip(outlines, tables, strict=True)):
        with within("track", index):
            if old.kind == "geographic":
                _check_on_earth(table.points)
            if table.continued_by is not None and table.continued_by not in known:
                raise ScenarioError(
                    unknown("track", table.continued_by, ids), key=("continued_by",)
                )
            tracks.append(_track(outline, table, geometry, speed_limit))
    return tuple(tracks)


def _check_on_earth(points: Sequence[Point]) -> None:
    if any(abs(x) > 360 or abs(y) >= 90 for x, y in points):
        raise ScenarioError("expected longitudes and latitudes", key=("points",))
    if (index := leap(points)) is not None:
        before, given = points[index - 1][0], points[index][0]
        raise ScenarioError(
            f"the longitude leaps from {before:.10g} to {given:.10g}. Count on across the "
            f"meridian, in all track beyond it: write {given + copysign(360, before - given):.10g}",
            key=("points", index),
        )


def _track(outline: Track, table: TrackTable, geometry: Geometry, speed_limit: float) -> Track:
    measured = sum(geometry.distance(a, b) for a, b in pairwise(table.points))
    if table.length is None and measured < Length.low:
        raise ScenarioError("the track has no length: its points coincide", key=("points",))
    length = table.length or quantity(Length, measured, "points")
    limit = table.speed_limit or speed_limit
    zone = Zone(
        length, limit, table.speed_limit_back or limit, table.gradient or 0.0, table.adhesion
    )
    return replace(
        outline,
        length=length,
        zones=(zone,),
        one_way=table.one_way,
        preferred=PREFERRED[table.preferred],
        reverse_id=table.reverse_id,
        block_length=table.block_length,
        continued_by=table.continued_by,
    )


def _on_old_track(point: Point, old: Layout, geometry: Geometry) -> Spot | None:
    """The spot meant by a point that was read off a map. Near the end of a track, it is the end."""
    for spot in geometry.within(point, NEARLY_M) if old.tracks else ():
        ends = (0.0, old.tracks[spot.track].length)
        nearest = min(ends, key=lambda offset: abs(offset - spot.offset))
        return Spot(spot.track, nearest) if abs(nearest - spot.offset) <= NEARLY_M else spot
    return None


def _joined_midway(base: Imported, meetings: Sequence[_Meeting], findings: Findings) -> Imported:
    """Join ends to the track that they lie on, and cut it there, unless the turn is too sharp."""
    layout, ends = base.layout, TrackEnds(base.layout)
    tracks, passes, kept = list(layout.tracks), [], []
    for meeting, spot in meetings:
        east, north = ends.geometry.heading(ends.geometry.poses(spot)[0])
        directions = {
            -1: (east, north),
            -2: (-east, -north),
            **{e: ends.leaving(e) for e in meeting},
        }
        at_its_end = spot.offset in (0.0, tracks[spot.track].length)
        if at_its_end or any(
            min(pair) < 0 <= max(pair) for pair in join_by_angle(directions).passes
        ):
            kept.append((meeting, spot))
            for end in meeting:
                points = list(tracks[track_of(end)].points)
                points[-1 if is_backward(end) else 0] = ends.geometry.point(spot)
                tracks[track_of(end)] = replace(tracks[track_of(end)], points=tuple(points))
        elif len(meeting) == 2:
            passes.append([(meeting[0], meeting[1])])
        else:
            findings.leave_out("joins too sharp for a train", ends.name(meeting[0]))
    base = with_tracks(replace(base, layout=replace(layout, tracks=tuple(tracks))), (), passes)
    cuts = Cuts(base.layout, (spot for _, spot in kept))
    junction_of = {end: each.ends for each in cuts.layout.junctions for end in each.ends}
    passes, after = [], TrackEnds(cuts.layout)
    for meeting, spot in kept:
        poses = ends.geometry.poses(spot)
        there = cuts.ahead(poses[spot.offset == tracks[spot.track].length])
        new = set(map(cuts.end, meeting))
        found = after.by_angle([*junction_of.get(there, (there,)), *sorted(new)]).passes
        passes.append([pair for pair in found if new.intersection(pair)])
        for lone in new.difference(*found):
            findings.leave_out("joins too sharp for a train", after.name(lone))
    return with_tracks(after_cuts(base, cuts), (), passes)
