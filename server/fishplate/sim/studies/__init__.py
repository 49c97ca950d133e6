"""What could be, found with the dispatcher's own plans and searches. Nothing here changes them.

A ``Study`` has plans for trains that never run, and ``Turns`` other orders for those that do.
``Slotting`` finds room for one more.
"""

from fishplate.sim.studies.claims import Claims
from fishplate.sim.studies.hops import Hop
from fishplate.sim.studies.keeping_time import Limits
from fishplate.sim.studies.regardless import FOR_GOOD_S
from fishplate.sim.studies.slotting import Slotting
from fishplate.sim.studies.study import Study
from fishplate.sim.studies.taken import Taken
from fishplate.sim.studies.turns import Turns, Unsettled, Wait
from fishplate.sim.traffic.diverting import Way

__all__ = [
    "FOR_GOOD_S",
    "Claims",
    "Hop",
    "Limits",
    "Slotting",
    "Study",
    "Taken",
    "Turns",
    "Unsettled",
    "Wait",
    "Way",
]
