"""Which objects the garbage collector walks in a server's process."""

import gc
import sys
import weakref

import pytest

from fishplate.engine import Engine
from fishplate.scenarios import load
from fishplate.server.collecting import YOUNG, short_collections


class Cycle:
    def __init__(self):
        self.itself = self


@pytest.fixture
def engine():
    """Python puts off a full collection by the number of old objects, so those are set aside."""
    engine, usual = Engine(load("goods")), gc.get_threshold()
    gc.freeze()
    gc.collect()
    with short_collections(engine):
        yield engine
    gc.unfreeze()
    assert gc.get_threshold() == usual


def grow(objects):
    return [[] for _ in range(objects)]


def old_garbage():
    cycle = Cycle()
    grow(4 * YOUNG)
    return weakref.ref(cycle)


def test_young_garbage_is_collected_and_old_objects_are_left_alone(engine):
    old, young = old_garbage(), weakref.ref(Cycle())
    grow(6 * YOUNG)
    assert young() is None
    assert old() is not None


def test_a_replaced_world_is_collected(engine):
    engine.reset()  # the first is set aside
    grow(6 * YOUNG)
    world = weakref.ref(engine.world.rail.fleet)
    engine.reset()
    grow(6 * YOUNG)
    assert world() is None


def test_old_garbage_is_collected_once_memory_has_doubled(engine):
    old = old_garbage()
    grow(sys.getallocatedblocks() + 8 * YOUNG)
    assert old() is None
