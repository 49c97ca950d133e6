"""Walks, stops and access, against hand calculation."""

import pytest
from pytest import approx

from fishplate.client import FishplateError
from fishplate.lab import embed
from support.events import pick, times
from support.people import events_of, line, path, person, scenario, stop, walk

STREET = path("street", [500, 20], [500, 120], [700, 120])


def journey(footpaths, at, to):
    (time,) = times(
        events_of(line(footpath=footpaths, person=[person("p", at, walk(to))])), "person_arrive"
    )
    return time


def test_each_stage_takes_its_time():
    plan = walk([500, 70]), stop(45), walk("A"), stop(5), walk([500, 100])
    ann = person("ann", [600, 130], *plan, depart=10, speed=1.25)
    timeline = [
        (5, "pending", (600, 120), 0),
        (50, "walk", (550, 120), 1.25),  # 150 m from 10 s to 130 s
        (140, "stop", (500, 70), 0),  # to 175 s
        (195, "walk", (500, 45), 1.25),  # 50 m, to 215 s
        (230, "access", (500, 10), 20 / 30),  # to 245 s
        (247, "stop", (500, 0), 0),  # to 250 s
        (265, "access", (500, 10), 20 / 30),  # to 280 s
        (343, "walk", (500, 98.75), 1.25),  # 80 m, to 344 s
        (344, "arrived", (500, 100), 0),
    ]
    with embed(line(footpath=[STREET], person=[ann])) as sim:
        for time, stage, position, speed in timeline:
            sim.step(time - sim.get_time())
            seen = sim.get_person("ann")
            assert (seen["stage"], seen["speed"]) == (stage, approx(speed)), time
            assert seen["position"] == approx(position) == [seen["x"], seen["y"]]
            assert (seen["edge"] == "street") == (stage == "walk" or time == 140)
        assert sim.get_summary()["people"]["mean_journey"] == 334


def test_a_walk_takes_the_shortest_way():
    detour = path("detour", [0, 10], [0, 310], [400, 310])
    assert journey([detour], [0, 10], [400, 310]) == 700
    assert journey([detour, path("cut", [400, 310], [0, 10])], [0, 10], [400, 310]) == 500


@pytest.mark.parametrize(
    "other",
    [
        [[100, 10], [100, 60]],  # an end on the middle of the first
        [[100, 5], [100, 60]],  # across it
        [[100, 60], [100, 10], [150, 5]],  # a bend on it
    ],
)
def test_footpaths_join_wherever_they_meet(other):
    paths = [path("a", [0, 10], [200, 10]), path("b", *other)]
    assert journey(paths, [0, 10], [100, 60]) == approx(150)


def test_a_ring_is_walked_the_short_way_round():
    ring = path("ring", [0, 10], [100, 10], [100, 110], [0, 110], [0, 10])
    assert journey([ring], [20, 10], [0, 40]) == approx(50)
    assert journey([ring], [20, 10], [100, 40]) == approx(110)


def test_points_on_a_drawing_are_cells():
    drawn = scenario(
        layout={"drawing": "----------", "cell": 20},
        footpath=[path("lane", [2, 3], [5, 7])],
        person=[person("p", [2, 3], walk([5, 7]))],
    )
    with embed(drawn) as sim:
        sim.step(50)
        assert sim.get_person("p")["position"] == approx([3.5, 5])
        assert times(sim.step(100, events=True).events, "person_arrive") == [100]


def test_a_flow_is_numbered_and_seen_in_frames():
    flow = person("f", [500, 20], walk([500, 120]), depart=5, every=10, count=3)
    with embed(line(footpath=[STREET], person=[flow])) as sim:
        people = sim.step(20, fields=["people"]).frame["people"]
        assert people["ids"] == ["f.0", "f.1"]
        assert (people["x"], people["y"]) == ([500, 500], approx([35, 25]))
        assert (people["speed"], people["stage"]) == ([1, 1], ["walk", "walk"])
        assert sim.get_person("f.2")["stage"] == "pending"
        assert times(sim.step(500, events=True).events, "person_arrive") == [105, 115, 125]


def test_people_are_added_while_it_runs():
    with embed(line(footpath=[STREET])) as sim:
        sim.step(100)
        assert sim.add_person(person("late", [500, 20], walk([500, 60]))) == "late"
        events = sim.step(100, events=True).events
        assert pick(events, "person_arrive", person="late", time=140, journey=40)


@pytest.mark.parametrize(
    ("refused", "code"),
    [
        (person("f", "A", stop(1)), "bad_argument"),
        (person("f.2", "A", stop(1)), "bad_argument"),
        (person("solo", "A", stop(1), every=5), "bad_argument"),
        (person("horde", "A", stop(1), count=10_001), "limit"),
    ],
)
def test_a_refused_person_changes_nothing(refused, code):
    known = [person("f", "A", stop(9), every=10, count=3), person("solo.7", "A", stop(9))]
    with embed(line(person=known)) as sim:
        before = sim.save_state()
        with pytest.raises(FishplateError) as error:
            sim.add_person(refused)
        assert error.value.code == code
        assert sim.save_state() == before


@pytest.mark.parametrize("name", ["nobody", "f", "f.3", "f.01"])
def test_an_unknown_person_is_refused(name):
    with embed(line(person=[person("f", "A", stop(9), every=10, count=3)])) as sim:
        with pytest.raises(FishplateError) as error:
            sim.get_person(name)
        assert error.value.code == "unknown_person"
