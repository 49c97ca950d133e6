"""The files of ``saveState``: a mark, and the world's snapshot with the gateway's memory."""

import os
import zlib
from pathlib import Path

import msgspec

from fishplate.client import BadArgument, BadState
from fishplate.gateway.files import check_replaceable
from fishplate.gateway.memory import Memory
from fishplate.gateway.world import SteppedWorld
from fishplate.protocol.limits import SNAPSHOT_BYTES

MARK = b"\x89fishplate traci state 1\n"


class State(msgspec.Struct):
    world: bytes
    memory: Memory
    scenario: int
    """Its checksum."""


def save(sim: SteppedWorld, path: Path, scenario: int) -> None:
    """Write a state, in place of any earlier one."""
    if sim.before_move is not None or sim.after_move:
        raise BadState("a state cannot be saved until the step after executeMove or moveToXY")
    check_replaceable(path, MARK, b"<snapshot")
    body = msgspec.msgpack.encode(State(sim.client.save_state(), sim.memory, scenario))
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("xb") as file:
            file.write(MARK + zlib.crc32(body).to_bytes(4) + body)
        draft.replace(path)
    except OSError as error:
        raise BadArgument(f"{path}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


def read(path: Path, scenario: int) -> State:
    """The state in a file, which must be one of the scenario with that checksum."""
    try:
        if not path.is_file():
            raise BadArgument(f"{path}: there is no such file")
        with path.open("rb") as file:
            if file.read(len(MARK)) != MARK:
                raise BadArgument(f"{path} is not a state that fishplate has saved")
            checksum, body = int.from_bytes(file.read(4)), file.read(SNAPSHOT_BYTES)
    except OSError as error:
        raise BadArgument(f"{path}: {error.strerror}") from None
    try:
        if zlib.crc32(body) != checksum:
            raise msgspec.DecodeError("its checksum is wrong")
        state = msgspec.msgpack.decode(body, type=State)
    except msgspec.DecodeError as error:
        raise BadState(f"{path} is damaged: {error}") from None
    if state.scenario != scenario:
        raise BadState(f"{path} is a state of other track or other trains")
    return state
