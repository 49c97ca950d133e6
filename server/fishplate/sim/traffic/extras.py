"""*Extras*: trains at short notice, which the others are planned without.

Whatever is done for other trains is first done on a draft from which the extras are hidden. If
their paths are still free after that, it stands. So an extra that fits changes no other plan, not
even by turning a search another way. One that does not fit is from then on a train like any other.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Sequence
from operator import attrgetter, methodcaller
from typing import TypeVar

from fishplate.sim.traffic.control import Control
from fishplate.sim.traffic.schedule import FREE, SAME_S, Orders, Reservation, Schedule
from fishplate.sim.train import Train

T = TypeVar("T")
_start = attrgetter("start")


class Extras:
    """Everything that the dispatcher does with its ``Control`` goes through here."""

    def __init__(self, control: Control) -> None:
        self._control = control
        self.hidden: dict[int, None] = {}
        """The extras that have their own paths, and have not been looked at since."""
        self.witness: Callable[[Schedule], object] | None = None
        """It is shown each draft that stands, which has only the plans that were worked on."""

    def plan(self, trains: Sequence[Train]) -> None:
        """``Control.plan``. Those at short notice come last, and are hidden if they fit."""
        extras = {t: None for t in trains if t.duty.at_short_notice and not t.waiting.refusal}
        others = [train for train in trains if train not in extras]
        self._unaware(methodcaller("plan", others), others)
        for train in extras:
            if self._give_own_path(train):
                self.hidden[train.number] = None
            else:
                self._unaware(methodcaller("plan", [train]), [train])

    def revise(self, sections: Sequence[int]) -> None:
        """``Control.revise``."""
        trains = self._control.outlook.trains
        due = (trains[each.train] for each in self._control.due_on(sections))
        self._unaware(methodcaller("revise", sections), due)

    def unaware(self, act: Callable[..., T], *trains: Train) -> T:
        """Call a method of ``Control`` on some trains. Any extra among them is hidden no more."""
        return self._unaware(lambda control: act(control, *trains), trains)

    def schedule(self, train: Train) -> Schedule:
        """As it is for one train, only to be read."""
        live, hidden = self._control.schedule, self.hidden
        return _Without(live, hidden) if hidden and train.number not in hidden else live

    def _give_own_path(self, train: Train) -> bool:
        """Give a train the plan that it would have alone, if that is free."""
        outlook, alone = self._control.outlook, self._control.alone()
        alone.plan([train])
        plan = alone.schedule.peek(train.number)
        if plan is None or not plan.complete or plan.origin.course.gates:
            return False
        draft = self._control.schedule.draft()
        draft.drop(train.number)
        for own in plan.reservations:
            granted = draft.sections[own.section][0]
            if granted.end > own.start:
                other = draft.plan(granted.train)
                draft.rewind(other, outlook.needed_stages(other))
            if not _fit_in(draft.sections[own.section], own):
                return False
        draft.plans[train.number] = plan
        draft.commit()
        return True

    def _unaware(self, act: Callable[[Control], T], named: Iterable[Train]) -> T:
        control, hidden = self._control, self.hidden
        for train in named if hidden else ():
            hidden.pop(train.number, None)
        while hidden or self.witness:
            trial = control.trial(draft := _Without(control.schedule, hidden))
            result = act(trial)
            if not (in_the_way := draft.put_back()):
                control.adopt(trial)
                if self.witness:
                    self.witness(draft)
                return result
            del hidden[max(in_the_way, key=lambda n: control.outlook.trains[n].controls.priority)]
        return act(control)


class _Without(Schedule):
    """A draft in which some trains have no plans."""

    def __init__(self, base: Schedule, hidden: Collection[int]) -> None:
        self._hiding = _Hiding(base.sections, hidden)
        super().__init__(base, self._hiding)
        self.plans.update(dict.fromkeys(hidden))

    def put_back(self) -> list[int]:
        """Give them their plans again. It is sound unless this names any that were in the way."""
        overlapped = [train for train in self.changed if train in self._hiding.hidden]
        for train in self._hiding.hidden:
            del self.plans[train]
        for own, granted in self._hiding.taken:
            order = self.sections[own.section]
            if (granted and order[0] is not FREE) or not _fit_in(order, own, granted=granted):
                overlapped.append(own.train)
        return overlapped


class _Hiding(Orders):
    """Orders from which the reservations of some trains are taken as each is copied."""

    def __init__(self, base: Orders, hidden: Collection[int]) -> None:
        super().__init__(base)
        self.hidden = hidden
        self.taken: list[tuple[Reservation, bool]] = []
        """Each with whether it had been granted."""

    def __missing__(self, section: int) -> list[Reservation]:
        order, hidden = super().__missing__(section), self.hidden
        if taken := [(own, own is order[0]) for own in order if own.train in hidden]:
            self.taken += taken
            order[1:] = [other for other in order[1:] if other.train not in hidden]
            if order[0].train in hidden:
                order[0] = FREE
        return order


def _fit_in(order: list[Reservation], own: Reservation, *, granted: bool = False) -> bool:
    """Put a reservation in its turn, and say whether it is clear of other trains on either side."""
    place = 0 if granted else bisect_right(order, own.start + SAME_S, 1, key=_start)
    order[place : place + granted] = [own]
    before = next((r for r in order[:place][::-1] if r.train != own.train), FREE)
    after = next((r for r in order[place:] if r.train != own.train), None)
    return before.end <= own.start + 2 * SAME_S and not (
        after and after.start < own.end - 2 * SAME_S
    )
