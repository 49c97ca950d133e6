"""A few trains on a single line with loops, and a search over every order that they could keep."""

import random
from itertools import pairwise, permutations, product

from benchmarks.workloads import drive, on, table
from fishplate.client import WouldDeadlock
from fishplate.lab import embed
from fishplate.scenarios import loads
from support import single_lines

LEAVE = {"do": "leave"}


def random_meets(seed, trains, sections):
    """The line's TOML, and the table of each train. They run from one terminus to the other."""
    rng, last = random.Random(seed), 2 * sections
    line = single_lines.scenario(single_lines.chain(f"T2 {' L '.join('-' * sections)} T2"))
    tables = []
    for n in range(trains):
        start, end, facing = (0, last, "east") if rng.random() < 0.5 else (last, 0, "west")
        program = [drive(on(f"b{end}.1", 500)), LEAVE]
        train = {"id": f"t{n}", "at": on(f"b{start}.0", 500), "facing": facing, "length": 150}
        keys = {"accel": rng.choice([0.3, 0.9]), "max_speed": rng.choice([12, 20, 30])}
        tables.append(train | keys | {"depart": rng.randint(1, 500), "program": program})
    return line, tables


def scenario(line, tables, rule="least_delay"):
    trains = (table("train", **train) for train in tables)
    return loads("".join([f'[dispatching]\nrule = "{rule}"\n', line, *trains]))


def ends(sim):
    """When each train leaves."""
    return {
        e["train"]: e["time"] for e in sim.step(86_400, events=True).events if e["kind"] == "leave"
    }


def total_delay(line, tables):
    """Under the default rule, and with the best of all orders on each single-track section."""
    alone = sum(sum(ends(embed(scenario(line, [train]))).values()) for train in tables)
    together = scenario(line, tables)
    sections = range(1, len(together.stations) * 2 - 1, 2)
    found = [sum(ends(embed(together)).values())]
    for orders in product(permutations(t["id"] for t in tables), repeat=len(sections)):
        if is_possible(tables, orders):
            with embed(together) as sim:
                try:
                    for section, order in zip(sections, orders, strict=True):
                        sim.set_order(on(f"b{section}.0", 1000), order)
                except WouldDeadlock:
                    continue
                if len(left := ends(sim)) == len(tables):
                    found.append(sum(left.values()))
    return found[0] - alone, min(found) - alone


def is_possible(tables, orders):
    """Whether some orders, from west to east, can be kept with loops of two tracks."""
    ways = {
        t["id"]: list(range(len(orders)))[:: 1 if t["facing"] == "east" else -1] for t in tables
    }
    start = tuple(0 for _ in ways)
    trail, seen = [start], {start}
    while trail:
        done = dict(zip(ways, trail.pop(), strict=True))
        if all(count == len(orders) for count in done.values()):
            return True
        loops = [
            min(way[done[n] - 1 : done[n] + 1]) for n, way in ways.items() if 0 < done[n] < len(way)
        ]
        for name, way in ways.items():
            if done[name] < len(way):
                section = way[done[name]]
                before = orders[section][: orders[section].index(name)]
                loop = [min(pair) for pair in pairwise(way[done[name] : done[name] + 2])]
                if all(section in ways[n][: done[n]] for n in before) and all(
                    loops.count(k) < 2 for k in loop
                ):
                    after = tuple(count + (n == name) for n, count in done.items())
                    if after not in seen:
                        seen.add(after)
                        trail.append(after)
    return False
