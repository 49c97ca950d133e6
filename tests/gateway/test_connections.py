"""The command, its socket, and several clients at once."""

import socket
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from fishplate.client import connect
from support.gateway import GATEWAY, connected, join, running
from support.processes import fishplate


def test_clients_are_served_in_order_and_time_waits_for_all(line, traci):
    seen = []

    def first(sim):
        for speed in range(1, 5):
            sim.vehicle.setMaxSpeed("local", speed)
            sim.simulationStep()
        sim.close()

    def second(sim):
        for time in (2.0, 4.0, 6.0):
            seen.append((sim.simulation.getTime(), sim.vehicle.getMaxSpeed("local")))
            sim.simulationStep(time)
            seen.append(sim.simulation.getDepartedIDList())
        sim.close()

    with running([*GATEWAY, line, "--num-clients", 2]) as (port, process):
        late, early = join(port, process), join(port, process)
        with pytest.raises(traci.TraCIException, match="setOrder"):
            late.simulationStep()
        late.setOrder(7)
        with pytest.raises(traci.TraCIException, match="already taken"):
            early.setOrder(7)
        early.setOrder(1)
        with ThreadPoolExecutor() as pool:
            for job in pool.submit(second, late), pool.submit(first, early):
                job.result()
        assert process.wait(30) == 0
    assert seen == [(0, 1), ("local",), (2, 3), (), (4, 4), ()]


def test_several_commands_in_one_message_that_comes_bytewise(line, traci):
    get_time = bytes([7, 0xAB, 0x66, 0, 0, 0, 0])
    step = bytes([10, 0x02]) + struct.pack("!d", 3)
    cut_short = bytes([3, 0xA4, 0x40])
    message = step + cut_short + get_time
    with running([*GATEWAY, line]) as (port, process):
        wire = join(port, process)._socket
        for byte in struct.pack("!i", 4 + len(message)) + message:
            wire.sendall(bytes([byte]))
        with wire, wire.makefile("rb") as answers:
            answer = answers.read(struct.unpack("!i", answers.read(4))[0] - 4)
        assert process.wait(30) == 0
    assert answer.startswith(bytes([7, 0x02, 0, 0, 0, 0, 0]) + bytes(4))
    assert b"\xa4\xff\0\0\0\x1athe command ends too early" in answer
    assert answer.endswith(b"\x0b" + struct.pack("!d", 3))


def test_a_stranger_or_an_idle_connection_does_not_take_the_clients_place(line, traci):
    with running([*GATEWAY, line], stderr=subprocess.PIPE, text=True) as (port, process):
        idle = join(port, process)._socket
        for data in b"GET / HTTP/1.1\r\n\r\n", b"\0\0\0\x07\x09\x02\0":
            with socket.create_connection(("127.0.0.1", port)) as stranger:
                stranger.sendall(data)
                assert stranger.recv(100) == b""
        sim = join(port, process)
        assert sim.getVersion()[0] == 22
        sim.close()
        idle.close()
        assert process.wait(30) == 0
        assert process.stderr.read().count("does not speak TraCI") == 2


def test_viewers_can_join(line, traci):
    with running([*GATEWAY, line, "--view-port", 0], stdout=subprocess.PIPE) as (port, process):
        sim = join(port, process)
        sim.simulationStep(11.0)
        with connect(process.stdout.readline().split()[-1].decode()) as viewer:
            assert viewer.get_speed("local") == sim.vehicle.getSpeed("local") == 5
        sim.close()
        assert process.wait(30) == 0


def test_a_configurations_step_length_and_end_are_used(tmp_path, traci):
    (tmp_path / "a.net.xml").write_text(
        '<net><edge id="e" from="a" to="b">'
        '<lane id="e_0" allow="rail" speed="9" length="900" shape="0,0 900,0"/></edge></net>'
    )
    (tmp_path / "a.sumocfg").write_text(
        '<configuration><net-file value="a.net.xml"/><begin value="60"/><end value="90"/>'
        '<step-length value="0.1"/></configuration>'
    )
    with connected([*GATEWAY, "-c", tmp_path / "a.sumocfg"]) as sim:
        for _ in range(10):
            sim.simulationStep()
        assert (sim.simulation.getTime(), sim.simulation.getEndTime()) == (61, 90)
        assert sim.simulation.getNetBoundary() == ((0, 0), (900, 0))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name one scenario"),
        (["-c", "none.sumocfg"], "none.sumocfg: there is no such file"),
        (["demo", "--step-length", "0"], "step length must be"),
    ],
)
def test_bad_input_ends_with_its_cause(arguments, cause):
    result = fishplate("traci", *arguments, "--remote-port", 0)
    assert result.returncode == 2
    assert cause in result.stderr
