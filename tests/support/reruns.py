"""Whether one more train changes a large timetable's run, found by running it with that train.

Nothing can differ before the dispatcher hears of it, or once it has gone and left no trace. So only
what lies between is run again, from a copy of the world.
"""

from collections import defaultdict
from math import isclose

from fishplate.engine.blocking import BlockLog, section_names
from fishplate.sim import World
from fishplate.sim.core.clock import NS
from fishplate.sim.operations import entry

STEP_NS = 600 * NS
LEAD_S = 60
"""More than the notice that the dispatcher has of an extra."""
TIMED = ("enter", "depart", "arrive", "pass", "halt", "resume", "leave")


class Reruns:
    def __init__(self, scenario):
        world = World(scenario)
        log, self.steps = BlockLog(world), []
        while not world.idle():
            self.steps.append((world.copy(), step(world)))
        self.last_locked = {block.section: block.locked for block in log.blocks()}
        self.names = section_names(world.rail.infrastructure)

    def fault(self, path):
        """What fails, unless a path's train keeps to it and all others keep their times."""
        spec, own = path.scenario.trains[-1], []
        first = max(i for i, (w, _) in enumerate(self.steps) if w.time < spec.depart - LEAD_S)
        world = self.steps[first][0].copy()
        world.log.clear()
        entry.add_source(world.rail, spec)
        for before, expected in self.steps[first:]:
            if not world.rail.fleet.find(spec.id) and self.are_alike(world, before):
                break
            events = step(world)
            own += events.pop(spec.id, [])
            for train in events.keys() | expected.keys():
                if not same(events[train], expected[train], 1e-3):
                    return f"{train} differs before {world.time:.0f}"
        while world.rail.fleet.find(spec.id) and not world.idle():
            own += step(world)[spec.id]
        booked = [("arrive", time) for time in path.calls["arrival"]]
        return None if same([e for e in own if e[0] == "arrive"], booked, 0.02) else "it is late"

    def are_alike(self, a, b):
        """In their plans, and in each switch that is still to be used."""
        ours, theirs = a.rail.interlocking.settings, b.rail.interlocking.settings
        toes = (toe for toe in ours.lies | theirs.lies if ours.leg(toe) != theirs.leg(toe))
        junctions = (self.names[a.rail.infrastructure.switch_section(toe)] for toe in toes)
        unused = all(self.last_locked.get(name, 0) < a.time - LEAD_S for name in junctions)
        return unused and same(plans(a), plans(b), 1e-4)


def step(world):
    """By train, the kind and the time of each event."""
    world.advance(world.now + STEP_NS, bool)
    found = defaultdict(list)
    for event in world.log:
        if event["kind"] in TIMED:
            found[event["train"]].append((event["kind"], event["time"]))
    world.log.clear()
    return found


def plans(world):
    dispatcher = world.rail.dispatcher
    found = [("purse", dispatcher.control.planner.share_left * 1e6)]
    for name, number in sorted((t.id, n) for n, t in world.rail.fleet.by_number.items()):
        if plan := dispatcher.schedule.peek(number):
            found += [((name, plan.next), plan.disturbed)]
            found += [(r.section, time) for r in plan.reservations for time in (r.start, r.end)]
    return found


def same(a, b, seconds):
    return len(a) == len(b) and all(
        x == y and isclose(s, t, rel_tol=0, abs_tol=seconds)
        for (x, s), (y, t) in zip(a, b, strict=True)
    )
