"""What holds in any town: nobody is lost, doubled or run over, and runs repeat exactly."""

import random
from collections import Counter
from contextlib import suppress

import pytest

from fishplate.client import FishplateError
from fishplate.lab import embed
from support.events import pick
from support.people import (
    LEAVE,
    TURN,
    path,
    person,
    program,
    ride,
    scenario,
    stop,
    train,
    travel,
    walk,
)

MODELS = ["non_interacting", "striping"]
STATIONS = {"A": 200, "B": 500, "C": 800}
TRACKS_Y = (0, 4)
SECONDS = 500


def town(seed, model):
    """Double track with a street on each side, lanes across it, and people with any plan."""
    chance = random.Random(seed)
    footpaths = [path(f"street{y}", [150, y], [900, y], width=2) for y in (-15, 20)]
    for n, x in enumerate(chance.sample(range(170, 880, 40), 4)):
        skew, width = chance.uniform(-15, 15), chance.choice([0.7, 1.5, 3])
        footpaths.append(path(f"lane{n}", [x, -15], [x + skew, 20], width=width))
    ends = [point for lane in footpaths[2:] for point in lane["points"]]

    def stage():
        station, point = chance.choice("ABC"), chance.choice(ends)
        choices = [walk(point), walk(point), ride(station), ride(station), travel(point)]
        return chance.choice([*choices, travel(station), stop(chance.uniform(0, 20))])

    people = [
        person(
            f"f{n}",
            chance.choice([*ends, *STATIONS]),
            *(stage() for _ in range(chance.randint(1, 3))),
            speed=chance.uniform(0.8, 2.5),
            every=chance.uniform(1, 25),
            count=chance.randint(1, 12),
        )
        for n in range(8)
    ]
    for n in range(4):
        south, north = ends[2 * n : 2 * n + 2]
        people.append(person(f"x{n}", south, walk(north), walk(south), every=31 + n, count=12))
    dwell, back = chance.uniform(0, 15), {"facing": "west"}
    up = train("up", dwell, "B", dwell, "C", LEAVE, at=[200, 0], every=130, count=3)
    shuttle = train("down", "B", "A", TURN, dwell, "B", "C", TURN, at=[800, 4], repeat=True, **back)
    return scenario(
        layout={"signalling": chance.choice(["fixed", "moving"]), "speed_limit": 20},
        people={"model": model, "boarding_time": chance.choice([0, 0.5, 2])},
        track=[{"id": f"y{y}", "points": [[0, y], [1000, y]]} for y in TRACKS_Y],
        station=[
            {"id": name, "platforms": [[x, y] for y in TRACKS_Y], "access": chance.choice([0, 9])}
            for name, x in STATIONS.items()
        ],
        footpath=footpaths,
        train=[
            {**t, "length": 60, "accel": 1, "capacity": chance.randint(2, 9)} for t in (up, shuttle)
        ],
        person=people,
    )


def meddle(sim, chance):
    """Do something to a train that a client might."""
    if not (trains := sim.get_trains()):
        return
    name = chance.choice(trains)
    with suppress(FishplateError):
        chance.choice(
            [
                lambda: sim.set_speed(name, chance.choice([0, 5, 20])),
                lambda: sim.set_speed(name, None),
                lambda: sim.set_program(name, program(chance.choice("ABC"), 5, TURN, "B")),
                lambda: sim.move_to_xy(name, chance.uniform(100, 950), chance.choice(TRACKS_Y)),
                lambda: sim.remove_train(name),
                lambda: sim.add_train(train(f"extra{sim.get_time()}", 5, "B", "C", LEAVE)),
            ]
        )()


def check_everyone_is_somewhere(sim, frame, events):
    out, arrived, aboard = set(), set(), set()
    for event in events:
        who = event.get("person")
        if event["kind"] == "person_depart":
            assert who not in out | arrived
            out.add(who)
        elif event["kind"] == "person_arrive":
            assert who not in aboard
            out.remove(who)
            arrived.add(who)
        elif event["kind"] == "board":
            assert who in out - aboard
            aboard.add(who)
        elif event["kind"] == "alight" or "left the network" in event.get("reason", ""):
            aboard.remove(who)
    assert sorted(frame["people"]["ids"]) == sorted(out - aboard)
    riders = Counter(sim.get_person(who)["train"] for who in aboard)
    assert riders == Counter(dict(zip(frame.ids, frame["passengers"], strict=True)))
    figures = sim.get_summary()["people"]
    assert (figures["under_way"], figures["arrived"]) == (len(out), len(arrived))


def check_nobody_is_under_a_train(frame):
    people = frame["people"]
    for body in frame["body"]:
        xs, track_y = [x for x, _ in body], body[0][1]
        for x, y, stage in zip(people["x"], people["y"], people["stage"], strict=True):
            assert not (stage == "walk" and min(xs) <= x <= max(xs) and abs(y - track_y) < 2)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("seed", range(6))
def test_nobody_is_lost_doubled_or_on_a_crossing_with_a_train(seed, model):
    chance, events = random.Random(seed), []
    with embed(town(seed, model)) as sim:
        for second in range(SECONDS):
            if seed % 2 and chance.random() < 0.02:
                meddle(sim, chance)
            report = sim.step(1, events=True, fields=["people", "passengers", "body"])
            events += report.events
            check_nobody_is_under_a_train(report.frame)
            if second % 20 == 0:
                check_everyone_is_somewhere(sim, report.frame, events)
    assert pick(events, "barrier") and pick(events, "person_arrive")


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("seed", range(3))
def test_steps_reads_and_snapshots_change_nothing(seed, model):
    def picture(sim):
        frame = sim.get_frame(["people", "platforms", "barriers", "passengers"], packed=False)
        return dict(frame), sim.get_summary()

    start = town(seed, model)
    with embed(start) as sim:
        whole, last = sim.step(SECONDS, events=True).events, picture(sim)

    chance, sim, events = random.Random(seed), embed(start), []
    while sim.get_time() < SECONDS:
        seconds = min(chance.randint(1, 400) / 8, SECONDS - sim.get_time())
        events += sim.step(seconds, events=True).events
        before = picture(sim)
        sim = embed(sim.save_state())
        assert picture(sim) == before
    assert events == whole
    assert picture(sim) == last
