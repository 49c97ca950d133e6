"""Running to time on the least energy: a cruising speed, and where to coast.

At a given price of time the best run holds one speed, which the train's resistance fixes, and
otherwise coasts. A coarse dynamic programme says where. The price is raised until the run is quick
enough, and the starts of the coasts are then moved until the true motion is on time.
"""

from functools import lru_cache
from itertools import groupby
from math import inf

import numpy as np
from numpy.typing import NDArray

from fishplate.sim.dynamics.envelope import COAST, Advice, advised, envelope_at
from fishplate.sim.dynamics.pacing import EARLY_S, Leg, seconds_for, solve
from fishplate.sim.dynamics.ride import BEYOND_BRAKING_M

STAGES, SPEEDS = 160, 120
"""Twice as many of each save under 0.5 % more."""
CREEP_MPS = 0.5
"""The programme lets no train coast to a stand."""
_PRICES = (1e-4, 1e3)
"""The least and the most that a second may cost, in joules for each kilogram."""
_HALVINGS = 11

_Array = NDArray[np.float64]


@lru_cache(1 << 10)
def advice(leg: Leg, at: float, seconds: float) -> Advice:
    """How to reach a position in some time, if there is time to spare. Nothing if none is found."""
    traction, top, rate, changes, s, v, ending = leg
    programme, (cheap, dear) = _Programme(leg, at), _PRICES
    for _ in range(_HALVINGS):
        price = (cheap * dear) ** 0.5
        cheap, dear = (cheap, price) if programme.run(price)[0] <= seconds else (price, dear)
    _, cruise, coasts = programme.run(dear)

    def shifted(metres: float) -> Advice:
        """With each coast begun so much sooner."""
        parts, done = list[tuple[float, float, float]](), -inf
        for start, end in coasts:
            start = min(max(start - metres, done), end)
            parts += [(done, start, cruise), (start, end, COAST)]
            done = end
        return *(part for part in parts if part[1] > part[0]), (done, inf, cruise)

    def taken(metres: float) -> float:
        return seconds_for(
            (traction, top, rate, advised(changes, shifted(metres)), s, v, ending), at
        )

    far = at - s
    middle = 0.0, taken(0.0)
    ends = (middle, (far, taken(far))) if middle[1] < seconds else ((-far, taken(-far)), middle)
    metres = solve(taken, *ends, seconds) if ends[0][1] <= seconds else 0.0
    return shifted(metres) if seconds - EARLY_S <= taken(metres) <= seconds else ()


class _Programme:
    """A leg in stages of equal length. Energies are for each kilogram, so the kinetic is v²/2."""

    def __init__(self, leg: Leg, at: float) -> None:
        traction, top, rate, changes, s, v, ending = leg
        self._start, self._step, self._v = s, (at - s) / STAGES, v
        profile, stop = list(changes), BEYOND_BRAKING_M if ending == "runs_off" else 0.0
        ceilings, slopes, adhesions = [], [], []
        level = traction.acceleration(0.0, 0.0, None, 0.0)
        for stage in range(STAGES):
            middle = s + (stage + 0.5) * self._step
            while len(profile) > 1 and profile[1][0] <= middle - traction.length:
                del profile[0]
            bounds = envelope_at(profile, middle, 0.0, traction, rate, top, stop)
            braking = bounds.curve - bounds.brake * (middle + self._step / 2)
            ceilings.append(max(min(bounds.limit**2 / 2, braking), 0.0))
            slopes.append(traction.acceleration(0.0, bounds.grade, None, 0.0) - level)
            adhesions.append(bounds.mu)
        self._speeds = speeds = np.linspace(0.0, max((2 * max(ceilings)) ** 0.5, v), SPEEDS)

        def accelerations(mu: float | None, throttle: float) -> _Array:
            return np.array([traction.acceleration(at, 0.0, mu, throttle) for at in speeds])

        self._rolling, full = (
            accelerations(None, 0.0),
            {mu: accelerations(mu, 1.0) for mu in {*adhesions}},
        )
        slope, kinetic = np.array(slopes)[:, None], speeds**2 / 2
        pulling = np.minimum(np.array([full[mu] for mu in adhesions]) + slope, rate or inf)
        self._coasted = kinetic + (self._rolling + slope) * self._step
        self._pulled = kinetic + pulling * self._step
        self._ceilings = np.array(ceilings)[:, None]

    def run(self, price: float) -> tuple[float, float, list[tuple[float, float]]]:
        """At a price of time: the seconds that the best run takes, its speed, and its coasts."""
        speeds, coasted, step = self._speeds, self._coasted, self._step
        worth = -np.gradient(self._rolling, speeds) * speeds**2
        cruise = float(np.interp(price, worth, speeds)) if price < worth[-1] else inf
        driven = np.maximum(np.minimum(self._pulled, cruise**2 / 2), coasted)
        kinetic = np.minimum(np.maximum([coasted, driven], CREEP_MPS**2 / 2), self._ceilings)
        after = np.sqrt(2 * kinetic)
        costs = np.maximum(kinetic - coasted, 0.0) + 2 * price * step / (speeds + after + 1e-9)
        costs[0][coasted < np.minimum(CREEP_MPS**2 / 2, self._ceilings)] += price * step / CREEP_MPS
        to_go = np.zeros(SPEEDS)
        for stage in range(STAGES - 1, -1, -1):
            costs[:, stage] += np.interp(after[:, stage], speeds, to_go)
            to_go = costs[:, stage].min(axis=0)
        v, seconds, coasting = self._v, 0.0, []
        gains = costs[1] - costs[0]
        for stage in range(STAGES):
            coasting.append(bool(np.interp(v, speeds, gains[stage]) > -1e-9))
            end = float(np.interp(v, speeds, after[0 if coasting[-1] else 1, stage]))
            v, seconds = end, seconds + 2 * step / (v + end + 1e-9)
        coasts, start = [], self._start
        for coasts_here, group in groupby(coasting):
            end = start + step * len(list(group))
            coasts += [(start, end)] if coasts_here else []
            start = end
        return seconds, cruise, coasts
