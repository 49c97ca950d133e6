"""The least energy for a run in a given time, by a fine dynamic programme with any throttle."""

import random

import numpy as np

from benchmarks.workloads import on, table
from support.lines import plain

G = 9.80665
STEP_M, SPEEDS, THROTTLES = 10.0, 500, np.linspace(0, 1, 6)[:, None]


def hilly_line(seed):
    """10 km of hills up to 1.5 %, with one lower speed limit."""
    rng = random.Random(seed)
    stretches = [
        {
            "from": on("main", at),
            "to": on("main", at + 1000),
            "gradient": f"{rng.uniform(-1.5, 1.5):.2f} %",
        }
        for at in range(1000, 9000, 1000)
    ]
    slow = rng.randrange(3000, 7000, 100)
    stretches.append({"from": on("main", slow), "to": on("main", slow + 500), "speed_limit": 18})
    return plain(speed_limit=33) + "".join(table("stretch", **keys) for keys in stretches)


def least_energy(scenario, traction, start, end, seconds):
    """Joules. It is the greatest of the lower bounds that each price of time gives."""
    zones, length = scenario.layout.tracks[0].zones, traction.length
    ends = np.array([zone.end for zone in zones])
    marks = np.arange(start, end + 1, STEP_M)
    under = np.searchsorted(ends, marks[:-1, None] + STEP_M / 2 - np.linspace(0, length, 21))
    grades = np.array([zone.gradient for zone in zones])[under].mean(axis=1)
    limits = np.minimum(
        np.array([zone.speed_limit for zone in zones])[under].min(axis=1), traction.max_speed
    )
    inertia = sum(vehicle.mass * vehicle.rotating_mass for vehicle in traction.vehicles)
    ceilings = np.zeros(len(marks))
    for i in range(len(grades) - 1, 0, -1):
        braking = ceilings[i + 1] + traction.braking(grades[i], None) * STEP_M
        ceilings[i] = min(braking, limits[i] ** 2 / 2, limits[i - 1] ** 2 / 2)
    v = np.linspace(0, limits.max(), SPEEDS)
    drag = np.array([traction.resistance(speed) for speed in v])
    effort = np.array([traction.effort(speed, 0.0, None) for speed in v])

    def bound(price):
        to_go = np.zeros(SPEEDS)
        for i in range(len(grades) - 1, -1, -1):
            against = drag + traction.mass * G * grades[i]
            force = np.vstack([THROTTLES * effort, np.clip(against, 0, effort)])
            free = v**2 / 2 + (force - against) / inertia * STEP_M
            kinetic = np.minimum(free, ceilings[i + 1])
            after = np.sqrt(2 * np.maximum(kinetic, 0))
            work = np.maximum(force * STEP_M - (free - kinetic) * inertia, 0)
            time = 2 * STEP_M / np.maximum(v + after, 0.05)
            to_go = (work + price * time + np.interp(after, v, to_go)).min(axis=0)
        return to_go[0] - price * seconds

    low, high = np.log(1e3), np.log(1e7)
    for _ in range(9):
        middle = (low + high) / 2
        rising = bound(np.exp(middle + 0.01)) > bound(np.exp(middle))
        low, high = (middle, high) if rising else (low, middle)
    return bound(np.exp((low + high) / 2))
