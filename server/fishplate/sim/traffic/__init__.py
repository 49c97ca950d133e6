"""Traffic control: which way each train goes, and who goes first. It can delay, but not endanger.

The rest of the world knows only ``Dispatcher``, and reads the ``Plan`` of a train in its forecasts.
Only ``sim.studies`` looks inside. ``rules`` has the dispatching rules.
"""

from fishplate.sim.traffic.dispatcher import Dispatcher
from fishplate.sim.traffic.moves import Move, Node
from fishplate.sim.traffic.schedule import Plan, Reservation, Schedule, Stage

__all__ = ["Dispatcher", "Move", "Node", "Plan", "Reservation", "Schedule", "Stage"]
