"""Where level crossings are, and how people and trains take turns on them."""

import pytest
from pytest import approx

from fishplate.client import FishplateError
from fishplate.lab import embed
from support.events import pick, times
from support.people import HOP_S, events_of, line, path, person, ride, scenario, train, walk

LANE = path("lane", [1500, -20], [1500, 20])
MODELS = ["non_interacting", "striping"]


def crossings(start):
    with embed(start) as sim:
        return {found["id"]: found["at"] for found in sim.get_network()["crossings"]}


@pytest.mark.parametrize(
    ("footpaths", "expected"),
    [
        ([LANE], {"lane": [1500, 0]}),
        ([path("bend", [90, -20], [100, 0], [90, 20])], {"bend": [100, 0]}),
        ([path("a", [100, -20], [100, 0]), path("b", [100, 0], [100, 20])], {"a": [100, 0]}),
        (
            [path("z", [100, -20], [100, 20], [300, 20], [300, -20])],
            {"z.0": [100, 0], "z.1": [300, 0]},
        ),
        ([path("dead end", [100, 20], [100, 0])], {}),
        ([path("beside", [100, 5], [900, 5])], {}),
    ],
)
def test_a_crossing_is_where_a_footpath_passes_over_track(footpaths, expected):
    assert crossings(line(footpath=footpaths)) == expected


@pytest.mark.parametrize(("apart", "count"), [(4, 1), (15, 2)])
def test_tracks_with_no_room_to_wait_between_them_share_a_crossing(apart, count):
    tracks = [{"id": f"t{y}", "points": [[0, y], [3000, y]]} for y in (0, apart)]
    assert len(crossings(scenario(track=tracks, footpath=[LANE]))) == count


@pytest.mark.parametrize("signalling", ["fixed", "moving"])
def test_the_barrier_closes_in_time_and_the_train_is_not_slowed(signalling):
    tables = {
        "layout": {"signalling": signalling},
        "footpath": [path("lane", [3500, -20], [3500, 20])],
        "person": [person("p", [3500, -20], walk([3500, 20]), every=1, count=200)],
        "train": [train("t", "C")],
    }
    events = events_of(line(**tables))
    assert times(events, "arrive") == [approx(HOP_S + 100)]
    closes, opens = times(events, "barrier", crossing="lane")
    assert 30 < closes < 150 - 6  # it would have to brake from 150 s, and one crosses in 6 s
    assert opens == approx(175, abs=1)  # its rear has passed
    assert len(pick(events, "person_arrive")) == 200


def test_people_wait_at_a_closed_barrier_and_say_why():
    late = person("p", [1500, -20], walk([1500, 20]), depart=45)
    with embed(line(footpath=[LANE], person=[late], train=[train("t", "B")])) as sim:
        sim.step(70)
        seen = sim.get_person("p")
        assert (seen["position"], seen["speed"]) == (approx([1500, -3]), 0)
        assert seen["reason"] == "crossing lane is closed for t"
        assert sim.get_frame(["barriers"])["barriers"] == {"lane": True}
        events = sim.step(100, events=True).events
    (opens,) = times(events, "barrier", closed=False)
    assert times(events, "person_arrive") == [approx(opens + 23)]


@pytest.mark.parametrize("model", MODELS)
def test_a_train_waits_for_a_slow_walker(model):
    snail = person("snail", [1500, -3], walk([1500, 20]), speed=0.03)  # over by 200 s
    tables = {"footpath": [LANE], "person": [snail], "train": [train("t", "B", depart=1)]}
    with embed(line(**tables, people={"model": model})) as sim:
        sim.step(199)
        assert sim.get_speed("t") == 0
        assert sim.get_position("t")[0] < 1499
        assert "lane" in sim.explain("t")["message"]
        sim.step(3)
        assert sim.get_speed("t") > 0


@pytest.mark.parametrize("model", MODELS)
def test_a_steady_crowd_does_not_hold_a_train(model):
    crowds = [
        person("north", [1500, -20], walk([1500, 20]), every=0.7),
        person("south", [1500, 20], walk([1500, -20]), every=0.9),
    ]
    trains = [train("t", "B", depart=60)]
    events = events_of(
        line(footpath=[LANE], person=crowds, train=trains, people={"model": model}), 260
    )
    assert times(events, "arrive") == [approx(60 + HOP_S, abs=20)]


@pytest.mark.parametrize("model", MODELS)
def test_a_train_that_stands_on_a_crossing_keeps_it_closed_without_keeping_the_clock_busy(model):
    tables = {
        "footpath": [LANE],
        "person": [person("p", [1500, -20], walk([1500, 20]), count=12)],
        "train": [train("parked", at=[1550, 0])],
    }
    with embed(line(**tables, people={"model": model})) as sim:
        sim.step(120)
        assert max(sim.get_frame(["people"])["people"]["y"]) == approx(-3)
        assert sim.engine.world.next_due() is None
        sim.remove_train("parked")
        sim.step(120)
        assert sim.get_summary()["people"]["arrived"] == 12


def test_a_queue_that_backs_over_a_crossing_gets_off_it_for_a_train():
    start = scenario(
        people={"model": "striping"},
        track=[{"id": f"t{y}", "points": [[0, y], [3000, y]]} for y in (0, 10)],
        footpath=[path("lane", [1500, -20], [1500, 20], width=0.7)],
        person=[person("p", [1500, -20], walk([1500, 20]), count=40)],
        train=[train("parked", at=[1550, 10]), train("t", [2500, 0], at=[500, 0], depart=300)],
    )
    with embed(start) as sim:
        sim.step(299)
        assert sim.has_pedestrians("lane.0")
        assert pick(sim.step(300, events=True).events, "arrive", train="t")


def test_a_crossing_at_a_platform_does_not_keep_people_from_their_train():
    over = path("over", [500, -50], [500, 50])
    people = [person(name, [500, y], walk("A"), ride("B")) for name, y in (("s", -50), ("n", 50))]
    events = events_of(line(footpath=[over], person=people, train=[train("t", 100, "B")]))
    assert times(events, "board") == [47 + 30 + 0.5, 47 + 30 + 1]


def test_on_a_drawing_the_crossing_is_the_whole_cell():
    drawn = scenario(
        layout={"drawing": "-" * 30, "cell": 20},
        footpath=[path("lane", [15, 3], [15, 0])],
        person=[person("p", [15, 3], walk([15, 0]), depart=1)],
        train=[{"id": "t", "at": [15, 1], "facing": "east", "accel": 1}],
    )
    with embed(drawn) as sim:
        assert sim.get_network()["crossings"] == [{"id": "lane", "at": [15, 1]}]
        sim.step(100)
        assert sim.get_person("p")["position"] == approx([15, 1.5])


def test_clients_can_ask_who_is_on_a_crossing():
    people = [
        person("ann", [1500, -20], walk([1500, 20])),
        person("bob", [1500, 20], walk([1500, -20])),
    ]
    with embed(line(footpath=[LANE], person=people)) as sim:
        sim.step(16)
        assert not sim.has_pedestrians("lane")
        assert sim.next_blocking("lane") is None
        sim.step(2)  # 18 m and 22 m along the lane, whose middle is at 20 m
        assert sim.has_pedestrians("lane")
        assert sim.get_person("ann")["crossing"] == "lane"
        assert sim.next_blocking("lane") == {"person": "ann", "distance": approx(18)}
        assert sim.next_blocking("lane", distance=19) == {"person": "bob", "distance": approx(22)}
        assert sim.next_blocking("lane", distance=22.5) is None
        assert sim.blocked_at_dist("lane", 19)
        assert not sim.blocked_at_dist("lane", 20)
        assert sim.blocked_at_dist("lane", 20, width=4.5)
        with pytest.raises(FishplateError) as error:
            sim.has_pedestrians("road")
        assert error.value.code == "unknown_crossing"


def test_distances_run_on_over_a_crossing_of_two_footpaths():
    halves = [path("a", [100, -20], [100, 0]), path("b", [100, 20], [100, 0])]
    with embed(line(footpath=halves, person=[person("p", [100, -20], walk([100, 20]))])) as sim:
        sim.step(22)
        assert sim.next_blocking("a") == {"person": "p", "distance": approx(22)}
