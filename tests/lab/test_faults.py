"""What a scenario asked for and did not happen, as each way of running it reports it."""

import json
from pathlib import Path

import pytest

from fishplate.client import BadArgument
from fishplate.lab import check, embed, observe, report_page
from fishplate.lab.gym import DispatchingEnv, DrivingEnv
from fishplate.scenarios import loads
from support.lab import LINE, command, rows

CASES = Path(__file__).with_name("cases")
ENTERS = 'event = "enter"'
AT_RED = LINE + command(0, "setSignal", "advance", "red")
REFUSED = LINE + command(5, "turn", "a")
WRONG_WAY = LINE.replace("one_way = true", "").replace(
    "at = [200, 0]", 'at = [200, 0]\nfacing = "east"'
)
WRONG_WAY = WRONG_WAY.replace("800, 0]", '800, 0]\nfacing = "east"').replace(
    "2200, 0]", '2200, 0]\nfacing = "east"'
)
WRONG_WAY += command(80, "turn", "a")


def checked(scenario, *expectations):
    tables = ", ".join(f"{{ {each} }}" for each in (ENTERS, *expectations))
    return check(loads(f"expect = [{tables}]\n{scenario}"))


def broken_rules(scenario, *expectations):
    suite = checked(scenario, *expectations)
    assert not suite.error
    return [failure.expected for failure in suite.failures]


@pytest.mark.parametrize(
    ("case", "status", "causes"),
    [
        ("stuck_train", 1, ["no train is stuck", "local waits at signal home"]),
        ("command_never_runs", 2, ["no signal 'no such signal'", "500 s is after the run stops"]),
        ("cannot_fail", 2, ["expect[0].time", "expect[1].occurs", "expect[2].reason"]),
        ("due_before_start", 2, ["program[0].due: 420 s is before the scenario's start"]),
        ("command_typo", 2, ["command[0]: setSpeed: unknown train 't1'", "command[1]"]),
    ],
)
def test_the_case_does_not_pass(cli, case, status, causes):
    for name in ("test", "check")[:status]:
        result, out, err = cli(name, CASES / f"{case}.toml")
        assert result == status
        assert all(cause in out + err for cause in causes)


@pytest.mark.parametrize("args", [["run"], ["sweep", "--out=x.csv"], ["report", "--out=x.html"]])
@pytest.mark.parametrize("case", ["command_typo", "due_before_start"])
def test_a_wrong_scenario_is_not_run(cli, case, args):
    assert cli(*args, CASES / f"{case}.toml")[0] == 2
    assert not list(Path().iterdir())


@pytest.mark.parametrize("until", ["", "until = 200\n", "until = 5000\n"])
def test_a_stuck_train_fails_a_test_however_the_run_ends(until):
    assert broken_rules(until + AT_RED) == ["no train is stuck at the end"]


@pytest.mark.parametrize("until", [0, 30, 80, 100, 600, 640])
def test_a_train_that_is_under_way_at_until_does_not(until):
    assert checked(f"until = {until}\n{LINE}")
    assert checked(f"until = {until}\n{LINE.replace('depart = 600', 'depart = 1')}")


@pytest.mark.parametrize(
    ("expectation", "is_enough"),
    [
        ('stuck = "a", reason = "signal_held"', True),
        ('train = "a", time = 300, reason = "signal_held"', True),
        ('train = "a", time = 299, reason = "signal_held"', False),
        ('event = "halt", train = "a"', False),
        ('event = "halt", train = "a" }, { never = "resume", train = "a"', True),
        ('never = "resume", train = "a"', False),
        ('never = "arrive", train = "a", time = { min = 100 }', False),
        ("summary = { running = 1 }", False),
    ],
)
def test_what_it_takes_to_expect_a_stuck_train(expectation, is_enough):
    wanted = [] if is_enough else ["no train is stuck at the end"]
    assert broken_rules(f"until = 300\n{AT_RED}", expectation) == wanted


@pytest.mark.parametrize(
    "fault",
    [
        'kind = "breakdown"\ntrain = "a"',
        'kind = "signal_failure"\nsignal = "advance"',
        'kind = "speed_limit"\nspeed = 5\nfrom = [100, 0]\nto = [150, 0]',
    ],
)
def test_a_disruption_that_will_end_neither_makes_a_train_stuck_nor_hides_that_it_is(fault):
    def passes(line, start):
        passing = f"[[disruption]]\n{fault}\nstart = {start}\nseconds = 2000\n"
        return bool(checked(f"until = 1000\n{line}{passing}"))

    assert not passes(AT_RED, 990)
    assert passes(LINE, 10)


def test_each_stuck_train_has_to_be_expected_and_to_be_stuck():
    (failure,) = checked(AT_RED, 'stuck = "a"').failures
    assert failure.actual.startswith("b waits at signal home for a")
    assert checked(AT_RED, 'stuck = "a"', 'stuck = "b", blocked_by = "a"')
    assert checked(LINE, 'stuck = "a"').failures[0].actual == "a is not stuck"
    suite = checked(AT_RED, 'stuck = "a", reason = "closed"', 'stuck = "b"')
    assert [failure.actual for failure in suite.failures] == ['reason = "signal_held"']


def test_a_failed_order_fails_a_test_that_does_not_expect_it():
    scenario = f"until = 500\n{WRONG_WAY}"
    assert broken_rules(scenario) == ["no order fails"]
    assert checked(scenario, 'event = "order_failed", train = "a"')


def test_only_the_refusal_that_is_expected_is_excused():
    expected = 'event = "command_failed", command = "turn"'
    assert broken_rules(REFUSED) == ["no timed command is refused"]
    assert checked(REFUSED, expected)
    (failure,) = checked(REFUSED + command(500, "setSpeed", "a", 1), expected).failures
    assert "setSpeed was refused at 00:08:20 (unknown_train)" in failure.actual


def test_a_run_that_is_cut_off_fails_a_test():
    slow = LINE.replace("seconds = 30 }", 'seconds = "30 h" }')
    assert broken_rules(slow) == ["no train is cut off by the end of the run"]
    assert checked(f'until = "31 h"\n{slow}')


def test_a_removed_train_does_not_meet_an_expectation_that_it_leaves():
    removed = LINE + command(5, "removeTrain", "a")
    assert not checked(removed, 'event = "leave", train = "a"')
    assert checked(removed, 'event = "leave", train = "a", removed = true')


def test_a_removed_train_is_not_counted_as_having_left():
    assert checked(LINE + command(5, "removeTrain", "a"), "summary = { left = 1 }")


@pytest.mark.parametrize(
    ("do", "args", "cause"),
    [
        ("setSpeeds", '[["a", "c"], [1, 1]]', "unknown train 'c'"),
        ("couple", '["a", { to = "c" }]', "unknown train 'c'"),
        ("setSwitch", '["P9", "straight"]', "no switch 'P9'"),
        ("setSignal", '[[4000, 0], "red"]', "no signal at"),
        ("closeTrack", '["Mil", [9, 0]]', "did you mean 'Mill'"),
        ("removeSign", '["sign1"]', "unknown sign"),
        ("setProgram", '["a", [{ do = "drive", to = "Mil" }]]', "did you mean 'Mill'"),
        ("addTrain", '[{ id = "c", at = "Mil" }]', "did you mean 'Mill'"),
        ("addSign", '[{ kind = "horn", at = [0, 900] }]', "off the track"),
    ],
)
def test_what_a_timed_command_names_is_checked_on_loading(do, args, cause):
    with pytest.raises(BadArgument, match=rf"command\[0\]: {do}: .*{cause}"):
        embed(loads(f'{LINE}[[command]]\ntime = 9\ndo = "{do}"\nargs = {args}\n'))


def test_a_timed_command_may_name_what_the_run_will_make():
    flow = '{ id = "c", at = [3000, 0], every = 50, count = 2, program = [{ do = "leave" }] }'
    adding = f'[[command]]\ntime = 1\ndo = "addTrain"\nargs = [{flow}]\n'
    adding += '[[command]]\ntime = 1\ndo = "addSign"\nargs = [{ kind = "horn", at = [9, 0] }]\n'
    later = command(2, "setPriority", "c.1", 1) + command(2, "removeSign", "sign1")
    assert checked(LINE + adding + later)
    assert "unknown train 'c.2'" in checked(LINE + adding + command(2, "turn", "c.2")).error
    assert "is a flow" in checked(LINE + adding + command(2, "turn", "c")).error


def test_run_says_that_it_ended_with_trains_stuck(cli):
    Path("red.toml").write_text(AT_RED)
    result = json.loads(cli("run", "red.toml", "--json")[1])
    assert result["ended"] == "stuck"
    assert [(each["kind"], each["trains"]) for each in result["unmet"]] == [
        ("stuck", ["a"]),
        ("stuck", ["b"]),
    ]
    assert "Still waiting:\n  a waits at signal advance" in cli("run", "red.toml", "--until=300")[1]


def test_a_train_is_not_called_stuck_while_a_command_that_may_free_it_is_to_come(cli):
    Path("red.toml").write_text(AT_RED + command(400, "setSignal", "advance", "auto"))
    _, out, err = cli("run", "red.toml", "--until=300")
    assert "waiting" not in out
    assert err == "warning: setSignal, timed for 00:06:40, has not run\n"


@pytest.mark.parametrize(
    ("scenario", "told"),
    [(AT_RED, "a waits at signal advance"), (REFUSED, "turn was refused"), (WRONG_WAY, "a could")],
    ids=["stuck", "refused", "order"],
)
def test_every_way_of_running_a_scenario_says_the_same(cli, scenario, told):
    Path("it.toml").write_text(f"until = 500\n{scenario}")
    (message,) = [each.message for each in observe("it.toml").unmet]
    assert message.startswith(told)
    assert message in "".join(cli("run", "it.toml")[1:])
    assert message in cli("report", "it.toml", "--trains=trains.csv")[1]
    assert told in report_page("it.toml")
    assert message in cli("sweep", "it.toml", "--workers=0", "--out=out.csv")[1]
    assert [(row["unmet"], row["first_unmet"]) for row in rows("out.csv")] == [("1", message)]
    for env, action in ((DrivingEnv("it.toml"), [1]), (DispatchingEnv("it.toml", ["home"]), [0])):
        env.reset()
        while not any((result := env.step(action))[2:4]):
            assert "unmet" not in result[4]
        assert [each["message"] for each in result[4]["unmet"]] == [message]


@pytest.mark.parametrize("how_often", ["", "rate = 2"])
def test_a_disruption_that_the_run_stops_too_soon_for_is_reported(cli, how_often):
    late = f'{LINE}[[disruption]]\nkind = "signal_failure"\nstart = 50\nseconds = 5\n{how_often}'
    assert "disruption[0].start: it would never happen" in checked(f"until = 49\n{late}").error
    assert checked(f"until = 50\n{late}")
    Path("late.toml").write_text(late)
    (unmet,) = json.loads(cli("run", "late.toml", "--until=49", "--json")[1])["unmet"]
    assert unmet["kind"] == "disruption_not_begun"
    assert unmet["message"] == "disruption signal_failure1, timed for 00:00:50, has not begun"
    assert not json.loads(cli("run", "late.toml", "--until=50", "--json")[1])["unmet"]


@pytest.mark.parametrize(
    "args", [["test"], ["sweep", "--workers=0", "--out=x.csv"], ["report", "--trains=x.csv"]]
)
def test_a_train_that_was_left_out_of_a_source_is_told_of(cli, args):
    net = CASES.parents[1] / "readers/cases/sumo-refid/n.net.xml"
    Path("r.xml").write_text(
        '<routes><vType id="t" vClass="rail" length="9000"/>'
        '<trip id="v" type="t" depart="0" from="a" to="c"/></routes>'
    )
    layout = f"[layout]\nfile = '{net}'\nroutes = ['r.xml']\n"
    Path("a.toml").write_text(f'{layout}[[expect]]\nnever = "deadlock"')
    status, _, err = cli(*args, "a.toml")
    assert status == 0
    assert "warning: left out: trains that are too long for their route (1)" in err


def test_a_disruption_that_never_begins_fails_a_test_however_it_was_asked_for():
    table = '{ kind = "signal_failure", start = "3 d" }'
    added = f'[[command]]\ntime = 5\ndo = "addDisruption"\nargs = [{table}]'
    for scenario in (f"disruption = [{table}]\n{LINE}", f"until = 50\n{LINE}{added}"):
        assert broken_rules(scenario) == ["every disruption begins before the end"]


def test_a_test_warns_of_stranded_people(cli):
    more = '[[station]]\nid = "Back"\nplatforms = [[500, 0]]\n'
    more += '[[person]]\nid = "p"\nat = "Mill"\nto = "Back"\n'
    Path("a.toml").write_text(f"{LINE}{more}[[expect]]\n{ENTERS}")
    status, _, err = cli("test", "a.toml")
    assert (status, err) == (0, "warning: 1 person has no way to go on\n")
