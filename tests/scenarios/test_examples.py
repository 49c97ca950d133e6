"""The scenarios in the manual do what their expectations say."""

from fishplate.engine import Engine, run
from fishplate.lab import check
from fishplate.scenarios import dumps, load, loads
from support.manual import blocks


def outcome(scenario):
    engine = Engine(scenario)
    events = engine.fresh_events()
    return run(engine, on_events=events.extend).summary, events


def test_the_scenarios_in_the_manual():
    for text in blocks("docs/scenarios.md", "toml"):
        assert check(loads(text))


def test_the_seed_decides_the_delays_and_a_written_copy_runs_the_same():
    scenario = load("late_running")
    assert outcome(loads(dumps(scenario))) == outcome(scenario)
    assert outcome(load("late_running", {"seed": 2})) != outcome(scenario)
