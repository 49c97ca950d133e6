"""OSRD's RailJSON infrastructure."""

import math
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Literal

import msgspec

from fishplate.scenarios.errors import Findings, ScenarioError, unknown
from fishplate.scenarios.model import SignalSpec, Station, SwitchSpec
from fishplate.scenarios.readers.crossings import level_crossing
from fishplate.scenarios.readers.imported import Imported, Names, named_switches
from fishplate.scenarios.readers.modes import MODES
from fishplate.scenarios.readers.railjson import schema
from fishplate.scenarios.units import KM_H
from fishplate.scenarios.validation import validate
from fishplate.track import Geometry, Junction, Layout, Point, Spot, Track, Zone
from fishplate.track.joints import deflection
from fishplate.track.zones import merged

LEAST_METRES_PER_DEGREE = 100.0
"""If sections are shorter than this for each unit of their coordinates, those are not degrees."""
ROUNDING_M = 0.01
"""A position this far beyond the end of its section is at that end."""


def read(path: Path, speed_limit: float | None, findings: Findings) -> Imported:
    """An infrastructure. Track sections keep their ids, lengths and directions."""
    try:
        data = msgspec.json.decode(path.read_text("utf-8-sig"))
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise ScenarioError(f"not valid JSON: {error}") from None
    if not isinstance(data, dict) or "track_sections" not in data:
        raise ScenarioError("not a RailJSON infrastructure: it has no track_sections")
    infrastructure = validate(data, schema.Infrastructure)
    for key in sorted(data.keys() - {*schema.Infrastructure.__struct_fields__, "version"}):
        if data[key]:
            findings.leave_out("unknown parts of the file", key)
    return _Reader(infrastructure, findings).imported(speed_limit or MODES["rail"].speed_limit)


class _Reader:
    def __init__(self, source: schema.Infrastructure, findings: Findings) -> None:
        self._source, self._findings = source, findings
        for kind in ("track_sections", "switches", "signals", "operational_points"):
            counts = Counter(item.id for item in getattr(source, kind))
            for name, count in counts.most_common(1):
                if count > 1:
                    raise ScenarioError(f"the id {name!r} is used {count} times", key=(kind,))
            findings.count(kind.replace("_", " "), len(counts))
        self._numbers = {section.id: i for i, section in enumerate(source.track_sections)}

    def imported(self, speed_limit: float) -> Imported:
        source = self._source
        limits = self._limits()
        tracks = tuple(
            self._track(section, limits[number], speed_limit)
            for number, section in enumerate(source.track_sections)
        )
        kind = self._coordinates(tracks)
        geometry = Geometry(Layout(tracks, kind=kind))
        junctions, switches = self._junctions(geometry)
        signals = tuple(
            SignalSpec(geometry.poses(self._spot(s, s.id))[s.direction == "STOP_TO_START"], s.id)
            for s in source.signals
            if self._ends_a_block(s)
        )
        self._findings.read["signals"] = len(signals)
        names = {
            point.id: point.extensions.identifier.name
            for point in source.operational_points
            if point.extensions and point.extensions.identifier
        }
        stations = self._groups(source.operational_points, "operational points")
        crossings = self._groups(source.level_crossings, "level crossings")
        self._report_the_rest()
        return Imported(
            Layout(tracks, junctions, kind=kind),
            switches=switches,
            signals=signals,
            stations=tuple(Station(key, spots, name=names.get(key)) for key, spots in stations),
            footpaths=tuple(level_crossing(geometry, *crossing) for crossing in crossings),
            preset=MODES["rail"].preset,
        )

    def _coordinates(self, tracks: tuple[Track, ...]) -> Literal["plane", "geographic"]:
        """OSRD only draws with them, so they may be metres. The stated lengths tell."""
        steps = [pair for track in tracks for pair in pairwise(track.points)]
        on_earth = all(abs(x) <= 180 and abs(y) < 90 for pair in steps for x, y in pair)
        drawn = sum(math.dist(*pair) for pair in steps)
        if on_earth and drawn * LEAST_METRES_PER_DEGREE < sum(track.length for track in tracks):
            return "geographic"
        self._findings.guess(
            "coordinates that fit no place on earth, taken as metres", tracks[0].id
        )
        return "plane"

    def _ends_a_block(self, signal: schema.Signal) -> bool:
        logical = signal.logical_signals
        if logical is None:
            self._findings.guess("signals of no stated kind, taken as main signals", signal.id)
        elif all(each.settings.get("distant") in ("true", True) for each in logical):
            why = "distant signals" if logical else "signals of no signalling system"
            self._findings.leave_out(f"{why}, which end no block", signal.id, matters=False)
            return False
        return True

    def _number(self, track: str, owner: str) -> int:
        if track not in self._numbers:
            raise ScenarioError(f"{owner}: {unknown('track section', track, self._numbers)}")
        return self._numbers[track]

    def _spot(self, part: schema.Part, owner: str) -> Spot:
        number = self._number(part.track, owner)
        length = self._source.track_sections[number].length
        if not -ROUNDING_M <= part.position <= length + ROUNDING_M:
            cause = f"{owner} is at {part.position:g} m of {part.track}, which is {length:g} m long"
            raise ScenarioError(cause)
        return Spot(number, min(max(part.position, 0.0), length))

    def _groups(self, groups: list[schema.Parts], what: str) -> list[tuple[str, tuple[Spot, ...]]]:
        for group in groups:
            if not group.parts:
                self._findings.leave_out(f"{what} with no place on track", group.id)
        return [(g.id, tuple(self._spot(p, g.id) for p in g.parts)) for g in groups if g.parts]

    def _limits(self) -> list[list[tuple[schema.Range, float]]]:
        """By track, the speed limits that bind every train."""
        limits: list[list[tuple[schema.Range, float]]] = [[] for _ in self._numbers]
        for section in self._source.speed_sections:
            if section.speed_limit_by_tag:
                why = "speed limits for some kinds of train only"
                self._findings.leave_out(why, section.id, matters=False)
            if section.on_routes is not None:  # an empty list means on no route at all
                why = f"speed limits on {'some routes only' if section.on_routes else 'no route'}"
                self._findings.leave_out(why, section.id, matters=bool(section.on_routes))
            elif section.speed_limit is not None:
                self._findings.count("speed sections")
                for span in section.track_ranges:
                    number = self._number(span.track, section.id)
                    length = self._source.track_sections[number].length
                    if max(span.begin, 0.0) < min(span.end, length):
                        limits[number].append((span, section.speed_limit))
                    elif span.begin != span.end:
                        why = "ranges of speed sections that run backwards or lie off their track"
                        self._findings.leave_out(why, section.id)
        return limits

    def _track(
        self, section: schema.Section, limits: list[tuple[schema.Range, float]], usual: float
    ) -> Track:
        points = tuple((point[0], point[1]) for point in section.geo.coordinates)
        slopes = [
            s if s.begin <= s.end else schema.Slope(s.end, s.begin, -s.gradient)
            for s in reversed(section.slopes or [])
            if s.gradient
        ]  # as in OSRD, a later slope lies over an earlier one, unless it is level
        spans: list[schema.Range | schema.Slope] = [*slopes, *(span for span, _ in limits)]
        marks = {at for span in spans for at in (span.begin, span.end) if 0 < at < section.length}
        zones, unlimited = [], False
        for start, end in pairwise([0.0, *sorted(marks), section.length]):
            here = [(r.applicable_directions, v) for r, v in limits if r.begin <= start < r.end]
            forward, back = (
                min((limit for applies, limit in here if applies != other), default=None)
                for other in ("STOP_TO_START", "START_TO_STOP")
            )
            unlimited |= forward is None or back is None
            per_mille = next((s.gradient for s in slopes if s.begin <= start < s.end), 0.0)
            zones.append(Zone(end, forward or usual, back or usual, per_mille / 1000))
        if unlimited:
            what = f"track with no speed section, taken as {usual / KM_H:.0f} km/h"
            self._findings.guess(what, section.id)
        return Track(section.id, points, section.length, merged(zones))

    def _junctions(self, geometry: Geometry) -> tuple[tuple[Junction, ...], tuple[SwitchSpec, ...]]:
        types = schema.SWITCH_TYPES | {
            kind.id: [(c.src, c.dst) for group in kind.groups.values() for c in group]
            for kind in (*self._source.switch_types, *self._source.extended_switch_types)
        }
        junctions, switches = [], []
        names = Names(pattern="{}.{}")
        owners: dict[int, str] = {}
        links = (
            schema.Switch(link.id, "link", {"A": link.src, "B": link.dst})
            for link in self._source.track_section_links
        )
        for switch in (*self._source.switches, *links):
            if switch.switch_type not in types:
                raise ScenarioError(f"{switch.id}: {unknown('type', switch.switch_type, types)}")
            ends: dict[str, int] = {}
            for name, port in switch.ports.items():
                ends[name] = 2 * self._number(port.track, switch.id) + (port.endpoint == "END")
                if ends[name] in owners:
                    cause = f"{owners[ends[name]]} is at the {port.endpoint} of {port.track} too"
                    raise ScenarioError(f"{switch.id}: {cause}")
                owners[ends[name]] = switch.id
            pairs = types[switch.switch_type]
            if missing := {port for pair in pairs for port in pair} - set(ends):
                raise ScenarioError(f"{switch.id} lacks its port {min(missing)}")
            away: dict[int, Point] = {e: geometry.departure(e) for e in ends.values()}
            passes = sorted(
                dict.fromkeys((min(ends[a], ends[b]), max(ends[a], ends[b])) for a, b in pairs),
                key=lambda pair: round(deflection(away[pair[0]], away[pair[1]]), 1),
            )
            junctions.append(Junction(tuple(ends.values()), tuple(passes)))
            switches += named_switches(junctions[-1], switch.id, names)
        return tuple(junctions), tuple(switches)

    def _report_the_rest(self) -> None:
        source, leave_out = self._source, self._findings.leave_out
        for stop in source.buffer_stops:
            spot = self._spot(stop, stop.id)
            if min(spot.offset, source.track_sections[spot.track].length - spot.offset) > 1.0:
                leave_out("buffer stops short of the end of their track", stop.id)
            else:
                self._findings.count("buffer stops")
        for switch in source.switches:
            if switch.group_change_delay:
                leave_out("the time that switches take to move", switch.id)
        for kind in ("detectors", "routes"):
            for item in getattr(source, kind):
                why = f"{kind}, which the interlocking works out for itself"
                leave_out(why, item.id, matters=False)
        for signal in source.signals:
            if signal.logical_signals:
                why = "the signalling systems and sighting distances of signals"
                leave_out(why, signal.id, matters=False)
        for item in (*source.electrifications, *source.neutral_sections):
            why = "electrifications and neutral sections, which are not modelled"
            leave_out(why, item.id, matters=False)
        for section in source.track_sections:
            if section.curves:
                leave_out("the resistance of curves", section.id)
            if section.loading_gauge_limits:
                leave_out("loading gauges, so any train may pass", section.id, matters=False)
