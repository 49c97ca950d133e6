"""Running a scenario against its expectations.

One run gives the events and the summary. Runs are reproducible, so a second one can then stop at
each moment that has to be looked at: those of states to check, and those of failures to show.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from fishplate.engine import Engine, Outcome, run, shortfalls, stuck_trains
from fishplate.lab.output.sketches import Sketcher
from fishplate.lab.output.summaries import flat
from fishplate.lab.testing.conditions import Condition, Range, Record, show_pairs
from fishplate.lab.testing.expectations import (
    Expectation,
    Figures,
    Occurrence,
    State,
    Stuck,
)
from fishplate.lab.testing.faults import RULES, all_hold, in_words, unexpected
from fishplate.lab.testing.matching import EventRouter, Matches
from fishplate.protocol.errors import UnknownTrain
from fishplate.protocol.replies import Event
from fishplate.protocol.text import clock_text

SCENES = 20
"""How many of a scenario's failures are drawn."""


@dataclass
class Verdict:
    """Whether one expectation was met."""

    name: str
    expected: str
    index: int | None = None
    """Which ``[[expect]]`` table it is. None for what is expected of every run."""
    actual: str = ""
    """What happened instead. Empty if it was met."""
    scene: list[str] = field(default_factory=list)
    """The time, what ``explain`` said then, and the drawing."""

    @property
    def passed(self) -> bool:
        """Whether it was met."""
        return not self.actual

    def __str__(self) -> str:
        if self.passed:
            return f"met: {self.expected}"
        return "\n".join([f"expected: {self.expected}", f"actual:   {self.actual}", *self.scene])


class _Miss(NamedTuple):
    actual: str
    time: float
    trains: Sequence[str] = ()


_Judge = Callable[[Outcome], _Miss | None]


def judge(engine: Engine, expectations: Sequence[Expectation]) -> tuple[list[Verdict], list[str]]:
    """Run a new engine for a verdict on each of its expectations, and on unexpected faults.

    With those goes what else did not happen, and fails no test.
    """
    verdicts = [_verdict(i, table) for i, table in enumerate(engine.scenario.expectations)]
    cases = list(zip(verdicts, expectations, strict=True))
    router = EventRouter()
    judges = [(v, _follow(e, engine, router)) for v, e in cases if not isinstance(e, State)]
    router.hear(engine.fresh_events())
    outcome = run(engine, on_events=router.hear)

    misses = [(verdict, miss) for verdict, decide in judges if (miss := decide(outcome))]
    unmet = shortfalls(engine, outcome.ended)
    faults = unexpected(unmet, expectations)
    if any(_forbids_deadlock(table) for table in engine.scenario.expectations):
        faults.pop("deadlock", None)  # that expectation fails, which is enough
    for kind, found in faults.items():
        verdicts.append(Verdict(RULES[kind], RULES[kind]))
        misses.append((verdicts[-1], _Miss(in_words(found), found[0].time, found[0].trains)))
    _revisit(engine, [*misses, *((v, e) for v, e in cases if isinstance(e, State))])
    return verdicts, [each.message for each in unmet if each.kind not in RULES]


def _forbids_deadlock(table: Record) -> bool:
    plain_never = table.get("never") == "deadlock" and table.keys() <= {"never", "name"}
    return plain_never or "deadlocks" in table.get("summary", ())


def _verdict(index: int, table: Record) -> Verdict:
    expected = show_pairs({key: value for key, value in table.items() if key != "name"})
    return Verdict(str(table.get("name", expected)), expected, index)


def _follow(
    expectation: Occurrence | Figures | Stuck, engine: Engine, router: EventRouter
) -> _Judge:
    if isinstance(expectation, Stuck):
        return partial(_judge_stuck, engine, expectation)
    if isinstance(expectation, Figures):
        return partial(_judge_figures, expectation)
    own = router.watch(expectation.pattern, expectation.occurs.high)
    others = {
        word: router.watch(pattern)
        for word, pattern in (("before", expectation.before), ("after", expectation.after))
        if pattern is not None
    }
    return partial(_judge_events, own, expectation.occurs, others)


def _judge_stuck(engine: Engine, expectation: Stuck, outcome: Outcome) -> _Miss | None:
    train, wanted = expectation.train, expectation.why
    stuck = ({"train": name, **why} for name, why in stuck_trains(engine).items())
    named = [record for record in stuck if not train.gap(record)]
    if any(all_hold(wanted, record) for record in named):
        return None
    actual = _unmet(wanted, named[0]) if named else f"{expectation.name} is not stuck"
    return _Miss(actual, outcome.summary["time"], [expectation.name])


def _judge_figures(expectation: Figures, outcome: Outcome) -> _Miss | None:
    actual = _unmet(expectation.conditions, flat(outcome.summary))
    return _Miss(actual, outcome.summary["time"]) if actual else None


def _judge_events(
    own: Matches, occurs: Range, others: dict[str, Matches], outcome: Outcome
) -> _Miss | None:
    end, times = outcome.summary["time"], f"it happened {_times(own.count)}"
    if event := own.one_too_many:
        which = "first" if occurs.high < 1 else "once too often"
        return _at(event, f"{times}, {which} {_described(event)}")
    if own.count < occurs.low:
        return _Miss(times, end, _named(own)) if own.count else _absent(own, end, "it")
    for word, other in others.items():
        if other.first is None:
            return _absent(other, end, f"the event that it should come {word}")
        if own.first is not None:
            early, late = sorted((own.first, other.first))
            if late is (own.first if word == "before" else other.first) or early == late:
                order = f"first {_described(early.event)}; then {_described(late.event)}"
                return _Miss(order, early.event["time"], _trains(early.event) + _trains(late.event))
    return None


def _absent(matches: Matches, end: float, what: str) -> _Miss:
    """Describe an event that never happened.

    The moment shown is when it became overdue, or that of the nearest match, or the end of the run.
    """
    pattern, nearest = matches.pattern, matches.nearest
    time = min(pattern.window.high, end)
    if nearest is None:
        whose = f" for {pattern.train}" if pattern.train else ""
        actual = f"{what} never happened: there was no {pattern.kind} event{whose}"
        return _Miss(actual, time, _named(matches))
    if all(condition.gap(nearest) < math.inf for condition in pattern.conditions):
        time = min(time, nearest["time"])
    actual = f"{what} never happened. The nearest had {_unmet(pattern.conditions, nearest)}: "
    return _Miss(actual + _described(nearest), time, _trains(nearest))


def _revisit(engine: Engine, moments: Sequence[tuple[Verdict, _Miss | State]]) -> None:
    """Stop at each moment to check a state or to draw a failure."""
    if not moments:
        return
    if min(moment.time for _, moment in moments) < engine.world.time:
        engine.reset()
    sketcher, drawn = Sketcher(engine.call), 0
    for verdict, moment in sorted(moments, key=lambda pair: pair[1].time):
        run(engine, moment.time)
        miss = _judge_state(engine, moment) if isinstance(moment, State) else moment
        if miss is not None:
            verdict.actual, drawn = miss.actual, drawn + 1
            verdict.scene = sketcher.sketch(miss.trains) if drawn <= SCENES else []


def _judge_state(engine: Engine, state: State) -> _Miss | None:
    if state.subject != "train":
        record = engine.call(f"get{state.subject.title()}", state.id)
        actual = _unmet(state.conditions, record)
        train = record.get("locked_by") or record.get("cleared_for")
        return _Miss(actual, state.time, [train] if train else []) if actual else None
    record = {}
    try:
        record |= engine.call("explain", state.id)
        record |= engine.call("getTrain", state.id)
    except UnknownTrain:
        if any(condition.key not in record for condition in state.conditions):
            return _Miss(f"{state.id} is not on the network then", state.time, [state.id])
    actual = _unmet(state.conditions, record)
    return _Miss(actual, state.time, [state.id]) if actual else None


def _unmet(conditions: Sequence[Condition], record: Record) -> str:
    return ", ".join(condition.actual(record) for condition in conditions if condition.gap(record))


def _at(event: Event, actual: str) -> _Miss:
    return _Miss(actual, event["time"], _trains(event))


def _named(matches: Matches) -> list[str]:
    return [matches.pattern.train] if matches.pattern.train else []


def _trains(event: Event) -> list[str]:
    return [name for name in (event.get("train"), *event.get("trains", ())) if name]


def _described(event: Event) -> str:
    rest = {key: value for key, value in event.items() if key not in ("time", "kind", "places")}
    return f"{event['kind']} at {clock_text(event['time'])} ({show_pairs(rest)})"


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"
