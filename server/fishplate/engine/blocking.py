"""Exact blocking times: when each section is locked for a train, entered, cleared and released.

Those of a train follow from its own grants and segments alone. So a log can put those aside as the
run goes on, and work out the blocks of only the trains that are asked about.
"""

from bisect import bisect_right
from collections import defaultdict, deque
from copy import copy
from dataclasses import dataclass
from math import inf

from msgspec import Struct, structs

from fishplate.sim import World
from fishplate.sim.core.clock import NS, nanoseconds
from fishplate.sim.dynamics.envelope import reached
from fishplate.sim.dynamics.motion import Chain, Segment, seconds_to_reach
from fishplate.sim.infrastructure import Element, Infrastructure
from fishplate.sim.interlocking.lock_reports import (
    Granted,
    LockChange,
    LockReport,
    Shortened,
    asked_at,
    passed_at,
)
from fishplate.sim.train import Train
from fishplate.sim.train.duty import Duty
from fishplate.sim.train.formation import Formation
from fishplate.sim.train.path import TrainPath
from fishplate.sim.train.trajectory import Trajectory
from fishplate.track import TOUCH_M


@dataclass(slots=True)
class Block:
    """One train's use of one section. A time is None if that has not happened."""

    train: str
    section: str
    locked: float
    """When the setting of its route began."""
    entered: float | None = None
    """When its front came in."""
    cleared: float | None = None
    """When its tail went out."""
    released: float | None = None
    start: float = 0.0
    end: float = 0.0
    """What its odometer reads with its front at each end of the section."""


@dataclass(slots=True)
class _Held:
    """A block that has not been released, and where it lies on its train's path."""

    block: Block
    clear_at: float
    """The position at which it will be released."""
    start: float
    end: float
    turned: bool
    """Whether the train has been placed anew in it, so that its odometer runs the other way."""


class _Aside(Struct, gc=False):
    """A report that is kept for later, with all that it needs of its train as that was."""

    now: int
    change: LockChange
    path: TrainPath
    duty: Duty
    formation: Formation
    segment: Segment
    chain: Chain
    skipped: float

    def as_it_was(self, train: Train) -> Train:
        """A stand-in for the train."""
        motion = Trajectory(self.segment, self.chain, self.skipped)
        return structs.replace(
            train, path=self.path, duty=self.duty, formation=self.formation, motion=motion
        )


class BlockLog:
    """Keeps the blocks of a world that are released from ``since`` on. It changes nothing.

    A ``lazy`` one takes more room, and less time unless the blocks of all trains are wanted.
    """

    def __init__(self, world: World, since: float = 0.0, *, lazy: bool = False) -> None:
        self._world, self._clock = world, world.rail.clock
        self._since, self._since_ns, self._lazy = since, nanoseconds(since), lazy
        self._names = section_names(world.rail.infrastructure)
        self._holders: dict[Train, _Holder] = {}
        self._by_id: dict[str, list[Train]] = defaultdict(list)
        self._count = 0
        world.rail.bus.subscribe(LockReport, self._hear)
        world.rail.interlocking.report_locks()

    def __len__(self) -> int:
        """How many sections trains have been granted, less those that were taken back."""
        return max(self._count, 0)

    def close(self) -> None:
        """Keep nothing, so that the rest of the run costs nothing."""
        self._world.rail.interlocking.stop_reporting()
        self._holders.clear()
        self._by_id.clear()

    def blocks(self, train: str | None = None) -> list[Block]:
        """All of them up to now, or a train's, in the order in which they were locked."""
        trains = self._holders if train is None else self._by_id.get(train, [])
        now = self._clock.now
        found = [block for each in trains for block in self._holders[each].blocks(each, now)]
        return sorted(found, key=lambda block: (block.locked, block.train, block.start))

    def _hear(self, report: LockReport) -> None:
        train, change, now = report.train, report.change, self._clock.now
        if (holder := self._holders.get(train)) is None:
            holder = self._holders[train] = _Holder(self._world, self._names, self._since, train)
            self._by_id[train.id].append(train)
        wanted = now >= self._since_ns
        if wanted and isinstance(change, Granted):
            elements = train.path.elements[change.first : change.until]
            self._count += len({e.section for e in elements if not e.already_held})
        elif wanted and isinstance(change, Shortened):
            self._count -= change.clear_at == -inf
        if wanted and self._lazy:
            holder.put_aside(train, now, change)
        else:
            holder.take(train, now, change)


class _Holder:
    """Writes up the blocks of one train."""

    def __init__(self, world: World, names: dict[int, str], since: float, train: Train) -> None:
        self._names, self._since, self._rules = names, since, world.scenario.rules
        self._ends, self._began = world.rail.infrastructure.sections.ends, world.scenario.start
        self._train, self._now, self._front = train, 0, 0.0
        """The train as it was at the report that is being taken in, and when and where that was."""
        self._aside: list[_Aside] = []
        self._ahead: deque[tuple[float, int, float]] = deque()
        """What it has in advance: where the route starts, the section, and where it is released."""
        self._held: dict[int, _Held] = {}
        self._released: list[Block] = []
        self._latest: dict[int, Block] = {}
        """By section, those released at the instant ``_latest_ns``."""
        self._latest_ns = -1

    def blocks(self, train: Train, now: int) -> list[Block]:
        """Those so far, given the train as it is now."""
        for report in self._aside:
            self.take(report.as_it_was(train), report.now, report.change)
        self._aside.clear()
        if self._held or self._ahead:
            self.take(train, now, None)
        held = (each.block for each in self._held.values())
        return list({id(block): block for block in (*self._released, *held)}.values())

    def put_aside(self, train: Train, now: int, change: LockChange) -> None:
        """Keep a report for later. It shares the copies of the one before if it can."""
        last, motion = self._aside[-1] if self._aside else None, train.motion
        path = last.path if last and last.path == train.path else train.path.copy()
        duty = last.duty if last and last.duty.rate == train.duty.rate else copy(train.duty)
        moves = motion.segment, motion.chain, motion.skipped
        self._aside.append(_Aside(now, change, path, duty, train.formation, *moves))

    def take(self, train: Train, now: int, change: LockChange) -> None:
        """Take in a report."""
        self._train, self._now, self._front = train, now, train.motion.state(now)[0]
        self._catch_up()
        if change is None:
            for section, held in self._held.items():
                self._follow(section, held)
        elif isinstance(change, Granted):
            self._grant(change)
        elif isinstance(change, Shortened):
            self._ahead.clear()
            if change.section in self._held:
                self._held[change.section].clear_at = change.clear_at
                if change.clear_at == -inf:
                    self._release(change.section, now)
        else:
            self._ahead.clear()
            for section in list(self._held):
                self._release(section, now)

    def _catch_up(self) -> None:
        """Note what the train has needed, and what it has left, since the report before."""
        train, now, ahead = self._train, self._now, self._ahead
        needed = train.authority(now) if ahead else 0.0
        route, time = -inf, train.motion.segment[0]
        while ahead and ahead[0][0] < needed:
            start, section, clear_at = ahead.popleft()
            if start != route:
                route, time = start, max(time, asked_at(train, start, now))
            self._lock(section, clear_at, time)
        front = reached(self._front)
        for section, held in list(self._held.items()):
            if held.clear_at <= front:
                self._release(section, passed_at(train.motion, held.clear_at, now))

    def _grant(self, grant: Granted) -> None:
        path, passed, ahead = self._train.path, reached(self._front), self._ahead
        for i, section, clear_at in path.locks(grant.first, grant.until, self._train.length):
            if clear_at <= passed:
                continue
            if i < grant.asked:
                self._lock(section, clear_at, self._now)
            else:
                start = path.ends[i - 1] if path.elements[i - 1].may_wait else ahead[-1][0]
                ahead.append((start, section, clear_at))

    def _lock(self, section: int, clear_at: float, time_ns: int) -> None:
        if held := self._held.get(section):
            held.clear_at = clear_at
            return
        train, time = self._train, time_ns / NS
        # A train that turns, splits or is routed anew gives up its track and takes it again.
        block = self._latest.pop(section, None) if time_ns == self._latest_ns else None
        if block is None:
            began = max(time - self._rules.route_setting, self._began)
            block = Block(train.id, self._names[section], began)
        block.cleared = block.released = None
        held = self._held[section] = _Held(block, clear_at, inf, inf, block.entered is not None)
        front = self._front if time_ns == self._now else train.motion.state(time_ns)[0]
        self._place(section, held, train.held_index(front))
        if held.turned:
            return
        if held.start == inf:
            block.start = block.end = train.path.authority - train.motion.skipped
        elif held.start < front - TOUCH_M:
            block.entered = time

    def _place(self, section: int, held: _Held, first: int) -> None:
        """Find a section on the train's path, from an index on. An overlap may not be on it."""
        path, skipped = self._train.path, self._train.motion.skipped
        for index in range(first, len(path.elements)):
            if (element := path.elements[index]).section != section:
                continue
            held.end = end = path.ends[index]
            held.start = end - (element.end - element.start)
            if not held.turned:
                low, high = self._piece(element)
                held.block.start = end - (element.end - low) - skipped
                held.block.end = end + (high - element.end) - skipped
            self._extend(section, held, index + 1)
            return

    def _release(self, section: int, time_ns: int) -> None:
        held, time = self._held.pop(section), time_ns / NS
        self._follow(section, held)
        block = held.block
        if block.entered is not None and block.cleared is None:  # it was taken off the track
            block.cleared = time
        block.released = time + self._rules.release
        if time_ns == self._now:
            if self._latest_ns != time_ns:
                self._latest, self._latest_ns = {}, time_ns
            self._latest[section] = block
        if time >= self._since:
            self._released.append(block)

    def _follow(self, section: int, held: _Held) -> None:
        """Note whether the train has entered and cleared a section on its present segment."""
        train, block = self._train, held.block
        if held.start == inf and train.on_track:
            self._place(section, held, train.path.index_at(train.motion.start))
        if held.start >= self._front - TOUCH_M or block.cleared is not None:
            return
        if block.entered is None:
            block.entered = self._time_at(held.start)
        self._extend(section, held, train.path.index_after(held.end))
        if held.end <= reached(self._front) - (length := train.length):
            block.cleared = self._time_at(held.end + length)

    def _extend(self, section: int, held: _Held, index: int) -> None:
        """Take in the elements from an index on that are in the section, as beyond a stop."""
        path = self._train.path
        for i in range(index, len(path.elements)):
            if (element := path.elements[i]).section != section:
                break
            if path.ends[i] - (element.end - element.start) > held.end + TOUCH_M:
                break
            held.end = path.ends[i]
            if not held.turned:
                beyond = self._piece(element)[1] - element.end
                held.block.end = held.end + beyond - self._train.motion.skipped

    def _piece(self, element: Element) -> tuple[float, float]:
        """Where on an element's way its section begins and ends."""
        ends = self._ends[element.way]
        piece = bisect_right(ends, element.start + TOUCH_M)
        if piece == len(ends) or element.end - element.start <= 2 * TOUCH_M:
            return element.start, element.end
        return ends[piece - 1] if piece else 0.0, ends[piece]

    def _time_at(self, position: float) -> float:
        """When on its present segment the train's front was at a position."""
        segment, chain = self._train.motion.segment, self._train.motion.chain
        seconds = seconds_to_reach(segment, chain, position) if position > segment[1] else 0.0
        return min(segment[0] + nanoseconds(seconds), self._now) / NS


def section_names(infrastructure: Infrastructure) -> dict[int, str]:
    """By number. A junction area has its switches' ids, any other a track and where it begins."""
    sections, names = infrastructure.sections, {}
    for number, track in enumerate(infrastructure.network.tracks):
        starts = [0.0, *sections.ends[2 * number]]
        for section, start in zip(sections.along[2 * number], starts, strict=False):
            if section not in names:
                names[section] = f"{track.id}@{round(start, 3):.12g}"
    switches: dict[int, list[str]] = {}
    for toe, name in infrastructure.switch_ids.items():
        switches.setdefault(infrastructure.switch_section(toe), []).append(name)
    return names | {section: "+".join(ids) for section, ids in switches.items()}
