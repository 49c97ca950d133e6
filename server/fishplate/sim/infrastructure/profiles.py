"""The conditions along a path, where orders or temporary limits add to those of the track."""

from collections.abc import Iterable, Mapping, Sequence
from math import inf

from fishplate.sim.dynamics.envelope import Profile
from fishplate.sim.infrastructure.elements import Element
from fishplate.sim.infrastructure.infrastructure import Infrastructure
from fishplate.track import TOUCH_M, Span, track_of

TemporaryLimits = Mapping[int, Sequence[tuple[Span, float]]]
"""By track, its restricted parts and their speeds."""

_JUST_M = 4 * TOUCH_M
"""A temporary limit is lifted so far before an element ends, so that the next need not know it."""


def profile_over(
    plant: Infrastructure,
    elements: Iterable[Element],
    start: float,
    temporary: TemporaryLimits,
    caps: Sequence[float],
) -> Profile:
    """The whole profile of some elements that start at a position. ``caps`` are speeds by step."""
    profile: Profile = []
    for element in elements:
        way, low, high = element.span
        zones, cap = plant.zones, caps[element.step] if 0 <= element.step < len(caps) else inf
        points, limits = dict(zones.changes(element.span)), []
        for span, speed in temporary.get(track_of(way), ()):
            _, begins, ends = plant.network.as_way(span, way)
            if (begins := max(begins, low)) < (ends := min(ends, high - _JUST_M)):
                limits.append((begins, ends, speed))
                points |= {at: zones.beyond(way, at + TOUCH_M) for at in (begins, ends)}
        for along, (limit, grade, mu) in sorted(points.items()) if limits else points.items():
            for begins, ends, speed in limits:
                limit = min(limit, speed) if begins <= along < ends else limit
            if not profile or profile[-1][1:] != (limit, grade, mu, cap):
                profile.append((start + along - low, limit, grade, mu, cap))
        start += high - low
    return profile
