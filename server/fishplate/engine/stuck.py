"""Telling the trains that are stuck from those that only wait, by what ``explain`` says."""

from collections.abc import Collection
from typing import Any

from fishplate.engine.engine import Engine
from fishplate.engine.faults import REFUSALS
from fishplate.protocol.replies import Explanation

_ENDS_BY_ITSELF = {"dwell", "boarding", "sign", "starting", "not_due", "crossing", "accelerating"}
_ENDS_BY_ITSELF |= {"dwell_delay", "connection", "route_setting"}
"""The reasons of a train that is setting off, or stands until a known time. Any other may last."""
_AT_REST = {"no_orders", "no_locomotive", "dead_end", "held", "throttle", "max_speed"}
"""With one of these reasons and no orders left, a train is parked and wants nothing."""
_FINAL = {"deadlock", "order_failed"}

Standing = dict[str, Explanation]


def find_stuck(engine: Engine, standing: Standing) -> Standing:
    """Of the trains that stand, those that want to go on and never will unless a client acts.

    Once nothing is left to happen, that is all that are not parked. Until then, a train is stuck if
    its cause does not end by itself and every train that it waits for is stuck or parked. While a
    timed command is to come, which may free any train, only deadlocks and failures count.
    """
    parked = {
        train
        for train, why in standing.items()
        if why["reason"] in _AT_REST and not orders_left(engine, train)
    }
    wanting = {train: why for train, why in standing.items() if train not in parked}
    if engine.commands_to_come:
        return {train: why for train, why in wanting.items() if why["reason"] in _FINAL}
    if engine.world.idle():
        return wanting

    held = {train: why for train, why in wanting.items() if why["reason"] not in _ENDS_BY_ITSELF}
    trains = {*standing, *engine.handlers.get_trains()}
    if trains - parked - held.keys():  # one of these may yet bring the train to couple to
        held = {t: why for t, why in held.items() if why["reason"] != "couple" or why["blocked_by"]}
    stuck = _held_for_good(held, parked)
    if stuck and (fetched := _to_be_fetched(engine, trains - parked - stuck.keys(), parked)):
        stuck = _held_for_good(held, parked - fetched)
    return stuck


def orders_left(engine: Engine, train: str) -> list[dict[str, Any]]:
    """What remains of a train's program, as from ``getProgram``."""
    try:
        orders: list[dict[str, Any]] = engine.handlers.get_program(train)["orders"]
    except REFUSALS:  # in the middle of a shunt, which ends with coupling up again
        return [{"do": "couple"}]
    return orders


def _held_for_good(held: Standing, parked: set[str]) -> Standing:
    """Spread outwards from the trains that wait for no other, or for parked ones only."""
    for_good = parked | {train for train, why in held.items() if why["reason"] in _FINAL}
    while more := [
        train
        for train, why in held.items()
        if train not in for_good and for_good.issuperset(why["blocked_by"])
    ]:
        for_good.update(more)
    return {train: why for train, why in held.items() if train in for_good}


def _to_be_fetched(engine: Engine, free: Collection[str], parked: set[str]) -> set[str]:
    """The parked trains that one of the ``free`` trains may couple to, and so take away."""
    partners = {
        order.get("train")
        for train in (free if parked else ())
        for order in orders_left(engine, train)
        if order["do"] == "couple"
    }
    if None in partners:
        return parked
    return {train for train in parked if not partners.isdisjoint((train, train.rpartition(".")[0]))}
