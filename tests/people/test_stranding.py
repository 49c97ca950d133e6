"""Someone who cannot arrive is reported with the reason, is not lost, and holds up no run."""

import pytest

from fishplate.engine import run
from fishplate.lab import embed
from support.events import pick
from support.people import LEAVE, events_of, line, path, person, program, ride, train, travel, walk

ISLANDS = [path("west", [500, 20], [500, 120]), path("east", [4500, 20], [4500, 220])]


@pytest.mark.parametrize(
    ("who", "reason"),
    [
        (
            person("p", [500, 90], walk([4500, 90])),
            "no footpath leads from [500, 90] to [4500, 90]",
        ),
        (person("p", [500, 90], walk("B")), "no footpath leads from [500, 90] to B"),
        (person("p", "B", ride("A")), "no train will run from B to A"),
        (person("p", "A", ride("B"), depart=200), "no train will run from A to B"),
        (person("p", "C", travel("A")), "no footpath or train leads from C to A"),
    ],
)
def test_the_reason_is_given_and_the_run_ends(who, reason):
    with embed(line(footpath=ISLANDS, person=[who], train=[train("t", "B", "C")])) as sim:
        events = list(sim.engine.fresh_events())
        summary, ended = run(sim.engine, on_events=events.extend)
        assert [event["reason"] for event in pick(events, "person_stranded")] == [reason]
        assert (ended, summary["people"]["stranded"]) == ("finished", 1)
        assert summary["time"] < 400
        seen = sim.get_person("p")
        assert (seen["stranded"], seen["reason"]) == (True, reason)
        assert sim.get_frame(["people"])["people"]["ids"] == ["p"]


def test_those_whom_the_last_train_leaves_behind_are_stranded():
    crowd = person("p", "A", ride("B"), count=5)
    events = events_of(line(person=[crowd], train=[train("t", 10, "B", capacity=3)]))
    assert [event["person"] for event in pick(events, "person_stranded")] == ["p.3", "p.4"]


def test_a_goods_train_is_no_service():
    goods = train("goods", "B", capacity=0, depart=100)
    events = events_of(line(person=[person("p", "A", ride("B"))], train=[goods]))
    assert pick(events, "person_stranded", time=0)
    assert not pick(events, "board") + pick(events, "left_behind")


@pytest.mark.parametrize("stage", [ride, travel])
def test_a_train_that_is_added_later_rescues_them(stage):
    with embed(line(person=[person("p", "A", stage("B"))])) as sim:
        sim.step(1000)
        assert sim.get_person("p")["stranded"]
        assert sim.get_frame(["platforms"])["platforms"]["A"] == 1
        sim.add_train(train("t", "B", LEAVE, depart=1100))
        assert not sim.get_person("p")["stranded"]
        sim.step(1000)
        assert sim.get_person("p")["stage"] == "arrived"


def test_passengers_of_a_train_that_calls_nowhere_more_are_stranded_until_it_does():
    with embed(line(person=[person("p", "A", ride("B"))], train=[train("t", 5, "B")])) as sim:
        sim.step(30)
        sim.set_program("t", program([1500, 0]))
        assert sim.get_person("p")["reason"] == "train t will call at no more stations"
        sim.set_program("t", program("B"))
        assert not sim.get_person("p")["stranded"]
        sim.step(1000)
        assert sim.get_person("p")["stage"] == "arrived"


def test_passengers_of_a_removed_train_stay_where_it_was():
    with embed(line(person=[person("p", "A", ride("B"))], train=[train("t", 5, "B")])) as sim:
        sim.step(60)
        where = sim.get_position("t")
        sim.remove_train("t")
        seen = sim.get_person("p")
        assert (seen["position"], seen["train"]) == (where, None)
        assert seen["reason"] == "train t left the network away from any platform"


def test_a_train_removed_at_a_platform_sets_its_passengers_down_there():
    trains = [train("t", 100, "B"), train("next", "B", depart=300)]
    with embed(line(person=[person("p", "A", ride("B"), count=40)], train=trains)) as sim:
        sim.step(10)  # half have boarded
        sim.remove_train("t")
        assert sim.get_frame(["platforms"])["platforms"]["A"] == 40
        sim.step(1000)
        assert sim.get_summary()["people"]["arrived"] == 40


@pytest.mark.parametrize("model", ["non_interacting", "striping"])
def test_a_train_parked_on_a_crossing_strands_walkers_until_it_goes(model):
    lane = path("lane", [1500, -20], [1500, 20])
    walker = person("p", [1500, -20], walk([1500, 20]))
    wagons = {"id": "w", "at": [1510, 0], "facing": "east", "length": 50}
    with embed(
        line(footpath=[lane], person=[walker], train=[wagons], people={"model": model})
    ) as sim:
        (event,) = pick(sim.step(60, events=True).events, "person_stranded")
        assert event["reason"] == "train w stands on crossing lane"
        sim.remove_train("w")
        sim.step(1)
        assert not sim.get_person("p")["stranded"]
        assert len(pick(sim.step(60, events=True).events, "person_arrive")) == 1


def test_those_who_wait_for_a_train_in_a_deadlock_are_stranded():
    against = {"id": "down", "at": [4000, 0], "facing": "west"}
    against["program"] = [{"do": "drive", "to": [100, 0]}]
    events = events_of(
        line(person=[person("p", "B", ride("C"))], train=[train("t", "B", "C"), against])
    )
    (deadlock,), (stranded,) = pick(events, "deadlock"), pick(events, "person_stranded")
    assert deadlock["time"] <= stranded["time"]
    assert stranded["reason"] == "no footpath or train leads from B to C"
