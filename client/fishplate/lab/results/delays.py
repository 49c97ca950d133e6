"""Who delayed whom: each loss of time with its cause and its root, and what was made up again."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from math import inf
from operator import itemgetter

from fishplate.engine.losses import DWELL, Detour, Hindrance, Loss, Spell
from fishplate.lab.output.tables import Row
from fishplate.lab.results.calls import CallLog, Working
from fishplate.lab.results.roots import (
    LATE_S,
    Account,
    Delay,
    Root,
    WayRound,
    held_back_for,
    root_of,
)
from fishplate.lab.results.waits import OVERLONG

COLUMNS = (
    *("train", "name", "stop", "place", "place_name", "time", "until", "seconds", "cause", "kind"),
    *("caused_by", "caused_by_name", "root", "root_name", "root_cause"),
)
TOTALS = ("lost", "recovered")
LEAST_S = 0.01
"""Anything less is left out."""

_Step = tuple[float, int, Callable[[], None]]
"""A time, a rank among the steps of that time, and what to do."""


class Delays:
    """Sets a run's losses against its timetable, in the order of time.

    At each timed arrival, what a train has lost less what it has recovered is how late it is.
    """

    def __init__(
        self,
        calls: CallLog,
        losses: Iterable[Loss],
        detours: Iterable[Detour],
        spells: Iterable[Spell],
    ) -> None:
        self._calls = calls
        self._spells: dict[str, list[Spell]] = defaultdict(list)
        for spell in spells:
            self._spells[spell.id].append(spell)
        self._kinds = {name: its[-1].kind for name, its in self._spells.items()}
        self._accounts: dict[str, list[Account]] = defaultdict(list)
        self.counted: list[tuple[Working | str, int, str, float]] = []
        """A working or the id of a train that has none, a stop, one of ``TOTALS``, and seconds."""
        steps: list[_Step] = []
        for working in calls.workings:
            self._accounts[working.train].append(account := Account(working.train, working))
            steps += self._timing_points(account, working)
        timed_out = {w.train for w in calls.workings for c in w.booked if c.departure is not None}
        for loss in losses:
            if loss.hindrance is DWELL and loss.at_stop and loss.train not in timed_out:
                continue  # with no booked departure, any dwell is as planned
            account = self._account(loss.train, loss.start)
            if unplanned := _unplanned(loss, account.working):
                delay = self._add(account, unplanned)
                steps.append((unplanned.start, 1, partial(self._charge, delay, unplanned.seconds)))
        for train, start, end, causes in detours:
            disruption = next((cause.disruption for cause in causes if cause.disruption), None)
            others = [self._account(cause.train, end) for cause in causes if cause.train]
            self._account(train, start).ways_round.append(WayRound(start, end, disruption, others))
        self._found: list[Delay] = []
        """Those that are no loss on the way, and so hold nobody up."""
        steps.sort(key=itemgetter(0, 1))
        self._go_through(steps, {})
        if known := {d: root for d in self._own() if (root := held_back_for(d, self._spells))}:
            self._go_through(steps, known)  # so that they are passed on as what they are

    def rows(self) -> list[Row]:
        """In the order in which they began.

        One that follows another is checked again and again. Up to its next stop, that is one row.
        """
        joined: dict[object, Delay] = {}
        for delay in self._own():
            to = delay.other or (delay.hindrance if delay.hindrance.disruption else delay)
            key = delay.account, delay.stop, to, delay.root
            first = joined.setdefault(key, delay)
            if first is not delay:
                joined[key] = replace(first, losses=first.losses + delay.losses)
        delays = (d for d in (*self._found, *joined.values()) if d.seconds >= LEAST_S)
        return sorted(map(self._row, delays), key=itemgetter("time"))

    def _own(self) -> Iterator[Delay]:
        return (d for its in self._accounts.values() for account in its for d in account.delays)

    def _go_through(self, steps: Iterable[_Step], known: Mapping[Delay, Root]) -> None:
        """Make up the accounts from the beginning, with the roots of some delays given."""
        self.counted, self._found = [], []
        for account in chain.from_iterable(self._accounts.values()):
            account.owed = {}
            for delay in account.delays:
                delay.root = known.get(delay)
        for _, _, step in steps:
            step()

    def _account(self, train: str, time: float) -> Account:
        """That of the train which had an id at a time. Wagons may have one again and again."""
        its = self._accounts[train]
        if not its:
            its.append(Account(train, None, self._calls.call(train, None, 0)["name"]))
        entered = (a for a in reversed(its) if a.working and a.working.entered <= time)
        return next(entered, its[0])

    def _add(self, account: Account, loss: Loss) -> Delay:
        """Put a loss in a delay of its own, unless it goes on from the one before.

        A diversion lasts for a whole leg, so nothing goes on from it, nor it from anything.
        """
        other = loss.hindrance.train
        if account.delays and (last := account.delays[-1]).end >= loss.start - LEAST_S:
            before = last.losses[-1].hindrance
            alike = before == loss.hindrance or (other and other == before.train)
            if alike and "diversion" not in (before.cause, loss.hindrance.cause):
                last.losses.append(loss)
                return last
        stop = account.working.stop_at(loss.start) if account.working else 0
        delay = Delay(account, stop, [loss], self._account(other, loss.end) if other else None)
        account.delays.append(delay)
        return delay

    def _timing_points(self, account: Account, working: Working) -> Iterator[_Step]:
        if working.split_from and len(working.booking.calls) > 1:
            yield working.entered, 2, partial(self._inherit, account, working)
        for call in working.calls:
            for key, delay in (("arrival", "arrival_delay"), ("departure", "departure_delay")):
                if (late := call.get(delay)) is not None:
                    account.timed = True
                    reckon = partial(self._reckon, account, call, max(late, 0.0), key == "arrival")
                    yield call[key], 0, reckon

    def _charge(self, delay: Delay, seconds: float) -> None:
        delay.root = delay.root or root_of(delay, self._kinds)
        delay.account.owe(delay.root, seconds)
        self._count(delay.account, delay.stop, "lost", seconds)

    def _reckon(self, account: Account, call: Row, late: float, arrival: bool) -> None:
        """Square a train's account with how late it is.

        A departure that only the least dwell makes late is no loss: the next leg may allow for it.
        """
        if (made_up := account.behind - late) > LEAST_S:
            account.make_up(made_up)
            self._count(account, call["stop"], "recovered", made_up)
        elif arrival and -made_up >= LATE_S:
            self._find(account, call["stop"], call["arrival"], -made_up, Hindrance("timetable"))

    def _inherit(self, account: Account, part: Working) -> None:
        """Have a part that is split from a train start as far behind as that is."""
        whole = self._account(part.split_from or "", part.entered)
        if whole.behind >= LATE_S:
            self._find(account, 0, part.entered, whole.behind, Hindrance("split", whole.train))

    def _find(self, account: Account, stop: int, time: float, lost: float, why: Hindrance) -> None:
        other = self._account(why.train, time) if why.train else None
        delay = Delay(account, stop, [Loss(account.train, time, time, lost, why)], other)
        self._found.append(delay)
        self._charge(delay, lost)

    def _count(self, account: Account, stop: int, column: str, seconds: float) -> None:
        self.counted.append((account.working or account.train, stop, column, seconds))

    def _row(self, delay: Delay) -> Row:
        account, other, root = delay.account, delay.other, delay.root
        assert root is not None
        call = self._calls.call(account.train, account.working, delay.stop)
        return {
            "train": account.train,
            "name": account.name_at(delay.start),
            "stop": delay.stop,
            "place": call["place"],
            "place_name": call["station_name"] or call["place"],
            "time": delay.start,
            "until": delay.end,
            "seconds": delay.seconds,
            "cause": delay.hindrance.cause,
            "kind": "knock_on" if other else "primary",
            "caused_by": other and other.train,
            "caused_by_name": other and other.name_at(delay.start),
            "root": root.id,
            "root_name": root.name,
            "root_cause": root.cause,
        }


def _unplanned(loss: Loss, working: Working | None) -> Loss | None:
    """A loss without any part of it that the train was to stand for anyway."""
    if not loss.at_stop:
        return loss
    planned = working.planned_until(working.stop_at(loss.start)) if working else None
    if planned is None:
        planned = inf if loss.hindrance == DWELL else -inf
    if (start := max(loss.start, planned)) >= loss.end - LEAST_S / 10:
        return None
    why = (
        Hindrance(OVERLONG) if loss.hindrance.cause in ("dwell", "dwell_delay") else loss.hindrance
    )
    return Loss(loss.train, start, loss.end, loss.end - start, why, at_stop=True)
