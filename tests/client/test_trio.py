"""The trio client."""

import pytest
import trio

from fishplate.client import Disconnected, TimedOut, UnknownTrain, open_client
from support.small_railway import LINE, SHUTTLE
from support.wire import serving


@pytest.fixture
def address():
    with serving(LINE) as address:
        yield address


async def test_tasks_share_a_client_with_one_that_watches(address):
    times = []

    async def stepper():
        for _ in range(50):
            times.append((await sim.step(1, fields=["x"])).frame.time)

    async def watcher():
        async for kind, frame in sim.notifications():
            if kind == "frame" and frame.time == 150:
                return

    async with open_client(address) as sim, trio.open_nursery() as tasks:
        await sim.subscribe(fields=["x"], rate=500)
        for job in watcher, stepper, stepper, stepper:
            tasks.start_soon(job)
    assert sorted(times) == list(range(1, 151))


async def test_a_batch_and_a_refusal(address):
    async with open_client(address) as sim:
        with pytest.raises(UnknownTrain):
            async with sim.batch() as batch:
                batch.set_speed("ghost", 1)
                batch.set_speed("hand", 3)
                steps = [batch.step(0.001) for _ in range(20_000)]
        assert (steps[-1].result().time, await sim.get_speed("hand")) == (20, 3)
        assert await sim.receive(0.01) is None


async def test_a_cancelled_call_leaves_the_client_in_step(address):
    async with open_client(address) as sim, open_client(address) as member:
        await member.join_lockstep(1)
        with trio.move_on_after(0.1) as waited:
            await sim.step(5)
        assert waited.cancelled_caught
        await member.leave_lockstep()
        assert await sim.get_trains() == ["goods", "hand"]


async def test_a_timeout_and_a_server_that_has_gone():
    with serving(SHUTTLE) as address:
        async with open_client(address) as sim:
            sim.timeout = 0.1
            with pytest.raises(TimedOut):
                await sim.step(1e9)
    with pytest.raises(Disconnected, match=r"cannot connect.*refused"):
        async with open_client(address):
            pass
