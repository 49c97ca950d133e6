"""The benchmark scenarios, as TOML. The first two are the same work as in sumo_peer.py."""

import hashlib
import json
import random

TRAIN = "length = 200\naccel = 0.5\nmax_speed = 40\n"
STOCK = """
[stock.unit]
mass = "400 t"
length = 200
power = "5000 kW"
tractive_effort = "240 kN"
resistance = [5000, 60, 8]
brake = 0.5
max_speed = 40
"""


def table(name, /, **keys):
    return f"[[{name}]]\n" + "".join(f"{key} = {value(item)}\n" for key, item in keys.items())


def value(item):
    if isinstance(item, dict):
        return "{ " + ", ".join(f"{key} = {value(v)}" for key, v in item.items()) + " }"
    if isinstance(item, list | tuple):
        return "[" + ", ".join(map(value, item)) + "]"
    return json.dumps(item)


def on(track, offset):
    return {"track": track, "offset": offset}


def drive(to, **more):
    return {"do": "drive", "to": to, **more}


def corridor(lines, *, hilly=False, stagger=0.0):
    """One-way lines of 60 km, each with a train every 300 s that makes six stops and leaves.

    ``hilly`` puts force-based trains on gradients that change every 2.5 km. ``stagger`` delays
    each line by that much more than the last, and gives it hills of its own, so that no two trains
    act alike or at the same instant.
    """
    parts = ["[layout]\nspeed_limit = 40\n", STOCK if hilly else ""]
    for k in range(lines):
        line, rng = f"l{k}", random.Random(k if stagger else 0)
        parts.append(table("track", id=line, points=[[0, 100 * k], [60000, 100 * k]], one_way=True))
        for metres in range(2000, 60000, 2000):
            parts.append(table("signal", at=on(line, metres), facing="east"))
        for metres in range(0, 60000, 2500) if hilly else ():
            ends = {"from": on(line, metres), "to": on(line, metres + 2500)}
            parts.append(table("stretch", **ends, gradient=f"{rng.uniform(-1.2, 1.2):.2f} %"))
        program = []
        for metres in range(9990, 60000, 10000):
            program += [drive(on(line, metres)), {"do": "wait", "seconds": 60}]
        train = {"id": line, "at": on(line, 200), "facing": "east", "depart": k * stagger}
        parts.append(table("train", **train, every=300, program=[*program, {"do": "leave"}]))
        parts.append('consist = ["unit"]\n' if hilly else TRAIN)
    return "".join(parts)


def single_track(seed, *, choose=True):
    """Sixteen trains over four single-track sections and three loops, from both ends.

    With ``choose`` the router picks the loop tracks. Without, each train must take given ones.
    SUMO's signals stand on the junctions. These stand 2 m short, since one placed on a junction
    would move back to the clearance point.
    """
    parts = ["[layout]\nspeed_limit = 40\ngenerate_signals = false\n"]

    def track(name, *points, length):
        parts.append(table("track", id=name, points=points, length=length))

    for i in range(4):
        track(f"s{i}", [5600 * i, 0], [5600 * i + 5000, 0], length=5000)
    for j in range(3):
        for side in range(2):
            name, x = f"loop{j}s{side}", 5000 + 5600 * j
            track(name, [x, 0], [x + 300, 20 * side - 10], [x + 600, 0], length=600)
            parts.append(table("signal", at=on(name, 598), facing="east"))
            parts.append(table("signal", at=on(name, 2), facing="west"))
    track("westOut", [-600, -10], [0, 0], length=600)
    track("westIn", [0, 0], [-600, 10], length=600)
    track("eastOut", [22400, -10], [21800, 0], length=600)
    track("eastIn", [21800, 0], [22400, 10], length=600)
    parts.append(table("signal", at=on("westOut", 598), facing="east"))
    parts.append(table("signal", at=on("eastOut", 598), facing="west"))
    for i in range(16):
        h = hashlib.sha256(f"{seed}:{i}".encode()).digest()
        start, end = ("east", "west") if h[4] % 2 else ("west", "east")
        via = [on(f"loop{j}s{h[5 + j] % 2}", 300) for j in range(3)][:: -1 if h[4] % 2 else 1]
        order = drive(on(f"{end}In", 600), stop=False, **({} if choose else {"via": via}))
        train = {"id": f"t{i}", "at": on(f"{start}Out", 200), "facing": end}
        depart = int.from_bytes(h[:4], "big") % 3600
        parts += [table("train", **train, depart=depart, program=[order, {"do": "leave"}]), TRAIN]
    return "".join(parts)


def grid(size, trains, seed=0):
    """A square grid of single lines with a loop on every edge, and trains touring it for ever.

    At each node the four lines meet round a diamond of curves, so a train can go on or turn aside.
    """
    parts = ["[layout]\nspeed_limit = 30\nblock_length = 1e6\n"]
    pitch, loops = 4000, []

    def track(name, *points):
        parts.append(table("track", id=name, points=points))

    for i in range(size):
        for j in range(size):
            x, y = i * pitch, j * pitch
            arms = [d for d in ((1, 0), (0, 1), (-1, 0), (0, -1)) if _inside(i, j, d, size)]
            for a in arms:
                for b in arms[arms.index(a) + 1 :]:
                    ends = [[x + r * d[0], y + r * d[1]] for d, r in _curve(a, b)]
                    track(f"n{i}_{j}_{arms.index(a)}{arms.index(b)}", *ends)
            for dx, dy in (d for d in arms if sum(d) > 0):
                name = f"e{i}_{j}_{dx}"

                def at(along, aside=0, x=x, y=y, dx=dx, dy=dy):
                    return [x + along * dx + aside * dy, y + along * dy + aside * dx]

                track(f"{name}a", at(200), at(1700))
                track(f"{name}m", at(1700), at(2300))
                track(f"{name}l", at(1700), at(1800, 10), at(2200, 10), at(2300))
                track(f"{name}b", at(2300), at(3800))
                platforms = [on(f"{name}m", 300), on(f"{name}l", 300)]
                parts.append(table("station", id=name, platforms=platforms))
                loops.append((name, at(2000), ("east", "west") if dx else ("north", "south")))
    rng = random.Random(seed)
    for n, (name, (x, y), facings) in enumerate(rng.sample(loops, trains)):
        near = [other for other, (u, v), _ in loops if 0 < abs(u - x) + abs(v - y) <= 2 * pitch]
        program = []
        for stop in [*rng.sample(near, 2), name]:
            program += [drive(stop), {"do": "wait", "seconds": rng.randint(20, 90)}]
        train = {"id": f"t{n}", "at": name, "facing": rng.choice(facings), "repeat": True}
        parts += [table("train", **train, program=program), "length = 120\naccel = 0.6\n"]
    return "".join(parts)


def _inside(i, j, direction, size):
    return 0 <= i + direction[0] < size and 0 <= j + direction[1] < size


def _curve(a, b):
    return (a, 200), (a, 150), *(((a, 100), (b, 100)) if a[0] + b[0] else ()), (b, 150), (b, 200)
