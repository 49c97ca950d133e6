"""What has happened that the schedule does not allow for yet."""

from collections.abc import Sequence
from enum import IntEnum

from fishplate.sim.core.clock import Clock
from fishplate.sim.train import Train


class Change(IntEnum):
    """What may be wrong with a train's plan. Each takes in those before it."""

    TIMES = 0
    AUTHORITY = 1
    PLACE = 2
    ALL = 3


class News:
    """It is acted on before more track is granted, and at the latest by the ``dispatch`` alarm."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.trains: dict[int, Change] = {}
        self.sections: list[int] = []
        """Those on which an obstacle has come or gone."""
        self.any = False

    def of_train(self, train: Train, change: Change) -> None:
        """Have a train looked at."""
        self.trains[train.number] = max(change, self.trains.get(train.number, change))
        self._announce()

    def of_sections(self, sections: Sequence[int]) -> None:
        """Have the trains that are due on some sections looked at."""
        if sections:
            self.sections += sections
            self._announce()

    def take(self) -> tuple[dict[int, Change], list[int]]:
        """All the news, which is then forgotten."""
        taken, self.trains, self.sections, self.any = (self.trains, self.sections), {}, [], False
        return taken

    def restore(self, trains: dict[int, Change], sections: list[int]) -> None:
        """Be as a snapshot says. That has the alarm too."""
        self.trains, self.sections, self.any = trains, sections, bool(trains or sections)

    def _announce(self) -> None:
        if not self.any:
            self._clock.alarm(self._clock.now, "dispatch", late=True)
            self.any = True
