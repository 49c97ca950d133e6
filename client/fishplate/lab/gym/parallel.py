"""PettingZoo's parallel API, with each train as an agent that chooses whether to wait."""

from collections.abc import Mapping
from itertools import islice, takewhile
from typing import Any, get_args

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Dict, Discrete
from msgspec.structs import replace
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from fishplate.engine import Engine, nanoseconds, shortfalls
from fishplate.engine.choices import GO, OTHER_TRACK, WAIT, Choices
from fishplate.engine.timetable import departures
from fishplate.lab.gym import observations
from fishplate.lab.gym.dispatching import JUNCTION
from fishplate.lab.gym.episodes import Copyable, Info, has_chance
from fishplate.lab.output.sketches import Sketcher
from fishplate.lab.worlds.embedding import EmbeddedClient, collecting_seldom
from fishplate.lab.worlds.settings import Source, checked_seed, loaded
from fishplate.protocol.errors import BadArgument
from fishplate.protocol.replies import Event
from fishplate.scenarios.model import DispatchingRule

MOST_AGENTS = 100_000
_BOUNDS = observations.LOW, observations.HIGH
Observations = dict[str, dict[str, NDArray[Any]]]


class TrainsEnv(Copyable, ParallelEnv):  # type: ignore[misc]
    """The dispatcher plans all trains by ``rule``, and each may overturn the waits planned for it.

    A step runs on until some train has such a choice: 0 to wait, 1 to go first, or 2 to take the
    other track. Each minute costs a train 1 from when it is due until it has left, and each minute
    late at a timed stop costs it ``delay_cost``.
    """

    metadata = {"name": "fishplate_trains_v0", "render_modes": ["ansi"]}  # noqa: RUF012
    observed = tuple(observations.OBSERVED)
    """The names of an observation's columns."""

    def __init__(
        self,
        scenario: Source = JUNCTION,
        *,
        rule: DispatchingRule = "timetable",
        mask: bool = True,
        look_seconds: float = 60.0,
        horizon: float = 300.0,
        least_wait: float = 30.0,
        episode_seconds: float = 86_400.0,
        delay_cost: float = 1.0,
        render_mode: str | None = None,
    ) -> None:
        if not (1 <= look_seconds <= horizon <= 1e9 and 0 < episode_seconds <= 1e9):
            raise BadArgument("look_seconds is from 1 to horizon, and no time is above 10⁹ s")
        if rule not in (rules := get_args(DispatchingRule)):
            raise BadArgument(f"the rule is {', '.join(rules[:-1])} or {rules[-1]}, not {rule!r}")
        if render_mode not in (None, "ansi"):
            raise BadArgument(f"the only render mode is 'ansi', not {render_mode!r}")
        self.scenario = replace(loaded(scenario), dispatching=rule)
        self.mask, self.delay_cost, self.render_mode = mask, delay_cost, render_mode
        self._look_seconds, self._horizon, self._least_wait = look_seconds, horizon, least_wait
        until = self.scenario.until
        self._end = min(self.scenario.start + episode_seconds, np.inf if until is None else until)
        due = takewhile(lambda each: each.time < self._end, departures(self.scenario))
        booked = list(islice(due, MOST_AGENTS + 1))
        if not 0 < len(booked) <= MOST_AGENTS:
            raise BadArgument(f"an episode needs from 1 to {MOST_AGENTS:,} trains")
        self.possible_agents = [each.train for each in booked]
        self.agents: list[str] = []
        self._due = np.array([each.time for each in booked])
        self._observer = observations.Observer(self.scenario, booked)
        self._observation_spaces: dict[str, Dict] = {}
        self._action_spaces: dict[str, Discrete[np.int64]] = {}
        low, high = (np.tile(bound, (len(booked), 1)) for bound in _BOUNDS)
        self.state_space = Box(low, high)
        self._chance = np.random.default_rng()
        self.sim = EmbeddedClient(Engine(self.scenario))
        """A client on the episode's world, for observations and rewards of your own."""
        self._engine = self.sim.engine
        self._events: list[Event] = []
        """Those not yet charged for. Commands on ``sim`` may add some between steps."""
        self._engine.listeners.append(self._events.extend)
        self._table: NDArray[np.float32] | None = None
        self._start = None if has_chance(self.scenario) else self._engine.save()
        """If every episode starts alike, how. That saves planning all the trains again."""

    def observation_space(self, agent: str) -> Dict:
        if agent not in self._observation_spaces:
            mask = Box(0, 1, (3,), np.int8)
            self._observation_spaces[agent] = Dict(observation=Box(*_BOUNDS), action_mask=mask)
        return self._observation_spaces[agent]

    def action_space(self, agent: str) -> "Discrete[np.int64]":
        if agent not in self._action_spaces:
            self._action_spaces[agent] = Discrete(3)
        return self._action_spaces[agent]

    @collecting_seldom()
    def reset(
        self, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observations, dict[str, Info]]:
        """Start an episode in the world that has this seed, or else in one that is drawn."""
        if seed is not None:
            self._chance = np.random.default_rng(checked_seed(seed))
        self.world_seed = int(self._chance.integers(2**31)) if seed is None else int(seed)
        if self._start:
            self._engine.loading(self._start, self.world_seed).run()
        else:
            self._engine.reset(self.world_seed)
        self._events.clear()
        self.agents = list(self.possible_agents)
        self._charged_to = self._due.copy()
        """By row, the time up to which a train has paid. It is infinite once it has gone."""
        self._choices = Choices(self._horizon, self._least_wait)
        self._choices.look(self._engine, self._observer.rows)
        return self._observations(), self._infos({})

    @collecting_seldom()
    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], dict[str, Info]]:
        """Carry out the choices of the trains that were asked, and run until any is asked again.

        One that is given no action waits. The actions of the others are not looked at.
        """
        if not self.agents:
            raise ResetNeeded("call reset() before step()")
        chosen = {train: actions.get(train, WAIT) for train in self._choices.asked}
        for train, action in chosen.items():
            if np.ndim(action) or action not in (WAIT, GO, OTHER_TRACK):
                raise BadArgument(f"an action is 0, 1 or 2, and {train} has {action!r:.40}")
        engine, rows, choices = self._engine, self._observer.rows, self._choices
        seconds = np.zeros(len(rows))
        refused = choices.carry_out(engine, {train: int(a) for train, a in chosen.items()})
        while True:
            engine.advance(nanoseconds(min(engine.world.time + self._look_seconds, self._end)))
            self._charge(seconds)
            over = engine.world.time >= self._end - 1e-6 or np.isinf(self._charged_to).all()
            choices.look(engine, () if over else rows)
            if over or choices.asked:
                break
        minutes, gone = (seconds / -60).tolist(), np.isinf(self._charged_to).tolist()
        rewards = {train: minutes[rows[train]] for train in self.agents}
        terminated = {train: gone[rows[train]] for train in self.agents}
        truncated = {train: bool(over) and not terminated[train] for train in self.agents}
        seen, infos = self._observations(), self._infos(refused)
        if over:
            unmet = [each.plain() for each in shortfalls(engine, "until")]
            infos = {train: info | {"unmet": unmet} for train, info in infos.items()}
        self.agents = [] if over else [train for train in self.agents if not terminated[train]]
        return seen, rewards, terminated, truncated, infos

    def state(self) -> NDArray[np.float32]:
        """All the observations as one array, with a row for each of ``possible_agents``."""
        if self._table is None:
            raise ResetNeeded("call reset() before state()")
        return self._table

    def baseline(self, seed: int, rule: DispatchingRule = "least_delay") -> float:
        """The sum of all rewards in the world with a seed, if the dispatcher alone decides."""
        seconds = self._end - self.scenario.start
        env = TrainsEnv(
            self.scenario,
            rule=rule,
            least_wait=np.inf,
            episode_seconds=seconds,
            delay_cost=self.delay_cost,
        )
        env.reset(seed)
        return sum(env.step({})[1].values())

    def render(self) -> str | None:
        """In ``ansi`` mode, a drawing and what ``explain`` says."""
        return "\n".join(Sketcher(self._engine.call).sketch()) if self.render_mode else None

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._engine.listeners.append(self._events.extend)

    def _charge(self, seconds: NDArray[np.float64]) -> None:
        """Add to each train's seconds what it owes for new events, and for the time until now."""
        rows, charged_to = self._observer.rows, self._charged_to
        for event in self._events:
            kind = event["kind"]
            row = rows.get(event.get("other" if kind == "couple" else "train", ""))
            if row is not None and kind in ("leave", "couple"):
                seconds[row] += max(event["time"] - charged_to[row], 0.0)
                charged_to[row] = np.inf
            elif row is not None and kind == "arrive":
                seconds[row] += self.delay_cost * max(event.get("delay", 0.0), 0.0)
        self._events.clear()
        seconds += np.maximum(self._engine.world.time - charged_to, 0.0)
        np.maximum(charged_to, self._engine.world.time, out=charged_to)

    def _observations(self) -> Observations:
        rows = self._observer.rows
        table = self._observer.observe(self._engine, self._choices)
        masks = np.zeros((len(rows), 3), np.int8)
        masks[:, WAIT] = 1
        for train, choice in self._choices.asked.items():
            allowed = choice.passes is not None, choice.detour is not None
            masks[rows[train], GO:] = allowed if self.mask else 1
        self._table = table
        return {
            train: {"observation": table[rows[train]], "action_mask": masks[rows[train]]}
            for train in self.agents
        }

    def _infos(self, refused: Mapping[str, str]) -> dict[str, Info]:
        time = self._engine.world.time
        infos: dict[str, Info] = {train: {"time": time, "asked": False} for train in self.agents}
        for train, choice in self._choices.asked.items():
            infos[train] |= {"asked": True, "rival": choice.rival, "at": choice.at}
        for train, why in refused.items():
            infos[train]["refused"] = why
        return infos
