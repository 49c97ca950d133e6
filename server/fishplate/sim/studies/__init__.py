"""What could be, found with the dispatcher's own plans and searches. Nothing here changes them.

A ``Study`` has plans for trains that never run, and ``Turns`` other orders for those that do.
"""

from fishplate.sim.studies.claims import Claims
from fishplate.sim.studies.keeping_time import Limits
from fishplate.sim.studies.prospects import same_prospects
from fishplate.sim.studies.regardless import FOR_GOOD_S
from fishplate.sim.studies.study import Study
from fishplate.sim.studies.turns import Turns, Unsettled, Wait
from fishplate.sim.traffic.diverting import Way

__all__ = ["FOR_GOOD_S", "Claims", "Limits", "Study", "Turns", "Unsettled", "Wait", "Way", "same_prospects"]
