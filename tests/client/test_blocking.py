"""The blocking client, against a server and embedded."""

import inspect
import pickle
import socket
import threading

import numpy as np
import pytest

from fishplate.client import BadArgument, BadMessage, Disconnected, TimedOut, UnknownTrain, connect
from fishplate.lab import embed
from fishplate.scenarios import loads
from support.processes import modules_after
from support.small_railway import LINE, SHUTTLE
from support.waiting import eventually
from support.wire import serving

LATE = {"id": "late", "at": [9000, 0], "facing": "east", "length": 50, "accel": 1}


@pytest.fixture(params=["tcp", "embedded"])
def sim(request):
    if request.param == "embedded":
        with embed(loads(LINE)) as sim:
            yield sim
    else:
        with serving(LINE) as address, connect(address) as sim:
            yield sim


def test_importing_the_client_loads_little():
    loaded = modules_after("import fishplate.client")
    assert not {"numpy", "trio", "msgspec", "ssl", "subprocess", "simpy"} & loaded


def test_the_keys_of_replies_and_frames_are_attributes_and_both_can_be_pickled(sim):
    frame = pickle.loads(pickle.dumps(sim.step(4, fields=["speed"]).frame))
    train = pickle.loads(pickle.dumps(sim.get_train("goods")))
    assert train.speed == train["speed"] == frame.speed[frame.ids.index("goods")] > 0
    assert not hasattr(train, "sped") and not hasattr(frame, "x")


def test_any_collection_will_do_for_a_list(sim):
    speeds = {"hand": 3}
    sim.set_speeds(speeds.keys(), speeds.values())
    assert sim.get_train("hand")["target_speed"] == 3


def test_methods_are_ordinary_documented_functions(sim):
    assert list(inspect.signature(sim.move_to_xy).parameters)[:4] == ["train", "x", "y", "facing"]
    assert "hands the train back" in sim.set_speed.__doc__
    sim.set_speed(speed=np.int64(4), train="hand")
    assert sim.step(seconds=20).time == 20
    assert sim.get_speed("hand") == 4
    with pytest.raises(TypeError, match="field"):
        sim.step(1, field=["x"])
    with pytest.raises(TypeError, match="speed"):
        sim.set_speed("hand")
    with pytest.raises(BadArgument, match="cannot send this object"):
        sim.set_speed("hand", object())
    with pytest.raises(UnknownTrain) as refusal:
        sim.get_speed("ghost")
    assert refusal.value.code == "unknown_train"
    with pytest.raises(AttributeError, match="fields="):
        _ = sim.step().frame


def test_columns_are_arrays_to_compute_with_or_else_lists(sim):
    frame = sim.step(10, fields=["speed", "state"]).frame
    assert (frame.time, frame.ids, frame["state"]) == (10, ["goods", "hand"], ["moving", "waiting"])
    speeds = frame["speed"]
    speeds += 1
    sim.set_speeds(frame.ids, speeds.astype("float32")[::-1])
    sim.step(20)
    assert sim.get_frame(["speed"], packed=False)["speed"] == [1, 6]


def test_ids_that_are_not_sent_again_are_still_right(sim):
    first = sim.get_frame(["x"])
    first.ids.reverse()
    assert sim.get_frame(["x"]).ids == ["goods", "hand"]
    sim.set_speeds(first.ids, [1, 2])
    with sim.batch() as batch:
        batch.remove_train("goods")
        batch.add_train(LATE)
        changed = batch.get_frame(["x"])
        batch.set_speeds(["hand", "late"], [3, None])
    assert changed.result().ids == sim.step(fields=[]).frame.ids == ["hand", "late"]
    assert sim.get_train("hand")["target_speed"] == 3
    with pytest.raises(UnknownTrain), sim.batch() as batch:
        batch.remove_train("late")
        batch.add_train(LATE | {"id": "later"})
        batch.step(fields=["x"])
        batch.set_speeds(["hand", "late"], [5, 5])


def test_a_batch_goes_on_past_a_refusal_and_raises_it_at_the_end(sim):
    with pytest.raises(UnknownTrain, match="ghost"), sim.batch() as batch:
        batch.set_speed("ghost", 1)
        step = batch.step(2)
        with pytest.raises(RuntimeError, match="after the batch"):
            step.result()
    assert step.result().time == 2
    with sim.batch(check=False) as batch:
        refused = batch.get_speed("ghost")
    assert refused.error.code == "unknown_train"


def test_calls_on_the_client_keep_their_place_in_a_batch(sim):
    with pytest.raises(UnknownTrain), sim.batch() as batch:
        sim.set_speed("ghost", 1)
        sim.set_speed("hand", 2)
        batch.step(10)
        assert sim.get_speed("hand") == 2
    assert sim.get_time() == 10


def test_a_batch_may_be_longer_than_the_server_queues(sim):
    with sim.batch() as batch:
        replies = [batch.get_time() for _ in range(70_000)]
    assert {reply.result() for reply in replies} == {0}


def test_a_closed_client_says_so(sim):
    sim.close()
    with pytest.raises(Disconnected, match="closed"):
        sim.get_time()


def test_a_timeout_ends_the_step_even_while_frames_arrive():
    with serving(SHUTTLE) as address, connect(address) as sim, connect(address) as other:
        sim.subscribe(rate=100)
        sim.timeout = 0.2
        for _ in range(2):
            with pytest.raises(TimedOut, match=r"within 0\.2 s"):
                sim.step(1e9)
        eventually(lambda: other.get_status()["clients"] == 1)


def test_a_server_that_has_gone_is_reported_plainly():
    with serving(LINE) as address:
        sim = connect(address)
    with pytest.raises(Disconnected, match="shut down"):
        sim.receive(30)
    with pytest.raises(Disconnected, match=f"cannot connect to a server at {address}"):
        connect(address)


def test_closing_from_another_thread_ends_a_wait():
    with serving(LINE) as address, connect(address) as sim:
        threading.Timer(0.05, sim.close).start()
        with pytest.raises(Disconnected, match="closed"):
            sim.receive()


def test_something_else_on_the_port_is_recognised():
    def answer():
        with listener.accept()[0] as connection:
            connection.recv(1000)
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer).start()
        with pytest.raises(BadMessage, match="not a fishplate server"):
            connect(listener.getsockname())


@pytest.mark.parametrize("address", ["127.0.0.1:port", "127.0.0.1:99999", "http://127.0.0.1:1"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(BadArgument, match="HOST:PORT"):
        connect(address)


def test_the_frames_of_a_world_and_its_fork_are_equal_until_one_moves():
    fields = ["x", "gap", "state"]
    with embed("demo") as sim, sim.fork() as fork:
        frame = sim.step(60, fields=fields).frame
        assert len(frame["x"]) > 1
        assert frame == fork.step(60, fields=fields).frame
        assert frame != fork.step(1, fields=fields).frame
