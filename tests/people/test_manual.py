"""The examples of docs/people.md, and the bundled scenario."""

import tomllib

import pytest

from fishplate.engine import run
from fishplate.lab import embed
from fishplate.scenarios import ScenarioError, load, loads
from support.events import pick, times
from support.manual import blocks
from support.people import events_of

EXAMPLE, PYPROJECT = blocks("docs/people.md", "toml")
HASTY = f'{EXAMPLE}\n[people]\nmodel = "hasty"\n'


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """The manual's model, installed as pip would leave it."""
    (tmp_path / "hasty.py").write_text(*blocks("docs/people.md", "python"), encoding="utf-8")
    ((group, points),) = tomllib.loads(PYPROJECT)["project"]["entry-points"].items()
    info = tmp_path / "hasty-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: hasty\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[{group}]\nhasty = {points['hasty']}\n")
    monkeypatch.syspath_prepend(tmp_path)


def test_everyone_in_the_example_arrives():
    with embed(loads(EXAMPLE)) as sim:
        summary, ended = run(sim.engine)
        assert [crossing["id"] for crossing in sim.get_network()["crossings"]] == ["lane"]
    assert (ended, summary["people"]["arrived"]) == ("finished", 61)


def test_a_model_that_is_not_installed_is_refused():
    with pytest.raises(ScenarioError, match="hasty"):
        loads(HASTY)


def test_the_plug_in_is_found_and_used(plug_in):
    usual, hasty = (events_of(loads(text)) for text in (EXAMPLE, HASTY))
    waits = [pick(events, "person_arrive", person="ann")[0]["waited"] for events in (usual, hasty)]
    assert waits[1] - waits[0] == pytest.approx(6 / 1.34 / 2)
    assert len(times(hasty, "person_arrive")) == 61


def test_the_plug_in_survives_a_snapshot(plug_in):
    with embed(loads(HASTY)) as sim:
        sim.step(345)
        assert sim.get_frame(["barriers"])["barriers"]["lane"]
        with embed(sim.save_state()) as twin:
            ours, theirs = (s.step(3000, events=True).events for s in (sim, twin))
    assert pick(ours, "person_arrive")
    assert ours == theirs


def test_the_commuters_all_arrive_but_the_rambler():
    with embed(load("commuters")) as sim:
        events = sim.step(1800, events=True).events
        figures = sim.get_summary()["people"]
    assert (figures["arrived"], figures["under_way"]) == (295, 1)
    assert [event["person"] for event in pick(events, "person_stranded")] == ["rambler"]
    assert len(pick(events, "board", person="docker.0")) == 2
    assert pick(events, "left_behind") and pick(events, "barrier") and pick(events, "couple")
