"""Force-based trains through the engine, against published times and a fine integration."""

import json
import math
import random
from bisect import bisect_right

import numpy as np
import pytest
from msgspec.structs import replace

from fishplate.engine import Engine, run
from fishplate.lab import embed
from fishplate.lab.runtime import fastest_run, running_time
from fishplate.scenarios import ScenarioError, loads
from fishplate.scenarios.model import Vehicle
from fishplate.track import Track, Zone
from support.needs import shared

G = 9.80665
STEP_M = 0.5


@pytest.mark.parametrize("case", range(12))
def test_the_published_running_times(case):
    folder = shared("data/trainruns")
    expected = json.loads((folder / "expected.json").read_text())[case]
    result = running_time(folder / expected["train"], folder / expected["path"])
    assert result.seconds == pytest.approx(expected["seconds"], rel=0.007)


def random_train(chance):
    effort = chance.uniform(150e3, 350e3)
    engine = Vehicle(
        "engine",
        20.0,
        powered=True,
        mass=chance.uniform(70e3, 130e3),
        adhesive_ratio=chance.uniform(0.7, 1),
        sanding=chance.choice([1.0, 1.3]),
        resistance=(1500.0, 15.0, chance.uniform(2, 8)),
        brake=chance.uniform(0.4, 0.9),
        rotating_mass=1.1,
        max_speed=chance.uniform(20, 50),
        **chance.choice(
            [
                {"power": chance.uniform(1e6, 6e6), "tractive_effort": effort},
                {"power": chance.uniform(1e6, 6e6)},
                {"tractive_effort": effort / 2},
                {"effort_curve": ((0, effort), (5, effort), (15, effort / 2), (40, effort / 6))},
            ]
        ),
    )
    wagon = Vehicle(
        "wagon",
        18.0,
        mass=chance.uniform(20e3, 50e3),
        resistance=(500.0, 6.0, 1.0),
        brake=chance.choice([None, 0.4]),
        rotating_mass=1.04,
    )
    return (engine,) * chance.randint(1, 2) + (wagon,) * chance.randint(0, 8)


def random_line(chance):
    zones, end = [], 0.0
    for _ in range(chance.randint(3, 9)):
        end += chance.randint(100, 2500)
        limit = chance.choice([12.0, 22.0, 33.0, 45.0, 45.0])
        zones.append(
            Zone(end, limit, limit, chance.uniform(-0.02, 0.012), chance.choice([None, 0.2]))
        )
    return Track("line", ((0.0, 0.0), (end, 0.0)), end, tuple(zones))


def integrated(vehicles, line):
    """Positions, speeds, seconds and joules of the fastest run, from the manual's formulas."""
    mass = sum(v.mass for v in vehicles)
    inertia = sum(v.mass * v.rotating_mass for v in vehicles)
    length = sum(v.length for v in vehicles)
    braked = [v for v in vehicles if v.brake]
    brake = sum(v.brake * v.mass for v in braked) / sum(v.mass for v in braked)
    a, b, c = np.sum([v.resistance for v in vehicles], axis=0).tolist()
    engine, engines = vehicles[0], sum(v.powered for v in vehicles)
    curve = np.transpose(engine.effort_curve)

    def against(speed, zone):
        return a + b * speed + c * speed**2 + mass * G * math.sin(math.atan(zone.gradient))

    def pulled(energy, zone):
        speed = math.sqrt(2 * energy)
        limits = [engine.tractive_effort] if engine.tractive_effort else []
        limits += [float(np.interp(speed, *curve))] if engine.effort_curve else []
        if zone.adhesion or not limits:
            weight = engine.adhesive_ratio * engine.mass * G * math.cos(math.atan(zone.gradient))
            limits.append((zone.adhesion or 0.3) * engine.sanding * weight)
        limits += [engine.power / speed] if engine.power and speed else []
        return (engines * min(limits) - against(speed, zone)) / inertia

    ends = [zone.end for zone in line.zones]
    middles = np.arange(STEP_M / 2, line.length, STEP_M).tolist()
    under = [
        line.zones[bisect_right(ends, s - length) : bisect_right(ends, s) + 1] for s in middles
    ]
    ceiling = [0.0] * (len(middles) + 1)
    for i in reversed(range(len(middles))):
        zone = under[i][-1]
        top = min(engine.max_speed, *(each.speed_limit for each in under[i])) ** 2 / 2
        rate = brake + mass * G * math.sin(math.atan(zone.gradient)) / inertia
        ceiling[i + 1] = min(ceiling[i + 1], top)
        ceiling[i] = min(top, ceiling[i + 1] + rate * STEP_M)
    speeds, energy, seconds, joules = [0.0], 0.0, 0.0, 0.0
    for i, zones in enumerate(under):
        halfway = energy + pulled(energy, zones[-1]) * STEP_M / 2
        after = min(energy + pulled(halfway, zones[-1]) * STEP_M, ceiling[i + 1])
        speeds.append(math.sqrt(2 * after))
        mean = (speeds[-2] + speeds[-1]) / 2
        seconds += STEP_M / mean
        joules += max(inertia * (after - energy) + against(mean, zones[-1]) * STEP_M, 0)
        energy = after
    return np.arange(len(speeds)) * STEP_M, np.array(speeds), seconds, joules


def assert_agrees(vehicles, line):
    positions, speeds, seconds, joules = integrated(vehicles, line)
    result = fastest_run(vehicles, line)
    metres, simulated = np.transpose(result.profile(300))
    assert result.seconds == pytest.approx(seconds, rel=0.001)
    assert np.abs(simulated - np.sqrt(np.interp(metres, positions, speeds**2))).max() < 0.1
    assert result.energy_kwh * 3.6e6 == pytest.approx(joules, rel=0.01)


@pytest.mark.parametrize("seed", range(12))
def test_random_trains_and_profiles_agree_with_a_fine_integration(seed):
    chance = random.Random(seed)
    assert_agrees(random_train(chance), random_line(chance))


@pytest.mark.parametrize("seed", [27, 59, 118])
def test_heavy_trains_that_crawl_agree_too(seed):
    """These seeds give trains that all but stall, where a small error in speed costs most time."""
    chance = random.Random(seed)
    engine, line = random_train(chance)[0], random_line(chance)
    wagon = Vehicle(
        "wagon",
        18.0,
        mass=chance.uniform(50e3, 90e3),
        resistance=(900.0, 6.0, 1.0),
        brake=0.35,
        rotating_mass=1.03,
    )
    vehicles = (engine,) + (wagon,) * chance.randint(8, 25)
    zones = tuple(replace(zone, gradient=chance.uniform(-0.03, 0.022)) for zone in line.zones)
    assert_agrees(vehicles, replace(line, zones=zones))


def railway(stock="", stretch="speed_limit = 20", consist='["engine"]', layout=""):
    """A 100 t engine of 50 kN with no resistance, bound for the end of 10 km at 20 m/s."""
    return loads(f"""
        [layout]
        speed_limit = 20
        {layout}
        [[track]]
        points = [[-100, 0], [10000, 0]]
        [[stretch]]
        from = [5000, 0]
        to = [10000, 0]
        {stretch}
        [stock.engine]
        mass = "100 t"
        tractive_effort = "50 kN"
        {stock}
        [[train]]
        id = "t"
        at = [0, 0]
        consist = {consist}
        program = [{{ do = "drive", to = [10000, 0] }}]
    """)


def events_of(scenario):
    engine, events = Engine(scenario), []
    run(engine, on_events=events.extend)
    return engine, {event["kind"]: event for event in events}


def test_a_train_stalls_where_its_momentum_runs_out_and_says_why():
    engine, events = events_of(railway(stretch='gradient = "8 %"'))
    slowing = G * math.sin(math.atan(0.08)) - 0.5
    length = engine.call("getTrain", "t")["length"]
    held = length * 0.5 / (slowing + 0.5)  # it keeps its speed until so much is on the climb
    lost = 200 + slowing * (length + held) / 2
    assert "stall" in events and "arrive" not in events
    assert engine.call("getPosition", "t")[0] == pytest.approx(5000 + lost / slowing, abs=0.5)
    assert "50 kN" in engine.call("explain", "t")["message"].replace(".0 ", " ")
    with pytest.raises(ScenarioError, match="gets only 5,8"):
        fastest_run(engine.scenario.trains[0].vehicles, engine.scenario.layout.tracks[0])


@pytest.mark.parametrize(
    ("stock", "rate"),
    [("", 0.5 - G * math.sin(math.atan(0.03))), ("regulated_brake = true", 0.5)],
)
def test_downhill_a_train_brakes_earlier_unless_its_brake_is_regulated(stock, rate):
    _, events = events_of(railway(stock, 'gradient = "-3 %"'))
    assert events["arrive"]["time"] == pytest.approx(10000 / 20 + 20 / (2 * 0.5) + 20 / (2 * rate))


def test_a_slope_that_the_brakes_cannot_hold_is_never_given():
    engine, events = events_of(railway(stretch='gradient = "-6 %"'))
    assert "arrive" not in events
    assert engine.call("getPosition", "t")[0] <= 5000 + 1e-6
    assert "brakes" in engine.call("explain", "t")["message"]


@pytest.mark.parametrize(("stock", "grip"), [("", 0.03), ("sanding = 1.5", 0.045)])
def test_wet_rail_limits_pulling_and_braking_and_sand_helps_pulling(stock, grip):
    with embed(railway(stock, layout="adhesion = 0.03")) as sim:
        sim.step(10)
        speed = sim.get_speed("t")
        assert speed == pytest.approx(grip * G * 10)
        assert sim.get_braking_distance("t") == pytest.approx(speed**2 / (2 * 0.03 * G))


def test_locomotives_add_up_and_decoupling_changes_the_forces_at_once():
    stock = '[stock.load]\nmass = "200 t"'
    with embed(railway(stock, consist='["2 x engine", "load"]')) as sim:
        sim.set_speed("t", 0)
        sim.decouple("t", 2)
        sim.set_speed("t", None)
        sim.step(10)
        assert sim.get_speed("t") == pytest.approx(100e3 / 200e3 * 10)
    with embed(railway(stock, consist='["2 x engine", "load"]')) as sim:
        sim.step(10)
        assert sim.get_speed("t") == pytest.approx(100e3 / 400e3 * 10)


def test_the_throttle_pulls_coasts_and_brakes():
    with embed(railway("resistance = [2000, 0, 0]")) as sim:
        sim.set_throttle("t", 0.5)
        sim.step(50)
        assert sim.get_speed("t") == pytest.approx(0.23 * 50)
        pulled = sim.get_train("t")["traction_energy"]
        assert pulled == pytest.approx(25e3 * 0.23 * 50**2 / 2)
        sim.set_throttle("t", 0)
        sim.step(100)
        assert sim.get_speed("t") == pytest.approx(11.5 - 0.02 * 100)
        assert sim.get_train("t")["traction_energy"] == pytest.approx(pulled)
        sim.set_throttle("t", -1)
        sim.step(10)
        assert sim.get_speed("t") == pytest.approx(9.5 - 0.5 * 10)


def test_full_throttle_still_keeps_to_the_limit_and_the_stop():
    with embed(railway(stretch="speed_limit = 5")) as sim:
        sim.set_throttle("t", 1)
        sim.step(500)
        assert sim.get_speed("t") == pytest.approx(5)
        sim.step(2000)
        assert (sim.get_speed("t"), sim.get_position("t")[0]) == pytest.approx((0, 10000))


def test_slow_down_takes_the_time_it_is_given():
    with embed(railway()) as sim:
        sim.step(60)
        sim.slow_down("t", 8, 40)
        sim.step(20)
        assert sim.get_speed("t") == pytest.approx(14)
        sim.step(20)
        assert sim.get_speed("t") == pytest.approx(8)


def test_energy_is_conserved_over_a_climb():
    engine, _ = events_of(railway("resistance = [2000, 0, 0]", 'gradient = "1 %"'))
    frame = engine.call("getFrame", ["traction_energy", "braking_energy"])
    lifted = (
        100e3 * G * (5000 - engine.call("getTrain", "t")["length"] / 2) * math.sin(math.atan(0.01))
    )
    net = frame["traction_energy"][0] - frame["braking_energy"][0]
    assert net == pytest.approx(2000 * 10000 + lifted)
    assert frame["braking_energy"][0] > 0
