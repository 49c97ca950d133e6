"""What a ``vType`` says about its trains, with SUMO's defaults for the rest."""

import math
import re
from typing import NamedTuple
from xml.etree.ElementTree import Element

from fishplate.scenarios.errors import Findings
from fishplate.scenarios.model import Vehicle
from fishplate.scenarios.readers.sumo import unread, values
from fishplate.scenarios.readers.sumo.traction import effort, rail_vehicle, resistance
from fishplate.scenarios.units import KM_H


class _Defaults(NamedTuple):
    length: float
    accel: float
    decel: float
    max_speed: float
    capacity: int
    sigma: float = 0.0


_CLASSES = {
    "rail": _Defaults(135.0, 0.25, 1.3, 160 * KM_H, 434),
    "rail_electric": _Defaults(200.0, 0.5, 1.3, 220 * KM_H, 425),
    "rail_fast": _Defaults(200.0, 0.5, 1.3, 330 * KM_H, 425),
    "rail_urban": _Defaults(109.5, 1.0, 3.0, 100 * KM_H, 300),
    "subway": _Defaults(109.5, 2.6, 4.5, 100 * KM_H, 300, 0.5),
    "tram": _Defaults(22.0, 1.0, 3.0, 80 * KM_H, 120),
}
_MAY_RUN_ON_TRACK = ("ignoring", "rail_slow", "cityrail", "lightrail", "cable_car")
_DISTRIBUTION = re.compile(r"normc?\(([^,]*),([^,)]*)(?:,([^,]*),([^,)]*))?.*")


class TrainType(NamedTuple):
    """A ``vType`` of a rail class. ``accel`` and ``decel`` are None if forces move it."""

    vehicle_class: str
    vehicle: Vehicle
    accel: float | None
    decel: float | None
    max_speed: float
    desired_speed: float
    speed_factor: float
    """By how much its driver scales each limit, and ``desired_speed`` too."""
    capacity: int

    @property
    def top_speed(self) -> float:
        """The speed that it runs at where no limit binds."""
        return min(self.max_speed, self.desired_speed * self.speed_factor)

    def speed_after(self, speed: float, metres: float) -> float:
        """Roughly how fast it is after accelerating flat out for some metres on the level."""
        if self.accel:
            return math.sqrt(speed**2 + 2 * self.accel * metres)
        steps = 40
        for _ in range(steps):
            force = max(effort(self.vehicle, speed) - resistance(self.vehicle, speed), 0.0)
            speed = math.sqrt(speed**2 + 2 * force / self._inertia * metres / steps)
        return speed

    def braking_distance(self, speed: float) -> float:
        """Roughly how far it runs on the level once it brakes, with the help of its resistance."""
        if self.decel:
            return speed**2 / (2 * self.decel)
        slowed = resistance(self.vehicle, speed / math.sqrt(2)) / self._inertia
        return speed**2 / (2 * ((self.vehicle.brake or 0.0) + slowed))

    @property
    def _inertia(self) -> float:
        return self.vehicle.mass * self.vehicle.rotating_mass


def train_type(kind: Element, usual_model: str, findings: Findings) -> TrainType | None:
    """The trains of a ``vType``, or None if it is not of a rail class."""
    name, vehicle_class = values.text(kind, "id"), kind.get("vClass", "")
    if vehicle_class not in _CLASSES:
        return None
    usual, model = _CLASSES[vehicle_class], kind.get("carFollowModel", usual_model)
    unread.note_parts(kind, name, findings)
    accel = decel = None
    if model == "Rail":
        vehicle = rail_vehicle(name, kind)
    else:
        vehicle = Vehicle(name, values.positive(kind, "length", usual.length), True)
        accel = values.positive(kind, "accel", usual.accel)
        decel = values.positive(kind, "decel", usual.decel)
        if model != "Krauss":
            findings.guess("types of another carFollowModel, given even rates", name)
        elif values.number(kind, "sigma", usual.sigma):
            findings.guess("types whose drivers dawdle (sigma), driven flat out", name)
    return TrainType(
        vehicle_class,
        vehicle,
        accel,
        decel,
        vehicle.max_speed or values.positive(kind, "maxSpeed", usual.max_speed),
        values.positive(kind, "desiredMaxSpeed", values.LARGEST),
        speed_factor(kind, 1.0, findings),
        int(values.number(kind, "personCapacity", usual.capacity)),
    )


def seems_a_train(kind: Element) -> bool:
    """Whether SUMO may run a ``vType`` on track although it is of no class that is read."""
    return kind.get("vClass") in _MAY_RUN_ON_TRACK or kind.get("carFollowModel") == "Rail"


def speed_factor(element: Element, default: float, findings: Findings) -> float:
    """The ``speedFactor`` of a type or a vehicle, or its distribution's mean within its bounds."""
    text, spread = element.get("speedFactor", str(default)), element.get("speedDev", "0")
    low, high = "0.001", str(values.LARGEST)
    if random := _DISTRIBUTION.fullmatch(text):
        text, spread = random[1], element.get("speedDev", random[2])
        low, high = random[3] or low, random[4] or high
    if spread.strip("0. "):
        findings.guess("random speed factors, taken at their mean", element.get("id"))
    mean, least, most = (
        values.number(Element(element.tag, element.attrib, speedFactor=each), "speedFactor", low=n)
        for each, n in ((text, 1e-3), (low, 0.0), (high, 1e-3))
    )
    return min(max(mean, least), most)
