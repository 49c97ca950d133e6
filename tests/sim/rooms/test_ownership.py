"""Each piece of state is written by one module. This reads the source, and runs none of it."""

import ast
from collections import defaultdict

import pytest

from support.needs import ROOT

SIM = ROOT / "server/fishplate/sim"
OWNERS = {
    "train/train.py": "formation splits",
    "train/path.py": "elements ends granted profile chosen",
    "train/trajectory.py": "segment chain skipped moving stalled envelope zone_end stop_curve"
    " ask_curve ask_at steerable_to traction_energy braking_energy",
    "train/controls.py": "target throttle easing speed_cap priority auto_drive auto_switch",
    "train/duty.py": "itinerary yard_work hold wants_to_move ready_ns next_start delay_s station",
    "train/timer.py": "due_ns marks next_mark",
    "train/waiting.py": "refusal asleep",
    "train/fleet.py": "entering edition next_number has_priorities",
    "interlocking/locks.py": "holder clear_at shared",
    "interlocking/settings.py": "lies manual red_ranges closed",
    "interlocking/waits.py": "for_section for_train",
    "interlocking/crossings.py": "closed_for",
    "diagnosis/deadlocks.py": "cycles",
    "core/clock.py": "agenda",
}
CALLERS = {
    "locks": ("interlocking/authority.py", "lock share shorten forget"),
    "settings": (
        "interlocking/authority.py interlocking/interlocking.py",
        "throw set_manual hold set_red_range close reopen",
    ),
    "path": ("interlocking/authority.py", "grant retract restart"),
}
MUTATORS = {"append", "extend", "insert", "pop", "remove", "clear", "update", "setdefault", "add"}


def written(node):
    """The attribute that an expression changes, if it is assigned to or mutated."""
    if isinstance(node, ast.Call) and getattr(node.func, "attr", None) in MUTATORS:
        node = node.func.value
    elif not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
        return None
    while isinstance(node, ast.Subscript):
        node = node.value
    return node if isinstance(node, ast.Attribute) else None


def nodes():
    for path in SIM.rglob("*.py"):
        name = path.relative_to(SIM).as_posix()
        yield from ((name, node) for node in ast.walk(ast.parse(path.read_text("utf-8"))))


@pytest.fixture(scope="module")
def writers():
    """By attribute, the modules that write it on their own objects, and those on others'."""
    own, foreign = defaultdict(set), defaultdict(set)
    for name, node in nodes():
        if target := written(node):
            (own if getattr(target.value, "id", "") == "self" else foreign)[target.attr].add(name)
    return own, foreign


@pytest.mark.parametrize("owner", OWNERS)
def test_nobody_else_writes_a_modules_state(owner, writers):
    own, foreign = writers
    for field in OWNERS[owner].split():
        assert owner in own[field] | foreign[field], f"{owner} no longer has {field}"
        assert foreign[field] <= {owner}, f"{field} is written outside {owner}"


@pytest.mark.parametrize("part", CALLERS)
def test_only_the_interlocking_changes_locks_switches_and_authority(part):
    caller, methods = CALLERS[part]
    found = {
        name
        for name, node in nodes()
        if isinstance(node, ast.Call) and getattr(node.func, "attr", None) in methods.split()
        if ast.unparse(node.func.value).endswith(part)
    }
    assert found == set(caller.split())
