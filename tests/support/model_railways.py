"""Model railways that can run for ever, since each train has a track of its own."""

import random

from benchmarks.workloads import drive, on, table

DRAWING = r"""
----------                                                                          ----------
          \                                                                        /
------     \             --------------                --------------             /     ------
      \     \           /              \              /              \           /     /
----------------------------------------------------------------------------------------------
"""
WEST, EAST = [[2, y] for y in (1, 3, 5)], [[93, y] for y in (1, 3, 5)]
STOPS = [(x, y) for x in (30, 35, 60, 65) for y in (3, 5)] + [(47, 5)]
TURN = {"do": "turn"}


def homes(seed):
    """End to end and back, stopping on named loop tracks and on the single line."""
    chance = random.Random(seed)
    parts = [f"[layout]\ncell = 20\ndrawing = '''{DRAWING}'''\n"]
    for number, home in enumerate(chance.sample(WEST[:2] + EAST[:2], chance.randint(2, 4))):
        west, program = home in WEST, []
        for end, eastward in ((EAST[2] if west else WEST[2], west), (home, not west)):
            calls = {x // 12: [x, y] for x, y in chance.sample(STOPS, chance.randint(1, 2))}
            for stop in [*sorted(calls.values(), reverse=not eastward), end]:
                program.append(drive(stop))
                if seconds := chance.choice([0, 12, 24]):
                    program.append({"do": "wait", "seconds": seconds})
            program.append(TURN)
        wagons = chance.randint(0, 4)
        at, facing = [home[0] + (wagons if west else -wagons), home[1]], "east" if west else "west"
        train = {"id": f"t{number}", "at": at, "facing": facing, "wagons": wagons, "accel": 0.2}
        parts.append(table("train", **train, repeat=True, program=program))
    return "".join(parts)


def club(seed):
    """An oval with a storage yard and a station, and a branch off each side to a run-round loop.

    Trains lap the oval either way, run round at both termini, or go there as light engines.
    """
    chance = random.Random(seed)
    signalling = chance.choice(["fixed", "moving"])
    parts = [
        f'[layout]\ncell = 20\nspeed_limit = 20\nsignalling = "{signalling}"\n',
        *_club_track(),
    ]
    for n in range(chance.randint(2, 5)):
        side = chance.choice([1, -1])
        kind = chance.choice([_laps, _runs_round, _light_engine])
        wagons = 0 if kind is _light_engine else chance.randint(1, 5)
        program = kind(chance, side, drive([150 * side, 10 * n]))
        train = {
            "id": f"t{n}",
            "at": [150 * side, 10 * n],
            "facing": "east" if side > 0 else "west",
        }
        parts.append(
            table("train", **train, wagons=wagons, accel=0.4, repeat=True, program=program)
        )
    return "".join(parts)


def _club_track():
    for n in range(5):
        points = [[-500, 0], [-300, 10 * n], [300, 10 * n], [500, 0]]
        yield table("track", id=f"yard{n}", points=points)
    for y in (800, 810):
        yield table("track", points=[[-400, 800], [-300, y], [300, y], [400, 800]])
    for side in (1, -1):
        for name, points in {
            "neck": [[500, 0], [1000, 0]],
            "bend": [[1000, 0], [1300, 40], [1500, 400], [1300, 800], [400, 800]],
            "branch": [[1000, 0], [2000, 0]],
            "platform": [[2000, 0], [2400, 0]],
            "loop": [[2000, 0], [2060, -10], [2340, -10], [2400, 0]],
            "headshunt": [[2400, 0], [2500, 0]],
        }.items():
            yield table("track", id=f"{name}{side}", points=[[x * side, y] for x, y in points])


def _pause(chance):
    return {"do": "wait", "seconds": chance.choice([0, 15, 60])}


def _laps(chance, side, home):
    stops = [on(f"bend{side}", 600), [0, chance.choice([800, 810])], on(f"neck{-side}", 250)]
    calls = [stop for k, stop in enumerate(stops) if k == 1 or chance.random() < 0.4]
    return [order for stop in calls for order in (drive(stop), _pause(chance))] + [home]


def _runs_round(chance, side, home):
    program = []
    for end in (side, -side):
        moves = [drive([2480 * end, 0]), TURN, drive([1900 * end, 0]), TURN, drive([2220 * end, 0])]
        through = {"via": [[0, home["to"][1]]]} if end != side else {}
        program += [
            drive([2300 * end, 0], **through),
            {"do": "shunt", "moves": moves},
            _pause(chance),
        ]
    return [*program, home]


def _light_engine(chance, side, home):
    place = chance.choice([[2480 * side, 0], [2200 * side, -10], [1500 * side, 0]])
    return [drive(place), _pause(chance), TURN, home, TURN]
