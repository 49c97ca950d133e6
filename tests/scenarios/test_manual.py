"""The examples on the pages about scenarios, drawings and traction."""

import re
import shlex

import pytest

from fishplate.lab import embed
from fishplate.scenarios import ScenarioError, bundled, loads
from fishplate.scenarios.building.bundled_stock import BUNDLED_STOCK
from fishplate.scenarios.files import EXAMPLES
from fishplate.scenarios.toml.schema.common import Table
from fishplate.scenarios.units import Force, Length, Mass, Power, Speed
from support.manual import blocks, follow
from support.needs import ROOT

SCENARIOS, DRAWINGS, TRACTION = "docs/scenarios.md", "docs/drawings.md", "docs/traction.md"
TIMETABLES = "docs/timetables.md"


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_drawings_are_what_the_page_says():
    switch, slip, diamond, bridge = (
        loads(f"[layout]\ndrawing = '''\n{text}'''") for text in blocks(DRAWINGS, "drawing")
    )
    assert [each.at for each in switch.network.switches.values()] == [(3, 2)]
    assert [each.at for each in slip.network.switches.values()] == [(3, 2), (3, 2)]
    assert (len(diamond.layout.diamonds), diamond.layout.junctions) == (1, ())
    assert (len(bridge.layout.tracks), bridge.layout.diamonds) == (2, ())
    with embed(loads(blocks(DRAWINGS, "toml")[0])) as sim:
        assert sorted(each["at"] for each in sim.get_network()["switches"]) == [[7, 3], [26, 3]]
        sim.step(600)
        assert list(sim.get_position("goods")) == [20, 1]


def test_the_train_on_the_bank_balances_at_10_2():
    with embed(loads(blocks(TRACTION, "toml")[0])) as sim:
        sim.step(1000)
        assert sim.get_speed("ore") == pytest.approx(10.2, abs=0.01)
        assert sim.get_train("ore")["balancing_speed"] == pytest.approx(10.2, abs=0.01)


def test_the_examples_on_traction(tmp_path, cli):
    follow(TRACTION, tmp_path)
    assert (tmp_path / "speed.png").read_bytes().startswith(b"\x89PNG")
    assert cli(*shlex.split(*blocks(TRACTION, "sh"))[1:])[0] == 2  # the plot is in the way


def test_the_error_is_a_real_one():
    text = (EXAMPLES / "goods.toml").read_text("utf-8").replace("max_speed", "max_sped")
    with pytest.raises(ScenarioError) as refusal:
        loads(text, "goods.toml")
    assert f"{refusal.value}\n" == blocks(SCENARIOS, "text")[0]


def test_every_key_is_in_the_manual():
    pages = (
        SCENARIOS,
        TRACTION,
        TIMETABLES,
        "docs/real-railways.md",
        "docs/people.md",
        "docs/auto-drive.md",
    )
    words, tables = set(re.findall(r"\w+", "".join(map(page, pages)))), [Table]
    for table in tables:
        assert set(table.__struct_encode_fields__) <= words
        tables += table.__subclasses__()
    assert len(tables) > 25


def test_the_bundled_scenarios_and_stock_are_as_listed():
    listed = page(SCENARIOS).partition("| Name | Shows |")[2].partition("\n\n")[0]
    assert sorted(re.findall(r"`(\w+)`", listed)) == bundled()
    for name, (vehicle,) in BUNDLED_STOCK.items():
        row = re.search(rf"^\| `{name}` \|(.*)\|$", page(TRACTION), re.MULTILINE)[1].split("|")
        kinds = (Mass, Length, Power, Force, Speed)
        assert [
            kind.parse(cell) if cell.strip() else None
            for kind, cell in zip(kinds, row, strict=True)
        ] == pytest.approx(
            [
                vehicle.mass,
                vehicle.length,
                vehicle.power,
                vehicle.tractive_effort,
                vehicle.max_speed,
            ]
        )
