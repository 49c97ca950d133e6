"""Where track is cut into sections, and where the signals stand.

A *section* is what the interlocking gives to one train at a time. A *piece* is the part of one way
that lies in one section.

Moving block cuts every ``cell`` metres, fixed block at signals. Both make each junction area one
section, and both obey the signals that a scenario places.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, pairwise

from msgspec import Struct

from fishplate.scenarios.model import Scenario
from fishplate.sim.core.errors import Refused
from fishplate.sim.core.naming import fresh_names
from fishplate.sim.infrastructure.generated_signals import generated_signals
from fishplate.track import TOUCH_M, Fouling, Lines, Pose, is_backward, reverse, track_of
from fishplate.track.groups import Groups

MOST_SECTIONS = 2_000_000
NO_SIGNAL = -1


class Signal(Struct, frozen=True):
    """A signal. It has more than one pose only if it was placed on the very point of a junction."""

    id: str
    poses: tuple[Pose, ...]
    generated: bool


class Sections:
    """The sections and signals of a scenario. It never changes."""

    def __init__(self, scenario: Scenario, lines: Lines) -> None:
        self._network = network = scenario.network
        self.moving_block = scenario.signalling == "moving"
        rules = scenario.rules
        self.overlap = rules.margin if self.moving_block else rules.overlap
        """How far beyond a section of plain line a tail must be for that to be free."""
        self._lags = rules.release + rules.route_setting, rules.switch_time
        self._fouling = {track: list(parts) for track, parts in network.fouling.items()}
        self._standing: dict[int, dict[float, int]] = defaultdict(dict)
        """By way, the signal at each distance along it."""
        self.signals: list[Signal] = []

        taken = {spec.id for spec in scenario.signals}
        self._names = fresh_names("S", taken)
        for spec in scenario.signals:
            self._add(spec.id, tuple(map(self._clear_of_junction, self._approaches(spec.at))))
        if not self.moving_block and scenario.generate_signals:
            for pose in generated_signals(scenario, lines, self._standing):
                if network.allows(pose.way) and pose.along not in self._standing[pose.way]:
                    self._add(None, (pose,), generated=True)

        self.ends: list[list[float]] = []
        """By way, how far along it each of its pieces ends."""
        self.along: list[list[int]] = []
        """By way, the section of each piece."""
        self.exits: list[list[int]] = []
        """By way, the signal at the end of each piece, or ``NO_SIGNAL``."""
        self.junctions = 1 + max((p.area for ps in self._fouling.values() for p in ps), default=-1)
        """Sections numbered below this are junction areas."""
        self.count = self._cut()

    def is_junction(self, section: int) -> bool:
        """Whether a section is the area round a switch or a diamond."""
        return section < self.junctions

    def pieces(self, way: int, start: float, end: float) -> range:
        """The pieces of a way that a span of it overlaps."""
        ends = self.ends[way]
        last = min(bisect_left(ends, end - TOUCH_M), len(ends) - 1)
        if end - start <= TOUCH_M:
            return range(0)
        return range(bisect_right(ends, start + TOUCH_M), last + 1)

    def on(self, way: int, start: float, end: float) -> list[int]:
        """The sections that a span overlaps."""
        pieces = self.pieces(way, start, end)
        return self.along[way][pieces.start : pieces.stop]

    def lags(self, sections: Iterable[int]) -> tuple[float, ...]:
        """The seconds from a train's clearing each of some sections to another's being granted it.

        At a junction a switch is taken to move. Under rules with no such times, this is empty.
        """
        plain, more = self._lags
        return (
            tuple([0.0 if s < 0 else plain + more * (s < self.junctions) for s in sections])
            if plain or more
            else ()
        )

    def within_overlap(self, way: int, along: float) -> Iterator[tuple[int, float]]:
        """The sections in the overlap beyond a point, up to any junction, with their distances."""
        metres, onward = 0.0, [way]
        while onward and metres < self.overlap:
            way = onward[0]
            for piece in self.pieces(way, along, self._network.lengths[way]):
                if metres < self.overlap:
                    yield self.along[way][piece], metres
                if self.along[way][piece] < self.junctions:
                    return
                metres, along = metres + self.ends[way][piece] - along, self.ends[way][piece]
            onward, along = list(self._network.joined[way]), 0.0

    def _add(self, name: str | None, poses: tuple[Pose, ...], *, generated: bool = False) -> None:
        for pose in poses:
            self._standing[pose.way][pose.along] = len(self.signals)
        self.signals.append(Signal(name or next(self._names), poses, generated))

    def _approaches(self, pose: Pose) -> list[Pose]:
        """A pose at the very start of a way, as the ends of the ways that lead to it."""
        network = self._network
        before = [reverse(back) for back in network.joined[reverse(pose.way)]]
        if pose.along > TOUCH_M or not before:
            return [pose]
        return [Pose(way, network.lengths[way]) for way in before]

    def _clear_of_junction(self, pose: Pose) -> Pose:
        """Keep a train that stands at a placed signal out of the junction area ahead.

        A signal some way before the junction shows where the area begins. One on the junction
        itself moves back to the clearance point.
        """
        network, length = self._network, self._network.lengths[pose.way]
        for start, end, area in network.fouling_along(pose.way):
            inside = start + TOUCH_M < pose.along <= end + TOUCH_M
            if inside and (network.overhang or pose.along > length - 1.0) and start > 0:
                return Pose(pose.way, start)
            if inside and not network.overhang and end >= length - TOUCH_M:
                rest = length - pose.along
                parts = self._fouling[track_of(pose.way)]
                if is_backward(pose.way):
                    parts[0] = Fouling(0.0, min(rest, parts[0].end), area)
                else:
                    parts[-1] = Fouling(max(pose.along, parts[-1].start), length, area)
        return pose

    def _cut(self) -> int:
        """Divide every track into pieces, give each its section, and count the sections."""
        network, cell = self._network, self._network.layout.cell
        if self.moving_block and sum(t.length for t in network.tracks) / cell > MOST_SECTIONS:
            message = f"moving block would need over {MOST_SECTIONS:,} sections: raise `cell`"
            raise Refused("limit", message)
        numbers = count(self.junctions)
        for t, track in enumerate(network.tracks):
            length, areas = track.length, self._fouling.get(t, [])
            forward, backward = self._standing.get(2 * t, {}), self._standing.get(2 * t + 1, {})
            cuts = [*forward, *(length - along for along in backward)]
            cuts += [offset for start, end, _ in areas for offset in (start, end)]
            if self.moving_block:
                cuts += [k * cell for k in range(1, int(length / cell) + 1)]
            bounds = [0.0]
            for cut in sorted(cuts):
                if bounds[-1] + 10 * TOUCH_M < cut < length - 10 * TOUCH_M:
                    bounds.append(cut)
            bounds.append(length)
            sections, a = [], 0
            for start, end in pairwise(bounds):
                while a < len(areas) and areas[a].end < (start + end) / 2:
                    a += 1
                fouls = a < len(areas) and areas[a].start < (start + end) / 2
                sections.append(areas[a].area if fouls else next(numbers))
            self.along += [sections, sections[::-1]]
            self.ends += [bounds[1:], [length - bound for bound in bounds[-2::-1]]]
            for ends, standing in zip(self.ends[-2:], (forward, backward), strict=True):
                self.exits.append([NO_SIGNAL] * len(ends))
                for along, signal in standing.items():
                    if along > TOUCH_M:
                        self.exits[-1][bisect_left(ends, along - 20 * TOUCH_M)] = signal
        if not self.moving_block:
            self._merge_across_joints()
        return next(numbers)

    def _merge_across_joints(self) -> None:
        """A block runs on over a plain joint that has no signal."""
        blocks = Groups()
        for junction in self._network.layout.junctions:
            if len(junction.ends) == 2 and junction.passes:
                a, b = sorted(blocks.find(self.along[end][0]) for end in junction.ends)
                signalled = any(self.exits[reverse(end)][-1] != NO_SIGNAL for end in junction.ends)
                if a != b and a >= self.junctions and not signalled:
                    blocks.join(a, b)
        self.along = [[blocks.find(section) for section in way] for way in self.along]
