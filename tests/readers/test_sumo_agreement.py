"""SUMO scenarios, run in both simulators. ``benchmarks/sumo_agreement.py`` runs many more."""

from pathlib import Path

import pytest

from fishplate.cli.shared.traci.opening import Request, opening
from fishplate.scenarios import dumps, load, loads
from support.sumo_runs import in_fishplate, in_sumo, worst_error
from support.sumo_scenarios import write_scenario

CASES = Path(__file__).with_name("cases")
RUNS = sorted(config.parent.name for config in CASES.glob("sumo-*/x.sumocfg"))


@pytest.mark.parametrize("seed", range(10))
def test_a_generated_scenario_agrees_on_route_and_to_two_per_cent_in_time(tmp_path, seed):
    config = write_scenario(tmp_path, seed)
    assert worst_error(in_sumo(config, tmp_path), in_fishplate(config)) < 0.02


@pytest.mark.parametrize("case", RUNS)
def test_a_case_that_was_once_misread(tmp_path, case):
    config = CASES / case / "x.sumocfg"
    assert worst_error(in_sumo(config, tmp_path), in_fishplate(config)) < 0.02
    assert loads(dumps(load(config))).trains == load(config).trains


def test_each_class_and_train_type_has_sumos_length_speed_and_capacity():
    folder = CASES / "sumo-capacity"
    request = Request([str(folder / "line.net.xml")], routes=str(folder / "d.rou.xml"))
    types = {name: kind.keys for name, kind in opening(request).source.types.items()}
    assert {
        n: (t["length"], round(t["max_speed"] * 3.6), t["capacity"]) for n, t in types.items()
    } == {
        "DEFAULT_RAILTYPE": (135, 160, 434),
        "rail": (135, 160, 434),
        "rail_electric": (200, 220, 425),
        "rail_fast": (200, 330, 425),
        "rail_urban": (109.5, 100, 300),
        "subway": (109.5, 100, 300),
        "tram": (22, 80, 120),
        "ICE3": (200, 300, 434),
        "Freight": (512, 120, 434),
        "RB425": (67.5, 160, 434),
    }
