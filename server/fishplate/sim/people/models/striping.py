"""The pedestrian model in which people get in each other's way.

Each footpath is divided across its width into stripes, one person wide. Twice a second everyone
looks ahead, perhaps steps into the next stripe, and takes the speed that the gap ahead allows:

- People follow those who go their way at a time headway, which gives a stripe its capacity.
- They keep right, and step left to pass when that stripe is freer and nobody comes along it.
- Two who meet in one stripe squeeze by each other slowly, so opposing crowds cannot lock.
- Nobody enters an edge until a stripe has room there, so queues form before narrow places.

A *lane* is one stripe of one edge taken in one direction, with stripe 0 on the walker's right. All
lanes are laid end to end on one axis, so that a single sort finds everyone's neighbours. The model
sleeps while nobody can move.
"""

from bisect import bisect_left, insort
from collections.abc import Mapping
from math import inf
from typing import Any

import numpy as np
from msgspec import Struct, msgpack
from numpy.typing import NDArray

from fishplate.sim.core.clock import NS
from fishplate.sim.people.footways import Leg
from fishplate.sim.people.models.interface import Move, PedestrianModel, Progress, Street, Walker

TICK_NS = NS // 2
TICK_S = TICK_NS / NS
STRIPE_M = 0.64
BODY_M = 0.45
"""The length of stripe that someone standing takes up."""
HEADWAY_S = 0.9
CREEP_MPS = 0.02
"""Someone whom the gap ahead allows less than this stands still."""
SIGHT_M = 8.0
"""How far ahead people heed those who come towards them."""
PASSING_GAIN_M = 0.5
SQUEEZE_M = 1.0
SQUEEZE = 0.3
"""Within ``SQUEEZE_M`` of meeting someone head on, people walk at this part of their speed."""
RESTLESS_TICKS = 3
"""After this many ticks in which nobody moved, stepping aside has been tried both ways."""

ROW = np.dtype(
    [
        ("walker", "<i8"),
        ("way", "<i8"),  # twice the edge, plus 1 if against its footpath's points
        ("stripe", "<i8"),
        ("along", "<f8"),  # metres from where the way begins
        ("start", "<f8"),  # where the leg begins and ends, likewise
        ("end", "<f8"),
        ("desired", "<f8"),
        ("speed", "<f8"),
        ("waited", "<i8"),  # ticks spent at the end of the leg
    ]
)

Floats = NDArray[np.float64]
_Row = tuple[int, int, int, float, float, float, float, float, int]


class _Saved(Struct):
    rows: bytes
    starting: list[tuple[int, list[int]]]
    ticked_ns: int
    awake: bool
    still: int


class _Starters:
    """Those who wait to begin their walk at one place, and the ticks that the first has waited."""

    def __init__(self, waited: int = 0) -> None:
        self.waited = waited
        self.walkers: dict[int, None] = {}


class _Adapter(Struct):
    model: "Striping"
    walker: int

    def progress(self, now: int) -> Progress:
        return self.model.progress(self.walker, now)


class Striping(PedestrianModel):
    """People follow, pass and queue in stripes."""

    def __init__(self, street: Street) -> None:
        super().__init__(street)
        ways = [edge for edge in street.edges for _ in range(2)]
        self._width = np.array([street.footpaths[edge.footpath].width for edge in ways])
        self._stripes = np.maximum(self._width / STRIPE_M + 1e-9, 1).astype(np.int64)
        self._length = np.array([edge.end - edge.start for edge in ways])
        self._span = self._length + 4 * SIGHT_M
        """How much of the axis each lane of a way takes: nobody sees from one to the next."""
        self._base = np.cumsum(self._span * self._stripes) - self._span * self._stripes

        self._walkers: dict[int, Walker] = {}
        self._rows = np.empty(0, ROW)
        self._row_of: dict[int, int] | None = None
        self._starting: dict[tuple[int, float], _Starters] = {}
        self._ticked_ns = 0
        self._awake = False
        self._still = 0

    def add(self, walker: Walker) -> _Adapter:
        self._queue(walker, 0)
        self._rouse()
        return _Adapter(self, walker.number)

    def resume(self, walker: Walker) -> None:
        self._rouse()

    def hurry(self, walker: Walker) -> None:
        self._rouse()

    def wake(self, number: int) -> None:
        rows = self._rows
        self._ticked_ns = self.street.now
        self._still += 1
        reach = rows["along"] + rows["speed"] * TICK_S
        rows["along"] = np.minimum(reach, rows["end"])
        if self._admit(np.flatnonzero(reach >= rows["end"]), reach - rows["end"]):
            self._still = 0
        self._row_of = None
        if len(self._rows):
            self._step_aside(-1 if self._ticked_ns // TICK_NS % 2 else 1)
            self._set_speeds()
        if self._rows["speed"].any():
            self._still = 0
        self._awake = bool(self._walkers) and self._still < RESTLESS_TICKS
        if self._awake:
            self.street.schedule(self._ticked_ns + TICK_NS, 0)

    def progress(self, walker: int, now: int) -> Progress:
        """Where a walker is. Between ticks everyone keeps their speed."""
        if self._row_of is None:
            self._row_of = {number: i for i, number in enumerate(self._rows["walker"].tolist())}
        if walker not in self._row_of:
            return Progress(0.0, 0.0)
        _, way, stripe, along, start, end, _, speed, _ = self._rows[self._row_of[walker]].item()
        along = min(along + speed * (now - self._ticked_ns) / NS, end)
        right = float(self._width[way] * (0.5 - (stripe + 0.5) / self._stripes[way]))
        return Progress(along - start, speed, right)

    def save(self) -> bytes:
        starting = [(queue.waited, list(queue.walkers)) for queue in self._starting.values()]
        rows = self._rows.tobytes()
        return msgpack.encode(_Saved(rows, starting, self._ticked_ns, self._awake, self._still))

    def restore(self, data: bytes, walkers: Mapping[int, Walker]) -> Mapping[int, _Adapter]:
        saved = msgpack.decode(data, type=_Saved)
        self._walkers = dict(walkers)
        self._rows = np.frombuffer(saved.rows, ROW).copy()
        self._ticked_ns, self._awake, self._still = saved.ticked_ns, saved.awake, saved.still
        for waited, numbers in saved.starting:
            for number in numbers:
                self._queue(walkers[number], waited)
        return {number: _Adapter(self, number) for number in walkers}

    def _rouse(self) -> None:
        self._still = 0
        if not self._awake:
            self._awake = True
            self.street.schedule(self.street.now, 0)

    # From edge to edge, for the few who are at the end of one

    def _queue(self, walker: Walker, waited: int) -> None:
        self._walkers[walker.number] = walker
        way, start, _ = self._measure(_first_leg(walker))
        self._starting.setdefault((way, start), _Starters(waited)).walkers[walker.number] = None

    def _admit(self, ended: NDArray[np.intp], overshoot: Floats) -> bool:
        """Let on whoever there is room for, longest waiting first. Return whether anyone moved."""
        if not len(ended) and not self._starting:
            return False
        rows, axis = self._rows, np.sort(self._keys()).tolist()
        turns = [(int(rows["waited"][i]), i, (-1, 0.0)) for i in ended.tolist()]
        turns += [(queue.waited, -1, place) for place, queue in self._starting.items()]
        entered: list[_Row] = []
        gone: list[int] = []
        blocked: dict[int, int] = {}
        for waited, i, place in sorted(turns, reverse=True):
            if i < 0:
                entered += self._start(place, axis)
                continue
            number, way, stripe, *_ = rows[i].item()
            walker = self._walkers[number]
            room = None
            if walker.index + 1 < len(walker.legs):
                leg = walker.legs[walker.index + 1]
                room = self._room(leg, (stripe + 0.5) / self._stripes[way], overshoot[i], axis)
                if room is None:
                    blocked.setdefault(way, self._measure(leg)[0])
                    if not (self._must_clear(walker) or (waited and _in_ring(way, blocked))):
                        continue
                    room = 0, 0.0
            move = self.street.move_on(walker)
            if move is not Move.HELD:
                gone.append(i)
                if room is None:
                    del self._walkers[number]
                else:
                    entered.append(self._place(walker, *room, axis))
        rows["waited"][ended] += 1
        if gone or entered:
            self._rows = np.concatenate([np.delete(rows, gone), np.array(entered, ROW)])
        return bool(gone or entered)

    def _start(self, place: tuple[int, float], axis: list[float]) -> list[_Row]:
        """Begin as many of the walks that wait at one place as there is room for."""
        entered: list[_Row] = []
        queue = self._starting[place]
        queue.waited += 1
        while queue.walkers:
            walker = self._walkers[next(iter(queue.walkers))]
            room = self._room(_first_leg(walker), 0.0, 0.0, axis)
            if room is None or (not walker.leg.length and self.street.move_on(walker) is Move.HELD):
                return entered
            entered.append(self._place(walker, *room, axis))
            del queue.walkers[walker.number]
            queue.waited = 0
        del self._starting[place]
        return entered

    def _must_clear(self, walker: Walker) -> bool:
        """Whether a train waits for this walker, who may then push into any crowd."""
        crossing = walker.leg.crossing
        return crossing is not None and self.street.closed(crossing)

    def _room(
        self, leg: Leg, across: float, overshoot: float, axis: list[float]
    ) -> tuple[int, float] | None:
        """A stripe with room at the start of a leg, and how far up to ``overshoot`` one gets.

        It is the nearest to ``across``, a fraction of the width from the right.
        """
        way, start, _ = self._measure(leg)
        stripes = int(self._stripes[way])
        for stripe in sorted(range(stripes), key=lambda s: abs(s + 0.5 - across * stripes)):
            behind, ahead = _around(axis, float(self._key(way, stripe, start)))
            oncoming, _ = _around(axis, float(self._mirror(way, stripe, start)))
            if min(behind, ahead) >= BODY_M and (stripe == 0 or oncoming > SIGHT_M):
                return stripe, min(overshoot, ahead - BODY_M, leg.length)
        return None

    def _place(self, walker: Walker, stripe: int, metres: float, axis: list[float]) -> _Row:
        way, start, end = self._measure(walker.leg)
        insort(axis, float(self._key(way, stripe, start + metres)))
        return walker.number, way, stripe, start + metres, start, end, walker.speed, 0.0, 0

    def _measure(self, leg: Leg) -> tuple[int, float, float]:
        """A leg's way, and how far along that it begins and ends."""
        edge = self.street.edges[leg.edge]
        if leg.end < leg.start:
            return 2 * leg.edge + 1, edge.end - leg.start, edge.end - leg.end
        return 2 * leg.edge, leg.start - edge.start, leg.end - edge.start

    # Along the edges, for everyone at once

    def _key(self, way: Any, stripe: Any, along: Any) -> Any:
        """Where a place in a lane is on the axis. It takes numbers or arrays."""
        return self._base[way] + stripe * self._span[way] + along

    def _mirror(self, way: Any, stripe: Any, along: Any) -> Any:
        """The key of the same place for those who go the other way."""
        return self._key(way ^ 1, self._stripes[way] - 1 - stripe, self._length[way] - along)

    def _keys(self) -> Floats:
        keys: Floats = self._key(self._rows["way"], self._rows["stripe"], self._rows["along"])
        return keys

    def _look(self) -> tuple[Floats, Floats]:
        """The sorted axis, with an infinity at each end, and each walker's gap to the next."""
        keys = self._keys()
        order = np.argsort(keys, kind="stable")
        axis = np.concatenate([[-np.inf], keys[order], [np.inf]])
        gaps = np.empty_like(keys)
        gaps[order] = axis[2:] - axis[1:-1]
        return axis, np.where(gaps < 2 * SIGHT_M, gaps, np.inf)

    def _oncoming(self, axis: Floats, stripe: NDArray[np.int64]) -> Floats:
        """How far ahead of each walker the nearest is who comes towards them along a stripe."""
        keys: Floats = self._mirror(self._rows["way"], stripe, self._rows["along"])
        return keys - axis[np.searchsorted(axis, keys) - 1]

    def _step_aside(self, side: int) -> None:
        """Move those who gain by it one stripe to the left (1) or to the right (−1).

        Taking the sides by turns keeps two people from stepping into one place.
        """
        rows, (axis, gaps) = self._rows, self._look()
        way, stripe = rows["way"], rows["stripe"]
        target = stripe + side
        keys = self._key(way, target, rows["along"])
        after = np.searchsorted(axis, keys)
        ahead, behind = axis[after] - keys, keys - axis[after - 1]
        fits = (target >= 0) & (target < self._stripes[way]) & (np.minimum(ahead, behind) >= BODY_M)

        ample = BODY_M + rows["desired"] * HEADWAY_S + 2 * PASSING_GAIN_M
        gain = np.minimum(ahead, ample) - np.minimum(gaps, ample)
        polite = behind >= BODY_M + rows["speed"] * HEADWAY_S / 2
        free = polite & (self._oncoming(axis, target) > SIGHT_M)
        if side > 0:
            wanted = free & (gain > PASSING_GAIN_M)
        else:
            wanted = (free & (gain >= 0)) | (self._oncoming(axis, stripe) <= SIGHT_M)
        rows["stripe"] = np.where(fits & wanted, target, stripe)

    def _set_speeds(self) -> None:
        rows, (axis, gaps) = self._rows, self._look()
        meeting = self._oncoming(axis, rows["stripe"]) < SQUEEZE_M
        allowed = (gaps - BODY_M) / HEADWAY_S
        speed = np.minimum(rows["desired"] * np.where(meeting, SQUEEZE, 1.0), allowed)
        rows["speed"] = np.where((allowed < CREEP_MPS) | (rows["along"] >= rows["end"]), 0.0, speed)


def _first_leg(walker: Walker) -> Leg:
    """The first leg that has any length."""
    return walker.legs[0 if walker.legs[0].length else 1]


def _around(axis: list[float], key: float) -> tuple[float, float]:
    """The distances from a place on the axis to the nearest walkers before it and after it."""
    i = bisect_left(axis, key)
    return key - axis[i - 1] if i else inf, axis[i] - key if i < len(axis) else inf


def _in_ring(way: int, blocked: dict[int, int]) -> bool:
    """Whether the ways that wait for room in each other lead round from ``way`` to itself."""
    at: int | None = way
    for _ in blocked:
        if at is None or (at := blocked.get(at)) == way:
            break
    return at == way
