"""Plans for trains that never run, made with the dispatcher's own searches. They may overlap."""

from fishplate.sim.studies.keeping_time import Limits
from fishplate.sim.studies.regardless import FOR_GOOD_S
from fishplate.sim.studies.study import Study

__all__ = ["FOR_GOOD_S", "Limits", "Study"]
