"""Where fixed block needs a signal that a scenario has not placed."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate, pairwise

from fishplate.scenarios.model import Scenario
from fishplate.scenarios.programs.itinerary import starting_placements
from fishplate.track import TOUCH_M, Line, Lines, Network, Pose, reverse, track_of

PROTECTS_M = 500.0
"""A placed signal this near before a junction makes a generated one needless."""
LONGEST_LOOP_M = 1000.0
"""A line no longer than this and an overlap is for trains to stand on, so all of it is used."""

Standing = Mapping[int, Collection[float]]
"""By way, how far along it each signal stands."""


def generated_signals(scenario: Scenario, lines: Lines, standing: Standing) -> Iterator[Pose]:
    """Where to add signals. The caller puts each in ``standing`` before it asks for the next."""
    network = scenario.network
    missing = list(_before_junctions(network, standing))
    kept = _PlacedBlocks(network, lines, standing if scenario.keep_blocks else {}, missing)
    if overlap := scenario.rules.overlap:
        missing = [_set_back(network, lines, standing, pose, overlap) for pose in missing]
    if scenario.block_length:
        plain = _on_plain_line(network, lines, standing, scenario.block_length)
        missing += [pose for pose in plain if pose not in kept]
    yield from missing
    if scenario.keep_blocks or not scenario.signals:
        yield from (pose for pose in _between_trains(scenario, lines, standing) if pose not in kept)


class _Ruler:
    """Distances along a line."""

    def __init__(self, network: Network, line: Line, standing: Standing) -> None:
        self._network, self._ways = network, line.ways
        self._starts = [0.0, *accumulate(network.lengths[way] for way in line.ways)]
        self.start_of = dict(zip(line.ways, self._starts, strict=False))
        self.signals = sorted(
            start + along for way, start in self.start_of.items() for along in standing.get(way, ())
        )

    def has_signal(self, start: float, end: float) -> bool:
        first = bisect_left(self.signals, start)
        return first < len(self.signals) and self.signals[first] <= end

    def clear_pose(self, at: float) -> Iterator[Pose]:
        """The pose at a distance, unless that is in a junction area."""
        i = max(bisect_left(self._starts, at - TOUCH_M) - 1, 0)
        way = self._ways[i]
        along = min(at - self._starts[i], self._network.lengths[way])
        if not any(start < along <= end for start, end, _ in self._network.fouling_along(way)):
            yield Pose(way, along)


class _PlacedBlocks:
    """The track from one placed signal to the next that faces the same way."""

    def __init__(
        self, network: Network, lines: Lines, placed: Standing, generated: list[Pose]
    ) -> None:
        self._network = network
        self._within: dict[int, tuple[float, float]] = {}
        """By way, between which distances along it. They may lie beyond its ends."""
        unprotected = {pose.way for pose in generated}
        for line in dict.fromkeys(lines.of(way) for way, signals in placed.items() if signals):
            ruler, first = _Ruler(network, line, placed), line.ways[0]
            low, high = ruler.signals[0], ruler.signals[-1]
            feeders = [
                way for way in map(reverse, network.joined[reverse(first)]) if network.allows(way)
            ]
            if feeders == [line.ways[-1]]:  # a ring
                low, high = (0.0, line.length) if low < high else (low, high)
            elif feeders and unprotected.isdisjoint(feeders):
                low = 0.0
            for way, start in ruler.start_of.items() if low < high else ():
                self._within[way] = low - start - TOUCH_M, high - start + TOUCH_M

    def __contains__(self, pose: Pose) -> bool:
        """Whether a pose is on such track, whichever way it faces."""
        back = reverse(pose.way), self._network.lengths[pose.way] - pose.along
        return any(
            way in self._within and self._within[way][0] < along < self._within[way][1]
            for way, along in ((pose.way, pose.along), back)
        )


def _before_junctions(network: Network, standing: Standing) -> Iterator[Pose]:
    at_junction = {end for j in network.layout.junctions if len(j.ends) > 2 for end in j.ends}
    for way, length in enumerate(network.lengths):
        areas = [(start, end) for start, end, _ in network.fouling_along(way)]
        if reverse(way) in at_junction and not (areas and areas[-1][1] >= length - TOUCH_M):
            areas.append((length, length))
        plain_from = 0.0
        for start, end in areas:
            near = max(plain_from, start - PROTECTS_M)
            placed = any(near < along <= end for along in standing.get(way, ()))
            if start > plain_from + TOUCH_M and not placed:
                yield Pose(way, start)
            plain_from = end


def _set_back(
    network: Network, lines: Lines, standing: Standing, pose: Pose, overlap: float
) -> Pose:
    """A home signal stands an overlap short of its junction, so a train at it leaves that free."""
    ruler = _Ruler(network, lines.of(pose.way), standing)
    at = ruler.start_of[pose.way] + pose.along - overlap - 1.0
    room = at > LONGEST_LOOP_M and not ruler.has_signal(at, at + overlap)
    return next(ruler.clear_pose(at), pose) if room else pose


def _on_plain_line(
    network: Network, lines: Lines, standing: Standing, usual: float
) -> Iterator[Pose]:
    """Long lines are divided evenly, so the two directions share their places."""
    for way in range(len(network.lengths)):
        line = lines.of(way)
        if way != line.ways[0]:
            continue
        own = (network.tracks[track_of(each)].block_length for each in line.ways)
        spacing = min(filter(None, own), default=usual)
        if (blocks := round(line.length / spacing)) > 1:
            ruler = _Ruler(network, line, standing)
            for at in (line.length * k / blocks for k in range(1, blocks)):
                if not ruler.has_signal(at - 0.75 * spacing, at + 0.75 * spacing):
                    yield from ruler.clear_pose(at)


def _between_trains(scenario: Scenario, lines: Lines, standing: Standing) -> Iterator[Pose]:
    """Trains that are there from the start each need a block of their own."""
    network = scenario.network
    on_line = defaultdict(list)
    for spec in scenario.trains:
        if spec.every is None and (spec.depart is None or spec.depart <= scenario.start):
            for stance in starting_placements(network, spec)[:1]:
                for span in stance.body.spans(network):
                    for way in (span[0], reverse(span[0])):
                        on_line[lines.of(way)].append((network.as_way(span, way), spec.id))
    for line, spans in on_line.items():
        ruler = _Ruler(network, line, standing)
        bodies = [(ruler.start_of[w] + a, ruler.start_of[w] + b, name) for (w, a, b), name in spans]
        for (_, end, behind), (start, _, ahead) in pairwise(sorted(bodies)):
            if behind != ahead and end <= start + TOUCH_M:
                if not ruler.has_signal(end - TOUCH_M, start + TOUCH_M):
                    gap = start - end
                    half = gap / 2 - gap / 2 % network.layout.cell if network.overhang else gap / 2
                    yield from ruler.clear_pose(end + half)
