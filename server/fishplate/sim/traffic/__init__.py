"""Traffic control: which way each train goes, and who goes first. It can delay, but not endanger.

The rest of the world knows only ``Dispatcher``, and reads the ``Plan`` of a train in its forecasts
and in a ``Study``. ``rules`` has the dispatching rules.
"""

from fishplate.sim.traffic.dispatcher import LEAD_NS, Dispatcher
from fishplate.sim.traffic.moves import Move
from fishplate.sim.traffic.regardless import FOR_GOOD_S
from fishplate.sim.traffic.schedule import Plan, Reservation, Stage
from fishplate.sim.traffic.study import Study

__all__ = ["FOR_GOOD_S", "LEAD_NS", "Dispatcher", "Move", "Plan", "Reservation", "Stage", "Study"]
