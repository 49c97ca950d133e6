"""The things that fail any test, unless its scenario expects them."""

from collections.abc import Iterable, Sequence

from fishplate.engine import Shortfall
from fishplate.lab.testing.conditions import ROUNDING, Condition, Record
from fishplate.lab.testing.expectations import Expectation, Figures, Occurrence, State, Stuck

RULES = {
    "deadlock": "no deadlock stands at the end",
    "stuck": "no train is stuck at the end",
    "cut_off": "no train is cut off by the end of the run",
    "order_failed": "no order fails",
    "command_failed": "no timed command is refused",
    "disruption_not_begun": "every disruption begins before the end",
}
"""By kind of shortfall, what every test expects."""
MOST_TOLD = 5


def unexpected(
    found: Sequence[Shortfall], expectations: Sequence[Expectation]
) -> dict[str, list[Shortfall]]:
    """By kind, those of a run's shortfalls that break a rule and that no expectation allows."""
    deadlocks = [each for each in found if each.kind == "deadlock"]
    deadlocked = {train for each in deadlocks for train in each.trains}
    by_kind: dict[str, list[Shortfall]] = {}
    for each in found:
        behind_deadlock = not deadlocked.isdisjoint(each.details.get("blocked_by", ()))
        expected = any(_expects(e, each, len(deadlocks)) for e in expectations)
        expected = expected or (each.kind == "stuck" and _said_to_stay(each, expectations))
        if each.kind in RULES and not (behind_deadlock or expected):
            by_kind.setdefault(each.kind, []).append(each)
    return by_kind


def in_words(faults: Sequence[Shortfall]) -> str:
    """The messages of the first few."""
    more = f"; and {len(faults) - MOST_TOLD:,} more" if len(faults) > MOST_TOLD else ""
    return "; ".join(fault.message for fault in faults[:MOST_TOLD]) + more


def all_hold(conditions: Iterable[Condition], record: Record) -> bool:
    """Whether a record meets every condition."""
    return not any(condition.gap(record) for condition in conditions)


def _expects(expectation: Expectation, fault: Shortfall, deadlocks: int) -> bool:
    match expectation:
        case Occurrence(pattern, occurs) if pattern.kind == fault.kind and occurs.low > 0:
            return fault.kind == "deadlock" or all_hold(pattern.conditions, fault.details)
        case Figures(conditions) if fault.kind == "deadlock":
            return any(c.key == "deadlocks" and not c.gap({c.key: deadlocks}) for c in conditions)
        case Stuck(_, train) if fault.kind in ("deadlock", "stuck", "order_failed"):
            return any(not train.gap({"train": name}) for name in fault.trains)
        case State("train", name, time, conditions) if name in fault.trains:
            reasons = [condition for condition in conditions if condition.key == "reason"]
            if fault.kind == "deadlock":
                return bool(reasons) and all_hold(reasons, {"reason": "deadlock"})
            at_the_end = fault.kind == "stuck" and time >= fault.time - ROUNDING
            return at_the_end and bool(reasons) and all_hold(reasons, fault.details)
    return False


def _said_to_stay(stuck: Shortfall, expectations: Sequence[Expectation]) -> bool:
    """Whether the events that are expected of a train amount to saying that it gets stuck."""
    happens, never = set(), set()
    for each in expectations:
        if isinstance(each, Occurrence):
            conditions = each.pattern.conditions
            named = [condition for condition in conditions if condition.key == "train"]
            if named and all_hold(named, stuck.details):
                if each.occurs.low > 0:
                    happens.add(each.pattern.kind)
                elif each.occurs.high == 0 and len(conditions) == 1:
                    never.add(each.pattern.kind)
    return (
        "arrive" in never
        or ("halt" in happens and "resume" in never)
        or ("stall" in happens and stuck.details["reason"] == "stall")
    )
