"""The speed limit, gradient and adhesion that a train finds along each way."""

from bisect import bisect_right
from functools import cached_property

from fishplate.track import TOUCH_M, Network, Span, is_backward, track_of

Conditions = tuple[float, float, float | None]
"""The speed limit, gradient and adhesion of some track, in one direction."""
Changes = tuple[tuple[float, Conditions], ...]
"""Distances along a way at which the conditions change, and what they change to."""


class Zones:
    """The zones of the tracks, as seen in each direction."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._zones: dict[int, tuple[list[float], list[Conditions]]] = {}

    @cached_property
    def has_gradients(self) -> bool:
        """Whether any track is not level."""
        return any(zone.gradient for track in self._network.tracks for zone in track.zones)

    def along(self, way: int) -> tuple[list[float], list[Conditions]]:
        """Where along a way each zone starts, and its conditions."""
        if way not in self._zones:
            track = self._network.tracks[track_of(way)]
            if is_backward(way):
                zones = track.zones[::-1]
                starts = [track.length - zone.end for zone in zones]
                conditions = [(z.speed_limit_back, -z.gradient, z.adhesion) for z in zones]
            else:
                starts = [0.0, *(zone.end for zone in track.zones[:-1])]
                conditions = [(z.speed_limit, z.gradient, z.adhesion) for z in track.zones]
            self._zones[way] = starts, conditions
        return self._zones[way]

    def beyond(self, way: int, along: float) -> Conditions:
        """The conditions just beyond a point of a way."""
        starts, conditions = self.along(way)
        return conditions[max(bisect_right(starts, along) - 1, 0)]

    def changes(self, span: Span, before: Conditions | None = None) -> Changes:
        """The changes within a span. There is one at its start unless it goes on as ``before``."""
        way, start, end = span
        starts, conditions = self.along(way)
        changes = []
        i = max(bisect_right(starts, start + TOUCH_M) - 1, 0)
        while i < len(starts) and starts[i] < end - 2 * TOUCH_M:
            if conditions[i] != before:
                before = conditions[i]
                changes.append((max(starts[i], start), before))
            i += 1
        return tuple(changes)
