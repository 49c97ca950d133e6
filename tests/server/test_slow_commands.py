"""Slow commands give way to other clients, who never see half of one.

The slow part is stopped at a gate, so nothing here depends on how fast the machine is.
"""

import io
import threading
from contextlib import contextmanager

import pytest

from fishplate.client import NoRoute, connect
from fishplate.engine import Engine, Replay
from fishplate.engine.handlers import Handlers
from fishplate.lab import embed
from fishplate.scenarios import loads
from fishplate.sim import World
from fishplate.sim.traffic.search import Search
from support.small_railway import LINE
from support.waiting import PATIENCE_S, eventually
from support.wire import Wire, serving

ORDERS = [{"do": "wait", "seconds": 1}] * 500
TRAIN = {"id": "new", "at": [1500, 0], "facing": "east", "length": 50, "program": ORDERS}


class Gate:
    """Stops a worker thread each time that it returns from a method."""

    def __init__(self, monkeypatch, owner, name):
        self._arrived, self._opened = threading.Semaphore(0), threading.Semaphore(0)
        method = getattr(owner, name)

        def stopping(*args, **options):
            result = method(*args, **options)
            self._arrived.release()
            assert self._opened.acquire(timeout=PATIENCE_S)
            return result

        monkeypatch.setattr(owner, name, stopping)

    @contextmanager
    def stopped(self):
        assert self._arrived.acquire(timeout=PATIENCE_S)
        try:
            yield
        finally:
            self._opened.release()


@pytest.fixture
def engine():
    return Engine(loads(LINE))


@pytest.fixture
def clients(engine):
    with serving(engine) as address, Wire(address) as slow, connect(address) as other:
        yield slow, other


@pytest.mark.parametrize("command", ["reset", "loadState"])
def test_others_use_the_old_world_until_the_new_one_is_ready(command, clients, monkeypatch):
    slow, other = clients
    params = [other.save_state()] if command == "loadState" else []
    gate = Gate(monkeypatch, World, "restore" if params else "__init__")
    slow.send(command, *params)
    slow.send("getTime")
    with gate.stopped():
        other.set_speed("hand", 3)
        assert (other.step(20).time, other.get_speed("hand")) == (20, 3)
    assert (slow.result(), slow.result(), other.get_speed("hand")) == (None, 0, 0)


def test_a_reset_is_of_the_scenario_that_is_there_when_it_ends(clients, monkeypatch):
    slow, other = clients
    with embed("goods") as another:
        state, trains = another.save_state(), another.get_trains()
    gate = Gate(monkeypatch, World, "__init__")
    slow.send("reset")
    with gate.stopped():
        other.load_state(state)
    with gate.stopped():
        pass
    assert (slow.result(), other.get_trains()) == (None, trains)


def test_a_network_that_changes_while_it_is_described_is_described_again(clients, monkeypatch):
    slow, other = clients
    gate = Gate(monkeypatch, Handlers, "get_network")
    slow.send("getNetwork")
    with gate.stopped():
        other.add_sign({"id": "whistle", "kind": "horn", "at": [1000, 0]})
    with gate.stopped():
        assert other.get_time() == 0
    assert [sign["id"] for sign in slow.result()["signs"]] == ["whistle"]


def test_a_long_program_is_seen_whole_or_not_at_all(clients, monkeypatch):
    slow, other = clients
    gate = Gate(monkeypatch, Handlers, "set_program")
    slow.send("setProgram", "hand", ORDERS)
    with gate.stopped():
        assert other.get_program("hand")["orders"] == []
    assert slow.result() is None
    assert len(other.get_program("hand")["orders"]) == len(ORDERS)
    assert other.get_status()["loads"] == 0


def test_in_a_running_world_changes_wait_for_the_second_try_and_reads_do_not(
    engine, clients, monkeypatch
):
    slow, other = clients
    engine.record(file := io.BytesIO())
    gate = Gate(monkeypatch, Handlers, "add_train")
    with Wire(other.address) as stepper, Wire(other.address) as driver:
        slow.send("addTrain", TRAIN)
        with gate.stopped():
            other.step(5)
        with gate.stopped():
            stepper.send("step", 5)
            driver.send("setSpeed", "new", 2)
            for _ in range(20):
                assert (other.get_time(), other.get_trains()) == (5, ["goods", "hand"])
        assert (slow.result(), driver.result(), stepper.result()) == ("new", None, {"time": 10})
    other.step(600)
    monkeypatch.undo()
    replay = Replay(file.getvalue())
    replay.play_out()
    assert replay.first_difference is None
    assert replay.call("getTrain", "new") == other.get_train("new")


def test_a_client_that_goes_while_it_holds_the_world_lets_it_go(clients, monkeypatch):
    slow, other = clients
    gate = Gate(monkeypatch, Handlers, "add_train")
    slow.send("addTrain", TRAIN)
    with gate.stopped():
        other.step(5)
    with gate.stopped():
        slow.socket.close()
        assert other.step(5).time == 10
    eventually(lambda: len(other.get_clients()) == 1)
    assert "new" not in other.get_trains()


@pytest.mark.parametrize("heavy", ["command", "step"])
def test_reads_are_answered_from_within_a_heavy_instant_and_the_rest_waits(
    heavy, engine, clients, monkeypatch
):
    slow, other = clients
    begun, done, search = threading.Event(), threading.Event(), Search.run

    def endless(*args, **options):
        begun.set()
        while not done.wait(0.001):
            engine.world.rail.clock.meanwhile()
        return search(*args, **options)

    train = TRAIN | {"program": [{"do": "leave"}], "depart": 3700 if heavy == "step" else 0}
    with Wire(other.address) as driver:
        driver.call("getTime")
        if heavy == "step":
            other.step(90)
            other.add_train(train)
        monkeypatch.setattr(Search, "run", endless)
        slow.send(*(("step", 20) if heavy == "step" else ("addTrain", train)))
        slow.send("getTime")
        try:
            assert begun.wait(PATIENCE_S)
            for request in (("getSpeed", "hand"), ("setMaxSpeed", "hand", 2), ("getTime",)):
                driver.send(*request)
            assert driver.result() == 0
            for _ in range(3):
                assert (other.get_time(), other.get_speed("hand")) == (100 * (heavy == "step"), 0)
            assert engine.world.train("hand").controls.speed_cap > 2
        finally:
            done.set()
        assert driver.result() is None and driver.result() >= 0
        assert slow.result() and slow.result() == 110 * (heavy == "step")


def test_a_refused_long_program_changes_nothing(clients):
    _, sim = clients
    before = sim.save_state()
    with pytest.raises(NoRoute, match="order 501"):
        sim.set_program("goods", [*ORDERS, {"do": "drive", "to": [0, 0]}])
    assert sim.save_state() == before


def test_a_lockstep_member_is_not_dropped_or_run_twice_while_its_command_is_slow(monkeypatch):
    with (
        serving(LINE, lockstep_timeout=0.2) as address,
        Wire(address) as slow,
        Wire(address) as late,
    ):
        gate = Gate(monkeypatch, Handlers, "add_train")
        slow.send("joinLockstep", 1)
        slow.send("addTrain", TRAIN)
        slow.send("step", 1)
        with gate.stopped():
            late.call("joinLockstep", 2)
            late.send("step", 1)
            threading.Event().wait(0.4)
        assert [slow.result() for _ in range(3)] == [None, "new", {"time": 1}]
        assert slow.notifications == []


def test_a_flow_that_is_long_overdue_does_not_run_its_backlog_in_one_instant():
    flow = TRAIN | {"depart": 0, "every": 0.1, "program": [{"do": "leave"}]}
    with embed(loads(LINE)) as sim:
        sim.step(200)
        before = sim.get_summary()["left"]
        sim.add_train(flow)
        assert sim.get_summary()["left"] == before + 1
        sim.step(0.01)
        assert sim.get_summary()["left"] == before + 2001
