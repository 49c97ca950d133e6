"""SUMO's TraCI protocol, spoken on behalf of any blocking client."""

from fishplate.gateway.catalogue import Catalogue, Route, TrainType
from fishplate.gateway.serving import serve
from fishplate.gateway.simulation import Simulation
from fishplate.gateway.stops import Stop

__all__ = ["Catalogue", "Route", "Simulation", "Stop", "TrainType", "serve"]
