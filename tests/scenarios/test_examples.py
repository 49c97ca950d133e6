"""The teaching scenarios, and those in the manual, do what their expectations say."""

import pytest

from fishplate.engine import Engine, run
from fishplate.scenarios import dumps, load, loads
from support.manual import blocks

TEACHING = ["goods", "passing_loop", "block_signals", "late_running", "mountain"]


def outcome(scenario):
    engine = Engine(scenario)
    events = engine.fresh_events()
    return run(engine, on_events=events.extend).summary, events


def fits(found, wanted):
    return all(
        key in found and value.get("min", found[key]) <= found[key] <= value.get("max", found[key])
        if isinstance(value, dict)
        else found.get(key) == value
        for key, value in wanted.items()
    )


def check_expectations(scenario):
    summary, events = outcome(scenario)
    assert scenario.expectations
    for expectation in scenario.expectations:
        if "summary" in expectation:
            assert fits(summary, expectation["summary"]), summary
        else:
            assert any(fits(event | {"event": event["kind"]}, expectation) for event in events)


@pytest.mark.parametrize("name", TEACHING)
def test_a_teaching_scenario(name):
    check_expectations(load(name))


def test_the_scenarios_in_the_manual():
    for text in blocks("docs/scenarios.md", "toml"):
        check_expectations(loads(text))


def test_the_seed_decides_the_delays_and_a_written_copy_runs_the_same():
    scenario = load("late_running")
    assert outcome(loads(dumps(scenario))) == outcome(scenario)
    assert outcome(load("late_running", {"seed": 2})) != outcome(scenario)
