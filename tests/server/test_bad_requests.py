"""Whatever one connection sends, the world is unchanged and the others are served."""

import math
import random
import socket
import struct
from contextlib import suppress

import msgpack
import pytest

from fishplate.client import LimitExceeded, connect
from fishplate.engine import Engine
from fishplate.protocol import limits
from fishplate.protocol.commands import COMMANDS
from fishplate.scenarios import load
from support.small_railway import LINE, SHUTTLE
from support.waiting import eventually
from support.wire import Wire, serving

VALUES = [
    *(None, True, 0, -1, 1, 2.5, 2**64 - 1, -(2**63), 1e-320, 1e11, 1e300, math.nan, -math.inf),
    *("", "red", "north", "\x1b[2J", "x" * 5000, b"", b"\xff" * 8, [], {}, [[]], [None, None]),
    *([1, 2], [1e11, -1e11], [math.nan, 1], ["speed"], {"id": 1}, {1: 2}, {"do": "drive"}),
    *([{"do": "drive", "to": [1e11, 0]}], {"track": "nowhere", "offset": 1}, {"file": "x.toml"}),
    *(msgpack.ExtType(5, b"x"), msgpack.Timestamp(1), {"fields": 3}, {"facing": "up"}),
]


@pytest.fixture
def address():
    with serving(LINE) as address:
        yield address


def test_wrongly_typed_requests_are_refused_and_change_nothing():
    rng = random.Random(4)
    commands = [c for c in COMMANDS.values() if c.effect in ("reads", "changes")]
    commands += [COMMANDS[name] for name in ("loadState", "reset", "executeMove", "subscribe")]
    with serving(Engine(load("demo"))) as address, Wire(address) as wire:
        network = wire.call("getNetwork")
        names = [
            *wire.call("getTrains"),
            network["switches"][0]["id"],
            network["switches"][0]["at"],
        ]
        start = before = wire.call("saveState")
        refused = 0
        for _ in range(1500):
            command = rng.choice(commands)
            count = max(len(command.params) + rng.choice([0, 0, 0, 0, 1, -1]), 0)
            params = [
                rng.choice(names if n == 0 and rng.random() < 0.6 else VALUES) for n in range(count)
            ]
            wire.send(command.name, *params)
            error, _ = wire.reply()
            if error is None:
                wire.call("loadState", start)
                before = wire.call("saveState")
            else:
                refused += 1
                assert error["code"] != "internal", (command.name, params, error)
                assert wire.call("saveState") == before, (command.name, params)
        assert refused > 1000


@pytest.mark.parametrize(
    "speeds", [b"\0" * 7, b"\0" * 8, *(struct.pack("<2d", 1, x) for x in (math.nan, math.inf, -1))]
)
def test_packed_speeds_are_checked_and_set_all_or_none(address, speeds):
    with Wire(address) as wire:
        before = wire.call("saveState")
        assert wire.refusal("setSpeeds", ["goods", "hand"], speeds) == "bad_argument"
        assert wire.call("saveState") == before


def test_truncated_and_mangled_messages_harm_only_their_connection(address):
    rng = random.Random(5)
    good = msgpack.packb([0, 1, "getFrame", [["x", "y"], {"packed": True}]])
    with connect(address) as sim:
        before = sim.save_state()
        for _ in range(150):
            at = rng.randrange(len(good))
            with Wire(address) as wire:
                wire.socket.sendall(
                    rng.choice([good[:at], good[:at] + rng.randbytes(3) + good[at:]])
                )
        eventually(lambda: sim.get_status()["clients"] == 1)
        assert sim.save_state() == before


def test_a_request_with_an_id_is_answered_whatever_else_is_wrong(address):
    with Wire(address) as wire:
        wire.socket.sendall(msgpack.packb([0, 1, 7, []]) + msgpack.packb([0, 2, "getTime", None]))
        assert [wire.reply()[0]["code"] for _ in range(2)] == ["unknown_command", "bad_argument"]
        wire.socket.sendall(msgpack.packb([2, "step", [5]]))
        assert wire.call("getTime") == 5


@pytest.mark.parametrize(
    ("junk", "code"),
    [(b"GET / HTTP/1.1\r\n\r\n", "bad_message"), (b"\x94\0\1\xa1x\x91\xc6\x10\0\0\0", "limit")],
)
def test_junk_is_answered_with_the_reason_and_the_connection_closed(address, junk, code):
    with Wire(address) as wire:
        wire.socket.sendall(msgpack.packb([0, 1, "getTime", []]) + junk)
        assert wire.result() == 0
        assert wire.farewell() == code


def test_too_many_connections_are_told_so(address, monkeypatch):
    monkeypatch.setattr(limits, "CONNECTIONS", 2)
    with connect(address), connect(address) as sim:
        with pytest.raises(LimitExceeded, match="connections"):
            connect(address)
        assert sim.get_time() == 0


def test_requests_piled_up_behind_a_step_that_does_not_end_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "QUEUED_S", 0.05)
    with serving(SHUTTLE) as address, Wire(address) as wire:
        wire.send("step", 1e9)
        with suppress(ConnectionError):
            wire.socket.sendall(msgpack.packb([0, 2, "getTime", []]) * 2 * limits.QUEUED_REQUESTS)
        assert wire.farewell() == "limit"


def test_a_client_that_does_not_read_holds_up_only_itself(address, monkeypatch):
    monkeypatch.setattr(limits, "UNSENT_BYTES", limits.KIB)
    with Wire(address) as deaf, connect(address) as sim:
        deaf.socket.sendall(msgpack.packb([0, 1, "listCommands", []]) * 1500)
        deaf.send("step", 7)
        assert all(sim.get_time() == 0 for _ in range(300))
        for _ in range(1500):
            deaf.result()
        assert deaf.result() == {"time": 7}


def test_a_client_that_closes_its_sending_side_still_gets_its_answers(address):
    with Wire(address) as wire:
        wire.send("setSpeed", "hand", 2)
        wire.send("getTime")
        wire.socket.shutdown(socket.SHUT_WR)
        assert (wire.result(), wire.result(), wire.message()) == (None, 0, None)
