"""Random times. Each draw depends only on the seed, the train's id and which draw it is."""

import math
import random
from hashlib import blake2b

from fishplate.scenarios.model import Spread

REDRAWS = 100


def draw(spread: Spread, seed: int, stream: str) -> float:
    """A number from a distribution, drawn again until it falls within its bounds.

    Whether it applies is drawn apart, so that a higher ``probability`` only adds cases.
    """
    if spread.probability < 1 and int.from_bytes(lot(seed, stream)) >= spread.probability * 2**64:
        return 0.0
    rng = random.Random(f"{seed}:{stream}")
    most = math.inf if spread.max is None else spread.max
    for _ in range(REDRAWS):
        if spread.min <= (value := _sample(rng, spread)) <= most:
            break
    return min(max(value, spread.min), most)


def lot(salt: int, name: str) -> bytes:
    """A random rank for a name, which does not depend on what other names there are."""
    return blake2b(name.encode(), digest_size=8, salt=salt.to_bytes(8)).digest()


def _sample(rng: random.Random, spread: Spread) -> float:
    mean, sd = spread.mean, spread.sd
    if spread.distribution == "uniform":
        return rng.uniform(spread.min, spread.min if spread.max is None else spread.max)
    if spread.distribution == "empirical":
        return rng.choice(spread.values)
    if spread.distribution == "normal":
        return rng.normalvariate(mean, sd)
    if mean <= 0:
        return 0.0
    if spread.distribution == "exponential":
        return rng.expovariate(1 / mean)
    variance = math.log1p((sd / mean) ** 2)
    return rng.lognormvariate(math.log(mean) - variance / 2, math.sqrt(variance))
