"""People: their plans, their walks and rides, and the level crossings they share with trains.

The world talks to `People` and answers as a `Railway`. The other names are for authors of
pedestrian models.
"""

from fishplate.sim.people.footways import Leg
from fishplate.sim.people.pedestrians import (
    Move,
    PedestrianModel,
    Progress,
    Street,
    Walker,
    WalkerState,
)
from fishplate.sim.people.people import People
from fishplate.sim.people.railway import Carriage, Railway
from fishplate.sim.people.survey import Crossing, Edge

__all__ = [
    "Carriage",
    "Crossing",
    "Edge",
    "Leg",
    "Move",
    "PedestrianModel",
    "People",
    "Progress",
    "Railway",
    "Street",
    "Walker",
    "WalkerState",
]
