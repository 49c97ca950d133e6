"""The keys about how trains are worked, their connections, disruptions and signalling rules."""

import re
import statistics

import pytest
from msgspec.structs import astuple

from fishplate.lab import embed
from fishplate.protocol.errors import FishplateError
from fishplate.scenarios import ScenarioError, dumps, load, loads, parse_disruption
from fishplate.scenarios.model import Connection, Disruption, Scenario, SignallingRules, Spread
from fishplate.scenarios.presets import PRESETS
from fishplate.scenarios.units import Distance, Time
from fishplate.sim.core.chance import draw
from support.needs import ROOT

LINE = """
[[track]]
id = "main"
points = [[0, 0], [9000, 0]]
[[station]]
id = "Mill"
platforms = [[4000, 0]]
[[train]]
id = "in"
name = "1A20"
at = [200, 0]
program = [{ do = "drive", to = "Mill", due = 300 }, { do = "leave" }]
[[train]]
id = "out"
at = "Mill"
depart = 400
program = [{ do = "wait", until = 500 }, { do = "drive", to = [9000, 0] }, { do = "leave" }]
"""
EVERYTHING = (
    'date = 2026-03-04\non_time = "3 min"\ngradient = "front"\n'
    + LINE.replace("to = [9000, 0]", 'to = [9000, 0], name = "2B", category = "S2"')
    + """
driving = "economic"
performance = { distribution = "normal", mean = "95 %", sd = 0.03 }
min_dwell = 30
turnaround = "4 min"
dwell_delay = { distribution = "empirical", values = [10, "1 min"], probability = "20 %" }
category = "S1"
[signalling]
preset = "four_aspect"
overlap = 0
[dispatching]
rule = "timetable"
[[connection]]
from = "1A20"
to = "out"
at = "Mill"
change = 90
[[disruption]]
kind = "speed_limit"
from = [3000.3, 0]
to = [1000.1, 0]
speed = "36 km/h"
start = 100
end = 700
[[disruption]]
kind = "breakdown"
train = "2B"
seconds = { distribution = "exponential", mean = "5 min" }
[[disruption]]
id = "lamps"
kind = "signal_failure"
rate = 0.5
end = "2 h"
"""
)


def test_every_key_reaches_the_model_and_is_written_back():
    scenario = loads(EVERYTHING)
    train = scenario.trains[1]
    assert (scenario.date, scenario.on_time, scenario.gradient) == ("2026-03-04", 180, "front")
    assert (train.driving, train.min_dwell, train.turnaround) == ("economic", 30, 240)
    assert train.performance == Spread("normal", 0.95, 0.03, 0.1, 1.0)
    assert train.dwell_delay == Spread("empirical", probability=0.2, values=(10, 60))
    assert (train.category, train.program[1].name, train.program[1].category) == ("S1", "2B", "S2")
    assert scenario.rules == SignallingRules("four_aspect", 300, 0, 180, 6, 3, 6)
    assert (scenario.block_length, scenario.dispatching) == (700, "timetable")
    assert scenario.connections == (Connection("in", "out", "Mill", 90, 300),)
    span = (1, pytest.approx(5999.7), pytest.approx(7999.9))
    assert scenario.disruptions == (
        Disruption("speed_limit", "speed_limit1", (span,), 10, start=100, seconds=600),
        Disruption("breakdown", "breakdown1", train="out", seconds=Spread("exponential", 300)),
        Disruption("signal_failure", "lamps", start=0, rate=0.5, end=7200),
    )
    assert loads(dumps(scenario)) == scenario


def test_the_new_keys_can_be_varied(tmp_path):
    (tmp_path / "a.toml").write_text(EVERYTHING)
    keys = {
        "signalling.preset": "line_of_sight",
        "train.out.dwell_delay.probability": 0.5,
        "connection.0.max_wait": "1 min",
        "disruption.lamps.rate": 2,
    }
    scenario = load(tmp_path / "a.toml", keys)
    assert (scenario.signalling, scenario.trains[1].dwell_delay.probability) == ("moving", 0.5)
    assert (scenario.connections[0].max_wait, scenario.disruptions[2].rate) == (60, 2)


def test_a_file_feels_the_mean_gradient_and_a_stored_scenario_that_at_the_front():
    scenario = loads(LINE)
    assert (scenario.gradient, Scenario(scenario.layout).gradient) == ("mean", "front")
    assert scenario.rules == SignallingRules()


def test_a_closure_on_a_drawing_takes_in_both_cells():
    text = '[layout]\ndrawing = "--------"\n[[disruption]]\nkind = "closure"\n'
    scenario = loads(text + "from = [6, 1]\nto = [3, 1]")
    [(_, start, end)] = scenario.disruptions[0].spans
    assert end - start == 4 * 25
    assert loads(dumps(scenario)) == scenario


def test_two_flows_connect_train_by_train():
    flows = LINE.replace('name = "1A20"', "every = 300\ncount = 4") + "every = 600\ncount = 3\n"
    scenario = loads(flows + '[[connection]]\nfrom = "in"\nto = "out"\nat = "Mill"')
    pairs = [(each.feeder, each.onward) for each in scenario.connections]
    assert pairs == [("in.0", "out.0"), ("in.2", "out.1"), ("in.3", "out.2")]
    assert loads(dumps(scenario)) == scenario


CONNECTION, DISRUPTION = '[[connection]]\nat = "Mill"\n', "[[disruption]]\nkind = "


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CONNECTION + 'from = "1A2"\nto = "out"', "from: unknown train '1A2'; did you mean '1A20'"),
        (CONNECTION + 'from = "out"\nto = "in"', "'out' is not booked to arrive at Mill"),
        (CONNECTION + 'from = "in"\nto = "in"', "'in' is not booked to depart from Mill"),
        (DISRUPTION + '"closure"\nfrom = "Mill"', "the key 'to' is missing"),
        (DISRUPTION + '"closure"\nfrom = "Mill"\nto = "Mill"', "the two places are the same"),
        (DISRUPTION + '"breakdown"\nspeed = 3', "speed: a breakdown has no 'speed'"),
        (DISRUPTION + '"breakdown"\ntrain = "ou"', "train: unknown train 'ou'"),
        (DISRUPTION + '"breakdown"\nstart = 9\nend = 5', "end: it must end after its start"),
        (DISRUPTION + '"breakdown"\nseconds = 9\nend = 50', "either 'seconds', or"),
        ("performance = 95", "performance: 95.0 is out of range"),
        ('performance = { distribution = "uniform", max = 1 }', "a uniform share needs 'min'"),
        (
            'dwell_delay = { distribution = "empirical" }',
            "an empirical distribution needs 'values'",
        ),
        ('[signalling]\npreset = "three aspects"', "did you mean 'three_aspect'"),
    ],
)
def test_bad_input_names_its_cause(text, cause):
    with pytest.raises(ScenarioError, match=re.escape(cause)):
        loads(LINE + text)


def test_a_signal_that_fails_must_exist():
    text = LINE + DISRUPTION + '"signal_failure"\nsignal = '
    embed(loads(text + '"S1"')).close()
    with pytest.raises(FishplateError, match=r"signal_failure1\.signal: unknown signal 'S99'"):
        embed(loads(text + '"S99"'))


def test_a_live_disruption_may_name_a_train_that_a_client_has_added():
    scenario = loads(LINE)
    for name, train in {"1A20": "in", "extra": "extra"}.items():
        made = parse_disruption({"kind": "breakdown", "train": name, "seconds": 60}, scenario)
        assert made == Disruption("breakdown", "", train=train, seconds=60)


def test_a_higher_probability_only_adds_cases():
    streams = [str(n) for n in range(4000)]
    rare, usual, always = (
        [draw(Spread("empirical", probability=p, values=(10, 10, 70)), 1, n) for n in streams]
        for p in (0.2, 0.5, 1.0)
    )
    assert set(always) == {10, 70}
    assert [statistics.fmean(each) for each in (rare, usual, always)] == pytest.approx(
        [6, 15, 30], rel=0.08
    )
    assert all(a in (0, b) and b in (0, c) for a, b, c in zip(rare, usual, always, strict=True))


def test_the_presets_are_as_the_manual_lists_them():
    page = (ROOT / "docs/scenarios.md").read_text(encoding="utf-8")
    for name, preset in PRESETS.items():
        *cells, blocks = re.search(rf'^\| `"{name}"` \|(.*)\|$', page, re.MULTILINE)[1].split("|")
        kinds = [Distance] * 3 + [Time] * 3
        listed = [kind.parse(cell) for kind, cell in zip(kinds, cells, strict=True)]
        assert (name, *listed) == astuple(preset.rules)
        assert ("moving" if preset.moving_block else f"{preset.block_length:,.0f} m") in blocks
