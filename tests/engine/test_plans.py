"""What a plan has for those who draw it: where each call is, and when the train can set out."""

from fishplate.lab import embed
from fishplate.scenarios import loads
from support.named_line import DOWN, NAMED_LINE, SEVEN, UP


def test_a_call_is_where_the_train_then_stops_and_a_train_sets_out_when_ready():
    with embed(loads(NAMED_LINE)) as sim:
        assert [sim.get_plan(train)["ready"] for train in (DOWN, UP)] == [SEVEN, SEVEN + 60]
        call = sim.get_plan(DOWN)["calls"][0]
        arrival = sim.step(600, until="arrive", events=True).events[-1]
        assert (arrival["train"], [arrival["x"], arrival["y"]]) == (DOWN, call["at"])
        assert round(sim.get_plan(DOWN)["ready"] - sim.get_time(), 6) == 20
