"""Each kind of expectation, met and not met, on a line whose times have closed forms."""

import re

import pytest

from fishplate.engine import Engine, run
from fishplate.lab import check
from fishplate.lab.gym.dispatching import JUNCTION
from fishplate.lab.output.summaries import FIGURES, flat
from fishplate.lab.testing import fields
from fishplate.protocol.events import EVENT_KINDS
from fishplate.scenarios import bundled, load, loads
from support.lab import HEAD_ON, LINE, command
from support.manual import blocks
from support.needs import ROOT

ARRIVES = 'event = "arrive", train = "a", station = "Mill"'
LEAVES = '{ event = "leave", train = "a" }'


def checked(*expectations, scenario=LINE):
    tables = ", ".join(f"{{ {each} }}" for each in expectations)
    return check(loads(f"expect = [{tables}]\n{scenario}"))


@pytest.mark.parametrize(
    ("met", "unmet", "actual"),
    [
        (f"{ARRIVES}, time = 70", f"{ARRIVES}, time = 70.001", "nearest had time = 70:"),
        (
            f'{ARRIVES}, time = {{ min = "1 min", max = "00:01:10" }}',
            f"{ARRIVES}, time = {{ min = 71 }}",
            "nearest had time = 70:",
        ),
        (
            'event = "arrive", delay = { max = "-30 s" }',
            'event = "arrive", delay = { max = -31 }',
            "nearest had delay = -30:",
        ),
        ('event = "enter", time = 0', 'event = "halt", train = "a"', "no halt event for a"),
        (
            'event = "arrive", place = [4200, 0]',
            'event = "arrive", place = [4100, 0]',
            "never happened",
        ),
        ('event = "leave", removed = false', 'event = "leave", removed = true', "removed = false"),
        ('never = "halt"', 'never = "leave"', "2 times, first leave at 00:04:30"),
        (
            'never = "arrive", time = { min = 71, max = 269 }',
            'never = "arrive", train = "b", time = { max = 670 }',
            "once, first arrive at 00:11:10",
        ),
        ('event = "arrive", occurs = 4', 'event = "arrive", occurs = 5', "happened 4 times"),
        (
            'event = "enter", occurs = { max = 2 }',
            'event = "enter", occurs = 1',
            "once too often enter at 00:10:00",
        ),
        (f"{ARRIVES}, before = {LEAVES}", f"{ARRIVES}, after = {LEAVES}", "first arrive"),
        (
            f'event = "arrive", train = "a", time = 270, before = {LEAVES}',
            f'event = "leave", before = {LEAVES}',
            "first leave",
        ),
        (
            f'event = "enter", train = "b", after = {LEAVES}',
            f'{ARRIVES}, before = {{ event = "halt" }}',
            "the event that it should come before never happened",
        ),
        (
            'train = "a", time = 10, speed = "36 km/h", at = [250, 0]',
            'train = "a", time = 10, speed = { min = 11 }, at = [252, 0]',
            "speed = 10, at = [250, 0]",
        ),
        (
            'train = "a", time = 65, at = "Mill", within = "13 m"',
            'train = "a", time = 65, at = "Mill", within = "12 m"',
            "at = [1187.5, 0]",
        ),
        (
            'train = "a", time = 80, reason = "dwell", message = "at Mill"',
            'train = "a", time = 80, state = "moving"',
            'state = "waiting"',
        ),
        (
            'train = "b", time = 10, reason = "not_due"',
            'train = "b", time = 10, speed = 0',
            "b is not on the network",
        ),
        (
            'signal = "home", time = 9000, held = false',
            'signal = "home", time = 9000, held = true',
            "held = false",
        ),
        (
            'summary = { left = 2, max_delay = 10, time = "14.5 min" }',
            "summary = { left = 2, max_delay = { max = 9 } }",
            "max_delay = 10",
        ),
        ("summary = { running = 0 }", "summary = { people.arrived = 0 }", "no people.arrived"),
    ],
)
def test_met_and_not_met(met, unmet, actual):
    suite = checked(met, unmet)
    assert [verdict.passed for verdict in suite.verdicts] == [True, False], suite
    assert actual in suite.failures[0].actual
    assert not suite


@pytest.mark.parametrize(
    ("expectation", "cause"),
    [
        ('never = "deadlok"', "expect[0].never: unknown event kind 'deadlok'; did you mean"),
        ('never = "halt", train = "c"', "expect[0].train: unknown train 'c'"),
        ('never = "halt", train = "a.0"', "unknown train 'a.0'"),
        ('never = "halt", blocked_by = ["a", "c"]', "unknown train 'c'"),
        ('never = "halt", train = 7', "expected a string"),
        ('never = "halt", station = "Mill"', "unknown halt field 'station'"),
        ('never = "halt", reason = "ocupied"', "did you mean 'occupied'"),
        ('never = "arrive", station = "Mil"', "did you mean 'Mill'"),
        ('never = "arrive", place = "[1, 1]"', "unknown place"),
        ('never = "approach", signal = "hone"', "did you mean 'home'"),
        ('never = "board", person = "x"', "unknown person"),
        ('never = "halt", time = { min = 2000 }', "after the run stops"),
        ('never = "halt", time = { min = 2, max = 1 }', "more than max"),
        ('never = "halt", time = {}', "needs 'min' or 'max'"),
        ('never = "halt", time = { mni = 1 }', "did you mean 'min'"),
        ('never = "halt", time = "3 kg"', "no unit for this"),
        ('never = "halt", event = "halt"', "has one of"),
        ('event = "halt", before = "arrive"', "expected a table"),
        ('event = "halt", after = { event = "leave", train = "c" }', "after.train: unknown train"),
        ('train = "c", time = 1, speed = 0', "unknown train 'c'"),
        ('train = "a", speed = 0', "has one of"),
        ('train = "a", time = 1', "say what to expect"),
        ('train = "a", time = 1, within = 5', "needs 'at'"),
        ('train = "a", time = 1, at = [0, 900]', "off the track"),
        ('train = "a", time = 2000, speed = 0', "after the run stops"),
        ("summary = {}", "expected a table of figures"),
        ("summary = { lefft = 2 }", "did you mean 'left'"),
        ("summary = { left = true }", "expected a number"),
        ("summary = { left = 2 }, time = 1", "no other key"),
        ("", "has one of"),
        ('stuck = "c"', "unknown train 'c'"),
        ('stuck = "a", speed = 0', "unknown stuck field 'speed'"),
        ('event = "turn", occurs = { min = 0 }', "cannot fail: any number of times"),
        ('never = "halt", reason = "running"', "cannot fail: no halt event"),
        ('event = "long_wait", reason = "not_due", occurs = 0', "cannot fail"),
        ('never = "leave", odometer = { max = -1 }', "cannot fail"),
        ('never = "person_stranded"', "cannot fail: the scenario has no people"),
        ('event = "sign", occurs = { max = 3 }', "cannot fail: the scenario has no signs"),
        ('train = "a", time = 5, speed = { min = 0 }', "cannot fail"),
        ('train = "a", time = 5, heading = { max = 360 }, message = ""', "cannot fail"),
        ("summary = { left = { min = 0 }, time = { max = 1000 } }", "cannot fail"),
    ],
)
def test_an_expectation_that_makes_no_sense_is_an_error(expectation, cause):
    suite = checked(expectation, scenario=f"until = 1000\n{LINE}")
    assert cause in suite.error
    assert not suite.verdicts


@pytest.mark.parametrize(
    "expectation",
    [
        "summary = { max_delay = { max = 60 } }",
        'never = "arrive", delay = { min = 1 }',
        'train = "up", time = 5, delay = 0',
    ],
)
def test_a_bound_on_delay_cannot_fail_where_no_train_is_due_anywhere(expectation):
    assert "cannot fail" in checked(expectation, scenario=HEAD_ON).error
    assert not checked(expectation, scenario=HEAD_ON.replace("1] }", "1], due = 9 }")).error


@pytest.mark.parametrize(
    "expectation",
    [
        'event = "enter", time = { min = "30 min" }',
        'never = "halt", time = { min = 0, max = "08:00" }',
        'event = "enter", before = { event = "halt", time = { min = 5 } }',
        'event = "arrive", due = { min = "7 min" }',
        'train = "up", time = "5 min", speed = 0',
        'summary = { time = { min = "1 h" } }',
    ],
)
def test_a_time_before_the_start_is_an_error(expectation):
    suite = checked(expectation, scenario=f'start = "07:00"\n{HEAD_ON}')
    assert "before the run starts, at 25200 s" in suite.error


def test_a_flow_stands_for_its_trains_and_ends_at_its_count():
    flow = LINE.replace("depart = 600", "depart = 600\nevery = 600\ncount = 3")
    assert checked(
        'event = "leave", train = "b", occurs = 3',
        'event = "enter", train = "b.2", time = 1800',
        scenario=flow,
    )
    assert "unknown train" in checked('never = "halt", train = "b.3"', scenario=flow).error
    assert "is a flow" in checked('train = "b", time = 1, speed = 0', scenario=flow).error


def test_trains_that_commands_and_shunts_make_are_known():
    adding = '[[command]]\ntime = 400\ndo = "addTrain"\nargs = [{ id = "c", at = [3000, 0] }]\n'
    assert checked(
        'event = "enter", train = "c", time = 400', 'stuck = "b"', scenario=LINE + adding
    )
    assert check(load("goods", {"expect": [{"event": "decouple", "other": "goods/wagons"}]}))


def test_a_deadlock_fails_a_scenario_that_does_not_expect_it():
    (failure,) = checked("summary = { entered = 2 }", scenario=HEAD_ON).failures
    assert (failure.index, failure.expected) == (None, "no deadlock stands at the end")
    assert checked('event = "deadlock", trains = ["down", "up"]', scenario=HEAD_ON)
    assert checked('event = "deadlock", trains = "up"', scenario=HEAD_ON)
    assert not checked('event = "deadlock", trains = ["up"]', scenario=HEAD_ON)
    assert not checked('never = "deadlock", time = { max = 1 }', scenario=HEAD_ON)
    assert len(checked('never = "deadlock"', scenario=HEAD_ON).failures) == 1
    assert checked("summary = { deadlocks = 1 }", scenario=HEAD_ON)


def test_a_failure_shows_the_world_at_its_moment():
    scenario = LINE + command(0, "setSignal", "advance", "red")
    failure, _ = checked(
        'event = "arrive", train = "b", time = { max = 700 }', scenario=scenario
    ).failures
    text = str(failure)
    assert "moment:   00:11:40 (700 s)" in text
    assert "b waits at signal home for a, which waits at signal advance" in text
    assert "A b   B a" in text
    (sketch,) = [line.strip() for line in text.splitlines() if "-----" in line]
    across = [sketch.index(letter) / len(sketch) * 4200 for letter in "AB"]
    assert across == pytest.approx([750, 2150], abs=60)


FAULTS = re.findall(
    r'^\| (.*?) \| `"(\w+)"`, `(.*?)` \| `"(\w+)"`, `(.*?)` \|$',
    (ROOT / "docs/testing.md").read_text(encoding="utf-8"),
    re.MULTILINE,
)
SIGNS_OF_A_FAULT = {
    "a switch thrown": 'switch = "P1", time = 1, position = "diverging"',
    "a switch stuck": 'switch = "P1", time = 1, manual = true',
    "track closed": 'train = "local", time = 190, speed = 0, reason = "closed"',
    "a signal failed": 'train = "local", time = 190, at = [9, 3], reason = "signal_held"',
    "a train held": 'train = "local", time = 190, at = [3, 3], reason = "held"',
}


@pytest.mark.parametrize("fault", SIGNS_OF_A_FAULT)
def test_the_manuals_faults_take_effect_and_are_undone(fault):
    do, args, undo, undo_args = next(row[1:] for row in FAULTS if row[0] == fault)
    railway = blocks("docs/testing.md", "toml")[0].partition("[[command]]")[0]
    for time, name, values in ((0, do, args), (200, undo, undo_args)):
        railway += f'[[command]]\ntime = {time}\ndo = "{name}"\nargs = {values}\n'
    assert checked(SIGNS_OF_A_FAULT[fault], 'event = "arrive"', scenario=railway)


@pytest.mark.parametrize("name", [*bundled(), str(JUNCTION)])
def test_every_bundled_scenario_has_expectations_and_meets_them(name):
    assert check(name)


def test_expectations_can_name_all_that_runs_report():
    assert fields.EVENT_FIELDS.keys() == EVENT_KINDS.keys()
    for scenario in (*map(load, bundled()), loads(HEAD_ON)):
        engine = Engine(scenario)
        events = engine.fresh_events()
        summary = run(engine, scenario.start + 900, on_events=events.extend).summary
        assert set(flat(summary)) <= set(FIGURES)
        for event in events:
            assert event.keys() - {"kind", "places"} <= set(fields.EVENT_FIELDS[event["kind"]])
            if event["kind"] in ("halt", "long_wait"):
                assert event["reason"] in fields.WORDS["reason"]


def test_the_manual_lists_the_fields():
    lines = (ROOT / "docs/expectations.md").read_text(encoding="utf-8").splitlines()
    for kind, names in fields.EVENT_FIELDS.items():
        listed = ", ".join(f"`{name}`" for name in names[1:])
        assert any(f"`{kind}`" in line and line.endswith(f"| {listed} |") for line in lines), kind


def test_every_field_is_of_a_kind_that_can_be_compared():
    ids = {"train", "station", "place", "signal", "switch", "sign", "person", "crossing", "track"}
    ids |= {"command", "code", "disruption", *fields.IDS}
    values = {*fields.QUANTITIES, *fields.FLAGS, *fields.PROSE, *fields.TRAIN_LISTS, *fields.WORDS}
    for names in (*fields.EVENT_FIELDS.values(), *fields.STATE_FIELDS.values()):
        assert set(names) <= ids | values


def test_a_disruption_is_picked_by_its_id_and_its_end():
    table = 'kind = "signal_failure", signal = "home", seconds = 5'
    scenario = f"disruption = [{{ {table}, start = 300 }}]\n{LINE}"
    scenario += f'[[command]]\ntime = 400\ndo = "addDisruption"\nargs = [{{ {table} }}]\n'
    first = 'event = "disruption", disruption = "signal_failure1"'
    second = 'event = "disruption_ended", disruption = "signal_failure2", time = 405'
    assert checked(f'{first}, until = "00:05:05"', second, scenario=scenario)
    assert checked(f"{first}, until = {{ min = 306 }}", scenario=scenario).failures
    error = checked('never = "disruption", disruption = "closure1"', scenario=scenario).error
    assert "unknown disruption 'closure1'" in error


def test_a_breakdown_that_finds_no_train_can_be_expected():
    scenario = f'{LINE}[[disruption]]\nid = "x"\nkind = "breakdown"\ntrain = "a"\nstart = 500'
    assert checked('event = "command_failed", command = "disruption x"', scenario=scenario)


def test_the_stop_error_of_a_train_under_a_clients_control():
    scenario = LINE + command(1, "setSpeed", "a", 10)
    assert checked(f'{ARRIVES}, stop_error = {{ min = "-5 m", max = "5 m" }}', scenario=scenario)


@pytest.mark.parametrize("kind", ["connection_missed", "disruption"])
def test_forbidding_what_the_scenario_has_none_of_cannot_fail(kind):
    assert "this cannot fail: the scenario has no" in checked(f'never = "{kind}"').error
