"""Environments for learning: Gymnasium's, which importing this registers, and PettingZoo's."""

from typing import TYPE_CHECKING, Any

from fishplate.lab.extras import needing_extras

with needing_extras():
    import gymnasium

    from fishplate.lab.gym.dispatching import DispatchingEnv
    from fishplate.lab.gym.driving import DrivingEnv

if TYPE_CHECKING:
    from fishplate.lab.gym.parallel import TrainsEnv

gymnasium.register("fishplate/Driving-v0", entry_point=f"{__name__}:DrivingEnv")
gymnasium.register("fishplate/Dispatching-v0", entry_point=f"{__name__}:DispatchingEnv")

__all__ = ["DispatchingEnv", "DrivingEnv", "parallel_env"]


def parallel_env(*args: Any, **options: Any) -> "TrainsEnv":
    """A PettingZoo environment with each train as an agent. The arguments are ``TrainsEnv``'s."""
    with needing_extras():
        from fishplate.lab.gym.parallel import TrainsEnv

    return TrainsEnv(*args, **options)
