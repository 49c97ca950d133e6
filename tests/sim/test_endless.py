"""Programs that never end take no more room as time goes on."""

import pytest

from fishplate.lab import embed
from fishplate.scenarios import loads
from fishplate.sim.traffic import schedule
from support import model_railways
from support.lines import TURN, events, plain, train, world
from support.orders import assert_orders_have_no_cycle

HOUR = 3600


def test_a_shuttle_is_no_larger_after_days_and_keeps_the_same_times():
    sim = world(plain(), train("a", 200, 5000, TURN, 400, TURN, repeat=True))
    sizes, laps = [], set()
    for _ in range(8):
        arrivals = [event["time"] for event in events(sim, 12 * HOUR, "arrive")]
        laps |= {round(b - a, 3) for a, b in zip(arrivals[1:], arrivals[3:], strict=False)}
        sizes.append(len(sim.engine.world.save()))
    assert len(laps) == 1
    assert max(sizes[4:]) < 1.2 * max(sizes[:4])


@pytest.mark.parametrize("make", [model_railways.homes, model_railways.club])
@pytest.mark.parametrize("seed", range(3))
def test_plans_that_forget_their_past_at_once_are_sound_and_saved_whole(make, seed, monkeypatch):
    monkeypatch.setattr(schedule, "PAST_KEPT", 2)
    sim = embed(loads(make(seed)))
    for _ in range(8):
        sim.step(HOUR / 4)
        assert_orders_have_no_cycle(sim.engine.world.rail)
    copy = embed(sim.save_state())
    assert (arrivals := events(sim, HOUR, "arrive")) == events(copy, HOUR, "arrive")
    assert len({event["train"] for event in arrivals}) == len(sim.engine.scenario.trains)
    assert sim.engine.world.save() == copy.engine.world.save()
