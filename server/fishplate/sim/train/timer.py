"""When a train next needs attention: at a time, or on reaching a position."""

from bisect import insort
from math import inf
from typing import Literal

from msgspec import Struct

from fishplate.sim.core.clock import NEVER, Clock

MarkKind = Literal["release", "sign", "red_range", "crossing", "exit", "pass"]
Mark = tuple[float, MarkKind, int]
"""Something to do when the front reaches a position, and the section, sign or signal concerned."""


class Timer(Struct, array_like=True, gc=False):
    """A train's one timer, and its marks."""

    train: int
    due_ns: int = NEVER
    marks: list[Mark] = []
    next_mark: float = inf

    def set(self, clock: Clock, due_ns: int) -> None:
        """Fall due at a time, in place of any other."""
        if due_ns != self.due_ns:
            clock.move_timer(self.train, self.due_ns, due_ns)
            self.due_ns = due_ns

    def expire(self, now: int) -> bool:
        """Whether it falls due now. If so, it is no longer set."""
        if self.due_ns != now:
            return False
        self.due_ns = NEVER
        return True

    def add_mark(self, mark: Mark) -> bool:
        """Add a mark, and say whether it is nearer than any that the train knew of."""
        if mark not in self.marks:
            insort(self.marks, mark)
        nearer = mark[0] < self.next_mark
        self.next_mark = min(mark[0], self.next_mark)
        return nearer

    def pop_mark(self, front: float) -> Mark | None:
        """Take the first mark, if a front has reached it."""
        if self.marks and self.marks[0][0] <= front:
            return self.marks.pop(0)
        self.next_mark = self.marks[0][0] if self.marks else inf
        return None

    def drop_marks(self, kind: MarkKind, up_to: float = inf) -> list[int]:
        """Take the marks of one kind up to a position, and return their numbers."""
        dropped = [mark for mark in self.marks if mark[1] == kind and mark[0] <= up_to]
        self.marks = [mark for mark in self.marks if mark[1] != kind or mark[0] > up_to]
        self.next_mark = self.marks[0][0] if self.marks else inf
        return [number for _, _, number in dropped]

    def clear_marks(self) -> None:
        """Forget all marks."""
        self.marks, self.next_mark = [], inf
