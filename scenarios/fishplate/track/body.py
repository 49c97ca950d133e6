"""The stretch of track that a standing train covers."""

from collections.abc import Sequence

from msgspec import Struct

from fishplate.track.layout import Pose, Span, reverse
from fishplate.track.network import TOUCH_M, Network
from fishplate.track.routing import Path


class Body(Struct, frozen=True, array_like=True, cache_hash=True, gc=False):
    """The track that a standing train covers.

    ``ways`` run from its rear to its front. The front is ``along`` metres along the last of them.
    """

    ways: tuple[int, ...]
    along: float
    length: float

    @staticmethod
    def on(network: Network, ways: Sequence[int], along: float, length: float) -> "Body":
        """The body of a train whose front is ``along`` the last of ``ways``.

        Ways that it does not reach are dropped, and a negative ``along`` counts back into the ways
        before. A front that has only just reached a switch is taken to be before it, free to take
        either leg.
        """
        last = len(ways) - 1
        while along <= TOUCH_M and last > 0:
            last -= 1
            along += network.lengths[ways[last]]
        first, covered = last, along
        while covered < length - TOUCH_M and first > 0:
            first -= 1
            covered += network.lengths[ways[first]]
        return Body(tuple(ways[first : last + 1]), along, length)

    @staticmethod
    def behind(network: Network, front: Pose, length: float) -> "Body | None":
        """The body of a train placed with its front here, or None if there is no room."""
        ways = network.ways_under(front, length)
        return None if ways is None else Body.on(network, ways, front.along, length)

    @property
    def front(self) -> Pose:
        """The pose of the train's front."""
        return Pose(self.ways[-1], self.along)

    def rounded(self) -> "Body":
        """The same without the noise of the arithmetic that led to it, so that it can be a key."""
        return Body(self.ways, round(self.along, 7), round(self.length, 7))

    def spans(self, network: Network) -> list[Span]:
        """What it covers of each way, rear first."""
        spans, left, end = [], self.length, self.along
        for i in range(len(self.ways) - 1, -1, -1):
            spans.append((self.ways[i], max(end - left, 0.0), end))
            left -= end
            end = network.lengths[self.ways[i - 1]]
        return spans[::-1]

    def turned(self, network: Network) -> "Body":
        """The same track, with the other end leading."""
        way, tail, _ = self.spans(network)[0]
        ways = tuple(reverse(way) for way in reversed(self.ways))
        return Body(ways, network.lengths[way] - tail, self.length)

    def moved(self, network: Network, path: Path) -> "Body":
        """The body at the end of a path that starts at its front."""
        return Body.on(network, self.ways + path.ways[1:], path.end, self.length)

    def split(self, network: Network, metres: float) -> "tuple[Body, Body]":
        """The first ``metres`` of it, and the rest."""
        return (
            Body.on(network, self.ways, self.along, metres),
            Body.on(network, self.ways, self.along - metres, self.length - metres),
        )

    def approaches(self, network: Network) -> tuple[Pose, Pose]:
        """Where another train's front would be if it drew up to this rear, and to this front."""
        rear, front = self.spans(network)[0], self.turned(network).spans(network)[0]
        return Pose(rear[0], rear[1]), Pose(front[0], front[1])

    def fouls_itself(self, network: Network, path: Path) -> bool:
        """Whether, on a path, its front would come back to a junction before its tail had left."""
        return self.short_loop(network, path) is not None

    def short_loop(self, network: Network, path: Path) -> float | None:
        """The length of the first loop of a path that is too short for this train, if any is."""
        left_at: dict[int, float] = {}
        run = 0.0
        for way, start, end in (*self.spans(network), *path.spans(network)):
            for low, high, area in network.fouling_along(way):
                if low < end - TOUCH_M and high > start + TOUCH_M:
                    gap = run + max(low, start) - start - left_at.get(area, -self.length)
                    if area in left_at and TOUCH_M < gap < self.length - TOUCH_M:
                        return gap
                    left_at[area] = run + min(high, end) - start
            run += end - start
        return None
