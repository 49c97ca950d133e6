"""The PettingZoo environment."""

import copy
import pickle
import random
import sys
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from pettingzoo.test import parallel_api_test, parallel_seed_test
from pytest import approx

from benchmarks.workloads import drive, on, table
from fishplate.client import BadArgument
from fishplate.lab import embed
from fishplate.lab.gym import parallel_env
from fishplate.scenarios import generate, loads
from support import needs
from support.lines import LEAVE
from support.manual import blocks
from support.model_railways import homes
from support.orders import assert_orders_have_no_cycle
from support.processes import succeed
from support.timetables import random_timetable

WAIT, GO, OTHER_TRACK = range(3)


def track(name, *points):
    return table("track", id=name, points=list(points), one_way=True, speed_limit=20)


def train(name, start, offset, *program, **keys):
    keys = {"length": 100, "accel": 0.5, **keys}
    return table("train", id=name, at=on(start, offset), program=[*program, LEAVE], **keys)


TO_THE_END = drive(on("joint", 8000))
MERGE = loads(
    "[layout]\nblock_length = 0\n"
    + track("main", [0, 0], [4000, 0])
    + track("branch", [0, -900], [4000, 0])
    + track("joint", [4000, 0], [12000, 0])
    + train("slow", "branch", 2500, TO_THE_END, max_speed=10)
    + train("fast", "main", 200, TO_THE_END, depart=1)
)
"""The slow train is booked first, on to one long block."""


def play(env, policy, seed=0):
    """The score of each train, what each was asked, and the last infos."""
    seen, infos = env.reset(seed)
    scores, asked = dict.fromkeys(env.agents, 0.0), []
    while env.agents:
        now = [name for name in env.agents if infos[name]["asked"]]
        asked += [(name, infos[name], seen[name]) for name in now]
        seen, rewards, _, _, infos = env.step({name: policy(seen[name]) for name in now})
        assert all(env.observation_space(name).contains(seen[name]) for name in now)
        for name, reward in rewards.items():
            scores[name] += reward
    return scores, asked, infos


def at_random(seed):
    chance = random.Random(seed)
    return lambda seen: chance.choice(seen["action_mask"].nonzero()[0].tolist())


@pytest.mark.parametrize("scenario", [(), ("passing_loop",), (generate(12, seed=2),)])
def test_it_passes_pettingzoos_checks(scenario):
    parallel_api_test(parallel_env(*scenario, episode_seconds=7200), num_cycles=200)
    parallel_seed_test(lambda: parallel_env(*scenario, episode_seconds=7200))


def test_the_manuals_script_learns_to_beat_random_play(tmp_path):
    output = succeed([sys.executable, "-c", blocks("docs/pettingzoo.md", "python")[0]], tmp_path)
    scores, shown = (
        [int(line.split()[-1]) for line in text.splitlines()]
        for text in (output, blocks("docs/pettingzoo.md", "text")[0])
    )
    assert scores == approx(shown, abs=4)
    assert scores[1] > scores[0] + 8


def test_only_the_train_that_would_wait_is_asked_and_sees_its_rival():
    env = parallel_env(MERGE)
    _, [(name, info, seen)], _ = play(env, lambda _: WAIT)
    row = dict(zip(env.observed, seen["observation"].tolist(), strict=True))
    assert (name, info["rival"], seen["action_mask"].tolist()) == ("fast", "slow", [1, 1, 0])
    assert (row["asked"], row["rival_max_speed"], row["rival_length"]) == (1, 10, 100)
    assert (row["speed"], row["rival_speed"], info["time"]) == (20, 10, 60)
    assert row["time_to_wait"] == approx((3800 - 400 - 400) / 20 + 41 - 60, abs=3)
    assert (row["waits"], row["rival_waited_for"], row["passes"]) == (1, 1, 1)
    assert row["to_go"] == row["rival_to_go"] == approx(8000, abs=50)
    assert row["wait"] == row["seconds_waiting"] == row["rival_seconds_waited_for"] > 700


def test_the_rewards_are_the_minutes_that_each_train_takes():
    env = parallel_env(MERGE)
    waiting, going = (play(env, lambda _, action=action: action)[0] for action in (WAIT, GO))
    assert waiting["slow"] == approx(-((1600 + 8000) / 10 + 20) / 60)
    assert going["fast"] == approx(-((3800 + 8000) / 20 + 40) / 60)
    assert going["slow"] < waiting["slow"] and sum(going.values()) > sum(waiting.values())
    assert env.baseline(0) == approx(sum(going.values()))
    assert env.baseline(0, "timetable") == approx(sum(waiting.values()))


def test_lateness_costs_extra():
    scenario = loads(
        track("a", [0, 0], [2200, 0]) + train("t", "a", 200, drive(on("a", 2200), due=80))
    )
    scores, asked, _ = play(parallel_env(scenario, delay_cost=3), None)
    assert (scores, asked) == ({"t": approx(-(140 + 3 * 60) / 60)}, [])


def test_a_train_takes_the_other_track_round_one_that_stands():
    scenario = loads(
        "[layout]\nblock_length = 0\n"
        + track("in", [0, 0], [4000, 0])
        + track("platform", [4000, 0], [5000, 0])
        + track("loop", [4000, 0], [4400, 90], [4600, 90], [5000, 0]).replace("= 20", "= 2")
        + track("out", [5000, 0], [7000, 0])
        + train("a", "platform", 600, {"do": "wait", "seconds": 300}, drive(on("out", 2000)))
        + train("b", "in", 200, drive(on("out", 2000)), depart=1)
    )
    env = parallel_env(scenario)
    waiting, [(name, _, seen), *_], _ = play(env, lambda _: WAIT)
    assert (name, seen["action_mask"].tolist()) == ("b", [1, 0, 1])
    assert seen["observation"][env.observed.index("detour")] == approx(20)
    diverted = play(env, lambda seen: OTHER_TRACK * int(seen["action_mask"][2]))[0]
    assert waiting["b"] > diverted["b"] and diverted["b"] < -1020 / 2 / 60


@pytest.mark.parametrize("seed", [1, 6])
def test_random_play_within_the_mask_gets_every_train_through_a_crowded_network(seed):
    env = parallel_env(needs.shared("traffic/flatland-50.toml"))
    scores, asked, infos = play(env, at_random(seed), seed)
    masks = np.array([seen["action_mask"] for _, _, seen in asked])
    assert (masks.sum(0) > 10).all() and (masks.sum(1) > 1).all()
    assert (next(iter(infos.values()))["unmet"], env.sim.get_summary()["left"]) == ([], 50)
    assert sum(scores.values()) < env.baseline(seed)


def play_with_and_without_the_mask(scenario, seed, **options):
    """Any action at all in one world, and in its twin that or else a wait. Counts the outcomes."""
    masked, free = (parallel_env(scenario, mask=mask, **options) for mask in (True, False))
    (seen, infos), _ = masked.reset(seed), free.reset(seed)
    chance, outcomes = random.Random(seed), Counter()
    while masked.agents:
        tried = {name: chance.randrange(3) for name in masked.agents if infos[name]["asked"]}
        allowed = {name: a for name, a in tried.items() if seen[name]["action_mask"][a]}
        outcomes.update((action, name in allowed) for name, action in tried.items())
        if chance.random() < 0.05:
            free = pickle.loads(pickle.dumps(free))
        (seen, rewards, *_, infos), twin = masked.step(allowed), free.step(tried)
        assert not any("refused" in info for info in infos.values())
        assert {name for name in twin[4] if "refused" in twin[4][name]} == tried.keys() - allowed
        assert rewards == twin[1]
        rail = masked.sim.engine.world.rail
        assert_orders_have_no_cycle(rail)
        timed = rail.dispatcher.control.trial().schedule
        for section in list(rail.dispatcher.schedule.sections):
            for one, other in pairwise(timed.sections[section]):
                assert one.train == other.train or one.end < other.start + 0.1
    return outcomes, masked.sim.get_summary()


def test_the_mask_allows_exactly_the_actions_that_are_carried_out_and_none_deadlocks():
    scenarios = [generate(30, 4, seed, breakdowns=0.5) for seed in range(3)]
    scenarios += [random_timetable(seed, 8, 900, timed=False) for seed in range(6)]
    outcomes = Counter()
    for seed, scenario in enumerate(scenarios):
        counts, summary = play_with_and_without_the_mask(scenario, seed)
        assert (summary["running"], summary["to_enter"]) == (0, 0)
        outcomes += counts
    assert all(outcomes[a, allowed] for a in (GO, OTHER_TRACK) for allowed in (True, False))


def test_trains_that_never_finish_keep_running_under_random_play():
    options = {"episode_seconds": 600, "least_wait": 3, "look_seconds": 10}
    outcomes, summary = play_with_and_without_the_mask(loads(homes(11)), 11, **options)
    assert outcomes[GO, True] and not summary["deadlocks"]


def test_the_mask_is_exact_when_many_trains_are_asked_at_once():
    outcomes, summary = play_with_and_without_the_mask(needs.shared("traffic/flatland-50.toml"), 3)
    assert summary["left"] == 50 and len(outcomes) == 5


def test_a_choice_is_proved_again_if_the_world_has_been_changed_since_it_was_offered():
    env = parallel_env(MERGE)
    env.reset(0)
    assert env.step({})[0]["fast"]["action_mask"][GO]
    env.sim.step(110)
    assert "cannot go before slow" in env.step({"fast": GO})[4]["fast"]["refused"]


def test_without_the_mask_what_cannot_be_done_is_refused():
    env = parallel_env(MERGE, mask=False)
    env.reset(0)
    seen, *_ = env.step({})
    assert (seen["fast"]["action_mask"].tolist(), env.state().shape) == ([1, 1, 1], (2, 35))
    assert "there is no other track" in env.step({"fast": OTHER_TRACK})[4]["fast"]["refused"]


def test_without_chance_every_episode_starts_as_a_new_world_with_its_seed_would():
    env = parallel_env(MERGE, rule=MERGE.dispatching)
    play(env, lambda _: GO)
    env.reset(7)
    assert env.sim.engine.world.save() == embed(MERGE, seed=7).engine.world.save()


def test_a_train_that_is_removed_between_steps_is_done():
    env = parallel_env(MERGE)
    env.reset(0)
    env.step({})
    env.sim.remove_train("slow")
    _, rewards, terminated, _, _ = env.step({})
    assert (rewards["slow"], terminated) == (0, {"slow": True, "fast": True})


def test_an_episode_that_is_cut_short_is_truncated():
    env = parallel_env(MERGE, episode_seconds=30)
    env.reset(0)
    _, rewards, terminated, truncated, _ = env.step({})
    assert rewards == approx({"slow": -0.5, "fast": -29 / 60})
    assert (any(terminated.values()), all(truncated.values()), env.agents) == (False, True, [])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_apart_from_the_original(clone):
    env = parallel_env(MERGE)
    env.reset(0)
    env.step({})
    same, other = clone(env), clone(env)
    rewards = [each.step({"fast": action})[1] for each, action in ((other, 0), (same, 1), (env, 1))]
    assert rewards[0] != rewards[1] == rewards[2]


def test_mistakes_are_named():
    env = parallel_env(MERGE)
    with pytest.raises(ResetNeeded):
        env.step({})
    env.reset(0)
    env.step({})
    with pytest.raises(BadArgument, match="fast has 3"):
        env.step({"fast": 3})
    assert env.sim.get_time() == 60
    with pytest.raises(BadArgument, match="not 'fastest'"):
        parallel_env(rule="fastest")
    with pytest.raises(BadArgument, match="from 1 to 100,000 trains"):
        parallel_env(loads(track("a", [0, 0], [900, 0])))
