"""Trains' motion, sampled after a run, against frames that were read during it."""

import numpy as np
import pytest
from pytest import approx

from fishplate.lab.results import observed
from fishplate.lab.results.observing import Wanted
from fishplate.scenarios import bundled, load, loads
from support.lab import LINE, command


def check(scenario, since=None, controller=None):
    results, engine = observed(scenario, Wanted(since, 1.7, motions=True), controller)
    frames = {name: np.array(column) for name, column in results.trajectories.columns.items()}
    rows = {name: frames["train"] == name for name in set(results.trajectories["train"])}
    sampled = engine.motions.sample([(name, frames["time"][own]) for name, own in rows.items()])
    assert sampled
    for own, samples in zip(rows.values(), sampled, strict=True):
        angles = np.radians(frames["heading"][own])
        assert samples.odometer == approx(frames["odometer"][own], abs=1e-4)
        assert samples.speed == approx(frames["speed"][own], abs=1e-6)
        assert approx(np.array([frames["x"][own], frames["y"][own]]), abs=1e-4) == samples.points.T
        assert approx(np.array([np.sin(angles), np.cos(angles)]), abs=1e-3) == samples.headings.T


@pytest.mark.parametrize("since", [None, 100])
@pytest.mark.parametrize("name", bundled())
def test_bundled_scenarios(name, since):
    start = load(name).start
    check(load(name, {"until": start + 1200}), since and start + since)


def test_a_train_that_is_steered_and_moved():
    def steer(sim):
        for speed in 5, 12, 7, 15:
            sim.set_speed("a", speed)
            sim.step(6)

    commands = command(26, "setSpeed", "a", 9) + command(200, "moveToXY", "a", 300, 0)
    check(loads("until = 400\n" + LINE + commands), controller=steer)
