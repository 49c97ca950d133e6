"""The same traci loops on SUMO and on the gateway, with the corridor's own SUMO files.

Run: python tests/benchmarks/gateway.py [LINES ...]
Pin it to one core with taskset, and read only the ratios. The two take turns, through one
whole 300 s period of the timetable, or fewer steps of the loops that make a call for each train.
A third server does no work at all, and so gives the most that a server in Python could reach: the
rest of the time is the client's and the kernel's.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import harmonic_mean

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from traci import constants as tc

from benchmarks import sumo_peer
from support.gateway import GATEWAY, connected

ROUNDS = 10
PARROT = """
import socket, subprocess, sys, time

*command, option, port = sys.argv[1:]
with socket.create_server(("127.0.0.1", 0)) as spare:
    address = spare.getsockname()
with subprocess.Popen([*command, option, str(address[1])]):
    while (sumo := socket.socket()).connect_ex(address):
        time.sleep(0.01)
    client, answers = socket.create_server(("127.0.0.1", int(port))).accept()[0], {}
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    while request := client.recv(4096):
        if request not in answers:
            sumo.sendall(request)
            size = sumo.recv(4, socket.MSG_WAITALL)
            answers[request] = size + sumo.recv(int.from_bytes(size) - 4, socket.MSG_WAITALL)
        client.sendall(answers[request])
"""
"""It asks SUMO each question once, and from then on repeats the answer."""
VARIABLES = [tc.VAR_SPEED, tc.VAR_DISTANCE]


def step(sim, n):
    sim.simulationStep()


def usual_loop(sim, n):
    """What nearly every script does round its own work."""
    sim.simulationStep()
    sim.simulation.getMinExpectedNumber()
    sim.simulation.getTime()
    sim.simulation.getDepartedIDList()


def getters(sim, n):
    sim.simulationStep()
    for train in sim.vehicle.getIDList():
        sim.vehicle.getSpeed(train)
        sim.vehicle.getDistance(train)


def leaders(sim, n):
    sim.simulationStep()
    for train in sim.vehicle.getIDList():
        sim.vehicle.getLeader(train, 5000)


def one_signal(sim, n):
    sim.simulationStep()
    sim.trafficlight.getRedYellowGreenState("l0n9")
    sim.trafficlight.getBlockingVehicles("l0n9", 0)


def subscriptions(sim, n):
    if n == 0:
        for train in sim.vehicle.getIDList():
            sim.vehicle.subscribe(train, VARIABLES)
    sim.simulationStep()


def context(sim, n):
    if n == 0:
        for train in list(sim.vehicle.getAllSubscriptionResults()):
            sim.vehicle.unsubscribe(train)
        sim.simulation.subscribeContext("", tc.CMD_GET_VEHICLE_VARIABLE, 0, VARIABLES)
    sim.simulationStep()


def control(sim, n):
    """With the context subscription still on."""
    sim.simulationStep()
    for j, train in enumerate(sim.simulation.getContextSubscriptionResults("")):
        sim.vehicle.setSpeed(train, 30 + (6.18034 * j + 0.1 * n) % 10)


def rate(sim, loop, first, steps):
    began = time.perf_counter()
    for n in range(first, first + steps):
        loop(sim, n)
    return steps / (time.perf_counter() - began)


def compare(folder, lines):
    arguments = sumo_peer.corridor(folder, lines)
    sumo = [sumo_peer.BIN / "sumo", *arguments, "--duration-log.disable"]
    with (
        connected(sumo) as theirs,
        connected([*GATEWAY, *arguments]) as ours,
        connected([sys.executable, "-c", PARROT, *sumo]) as parrot,
    ):
        for sim in (theirs, ours, parrot):
            sim.simulationStep(float(sumo_peer.WARM_S))
        for loop in (
            step,
            usual_loop,
            getters,
            leaders,
            one_signal,
            subscriptions,
            context,
            control,
        ):
            steps = max(4, 30 // lines) if loop in (getters, leaders, control) else 300 // ROUNDS
            sims = [theirs, ours]
            if loop in (step, usual_loop, getters, leaders, one_signal):
                sims.append(parrot)
                loop(parrot, 0)
            rates = [[rate(sim, loop, n * steps, steps) for sim in sims] for n in range(ROUNDS)]
            sumo_rate, gateway_rate, *bound = map(harmonic_mean, zip(*rates, strict=True))
            figures = {
                "lines": lines,
                "loop": loop.__name__,
                "sumo_steps_per_s": round(sumo_rate),
                "gateway_steps_per_s": round(gateway_rate),
                "ratio": round(gateway_rate / sumo_rate, 2),
            }
            if bound:
                figures["ratio_with_no_work"] = round(bound[0] / sumo_rate, 2)
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for count in sys.argv[1:] or (1, 13, 128):
            compare(Path(scratch), int(count))
