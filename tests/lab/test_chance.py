"""Seeded distributions of departure delay and dwell."""

import math
from statistics import NormalDist

import pytest

from fishplate.lab import observe
from fishplate.scenarios import loads
from support.lab import command

TRACKS = "".join(
    f'[[track]]\nid = "t{y}"\npoints = [[0, {y}], [300, {y}]]\n' for y in (0, 500, 1000)
)
SIGMA = math.sqrt(math.log(1 + (20 / 60) ** 2))


def flow(name, y, spread, count):
    return f"""
[[train]]
id = "{name}"
at = [100, {y}]
every = "2 h"
count = {count}
depart_delay = {{ {spread} }}
program = [
  {{ do = "wait", seconds = {{ {spread} }} }},
  {{ do = "drive", to = [200, {y}] }}, {{ do = "leave" }},
]
"""


def draws(scenario, seed=0):
    trains = observe(loads(TRACKS + scenario), seed=seed).trains
    return {row["train"]: (row["entry_delay"], row["standing_dwell"]) for row in trains}


@pytest.mark.parametrize(
    ("spread", "cdf"),
    [
        ('distribution = "uniform", min = 10, max = 50', lambda x: (x - 10) / 40),
        ('distribution = "exponential", mean = 60', lambda x: 1 - math.exp(-x / 60)),
        (
            'distribution = "exponential", mean = 60, max = 60',
            lambda x: (1 - math.exp(-x / 60)) / (1 - math.exp(-1)),
        ),
        ('distribution = "normal", mean = 100, sd = 15', NormalDist(100, 15).cdf),
        (
            'distribution = "lognormal", mean = 60, sd = 20',
            lambda x: NormalDist(math.log(60) - SIGMA**2 / 2, SIGMA).cdf(math.log(x)),
        ),
    ],
)
def test_draws_follow_their_distribution(spread, cdf):
    """Kolmogorov and Smirnov's test, at the 0.1 % level."""
    count = 400
    delays, dwells = zip(*draws(flow("a", 0, spread, count)).values(), strict=True)
    assert delays != pytest.approx(dwells)
    for sample in (delays, dwells):
        worst = max(abs(cdf(x) - (i + 0.5) / count) for i, x in enumerate(sorted(sample)))
        assert worst < 1.95 / math.sqrt(count)


def test_other_trains_do_not_change_a_trains_draws():
    spread = 'distribution = "uniform", min = 5, max = 300'
    alone = draws(flow("a", 0, spread, 5))
    others = flow("first", 500, spread, 7) + flow("a", 0, spread, 6) + flow("z", 1000, spread, 2)
    among = draws(others + command(0, "removeTrain", "z.0"))
    assert {name: among[name] for name in alone} == alone
    assert among["first.0"] != among["a.0"]
    assert draws(flow("a", 0, spread, 5), seed=1).items().isdisjoint(alone.items())
