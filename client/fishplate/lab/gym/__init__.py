"""Gymnasium environments for driving and for dispatching, which importing this registers."""

from fishplate.lab.extras import needing_extras

with needing_extras():
    import gymnasium

    from fishplate.lab.gym.dispatching import DispatchingEnv
    from fishplate.lab.gym.driving import DrivingEnv

gymnasium.register("fishplate/Driving-v0", entry_point=f"{__name__}:DrivingEnv")
gymnasium.register("fishplate/Dispatching-v0", entry_point=f"{__name__}:DispatchingEnv")

__all__ = ["DispatchingEnv", "DrivingEnv"]
