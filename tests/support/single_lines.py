"""Single-track layouts on which trains can deadlock, and an exhaustive search that shares no code
with the simulator.

To the search a layout is *blocks*, each with room for as many trains as it has tracks, and a train
is a list of the blocks that it must pass through.
"""

import math
import random
from collections import Counter, deque
from dataclasses import dataclass

from benchmarks.workloads import drive, on, table

SHORT_TRAIN_M, LONG_TRAIN_M = 150, 400


@dataclass(frozen=True)
class Block:
    name: str
    tracks: tuple
    stop: bool = False
    one_way: bool = False

    def length(self, track=0):
        points = self.tracks[track]
        return sum(map(math.dist, points, points[1:]))


def chain(kinds, x=0, y=0, prefix="b"):
    """Blocks from west to east. T1, T2: termini; L: loop; l: short loop; h: line with a halt."""
    blocks = []
    for i, kind in enumerate(kinds.split()):
        end = x + {"-": 2000, "h": 2000, "l": 300, "=": 2000}.get(kind, 1000)
        straight, name = ((x, y), (end, y)), f"{prefix}{i}"
        side = ((x, y), (x + 100, y + 12), (end - 100, y + 12), (end, y))
        if kind == "=":
            blocks += [Block(f"{name}e", (straight,), one_way=True)]
            blocks += [Block(f"{name}w", (side[::-1],), one_way=True)]
        elif kind == "T2":
            dead = ((x, y + 12), *side[2:]) if i == 0 else (*side[:2], (end, y + 12))
            blocks.append(Block(name, (straight, dead), stop=True))
        else:
            tracks = (straight, side) if kind in "Ll" else (straight,)
            blocks.append(Block(name, tracks, stop=kind in ("T1", "L", "h")))
        x = end
    return blocks


def _bend(name, start, end, out, **more):
    """A half oval from one point to another above or below it, bulging ``out`` metres in x."""
    (x0, y0), (x1, y1) = start, end
    return Block(name, ((start, (x0 + out, y0), (x1 + out, y1), end),), **more)


def _ring(side):
    y = 600 * side
    east = Block(f"r{side}a", (((1000, 0), (1600, y / 20), (1600, y), (1000, y)),), one_way=True)
    stop = Block(f"r{side}b", (((1000, y), (0, y)),), stop=True, one_way=True)
    west = Block(f"r{side}c", (((0, y), (-600, y), (-600, y / 20), (0, 0)),), one_way=True)
    return [east, stop, west]


LAYOUTS = {
    "one loop": chain("T1 - L - T1"),
    "halts": chain("T2 h L h L - T1"),
    "short loop": chain("T2 - L - l - T2"),
    "fork": [
        *chain("T2 - L - h T1"),
        Block("branch", (((6000, 0), (6300, -40), (7500, -300), (8000, -300)),)),
        *chain("- T2", 6000, -300, "c")[1:],
    ],
    "two-way ring": [
        *chain("L"),
        *chain("L", y=800, prefix="c"),
        _bend("east", (1000, 0), (1000, 800), 700, stop=True),
        _bend("west", (0, 0), (0, 800), -700),
    ],
    "two rings": [Block("hub", chain("L")[0].tracks, True, True), *_ring(1), *_ring(-1)],
    "balloon": [
        *chain("T2 - L -"),
        Block("balloon", (((6000, 0), (6700, 0), (7000, 200), (6600, 100), (6000, 0)),), stop=True),
    ],
    "bridge": chain("T2 = h = T2"),
}


def _onward(blocks):
    """By block and direction, where a train can go next."""

    def ends(block, direction):
        return [track[::direction] for track in block.tracks]

    def passes(a, b):
        (x0, y0), (x1, y1), (x2, y2) = a[-2], a[-1], b[1]
        return a[-1] == b[0] and (x1 - x0) * (x2 - x1) + (y1 - y0) * (y2 - y1) > 0

    poses = [(b, d) for b in blocks for d in ((1,) if b.one_way else (1, -1))]
    return {
        pose: [to for to in poses if any(passes(a, b) for a in ends(*pose) for b in ends(*to))]
        for pose in poses
    }


def _route(onward, start, goal):
    queue, seen = deque([[start]]), set()
    while queue:
        route = queue.popleft()
        for pose in onward.get(route[-1], ()):
            if pose[0] is goal:
                return [*route[1:], pose]
            if pose not in seen:
                seen.add(pose)
                queue.append([*route, pose])
    return None


@dataclass
class Run:
    """A train: its table, the blocks that it passes, and the index that it repeats from."""

    table: dict
    blocks: list
    again: int | None


def random_runs(blocks, seed, trains, *, endless, spread=0):
    """Trains on random tracks that tour two or three stops for ever, or once and then leave."""
    rng, onward = random.Random(seed), _onward(blocks)
    stops = [block for block in blocks if block.stop]
    free = [(block, k) for block in stops for k in range(len(block.tracks))]
    has_short_loop = any(block.length() < LONG_TRAIN_M for block in blocks)
    starts = rng.choices(free, k=trains) if spread else rng.sample(free, min(trains, len(free)))
    runs = []
    for n, (home, track) in enumerate(starts):
        while True:
            start = (home, rng.choice((1,) if home.one_way else (1, -1)))
            others = [block for block in stops if block is not home]
            tour = rng.sample(others, min(rng.randint(1, 2), len(others))) + [home] * endless
            if found := _tour(onward, start, tour, rng, endless):
                break
        passed, program = found
        points = home.tracks[track][:: start[1]]
        length = LONG_TRAIN_M if has_short_loop and rng.random() < 0.5 else SHORT_TRAIN_M
        train = {
            "id": f"t{n}",
            "at": on(f"{home.name}.{track}", home.length(track) / 2),
            "facing": "forward" if points == home.tracks[track] else "backward",
            "length": length,
            "accel": rng.choice((0.3, 0.5, 0.9)),
            "max_speed": rng.choice((15, 25, 30)),
            "depart": rng.randint(1, spread) if spread else 0,
            "repeat": endless,
            "program": program if endless else [*program, {"do": "leave"}],
        }
        runs.append(
            Run(train, [home, *(passed[:-1] if endless else passed)], 0 if endless else None)
        )
    return runs


def _tour(onward, start, tour, rng, endless):
    pose, passed, program = start, [], []
    for stop in tour:
        route = _route(onward, pose, stop)
        if route is None or (rng.random() < 0.2 and _route(onward, (pose[0], -pose[1]), stop)):
            program.append({"do": "turn"})
            route = _route(onward, (pose[0], -pose[1]), stop)
        if route is None:
            return None
        single = [b for b, _ in route[:-1] if len(b.tracks) == 1]
        via = [on(f"{block.name}.0", block.length() / 2) for block in single]
        program += [drive(stop.name, via=via), {"do": "wait", "seconds": rng.randint(5, 120)}]
        passed += [block for block, _ in route]
        pose = route[-1]
    if endless and pose != start:
        program.append({"do": "turn"})
    return passed, program


def scenario(blocks, runs=(), signals="placed"):
    """TOML, with ``placed`` signals between all blocks, ``generated`` ones, or ``moving`` block."""
    signalling = "moving" if signals == "moving" else "fixed"
    parts = [f'[layout]\nspeed_limit = 30\nsignalling = "{signalling}"\ncell = 100\n']
    parts.append("block_length = 700\n" if signals == "generated" else "")
    for block in blocks:
        names = [f"{block.name}.{k}" for k in range(len(block.tracks))]
        for k, (name, points) in enumerate(zip(names, block.tracks, strict=True)):
            parts.append(table("track", id=name, points=points, one_way=block.one_way))
            if signals == "placed":
                parts.append(table("signal", at=on(name, block.length(k)), facing="forward"))
            if signals == "placed" and not block.one_way:
                parts.append(table("signal", at=on(name, 0), facing="backward"))
        if block.stop:
            platforms = [on(name, block.length(k) / 2) for k, name in enumerate(names)]
            parts.append(table("station", id=block.name, platforms=platforms))
    return "".join(parts + [table("train", **run.table) for run in runs])


def solvable(runs, most_states=20_000):
    """Whether some order of moves lets every train leave, or run for ever. None if undecided."""

    def covered(run, i):
        if i == len(run.blocks):
            return ()
        block = run.blocks[i]
        return (block, run.blocks[i - 1]) if block.length() < run.table["length"] else (block,)

    covers = [[[b.name for b in covered(r, i)] for i in range(len(r.blocks) + 1)] for r in runs]
    room = {block.name: len(block.tracks) for run in runs for block in run.blocks}
    start = (0,) * len(runs)
    moves, trail = {start: []}, [start]
    while trail:
        state = trail.pop()
        if all(i == len(run.blocks) for run, i in zip(runs, state, strict=True)):
            return True
        used = Counter(name for k, i in enumerate(state) for name in covers[k][i])
        for k, (run, i) in enumerate(zip(runs, state, strict=True)):
            j = i + 1 if run.again is None else (i + 1) % len(run.blocks)
            if j <= len(run.blocks) and all(
                used[name] - covers[k][i].count(name) < room[name] for name in covers[k][j]
            ):
                after = (*state[:k], j, *state[k + 1 :])
                moves[state].append((k, after))
                if after not in moves:
                    moves[after] = []
                    trail.append(after)
        if len(moves) > most_states:
            return None
    return any(
        len({k for state in part for k, after in moves[state] if after in part}) == len(runs)
        for part in _strong_components(moves)
    )


def _strong_components(moves):
    """Kosaraju's algorithm."""
    order, seen, back = [], set(), {state: [] for state in moves}
    for state, outs in moves.items():
        for _, after in outs:
            back[after].append(state)
    trail = [(state, iter(moves[state])) for state in list(moves)[:1]]
    seen.add(trail[0][0])
    while trail:
        after = next((a for _, a in trail[-1][1] if a not in seen), None)
        if after is None:
            order.append(trail.pop()[0])
        else:
            seen.add(after)
            trail.append((after, iter(moves[after])))
    for root in reversed(order):
        if root in seen:
            seen.remove(root)
            part = [root]
            for state in part:
                for before in back[state]:
                    if before in seen:
                        seen.remove(before)
                        part.append(before)
            yield set(part)
