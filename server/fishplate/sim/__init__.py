"""The world: motion, interlocking, trains and people, on a simpy clock.

docs/architecture.md shows how the modules lie on each other.
"""

from fishplate.sim.refusal import Refused
from fishplate.sim.world import World

__all__ = ["Refused", "World"]
