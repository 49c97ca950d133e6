"""What a train can pull and brake: constant rates, or forces summed over its vehicles."""

import math
from bisect import bisect_right
from collections import Counter
from functools import lru_cache

from msgspec import Struct

from fishplate.scenarios.model import Vehicle

G = 9.80665
DRY_RAIL = 0.3
"""μ for a locomotive that states no tractive effort, on track that states no adhesion."""
DEFAULT_BRAKE = 0.5
FIT_MPS = 0.03
"""How far a segment of constant acceleration may stray from the true speed."""
BALANCED_MPS2 = 1e-6


class Rates(Struct, frozen=True, array_like=True):
    """What a scenario states about a train as a whole. Without ``accel``, forces move it."""

    accel: float | None = None
    decel: float | None = None
    max_speed: float | None = None
    performance: float = 1.0
    """The share of full acceleration and top speed that its driver uses."""
    mean_gradient: bool = False
    """Whether it feels the mean gradient under it, and not that at its front."""

    @property
    def stated(self) -> tuple[float | None, float | None, float | None]:
        """The three that stay with a vehicle."""
        return self.accel, self.decel, self.max_speed


class Traction:
    """The physics of one formation. Gradients are rise over distance; ``mu`` None is unstated."""

    def __init__(self, vehicles: tuple[Vehicle, ...], rates: Rates) -> None:
        self.vehicles, self.rates = vehicles, rates
        self.length = sum(vehicle.length for vehicle in vehicles)
        self.powered = any(vehicle.powered for vehicle in vehicles)
        speeds = (rates.max_speed, *(vehicle.max_speed for vehicle in vehicles))
        self.max_speed = min((speed for speed in speeds if speed is not None), default=math.inf)
        self.max_speed *= rates.performance
        self.mass = sum(vehicle.mass for vehicle in vehicles)
        self.forces = rates.accel is None and self.mass > 0
        self.accel = (rates.accel or math.inf) * rates.performance
        self._inertia = sum(vehicle.mass * vehicle.rotating_mass for vehicle in vehicles)
        self._davis = [sum(vehicle.resistance[i] for vehicle in vehicles) for i in range(3)]
        self._engines = list(Counter(v for v in vehicles if v.powered).items())
        braked = [(v.brake, v.mass) for v in vehicles if v.brake is not None and v.mass]
        own = sum(b * m for b, m in braked) / sum(m for _, m in braked) if braked else DEFAULT_BRAKE
        self.brake = rates.decel or rates.accel or own
        """Its deceleration on dry and level track."""
        self._regulated = any(vehicle.regulated_brake for vehicle in vehicles)
        self.grade_force = lru_cache(4096)(self._grade_force)
        self.braking = lru_cache(4096)(self._braking)

    def effort(self, v: float, grade: float, mu: float | None) -> float:
        """The greatest tractive effort that the driver uses at a speed, in newtons."""
        total = 0.0
        for engine, count in self._engines:
            effort = engine.tractive_effort or math.inf
            if engine.effort_curve:
                effort = min(effort, _interpolate(engine.effort_curve, v))
            if mu is not None or effort == math.inf:
                grip = (mu or DRY_RAIL) * engine.sanding * engine.adhesive_ratio
                effort = min(effort, grip * engine.mass * G / math.hypot(1.0, grade))
            if engine.power is not None and effort * v > engine.power:
                effort = engine.power / v
            total += count * effort
        return total * self.rates.performance

    def resistance(self, v: float) -> float:
        """Friction and air drag, in newtons."""
        a, b, c = self._davis
        return a + v * (b + v * c)

    def _grade_force(self, grade: float) -> float:
        """The share of the train's weight that holds it back, in newtons."""
        return self.mass * G * grade / math.hypot(1.0, grade)

    def _braking(self, grade: float, mu: float | None) -> float:
        """The greatest deceleration. It is not positive on a slope that the brakes cannot hold."""
        if not self.forces:
            return self.brake
        brake = self.brake if mu is None else min(self.brake, mu * G)
        return brake if self._regulated else brake + self.grade_force(grade) / self._inertia

    def acceleration(self, v: float, grade: float, mu: float | None, throttle: float) -> float:
        """At a throttle from −1 (full brake) through 0 (coasting) to 1 (full power)."""
        pull = coast = 0.0
        if self.forces:
            coast = -(self.resistance(v) + self.grade_force(grade)) / self._inertia
        if throttle < 0:
            return (1 + throttle) * coast + throttle * self.braking(grade, mu)
        if self.powered:
            pull = self.effort(v, grade, mu) / self._inertia if self.forces else self.accel
        return coast + throttle * pull

    def balancing_speed(self, grade: float, mu: float | None) -> float | None:
        """Where full power just equals resistance and gradient, or None if it never does."""
        slow, fast = 0.0, 1000.0
        if self.acceleration(fast, grade, mu, 1.0) > 0:
            return None
        for _ in range(60):
            middle = (slow + fast) / 2
            if self.acceleration(middle, grade, mu, 1.0) > 0:
                slow = middle
            else:
                fast = middle
        return slow

    def work(self, v0: float, v1: float, metres: float, grade: float) -> float:
        """Joules put in by traction (if negative, taken out by brakes) at constant acceleration."""
        a, b, c = self._davis
        mean_v = 2 * (v0 * v0 + v0 * v1 + v1 * v1) / (3 * (v0 + v1))
        drag = a + b * mean_v + c * (v0 * v0 + v1 * v1) / 2
        return self._inertia * (v1 * v1 - v0 * v0) / 2 + (drag + self.grade_force(grade)) * metres

    def fit(
        self,
        v: float,
        want: float,
        grade: float,
        mu: float | None,
        throttle: float,
        most: float,
        room: float,
    ) -> tuple[float, float, float, bool]:
        """One segment towards speed ``want``, at acceleration ``most`` or less, over ``room`` m.

        Returns its acceleration, seconds and final speed, and whether that can then be held.
        """

        def at(speed: float) -> float:
            return min(self.acceleration(speed, grade, mu, throttle), most)

        a0 = at(v)
        if (a0 >= 0 and v >= want) or (a0 <= 0 and v == 0) or abs(a0) < BALANCED_MPS2:
            return 0.0, 0.0, v, True
        tolerance = min(FIT_MPS, 0.0005 + 0.002 * v)  # a crawling train needs a closer fit
        if not throttle:  # and so does one that coasts, since nothing puts its speed right again
            tolerance /= 10
        reached = math.sqrt(max(v * v + 2 * a0 * (room + 1.0), 0.0))
        v1 = min(reached, want)
        while True:
            change, a1 = v1 - v, at(v1)
            if a1 / a0 < 0.4:  # near the balancing speed, which the train only creeps up to
                gap = change * a0 / (a0 - a1)
                if abs(gap) <= 2 * tolerance and abs(change) <= 8 * tolerance:
                    v1 = min(max(v + gap, 0.0), want)
                    return a0 / 2, 2 * (v1 - v) / a0, v1, False
                v1 = v + min(gap / change, 1.0) * change / 2
                continue
            middle = at(v + change / 2)
            if middle / a0 < 0.4:
                v1 = v + change / 2
                continue
            seconds = change * (1 / a0 + 4 / middle + 1 / a1) / 6
            error = (abs(middle - a0) + abs(a1 - middle)) * seconds / 8
            if error <= tolerance:
                return change / seconds, seconds, v1, v1 == want and a1 >= 0
            v1 = v + change * max(0.9 * math.sqrt(tolerance / error), 0.1)


@lru_cache(maxsize=256)
def traction_of(vehicles: tuple[Vehicle, ...], rates: Rates) -> Traction:
    """One ``Traction`` for all trains of a kind."""
    return Traction(vehicles, rates)


def _interpolate(curve: tuple[tuple[float, float], ...], v: float) -> float:
    i = bisect_right(curve, (v, math.inf))
    if i in (0, len(curve)):
        return curve[min(i, len(curve) - 1)][1]
    (v0, f0), (v1, f1) = curve[i - 1], curve[i]
    return f0 + (f1 - f0) * (v - v0) / (v1 - v0)
