"""The bundled scenarios of auto-drive and yard work, and the examples of their two pages."""

import pytest

from fishplate.lab import check, embed
from fishplate.scenarios import load, loads
from support.events import pick, times
from support.manual import blocks


def unmet(scenario):
    verdicts = check(scenario).verdicts
    assert verdicts
    return [str(verdict) for verdict in verdicts if not verdict.passed]


@pytest.mark.parametrize("name", ["fan_yard", "takeover", "passing_siding", "shuttle"])
def test_a_scenario_meets_its_expectations_under_fixed_block_too(name):
    assert unmet(load(name, {"layout.signalling": "fixed"})) == []


@pytest.mark.parametrize("signalling", ["moving", "fixed"])
def test_the_trains_on_the_loop_pass_twice_a_lap(signalling):
    with embed(load("endless_loop", {"layout.signalling": signalling})) as sim:
        events = sim.step(7200, events=True).events
    laps = [len(times(events, "sign", train=name)) for name in ("clockwise", "counter")]
    assert min(laps) >= 15 and abs(laps[0] - laps[1]) <= 1


def test_the_shuttle_takes_two_minutes_a_trip():
    with embed("shuttle") as sim:
        events = sim.step(3600, events=True).events
    assert times(events, "turn") == pytest.approx(range(90, 3600, 120))


@pytest.mark.parametrize("signalling", ["moving", "fixed"])
def test_the_portions_are_one_train_again_on_every_round(signalling):
    with embed(load("split_and_join", {"layout.signalling": signalling})) as sim:
        events = sim.step(7200, events=True).events
    kinds = [event["kind"] for event in events if event.get("other") == "bay"]
    assert kinds[:16] == ["decouple", "couple"] * 8
    assert len(pick(events, "arrive", station="Town")) >= 8


@pytest.mark.parametrize("page", ["docs/auto-drive.md", "docs/yard-work.md"])
def test_a_scenario_of_the_manual(page):
    assert unmet(loads(*blocks(page, "toml"))) == []
