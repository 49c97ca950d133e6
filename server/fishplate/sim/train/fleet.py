"""All the trains of a world."""

from fishplate.sim.core.clock import NEVER, Clock
from fishplate.sim.train.timer import MarkKind
from fishplate.sim.train.train import Train


class Fleet:
    """Finds trains by id and by number, and has them attended to."""

    def __init__(self, clock: Clock, next_number: int = 0) -> None:
        self._clock = clock
        self.next_number = next_number
        self.on_track: dict[str, Train] = {}
        """By id, in the order in which they entered."""
        self.entering: dict[str, Train] = {}
        self.by_number: dict[int, Train] = {}
        self.edition = 0
        """Changes whenever the trains on the track are other ones."""
        self.has_priorities = False
        """Whether any train has had a priority."""
        self._changed: set[Train] = set()
        self.note_new_segment = self._changed.add
        """Call this with a train whose trajectory has changed, for bulk reads to pick up."""

    def take_numbers(self, how_many: int = 1) -> int:
        """The first of some numbers that no train, vehicle, source or sign has had."""
        self.next_number += how_many
        return self.next_number - how_many

    def give_back_numbers(self, first: int) -> None:
        """Undo the taking of all numbers from one on."""
        self.next_number = first

    def find(self, name: str) -> Train | None:
        """The train with an id, whether or not it has entered."""
        return self.on_track.get(name) or self.entering.get(name)

    def expect(self, train: Train) -> None:
        """Add a train that has yet to enter."""
        self.by_number[train.number] = self.entering[train.id] = train
        if train.controls.priority:
            self.note_priority()

    def admit(self, train: Train) -> None:
        """Add a train to those on the track."""
        self.entering.pop(train.id, None)
        self.by_number[train.number] = self.on_track[train.id] = train
        self.edition += 1

    def remove(self, train: Train) -> None:
        """Forget a train."""
        train.timer.set(self._clock, NEVER)
        self._changed.discard(train)
        del self.by_number[train.number]
        if self.on_track.get(train.id) is train:
            del self.on_track[train.id]
            self.edition += 1
        else:
            del self.entering[train.id]

    def note_priority(self) -> None:
        """Record that some train has been given a priority."""
        self.has_priorities = True

    def wake(self, train: Train) -> None:
        """Have a train look ahead afresh, and ask again for any track that it needs, now."""
        train.waiting.wake()
        train.motion.expire_envelope()
        train.timer.set(self._clock, self._clock.now)

    def mark(self, train: Train, s: float, kind: MarkKind, number: int = 0) -> None:
        """Have a train attended to when its front reaches a position."""
        timer, motion, due = train.timer, train.motion, self._clock.now
        if timer.add_mark((s, kind, number)) and motion.moving:
            if motion.ride_ends > due:
                due = min(max(motion.ride_due(s), due), timer.due_ns)
            timer.set(self._clock, due)

    def take_changed(self, besides: list[Train]) -> list[Train]:
        """The trains whose trajectories have changed since the last call, and some others."""
        self._changed.update(besides)
        changed = list(self._changed)
        self._changed.clear()
        return changed
