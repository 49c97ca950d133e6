"""A copy of a world: what saving and loading give, but sharing the bulk, which never changes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import msgpack, structs

from fishplate.sim.operations import Railway
from fishplate.sim.storage import loading, schema, working
from fishplate.sim.storage.saving import described
from fishplate.sim.train.path import TrainPath

if TYPE_CHECKING:
    from fishplate.sim.people import People


def copy(rail: Railway, people: People | None, seed: int | None) -> tuple[Railway, People | None]:
    """Programs, train tables, elements, stages and reservations are shared."""
    whole, kernel = described(rail, people, placed=False), working.of(rail)
    paths = [train.path for train in kernel.trains]
    for train in kernel.trains:
        train.path = TrainPath()
    data = msgpack.encode((structs.replace(whole, programs=[], sources={}), kernel))
    stored, kernel = msgpack.decode(data, type=tuple[schema.Railway, working.Working])
    stored.programs, stored.sources = whole.programs, whole.sources
    for train, path in zip(kernel.trains, paths, strict=True):
        train.path = path.copy()
    exact = kernel, rail.dispatcher.save(), rail.dispatcher.schedule
    other, people = loading.build(rail.scenario, stored, seed, exact)
    other.crossings.restore({train: own[:] for train, own in rail.crossings.closed_for.items()})
    return other, people
