"""The Gymnasium environments."""

import copy
import pickle
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pytest import approx

from fishplate.client import BadArgument, FishplateError
from fishplate.lab import observe
from fishplate.lab.gym import DispatchingEnv, DrivingEnv
from fishplate.scenarios import ScenarioError, load, loads
from support import small_railway
from support.lab import LINE, command
from support.processes import finished

NAMES = ["fishplate/Driving-v0", "fishplate/Dispatching-v0"]


def episode(env, action, **reset):
    """The observations, the total reward, and whether it terminated."""
    observations, total = [env.reset(**reset)[0]], 0.0
    while True:
        observation, reward, terminated, truncated, _ = env.step(action)
        observations.append(observation)
        total += reward
        if terminated or truncated:
            return np.array(observations), total, terminated


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_it_passes_gymnasiums_checks(name):
    check_env(gymnasium.make(name).unwrapped)


@pytest.mark.parametrize("name", NAMES)
def test_it_can_be_vectorised(name):
    envs = gymnasium.make_vec(name, 2, episode_seconds=30)
    envs.reset(seed=0)
    for _ in range(20):
        assert envs.step(envs.action_space.sample())[0] in envs.observation_space


def test_full_power_earns_the_distance_less_the_shortest_time():
    env = DrivingEnv(loads(LINE), "b", step_seconds=4, time_cost=0.01)
    observations, total, terminated = episode(env, [1.0])
    assert (total, terminated) == (approx(4 - 0.01 * 270), True)
    assert observations[1][:4] == approx([4, 20, 0, 1000 - 8])


def test_a_train_that_never_moves_is_truncated():
    _, total, terminated = episode(DrivingEnv(loads(LINE), episode_seconds=99), [-1.0])
    assert (total, terminated) == (approx(-0.005 * 99), False)


def test_energy_is_charged_as_the_results_count_it():
    env = DrivingEnv(time_cost=0, energy_cost=1)
    _, total, _ = episode(env, [1.0], options={"world_seed": 5})
    train = next(iter(observe("late_running", seed=5).trains))
    assert total == approx(train["distance"] / 1000 - train["traction_kwh"], rel=1e-3)


def test_a_restored_episode_is_the_same_and_is_not_simulated_again(monkeypatch):
    env = DrivingEnv(train="local.3")
    first, other = (episode(env, [0.6], seed=seed)[0] for seed in (1, 2))
    monkeypatch.delattr(type(env.sim.engine), "reset")
    assert np.array_equal(episode(env, [0.6], seed=1)[0], first)
    assert not np.array_equal(other, first)


def test_dispatching_costs_the_minutes_run_and_the_minutes_late():
    env = DispatchingEnv(loads(LINE), step_seconds=7, delay_cost=3)
    assert episode(env, [0, 0])[1:] == (approx(-(270 + 270 + 3 * 10) / 60), True)


def test_a_held_signal_stops_trains_and_keeping_them_out_is_not_free():
    env = DispatchingEnv(loads(LINE), ["home"], episode_seconds=1200)
    observations, total, terminated = episode(env, [1])
    assert observations[-1][0][:5] == approx([1, 0, 1, 0, 0])
    assert (total, terminated) == (approx(-(1200 + 600) / 60), False)


def test_a_rendering_spells_out_what_a_terminal_would_act_on():
    env = DispatchingEnv(loads(LINE.replace('"a"', '"a\u202e"')), render_mode="ansi")
    env.reset()
    assert "A a\\u202e" in env.render()
    assert "\u202e" not in env.render()


def test_without_its_extra_it_says_what_to_install():
    code = "import sys; sys.modules['gymnasium'] = None; import fishplate.lab.gym"
    done = finished([sys.executable, "-c", code])
    assert done.stderr.endswith('pip install ".[gym]"\n')


def test_mistakes_are_named():
    with pytest.raises(ScenarioError, match="unknown train 'c'"):
        DrivingEnv(loads(LINE), "c")
    with pytest.raises(FishplateError, match="hone"):
        DispatchingEnv(loads(LINE), ["hone"])
    with pytest.raises(FishplateError, match="b has not entered"):
        DrivingEnv(loads(LINE + command(0, "setSpeed", "a", 0)), "b").reset()
    for env, action in ((DrivingEnv(), [np.nan]), (DispatchingEnv(), [0, 2])):
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(action)
        env.reset()
        with pytest.raises(BadArgument, match="an action is"):
            env.step(action)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_as_the_original_does_and_apart_from_it(name, clone):
    def rest(env):
        steps = [env.step(action)]
        while not any(steps[-1][2:4]):
            steps.append(env.step(action))
        return [(step[0].tolist(), *step[1:]) for step in steps], env.reset()[1]

    env = clone(gymnasium.make(name))
    action = [1.0] if "Driving" in name else [0, 0]
    env.reset(seed=3)
    for _ in range(130):
        env.step(action)
    twin = clone(env)
    assert twin.unwrapped.sim.get_time() == env.unwrapped.sim.get_time()
    assert rest(twin) == rest(env)


def test_a_train_that_is_capped_at_0_has_a_top_speed_of_0():
    env = DispatchingEnv(loads(LINE + command(5, "setMaxSpeed", "a", 0)), ["home"])
    assert env.reset()[0][0][5] == 150
    assert env.step([0])[0][0][5] == 0


@pytest.mark.parametrize(
    ("changes", "worlds"),
    [
        ({}, 1),
        ({"disruption": [{"kind": "breakdown", "train": "goods", "seconds": 60}]}, 1),
        ({"train.goods.dwell_delay": {"distribution": "uniform", "max": 60}}, 5),
        ({"train.goods.performance": {"distribution": "uniform", "min": 0.8, "max": 1}}, 5),
        ({"disruption": [{"kind": "breakdown", "seconds": 60}]}, 5),
        ({"disruption": [{"kind": "breakdown", "train": "goods", "seconds": 60, "rate": 2}]}, 5),
    ],
)
def test_episodes_are_drawn_from_many_worlds_if_anything_is_left_to_chance(
    tmp_path, changes, worlds
):
    (tmp_path / "line.toml").write_text(small_railway.LINE)
    env = DrivingEnv(load(tmp_path / "line.toml", changes), "goods")
    assert len({env.reset(seed=seed)[1]["world_seed"] for seed in range(5)}) == worlds
