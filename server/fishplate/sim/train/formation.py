"""What a train is made of."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from fishplate.scenarios.model import TrainSpec, Vehicle
from fishplate.sim.dynamics.traction import Rates, Traction, traction_of


class Carriage(Struct, frozen=True, array_like=True, gc=False):
    """One particular vehicle, which stays itself through splits, joins and turns."""

    number: int
    seats: int | None
    """How many people it holds. None is room for all."""
    rates: Rates | None = None
    """Once it has been coupled to another train, the rates of the train that it came with."""


class Formation(Struct, frozen=True, gc=False):
    """Vehicles in a row, front first, and the physics of them all together."""

    traction: Traction
    carriages: tuple[Carriage, ...]
    length: float

    @staticmethod
    def of(
        vehicles: tuple[Vehicle, ...], carriages: Sequence[Carriage], rates: Rates
    ) -> "Formation":
        """Some vehicles as a train. Locomotives that came with rates of their own keep them."""
        pairs = zip(carriages, vehicles, strict=True)
        own = [carriage.rates for carriage, vehicle in pairs if vehicle.powered and carriage.rates]
        traction = traction_of(vehicles, _lowest(own, rates) if own else rates)
        return Formation(traction, tuple(carriages), traction.length)

    def turned(self) -> "Formation":
        """With the other end leading."""
        traction = traction_of(self.traction.vehicles[::-1], self.traction.rates)
        return Formation(traction, self.carriages[::-1], traction.length)

    def part(self, vehicles: slice) -> "Formation":
        """Some of its vehicles as a train of their own."""
        traction = self.traction
        return Formation.of(traction.vehicles[vehicles], self.carriages[vehicles], traction.rates)

    def joined(self, other: "Formation", *, in_front: bool) -> "Formation":
        """With another, which faces the same way, coupled in front of it or behind it."""
        parts = (other, self) if in_front else (self, other)
        vehicles = parts[0].traction.vehicles + parts[1].traction.vehicles
        carriages = [
            Carriage(
                carriage.number,
                carriage.seats,
                carriage.rates or Rates(*part.traction.rates.stated),
            )
            for part in parts
            for carriage in part.carriages
        ]
        return Formation.of(vehicles, carriages, self.traction.rates)


def seats_of(spec: TrainSpec) -> list[int | None]:
    """How many people each vehicle holds. Locomotives with wagons carry nobody unless they say."""
    vehicles = spec.vehicles
    carrying = [
        i for i, v in enumerate(vehicles) if v.capacity or (v.capacity is None and not v.powered)
    ]
    carrying = carrying or list(range(len(vehicles)))
    seats: list[int | None] = [0] * len(vehicles)
    stated = any(vehicle.capacity is not None for vehicle in vehicles)
    for k, i in enumerate(carrying):
        if spec.capacity is not None:
            seats[i] = (spec.capacity + k) // len(carrying)
        else:
            seats[i] = (vehicles[i].capacity or 0) if stated else None
    return seats


def _lowest(rates: list[Rates], base: Rates) -> Rates:
    """The lowest of each rate that the trains of some locomotives stated, driven as ``base``."""

    def lowest(values: Iterable[float | None]) -> float | None:
        return min((value for value in values if value is not None), default=None)

    return Rates(
        lowest(own.accel for own in rates),
        lowest(own.decel or own.accel for own in rates),
        lowest(own.max_speed for own in rates),
        base.performance,
        base.mean_gradient,
    )
