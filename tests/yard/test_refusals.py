"""What cannot be done is refused with its reason, and changes nothing."""

import pytest

from fishplate.client import FishplateError
from fishplate.lab import embed
from fishplate.scenarios import ScenarioError, loads
from support.yards import MAIN, TURN

BALLOON = """
[[track]]
points = [[0, 0], [1000, 0]]

[[track]]
points = [[1000, 0], [1100, 20], [1150, 0], [1100, -20], [1000, 0]]

[[train]]
id = "a"
at = [600, 0]
facing = "east"
wagons = 4
length = 500
"""


def refusal(sim, command, *args, **options):
    before = sim.save_state()
    with pytest.raises(FishplateError) as raised:
        getattr(sim, command)(*args, **options)
    assert sim.save_state() == before
    return f"{raised.value.code}: {raised.value}"


@pytest.mark.parametrize(
    ("command", "args", "options", "says"),
    [
        ("decouple", ("a", 3), {}, "bad_argument: a has no vehicle behind vehicle 3"),
        ("decouple", ("a", 0), {}, "bad_argument"),
        ("decouple", ("a",), {"id": "w"}, "bad_argument: there is already a train 'w'"),
        ("decouple", ("a",), {"id": ""}, "bad_argument"),
        ("decouple", ("running",), {}, "bad_state: running must stand still"),
        ("decouple", ("nobody",), {}, "unknown_train"),
        ("turn", ("running",), {}, "bad_state: running must stand still"),
        ("couple", ("a",), {"to": "a"}, "bad_argument: a cannot couple to itself"),
        ("couple", ("a",), {"to": "w"}, "no_route: a cannot reach w without a turn"),
        ("couple", ("w",), {"to": "a"}, "bad_state: w has no locomotive"),
        ("couple", ("running",), {}, "no_route: there is no train ahead of running"),
        ("remove_sign", ("none",), {}, "unknown_sign"),
        ("add_sign", ({"at": [4, 3], "kind": "stop"},), {}, "needs the seconds to wait"),
    ],
)
def test_commands(moving, command, args, options, says):
    trains = [moving.wagons("w", 4), moving.train("a", 10), moving.train("running", 20)]
    sim = moving.open("line", train=trains)
    sim.set_speed("running", 5)
    assert says in refusal(sim.run(5), command, *args, **options)


def test_a_drive_that_needs_a_turn(ground):
    back = ground.drive(2, MAIN, "west")
    with pytest.raises(ScenarioError, match="only after a turn"):
        ground.scenario("line", train=[ground.train("a", 10, program=[back])])
    sim = ground.open("line", train=[ground.train("a", 10)])
    assert "only after a turn" in refusal(sim, "set_program", "a", [back])
    sim.set_program("a", [TURN, back])
    assert sim.run(60).where("a") == (2, MAIN)


def test_a_drive_that_needs_a_shorter_train():
    sim, back = embed(loads(BALLOON)), [{"do": "drive", "to": [100, 0]}]
    assert "only a shorter train" in refusal(sim, "set_program", "a", back)
    sim.remove_train(sim.decouple("a", 2))
    sim.set_program("a", back)
    sim.step(600)
    assert sim.get_position("a") == pytest.approx([100, 0])


@pytest.mark.parametrize(
    ("rear_locomotive", "post", "says"),
    [(True, 2, "only after a turn"), (False, 30, "no locomotive")],
)
def test_the_program_of_a_rear_part(ground, rear_locomotive, post, says):
    sim = ground.open("line", train=[ground.train("a", 10, rear_locomotive=rear_locomotive)])
    order = {"do": "decouple", "program": [ground.drive(post)]}
    message = refusal(sim, "set_program", "a", [order])
    assert "rear part" in message and says in message


def test_an_order_that_fails_while_running_is_tried_again_after_a_turn(ground):
    train = ground.train("a", 4, program=[ground.drive(40)])
    sim = ground.open("line", train=[train], sign=[ground.beside(20, kind="reverse", id="R")])
    assert "only after a turn" in sim.until("order_failed")["reason"]
    sim.remove_sign("R")
    sim.turn("a")
    assert sim.run(100).where("a") == (40, MAIN)
