"""Small random SUMO scenarios. Their trains are hours apart, so that no dispatcher has a say.

They avoid lanes inside junctions, which count as no length here, and two faults of SUMO's: its
``Rail`` model overruns a stop downhill, and a slow train that starts within a platform's length is
taken to have reached it.
"""

import random
import subprocess

from support.sumo_runs import sumo_program

CLASSES = ("rail", "rail_electric", "rail_fast", "rail_urban", "subway", "tram")
TRAIN_TYPES = ("NGT400", "NGT400_16", "ICE1", "ICE3", "REDosto7", "RB628", "RB425", "Freight")
TRAIN_TYPES += ("MireoPlusB", "MireoPlusH")
APART_S = 6000


def tag(name, *children, **attributes):
    """An XML element. An attribute of None is left out, and ``from_`` is ``from``."""
    pairs = (f' {k.rstrip("_")}="{v}"' for k, v in attributes.items() if v is not None)
    return f"<{name}{''.join(pairs)}>{''.join(children)}</{name}>"


def write_scenario(folder, seed):
    """Write the files of one scenario, and return its configuration."""
    chance = random.Random(seed)
    line = Line(chance)
    (folder / "n.xml").write_text(tag("nodes", *line.nodes))
    (folder / "e.xml").write_text(tag("edges", *line.edges))
    limits = (tag("restriction", vClass=name, speed=chance.choice([14, 25])) for name in CLASSES)
    (folder / "t.xml").write_text(tag("types", tag("type", *limits, id="limited")))
    options = ["--node-files=n.xml", "--edge-files=e.xml", "--output-file=n.net.xml"]
    options += ["--xml-validation=never", "--no-internal-links", "--type-files=t.xml"]
    subprocess.run(
        [sumo_program("netconvert"), *options], cwd=folder, check=True, capture_output=True
    )
    (folder / "a.add.xml").write_text(tag("additional", *line.platforms))
    begin = chance.choice([0, 0, 28800])
    trains = [Train(chance, line, n, begin + 3 * n * APART_S) for n in range(chance.randint(1, 3))]
    (folder / "r.rou.xml").write_text(tag("routes", *(train.xml() for train in trains)))
    files = {"net-file": "n.net.xml", "route-files": "r.rou.xml", "additional-files": "a.add.xml"}
    settings = files | {"begin": begin, "junction-taz": "true"}
    config = tag("configuration", *(tag(key, value=value) for key, value in settings.items()))
    (folder / "x.sumocfg").write_text(config)
    return folder / "x.sumocfg"


class Line:
    """Edges ``e0``, ``e1``, … in a row. Each odd one has a loop, which may be the quicker."""

    def __init__(self, chance):
        self.count = chance.choice([3, 3, 5])
        self.two_way = chance.random() < 0.4
        self.nodes, self.edges, self.platforms = [], [], []
        self.classes = {}
        """By edge, those that may use it."""
        hilly, x, z = not self.two_way and chance.random() < 0.5, 0, 0
        for i in range(self.count + 1):
            signal = 0 < i < self.count and chance.random() < 0.5
            self.nodes.append(
                tag("node", id=f"n{i}", x=x, y=0, z=z, type="rail_signal" if signal else None)
            )
            length = chance.randrange(1500, 4000, 100)
            rise = round(length * chance.uniform(0, 0.008)) * hilly
            if i < self.count:
                self._edge(chance, f"e{i}", i, length, CLASSES, None)
                for_class = chance.choice([CLASSES, chance.sample(CLASSES, 3)])
                bends = [(0, 0), (0.2, 40), (0.8, 40), (1, 0)]
                shape = [(x + length * k, y, z + rise * k) for k, y in bends]
                if i % 2:
                    self._edge(
                        chance, f"l{i}", i, length + chance.randrange(10, 400), for_class, shape
                    )
                end = chance.randrange(1210, 1300)
                self.platforms.append(
                    tag("busStop", id=f"s{i}", lane=f"e{i}_0", startPos=end - 600, endPos=end)
                )
            x, z = x + length, z + rise

    def _edge(self, chance, name, i, length, classes, shape):
        self.classes[name] = classes
        same = {"length": length, "allow": " ".join(classes), "spreadType": "center"}
        same |= {"speed": chance.choice([12, 17, 22, 28, 33, 44])}
        same |= {"type": chance.choice([None, None, "limited"])}
        for sign, (a, b) in [("", (i, i + 1)), ("-", (i + 1, i))][: 1 + self.two_way]:
            points = shape and " ".join("{},{},{}".format(*p) for p in shape[:: -1 if sign else 1])
            self.edges.append(
                tag("edge", id=sign + name, from_=f"n{a}", to=f"n{b}", shape=points, **same)
            )


class Train:
    """A type, and a vehicle, trip or flow of it."""

    def __init__(self, chance, line, number, earliest):
        self._chance, self._line, self._number = chance, line, number
        self._depart = earliest + chance.randrange(0, 500)

    def xml(self):
        chance, name = self._chance, f"t{self._number}"
        keys = {"id": name, "type": f"{name}type"}
        definitions, children = self._type(keys["type"]), []
        kind, way = chance.choice(["vehicle", "flow"]), chance.choice(["named", "own", "trip"])
        if kind == "vehicle":
            keys["depart"] = self._depart
        else:  # its first train may be due before the run begins
            missed = self._number == 0 and self._depart > APART_S and chance.random() < 0.5
            self._depart -= APART_S * missed
            keys |= {"begin": self._depart, "period": APART_S, "number": 2 + missed}
        edges = [chance.choice("el"[: 1 + i % 2]) + str(i) for i in range(self._line.count)]
        if way == "trip":
            kind = "trip" if kind == "vehicle" else kind
            if self._line.two_way or chance.random() < 0.7:
                keys |= {"from_": edges[0], "to": edges[-1]}
            else:
                keys |= {"fromJunction": "n0", "toJunction": f"n{len(edges)}"}
            edges = edges[::2]
        else:
            edges = [e if self._class in self._line.classes[e] else f"e{e[1:]}" for e in edges]
            if chance.random() < 0.2:
                keys["departEdge"] = 1
            if self._line.two_way and chance.random() < 0.5:
                edges += [f"-{edge}" for edge in reversed(edges)]
        called = [
            e for e in edges[keys.get("departEdge", 0) :] if e[0] == "e" and chance.random() < 0.5
        ]
        keys |= self._ends(at_first_stop=called[:1] == ["e0"])
        stops = self._stops(called, 0 if way == "named" else self._depart)
        if way == "named":
            definitions += tag("route", *stops, id=f"{name}route", edges=" ".join(edges))
            keys["route"] = f"{name}route"
        else:
            children = [tag("route", edges=" ".join(edges))] * (way == "own") + stops
        return definitions + tag(kind, *children, **keys)

    def _type(self, name):
        chance = self._chance
        self._class = chance.choice(CLASSES)
        keys = {"vClass": self._class, "sigma": 0}
        if (model := chance.random()) < 0.35:
            keys |= {"carFollowModel": "Rail", "trainType": chance.choice(TRAIN_TYPES)}
        elif model < 0.45:
            keys |= {"carFollowModel": "Rail", "trainType": "custom", "mass": 300_000}
            curves = {"speedTable": "0 20 60", "tractionTable": "250 160 50"}
            figures = {"maxPower": 3000, "maxTraction": 200, "resCoef_constant": 4}
            keys |= chance.choice(
                [
                    curves | {"resistanceTable": "3 8 40"},
                    figures | {"resCoef_linear": 0.05, "resCoef_quadratic": 0.008},
                ]
            )
        elif model < 0.8:
            keys |= {"accel": chance.choice([0.3, 0.6, 1.1]), "decel": chance.choice([0.4, 0.9])}
        keys |= {
            "length": chance.choice([None, 60, 350]),
            "maxSpeed": chance.choice([None, None, 20]),
        }
        keys |= {"desiredMaxSpeed": chance.choice([None, None, None, 18])}
        keys |= {"speedFactor": chance.choice([None, None, 0.7, 0.9, 1.1])}
        if (form := chance.random()) < 0.15:
            return tag("vType", id=f"{name}0", **keys) + tag("vType", id=name, refId=f"{name}0")
        if form < 0.3:
            others = tag("vType", id=f"{name}0", vClass="rail", maxSpeed=3)
            choice = tag(
                "vTypeDistribution", id=name, vTypes=f"{name}0 {name}1", probabilities="0 1"
            )
            return others + tag("vType", id=f"{name}1", **keys) + choice
        return tag("vType", id=name, **keys)

    def _ends(self, at_first_stop):
        chance = self._chance
        starts = [None, 600, "stop"] if at_first_stop else [None, 600]
        keys = {
            "departPos": chance.choice(starts),
            "departSpeed": chance.choice([None, "max", 0, 5]),
        }
        keys |= {"arrivalPos": chance.choice([None, None, 1400, -50])}
        if keys["departPos"] == "stop":
            keys["departSpeed"] = 0
        return keys | {"arrivalSpeed": chance.choice([None, None, 0, 6])}

    def _stops(self, edges, base):
        chance, stops = self._chance, []
        for edge in edges:
            place = chance.choice(
                [{"busStop": f"s{edge[1:]}"}, {"lane": f"{edge}_0", "endPos": 1350}]
            )
            until = chance.choice([None, base + 250 * (int(edge[1:]) + 1)])
            stops.append(tag("stop", **place, duration=chance.choice([10, 45]), until=until))
        return stops
