"""Exact blocking times: when each section is locked for a train, entered, cleared and released."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from fishplate.sim import World
from fishplate.sim.core.clock import NS, nanoseconds
from fishplate.sim.dynamics.envelope import reached
from fishplate.sim.dynamics.motion import seconds_to_reach
from fishplate.sim.infrastructure import Element, Infrastructure
from fishplate.sim.interlocking.notices import SectionLocked, SectionReleased
from fishplate.sim.train import Train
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
    start: float
    end: float
    turned: bool
    """Whether the train has been placed anew in it, so that its odometer runs the other way."""


@dataclass(slots=True)
class _Watcher:
    """Lets the interlocking look at a train's segment before that is replaced, and then the log."""

    first: Callable[[], None]
    then: Callable[[Train], None]
    train: Train

    def __call__(self) -> None:
        self.first()
        self.then(self.train)


class BlockLog:
    """Keeps the blocks of a world that are released from ``since`` on. It changes nothing."""

    def __init__(self, world: World, since: float = 0.0) -> None:
        self._world, self._since, self._rules = world, since, world.scenario.rules
        self._sections = world.rail.infrastructure.sections
        self._names = section_names(world.rail.infrastructure)
        self._released: list[Block] = []
        self._held: dict[Train, dict[int, _Held]] = {}
        self._latest: dict[tuple[Train, int], Block] = {}
        """Those released at the instant ``_latest_ns``."""
        self._latest_ns = -1
        world.rail.bus.subscribe(SectionLocked, self._lock)
        world.rail.bus.subscribe(SectionReleased, self._release)
        self._reports = world.rail.interlocking.report_locks()

    def __len__(self) -> int:
        return len(self._released)

    def close(self) -> None:
        """Keep no more, so that the rest of the run costs nothing."""
        self._world.rail.interlocking.stop_reporting()

    def blocks(self) -> list[Block]:
        """All of them up to now, in the order in which they were locked."""
        self._reports.catch_up_all()
        for train in self._held:
            self._follow(train)
        held = (each.block for its in self._held.values() for each in its.values())
        once = {id(block): block for block in (*self._released, *held)}
        return sorted(once.values(), key=lambda block: (block.locked, block.train, block.start))

    def _lock(self, notice: SectionLocked) -> None:
        train, section, time = notice.train, notice.section, notice.time_ns / NS
        motion, path = train.motion, train.path
        if motion.watcher is not None and not isinstance(motion.watcher, _Watcher):
            motion.watch(_Watcher(motion.watcher, self._follow, train))

        # A train that turns, splits or is routed anew gives up its track and takes it again.
        latest = self._latest if notice.time_ns == self._latest_ns else {}
        began = max(time - self._rules.route_setting, self._world.scenario.start)
        block = latest.pop((train, section), None) or Block(train.id, self._names[section], began)
        block.cleared = block.released = None
        held = _Held(block, inf, inf, turned=block.entered is not None)
        self._held.setdefault(train, {})[section] = held
        front = motion.state(notice.time_ns)[0]
        if not held.turned:
            block.start = block.end = path.authority - motion.skipped
        self._place(train, section, held, train.held_index(front))
        if not held.turned and held.start < front - TOUCH_M:
            block.entered = time

    def _place(self, train: Train, section: int, held: _Held, first: int) -> None:
        """Find a section on a train's path, from an index on. An overlap may not be on it."""
        path = train.path
        for index in range(first, len(path.elements)):
            if (element := path.elements[index]).section != section:
                continue
            held.end = path.ends[index]
            held.start = held.end - (element.end - element.start)
            if not held.turned:
                behind = element.end - self._piece(element)[0]
                held.block.start = held.end - behind - train.motion.skipped
            self._extend(train, section, held, index)
            return

    def _release(self, notice: SectionReleased) -> None:
        train, time = notice.train, notice.time_ns / NS
        held = self._held[train].pop(notice.section)
        self._follow(train, {notice.section: held})
        block = held.block
        if not self._held[train]:
            del self._held[train]
        if block.entered is not None and block.cleared is None:  # it was taken off the track
            block.cleared = time
        block.released = time + self._rules.release
        if notice.time_ns == self._world.now:
            if self._latest_ns != notice.time_ns:
                self._latest, self._latest_ns = {}, notice.time_ns
            self._latest[train, notice.section] = block
        if time >= self._since:
            self._released.append(block)

    def _follow(self, train: Train, only: dict[int, _Held] | None = None) -> None:
        """Note which of its sections a train has entered and cleared on its present segment."""
        front = train.motion.state(self._world.now)[0]
        tail = reached(front) - train.length
        for section, held in (only or self._held.get(train, {})).items():
            block = held.block
            if held.start == inf and train.on_track:
                self._place(train, section, held, train.path.index_at(train.motion.start))
            if held.start >= front - TOUCH_M or block.cleared is not None:
                continue
            if block.entered is None:
                block.entered = self._time_at(train, held.start)
            self._extend(train, section, held, train.path.index_after(held.end))
            if held.end <= tail:
                block.cleared = self._time_at(train, held.end + train.length)

    def _extend(self, train: Train, section: int, held: _Held, index: int) -> None:
        """Take in the elements from an index on that are in the section, as beyond a stop."""
        path = train.path
        for i in range(index, len(path.elements)):
            if (element := path.elements[i]).section != section:
                break
            if path.ends[i] - (element.end - element.start) > held.end + TOUCH_M:
                break
            held.end = path.ends[i]
            if not held.turned:
                beyond = self._piece(element)[1] - element.end
                held.block.end = held.end + beyond - train.motion.skipped

    def _piece(self, element: Element) -> tuple[float, float]:
        """Where on an element's way its section begins and ends."""
        ends = self._sections.ends[element.way]
        piece = bisect_right(ends, element.start + TOUCH_M)
        if piece == len(ends) or element.end - element.start <= 2 * TOUCH_M:
            return element.start, element.end
        return ends[piece - 1] if piece else 0.0, ends[piece]

    def _time_at(self, train: Train, position: float) -> float:
        """When on its present segment a train's front was at a position."""
        motion = train.motion
        ahead = position > motion.start
        seconds = seconds_to_reach(motion.segment, motion.chain, position) if ahead else 0.0
        return min(motion.segment[0] + nanoseconds(seconds), self._world.now) / NS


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
