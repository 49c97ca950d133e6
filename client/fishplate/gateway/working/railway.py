"""The parts of this package, put together."""

from fishplate.gateway.source import Source
from fishplate.gateway.working.blocks import Blocks
from fishplate.gateway.working.constraints import Constraints
from fishplate.gateway.working.lights import Lights
from fishplate.gateway.working.limits import Limits
from fishplate.gateway.working.rerouting import Rerouting
from fishplate.gateway.working.services import Services
from fishplate.gateway.working.stops import Stops
from fishplate.gateway.world import SteppedWorld


class Railway:
    """A world, and all that is needed to work it in SUMO's terms."""

    def __init__(self, sim: SteppedWorld, source: Source) -> None:
        self.sim, self.source = sim, source
        self.services = services = Services(sim, source)
        self.stops = Stops(sim, source, services)
        self.rerouting = Rerouting(sim, source, services, self.stops)
        self.blocks = Blocks(sim, source, services)
        self.constraints = Constraints(sim, source, services, self.blocks)
        self.lights = Lights(sim, source, self.blocks, self.constraints)
        self.limits = Limits(sim, source, services)
        sim.watchers += self.constraints, self.lights, self.limits
