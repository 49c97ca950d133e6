"""``fishplate test``: finding scenarios, the exit status, and JUnit XML."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.lab import LINE

PASSING = LINE + '[[expect]]\nnever = "halt"\n'
FAILING = PASSING + '[[expect]]\nname = "<none> & \\u001b[2J"\nnever = "leave"\n'
WRONG = LINE + '[[expect]]\nnever = "halt"\ntrain = "c"\n'


def write(**files):
    for name, text in files.items():
        path = Path(f"{name.replace('__', '/')}.toml")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


@pytest.mark.parametrize(
    ("files", "status", "said"),
    [
        ({"a": PASSING, "deep__down__b": PASSING}, 0, "2 met, 0 not met"),
        ({"a": PASSING, "b": LINE, "pyproject": "[project]\n"}, 0, "b.toml: no expectations"),
        ({"a": PASSING, ".venv__b": FAILING, "lib__site-packages__c": WRONG}, 0, "1 met"),
        ({"a": FAILING, "b": PASSING}, 1, "2 met, 1 not met"),
        ({"a": FAILING, "b": WRONG}, 2, f"b.toml:{WRONG.count(chr(10))}:1: expect[0].train"),
        ({"a": PASSING, "b": "[[train"}, 2, "not valid TOML"),
        ({"a": PASSING, "b": PASSING.replace("[[expect]]", "[[expects]]")}, 2, "'expect'?"),
        ({"a": PASSING + '[[command]]\ntime = 1\ndo = "fly"\n'}, 2, "command[0]"),
        ({"a": LINE}, 2, "there is no [[expect]] table in ."),
        ({}, 2, "there is no [[expect]] table in ."),
    ],
)
def test_exit_status(cli, files, status, said):
    write(**files)
    code, out, err = cli("test", ".")
    assert code == status
    assert said in out + err
    assert "\x1b" not in out


def test_names_files_and_folders_are_each_run_once(cli):
    write(a=PASSING)
    status, out, _ = cli("test", "a.toml", ".", "passing_loop")
    assert (status, out.count("ok  ")) == (0, 2)
    assert cli("test", "a.toml", "missing.toml")[0] == 2


def test_check_finds_a_wrong_expectation_too(cli):
    write(a=FAILING, b=WRONG)
    assert cli("check", "a.toml")[0] == 0
    status, _, err = cli("check", "b.toml")
    assert (status, "expect[0].train: unknown train 'c'" in err) == (2, True)


def test_junit_has_a_case_for_each_expectation(cli):
    write(a=FAILING, b=WRONG, c=LINE)
    cli("test", ".", "--junit", "out.xml")
    root = ElementTree.parse("out.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("4111")
    cases = [(case.get("classname"), [c.tag for c in case]) for case in root.iter("testcase")]
    assert cases == [
        ("a.toml", []),
        ("a.toml", ["failure"]),
        ("b.toml", ["error"]),
        ("c.toml", ["skipped"]),
    ]
    assert root[0][1].get("name") == "<none> & \\x1b[2J"
    assert "explain:" in root[0][1][0].text


def test_junit_replaces_only_an_earlier_report(cli):
    write(a=PASSING)
    assert [cli("test", "a.toml", "--junit", "out.xml")[0] for _ in range(2)] == [0, 0]
    assert cli("test", "passing_loop", "--junit", "a.toml")[0] == 2
    assert Path("a.toml").read_text() == PASSING
