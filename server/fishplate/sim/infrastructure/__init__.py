"""Sections, signals and what a train finds on each piece of track. None of it ever changes."""

from fishplate.sim.infrastructure.elements import ANY_STEP, Element, ways_entered
from fishplate.sim.infrastructure.infrastructure import Infrastructure, position_name
from fishplate.sim.infrastructure.sections import NO_SIGNAL

__all__ = ["ANY_STEP", "NO_SIGNAL", "Element", "Infrastructure", "position_name", "ways_entered"]
