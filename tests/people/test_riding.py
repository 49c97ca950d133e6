"""Boarding, capacity, changes of train, and staying with one's vehicle."""

from pytest import approx

from fishplate.lab import embed
from support.events import pick, times
from support.people import (
    HOP_S,
    LEAVE,
    TURN,
    events_of,
    line,
    path,
    person,
    program,
    ride,
    scenario,
    train,
    travel,
    walk,
)

STREETS = [path("west", [500, 20], [500, 120]), path("east", [4500, 20], [4500, 220])]


def test_a_whole_journey_matches_hand_calculation():
    ann = person("ann", [500, 120], walk("A"), ride("C"), walk([4500, 220]))
    trains = [train("t", 20, "B", 20, "C", LEAVE, depart=200)]
    with embed(line(footpath=STREETS, person=[ann], train=trains)) as sim:
        events = sim.step(150, events=True).events  # on the platform since 100 + 30 s
        seen = sim.get_person("ann")
        assert (seen["stage"], seen["station"], seen["train"]) == ("ride", "A", None)
        assert sim.get_frame(["platforms"])["platforms"] == {"A": 1, "B": 0, "C": 0}

        events += sim.step(150, events=True).events
        seen = sim.get_person("ann")
        assert (seen["stage"], seen["train"], seen["speed"]) == ("ride", "t", 20)
        assert seen["position"] == sim.get_position("t")
        frame = sim.get_frame(["people", "passengers"])
        assert (frame["people"]["ids"], frame["passengers"]) == ([], [1])

        events += sim.step(1000, events=True).events
        alights = 220 + HOP_S + 20 + HOP_S + 0.5
        assert times(events, "board", person="ann", train="t", station="A") == [200.5]
        assert times(events, "alight", person="ann", train="t", station="C") == [approx(alights)]
        assert times(events, "person_arrive") == [approx(alights + 12 + 200)]
        assert sim.get_summary()["people"]["mean_wait"] == 70.5


def test_people_wait_for_a_train_that_calls_where_they_go():
    trains = [train("fast", "C", LEAVE, depart=10), train("slow", "B", "C", LEAVE, depart=400)]
    people = [person("near", "A", ride("B")), person("far", "A", ride("C"))]
    boarded = pick(events_of(line(train=trains, person=people)), "board")
    assert [(e["person"], e["train"]) for e in boarded] == [("far", "fast"), ("near", "slow")]


def test_crowds_lengthen_dwell():
    people = [person("off", "A", ride("B"), count=30), person("on", "B", ride("C"), count=10)]
    trains = [train("t", 20, "B", 20, "C", depart=10)]
    events = events_of(line(train=trains, person=people, people={"boarding_time": 2}))
    assert times(events, "depart") == approx([10 + 60, 70 + HOP_S + 60 + 20])
    assert max(times(events, "alight", station="B")) < min(times(events, "board", station="B"))


def test_boarding_can_take_no_time():
    crowd = person("p", "A", ride("B"), count=5)
    trains = [train("t", "B", LEAVE, depart=10)]
    events = events_of(line(train=trains, person=[crowd], people={"boarding_time": 0}))
    assert times(events, "person_arrive") == approx([10 + HOP_S] * 5)


def test_a_train_at_its_platform_takes_those_who_start_with_it():
    events = events_of(line(train=[train("t", "B")], person=[person("p", "A", ride("B"))]))
    assert times(events, "person_arrive") == approx([0.5 + HOP_S + 0.5])


def test_a_stream_of_latecomers_does_not_hold_a_train():
    stream = person("p", "A", ride("B"), every=0.25)
    events = events_of(line(train=[train("t", 10, "B")], person=[stream]), 60)
    assert times(events, "depart") == [41 * 0.5]  # those who came by 10 s


def test_a_full_train_leaves_people_behind_and_the_first_come_go_first():
    people = [
        person("b", "A", ride("B"), every=2, count=13),
        person("c", "A", ride("C"), every=2, count=12, depart=1),
    ]
    trains = [train("t", "B", "C", LEAVE, depart=100, every=400, count=3, capacity=10)]
    with embed(line(train=trains, person=people)) as sim:
        events = sim.step(3600, events=True).events
        figures = sim.get_summary()["people"]
    came = [event["person"] for event in pick(events, "person_depart")]
    assert [event["person"] for event in pick(events, "board")] == came
    assert [len(pick(events, "board", train=f"t.{n}")) for n in range(3)] == [10, 10, 5]
    assert [event["count"] for event in pick(events, "left_behind")] == [15, 5]
    assert (figures["arrived"], figures["left_behind"]) == (25, 20)


def test_a_destination_alone_is_routed_with_a_change_of_train():
    trains = [
        train("first", "B", LEAVE, depart=200),
        train("second", "C", LEAVE, at="B", depart=600),
    ]
    bob = person("bob", [500, 120], travel([4500, 220]))
    events = events_of(line(footpath=STREETS, train=trains, person=[bob]))
    rides = [
        (e["kind"], e["train"], e["station"]) for e in events if "person" in e and "train" in e
    ]
    assert rides == [
        ("board", "first", "A"),
        ("alight", "first", "B"),
        ("board", "second", "B"),
        ("alight", "second", "C"),
    ]
    assert times(events, "person_arrive") == approx([600.5 + HOP_S + 0.5 + 12 + 200])


def test_a_traveller_walks_when_that_is_quicker_or_the_last_train_has_gone():
    road = path("road", [500, 20], [2500, 20])
    people = [
        person("stroller", [600, 20], travel([900, 20])),
        person("early", [500, 20], travel([2500, 20])),
        person("late", [500, 20], travel([2500, 20]), depart=90),
    ]
    trains = [train("t", "B", depart=100)]
    events = events_of(line(footpath=[road], train=trains, person=people))
    assert [event["person"] for event in pick(events, "board")] == ["early"]
    assert times(events, "person_arrive", person="stroller") == [300]
    assert pick(events, "person_arrive", person="late")


def test_a_ride_from_a_footpath_begins_with_the_walk_to_the_station():
    trains = [train("t", 500, "C")]
    events = events_of(
        line(footpath=STREETS, train=trains, person=[person("p", [500, 70], ride("C"))])
    )
    assert times(events, "board") == [50 + 30 + 0.5]


def test_a_repeating_train_is_waited_for_in_both_directions():
    shuttle = train("t", 10, "B", TURN, 10, "A", TURN, repeat=True)
    people = [
        person("out", "A", ride("B"), depart=50),
        person("back", "B", travel("A"), depart=200),
    ]
    events = events_of(line(train=[shuttle], person=people), 1000)
    assert len(pick(events, "person_arrive")) == 2
    assert not pick(events, "person_stranded")


def test_people_change_when_their_train_no_longer_goes_their_way():
    trains = [train("t", 5, "B", "C"), train("relief", "C", at="B", depart=600)]
    with embed(line(train=trains, person=[person("p", "A", ride("C"))])) as sim:
        sim.step(50)
        sim.set_program("t", program("B", LEAVE))
        events = sim.step(1000, events=True).events
    assert pick(events, "alight", train="t", station="B")
    assert pick(events, "alight", train="relief", station="C")


LOOP = """
                    ------------
                   /            \\
--------------------------------------------------------------
"""
DRAWN_STATIONS = [
    {"id": name, "platforms": [[x, 3]]} for name, x in (("A", 8), ("B", 28), ("C", 50), ("D", 60))
]


def drawn(trains, people):
    trains = [{"facing": "east", "accel": 0.5, **table} for table in trains]
    return scenario(layout={"drawing": LOOP}, station=DRAWN_STATIONS, train=trains, person=people)


def test_people_keep_their_seats_through_a_run_round():
    moves = program([36, 3], TURN, {"do": "drive", "to": [16, 3], "via": [[26, 1]]}, TURN, [24, 3])
    orders = program(10, "B", {"do": "shunt", "moves": moves}, 5, "A")
    trains = [{"id": "t", "at": [18, 3], "wagons": 3, "capacity": 6, "program": orders}]
    with embed(drawn(trains, [person("p", "B", ride("A"), count=8)])) as sim:
        events = sim.step(2000, events=True).events
    assert max(times(events, "board")) < min(times(events, "couple"))
    assert [len(pick(events, kind)) for kind in ("board", "alight", "person_arrive")] == [6, 6, 6]
    assert [event["count"] for event in pick(events, "left_behind")] == [2]


def test_people_board_the_portion_that_goes_their_way():
    split = {"do": "decouple", "after": 2, "id": "rear", "program": program(120, "C")}
    orders = program(10, "B", split, "D")
    trains = [{"id": "t", "at": "A", "wagons": 2, "rear_locomotive": True, "program": orders}]
    people = [person("c", "A", ride("C"), count=3), person("d", "A", ride("D"), count=4)]
    events = events_of(drawn(trains, people))
    assert len(pick(events, "board")) == len(pick(events, "board", train="t", station="A")) == 7
    assert len(pick(events, "alight", train="rear", station="C")) == 3
    assert len(pick(events, "alight", train="t", station="D")) == 4


def test_people_stay_in_their_vehicles_when_a_client_splits_and_joins_the_train():
    trains = [{"id": "t", "at": "A", "wagons": 2, "program": program(500, "C")}]
    with embed(drawn(trains, [person("p", "A", ride("C"), count=6)])) as sim:
        sim.step(10)
        sim.set_program("t", program([16, 3], 500, "C"))
        sim.step(100)
        rear = sim.decouple("t", 2)
        sim.step(10)
        assert sorted(sim.get_person(f"p.{n}")["train"] for n in range(6)) == sorted(
            ["t", rear] * 3
        )
        sim.couple("t", to=rear)
        sim.step(10)
        assert sim.get_frame(["passengers"])["passengers"] == [6]
        events = sim.step(2000, events=True).events
        assert len(pick(events, "person_arrive", station="C")) == 6
