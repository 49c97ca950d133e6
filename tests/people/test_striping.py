"""Following, passing and queueing, measured as a traffic engineer would."""

from itertools import combinations, pairwise
from math import dist

import pytest
from pytest import approx

from fishplate.lab import embed
from support.events import pick, times
from support.people import events_of, line, path, person, walk
from support.processes import modules_after

STRIPE_CAPACITY = 1.34 / (0.45 + 0.9 * 1.34)
"""People a second: their speed, over a body's length and a headway."""


def street(footpaths, people):
    return line(footpath=footpaths, person=people, people={"model": "striping"})


def test_someone_alone_walks_at_their_own_speed_and_keeps_right():
    paths = [path(f"p{x}", [x, 10], [x + 33, 10], width=2.56) for x in (0, 33, 66)]
    with embed(street(paths, [person("p", [0, 10], walk([99, 10]), speed=1.5)])) as sim:
        sim.step(30.2)
        assert sim.get_person("p")["position"] == approx([45.3, 10 - 0.96])
        assert times(sim.step(100, events=True).events, "person_arrive") == [approx(66, abs=0.5)]
        assert sim.engine.world.next_due() is None


@pytest.mark.parametrize(("width", "arrives"), [(0.7, 200.5), (1.5, 70)])
def test_the_quick_pass_the_slow_only_where_there_is_room(width, arrives):
    people = [
        person("slow", [0, 10], walk([100, 10]), speed=0.5),
        person("quick", [0, 10], walk([100, 10]), speed=2, depart=20),
    ]
    events = events_of(street([path("p", [0, 10], [100, 10], width=width)], people))
    assert times(events, "person_arrive", person="quick") == [approx(arrives, abs=1)]


def flow_and_density(demand):
    """Through a door two stripes wide, and in the hall before it, once things have settled."""
    paths = [
        path("hall", [0, 10], [20, 10], width=2.6),
        path("door", [20, 10], [25, 10], width=1.3),
    ]
    crowd = person("p", [0, 10], walk([25, 10]), speed=1.34, every=1 / demand)
    with embed(street(paths, [crowd])) as sim:
        sim.step(100)
        report = sim.step(100, events=True, fields=["people"])
    in_hall = sum(0 < x <= 20 for x in report.frame["people"]["x"])
    return len(pick(report.events, "person_arrive")) / 100, in_hall / (20 * 2.6)


def test_flow_rises_with_density_and_then_saturates():
    demands = [0.3, 0.7, 1.2, 1.9, 3.0]
    flows, densities = zip(*map(flow_and_density, demands), strict=True)
    assert all(a < b for a, b in pairwise(densities))
    assert flows[:3] == approx(demands[:3], abs=0.03)
    assert flows[3:] == approx([2 * STRIPE_CAPACITY] * 2, abs=0.05)
    assert densities[-1] > 2


def test_people_in_a_queue_keep_apart():
    paths = [path("hall", [0, 10], [20, 10], width=2), path("door", [20, 10], [25, 10], width=0.7)]
    with embed(street(paths, [person("p", [0, 10], walk([25, 10]), every=0.4)])) as sim:
        sim.step(40)
        for _ in range(20):
            people = sim.step(1.3, fields=["people"]).frame["people"]
            places = [xy for xy in zip(people["x"], people["y"], strict=True) if 0 < xy[0] < 20]
            assert len(places) > 40
            assert min(dist(a, b) for a, b in combinations(places, 2)) > 0.44


@pytest.mark.parametrize("width", [0.6, 1.3, 2.0, 4.0])
def test_two_opposing_crowds_get_through(width):
    paths = [
        path("west", [0, 10], [15, 10], width=4),
        path("neck", [15, 10], [25, 10], width=width),
        path("east", [25, 10], [40, 10], width=4),
    ]
    crowds = [
        person("e", [0, 10], walk([40, 10]), speed=1.34, count=80),
        person("w", [40, 10], walk([0, 10]), speed=1.34, count=80),
    ]
    arrivals = times(events_of(street(paths, crowds)), "person_arrive")
    assert len(arrivals) == 160
    assert arrivals[-1] < 30 + 2 * 80 / STRIPE_CAPACITY  # no worse than single file, by turns


def test_a_ring_packed_solid_does_not_lock():
    corners = [[0, 10], [3, 10], [3, 13], [0, 13]]
    sides = [path(f"s{i}", corners[i - 1], corners[i], width=0.6) for i in range(4)]

    def round_ring(sides):
        a, b = corners[int(sides) % 4], corners[int(sides + 1) % 4]
        return [u + (v - u) * (sides % 1) for u, v in zip(a, b, strict=True)]

    starts = [side + part for side in range(4) for part in (0, 0.8)]
    crowds = [person(f"c{s}x", round_ring(s), walk(round_ring(s + 1.9)), count=20) for s in starts]
    assert len(pick(events_of(street(sides, crowds)), "person_arrive")) == 160


@pytest.mark.parametrize(("model", "loaded"), [("non_interacting", False), ("striping", True)])
def test_numpy_is_imported_only_for_striping(model, loaded):
    script = f"""
from fishplate.engine import Engine, run
from fishplate.scenarios import load
run(Engine(load("commuters", {{"people.model": "{model}"}})), 30)
"""
    assert ("numpy" in modules_after(script)) == loaded
