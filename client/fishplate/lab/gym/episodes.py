"""What the environments share: a world that each episode restores from a snapshot."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, TypeVar

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from fishplate.engine import Engine, nanoseconds, shortfalls
from fishplate.engine.timetable import all_orders
from fishplate.lab.output.sketches import Sketcher
from fishplate.lab.worlds.embedding import EmbeddedClient
from fishplate.lab.worlds.settings import Source, checked_seed, loaded
from fishplate.protocol.errors import BadArgument
from fishplate.protocol.replies import Event
from fishplate.scenarios import Scenario
from fishplate.scenarios.model import Disruption, Spread, Wait

Action = TypeVar("Action")
Observation = NDArray[np.float32]
Info = dict[str, Any]

DEFAULT_SEEDS = 100
KEPT_BYTES = 256 << 20
"""No more snapshots are kept than fit in this."""


class Copyable:
    """An environment that ``copy`` and ``pickle`` work on. They take its world as a snapshot."""

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        del state["sim"], state["scenario"]
        return state | {"_engine": (self._engine.save(events=[]), self._engine.failures)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        snapshot, failures = state["_engine"]
        self._engine: Engine = Engine(snapshot)
        self._engine.failures += failures
        self.sim, self.scenario = EmbeddedClient(self._engine), self._engine.scenario


class RailwayEnv(Copyable, gymnasium.Env[Observation, Action]):
    """Each episode starts from the snapshot for one of ``seeds``, made when first needed."""

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012
    observation_space: "gymnasium.spaces.Box[np.float32]"

    def __init__(
        self,
        scenario: Source,
        seeds: int | Sequence[int] | None,
        step_seconds: float,
        episode_seconds: float,
        render_mode: str | None,
    ) -> None:
        if not 1e-3 <= step_seconds <= episode_seconds <= 1e9:
            raise BadArgument("step_seconds must be from 0.001 to episode_seconds, at most 10⁹")
        if render_mode not in (None, "ansi"):
            raise BadArgument(f"the only render mode is 'ansi', not {render_mode!r}")
        self.scenario = loaded(scenario)
        if seeds is None:
            seeds = DEFAULT_SEEDS if has_chance(self.scenario) else [self.scenario.seed]
        self._seeds = range(seeds) if isinstance(seeds, int) else seeds
        if not len(self._seeds):
            raise BadArgument("an environment needs at least one seed")
        self.step_seconds, self.episode_seconds = step_seconds, episode_seconds
        self.render_mode = render_mode
        self.sim = EmbeddedClient(Engine(self.scenario))
        """A client on the episode's world, for observations and rewards of your own."""
        self._engine = self.sim.engine
        self._snapshots: dict[int, bytes] = {}
        self._room = KEPT_BYTES
        self._end: float | None = None

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """Start an episode. The option ``world_seed`` picks its world, in place of a draw."""
        super().reset(seed=seed)
        drawn = self._seeds[int(self.np_random.integers(len(self._seeds)))]
        world_seed = checked_seed((options or {}).get("world_seed", drawn))
        self._end = None
        if (snapshot := self._snapshots.get(world_seed)) is not None:
            self._engine.load(snapshot)
        else:
            self._engine.reset(world_seed)
            self._warm_up()
            if self._room > 0:
                snapshot = self._snapshots[world_seed] = self._engine.save(events=[])
                self._room -= len(snapshot)
        until = self.scenario.until
        self._end = min(self._time + self.episode_seconds, np.inf if until is None else until)
        self._begin()
        return self._observation(), {"time": self._time, "world_seed": world_seed}

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, Info]:
        """Act, and let ``step_seconds`` pass."""
        if self._end is None:
            raise ResetNeeded("call reset() before step()")
        events: list[Event] = []
        start = self._time
        self._engine.listeners.append(events.extend)
        try:
            self._act(action)
            self._engine.advance(nanoseconds(min(start + self.step_seconds, self._end)))
        finally:
            self._engine.listeners.remove(events.extend)
        reward, terminated = self._reward(start, events)
        truncated = not terminated and self._time >= self._end - 1e-6
        info: Info = {"time": self._time, "events": events}
        if terminated or truncated:
            info["unmet"] = [each.plain() for each in shortfalls(self._engine, "until")]
        return self._observation(), reward, terminated, truncated, info

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_snapshots": {}, "_room": KEPT_BYTES}

    def render(self) -> str | None:
        """In ``ansi`` mode, a drawing and what ``explain`` says."""
        return "\n".join(Sketcher(self._engine.call).sketch()) if self.render_mode else None

    @property
    def _time(self) -> float:
        return self._engine.world.time

    def _observation(self) -> Observation:
        space = self.observation_space
        return np.clip(np.array(self._observe(), np.float32), space.low, space.high)

    def _warm_up(self) -> None:
        """Run a new world to where an episode starts."""

    @abstractmethod
    def _begin(self) -> None:
        """Get ready for an episode, whose world is in place."""

    @abstractmethod
    def _act(self, action: Action) -> None:
        """Carry out an action. Raises BadArgument if it is none."""

    @abstractmethod
    def _reward(self, start: float, events: list[Event]) -> tuple[float, bool]:
        """The reward for the step that began at ``start``, and whether the episode is over."""

    @abstractmethod
    def _observe(self) -> Any:
        """Numbers in the observation's shape, which need not be within its bounds."""


def has_chance(scenario: Scenario) -> bool:
    """Whether the seed makes any difference."""
    waits = (order.seconds for order in all_orders(scenario) if isinstance(order, Wait))
    habits = (v for t in scenario.trains for v in (t.depart_delay, t.dwell_delay, t.performance))
    return (
        bool(scenario.persons)
        or any(isinstance(value, Spread) for value in (*waits, *habits))
        or any(map(_is_random, scenario.disruptions))
    )


def _is_random(disruption: Disruption) -> bool:
    """Whether chance says when it happens, for how long, or to what."""
    to_any = not (disruption.spans or disruption.train or disruption.signal)
    return bool(disruption.rate) or isinstance(disruption.seconds, Spread) or to_any
