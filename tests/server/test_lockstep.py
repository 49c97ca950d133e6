"""Members take turns, and time passes only as far as all have asked."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from fishplate.client import connect
from support.small_railway import LINE
from support.waiting import eventually
from support.wire import Wire, serving


@contextmanager
def members(count, **options):
    """An outsider, and members named 1, 2, … by their order."""
    with ExitStack() as stack:
        address = stack.enter_context(serving(LINE, **options))
        wires = [stack.enter_context(Wire(address)) for _ in range(count)]
        for order, wire in enumerate(wires, 1):
            wire.call("hello", {"name": str(order)})
            wire.call("joinLockstep", order)
        yield stack.enter_context(connect(address)), *wires


def waits_for(sim, *names):
    eventually(lambda: sim.get_status()["waiting_for"] == list(names))


def test_three_controllers_give_one_run_however_they_are_timed():
    def control(address, order, rng):
        time.sleep(rng.random() / 100)
        with connect(address) as sim:
            sim.join_lockstep(order)
            seen = []
            for _ in range(24 // order):
                time.sleep(rng.random() / 500)
                target = sim.get_train("hand")["target_speed"] or 0
                sim.set_speed("hand", (3 * target + order) % 17)
                seen.append((target, sim.step(order, fields=["x"], packed=False).frame["x"]))
            return seen

    runs = []
    for seed in range(3):
        with serving(LINE, lockstep=3) as address, ThreadPoolExecutor(3) as pool:
            rngs = {order: random.Random(seed * 3 + order) for order in (3, 1, 2)}
            jobs = [pool.submit(control, address, order, rng) for order, rng in rngs.items()]
            runs.append([job.result() for job in jobs])
    assert runs[0] == runs[1] == runs[2]
    assert [seen[0][0] for seen in runs[0]] == [5, 0, 1]


def test_time_waits_for_every_member_and_outsiders_can_read_meanwhile():
    with members(2) as (sim, first, second):
        first.send("step", 10)
        waits_for(sim, "2")
        assert (sim.get_time(), sim.get_speed("goods")) == (0, 0)
        waited = {client["order"]: client["waited_for"] for client in sim.get_clients()}
        assert waited == {1: False, 2: True, None: False}
        assert second.call("step", 4) == {"time": 4}
        second.send("step", 6)
        assert first.result() == {"time": 10}
        waits_for(sim, "1", "2")
        first.call("leaveLockstep")
        assert second.result() == {"time": 10}


def test_an_outsiders_step_waits_for_the_members():
    with members(1) as (sim, member), Wire(sim.address) as outsider:
        outsider.call("getTime")
        outsider.send("step", 3)
        time.sleep(0.1)
        assert sim.get_time() == 0
        member.call("step", 1000)
        assert outsider.result() == {"time": 3}


def test_an_order_is_taken_once():
    with members(1) as (sim, member), Wire(sim.address) as other:
        assert other.refusal("joinLockstep", 1) == "bad_argument"
        assert member.refusal("joinLockstep", 2) == "bad_state"


def test_all_moves_come_before_any_report():
    with members(2) as (_, first, second):
        first.send("step", 1, {"fields": ["x"]})
        second.call("executeMove", 1)
        second.call("moveToXY", "hand", 9000, 500)
        second.send("step")
        frame = first.result()["frame"]
        assert frame["x"][frame["ids"].index("hand")] == pytest.approx(9000)


@pytest.mark.parametrize("last_words", [[], ["executeMove", 0], ["step", 0.5]])
def test_the_rest_go_on_when_a_member_disconnects(last_words):
    with members(2) as (_, first, second):
        if last_words:
            first.send(*last_words)
        second.send("step", 5)
        first.socket.close()
        assert second.result() == {"time": 5}


def test_a_silent_member_is_dropped_and_told():
    with members(2, lockstep_timeout=0.5) as (_, silent, second):
        assert second.call("step", 5) == {"time": 5}
        assert silent.refusal("step", 1) == "bad_state"
        assert [method for method, _ in silent.notifications] == ["dropped"]


@pytest.mark.parametrize("how", ["loadState", "reset"])
def test_after_a_load_turns_start_again(how):
    with members(2) as (sim, first, second):
        start = sim.save_state()
        second.send("step", 10)
        first.call("step", 4)
        first.call(how, *[start] * (how == "loadState"))
        assert second.reply()[0]["code"] == "bad_state"
        waits_for(sim, "1", "2")
        second.send("step", 2)
        assert first.call("step", 2) == {"time": 2}
