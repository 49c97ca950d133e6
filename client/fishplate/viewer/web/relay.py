"""One page's WebSocket, carried on to the server as a client of its own.

The page sends ``{id, method, params, options}`` and is answered ``{id, result}`` or
``{id, error}``, all in JSON. Besides the commands that it needs and the methods of its ``Desk``,
it may ask for its ``role``, and to ``receive`` the next notification. So it gets frames only as
fast as it draws them, and none while it is hidden.
"""

from contextlib import suppress
from typing import Any

import msgspec
import trio
from starlette.websockets import WebSocket, WebSocketDisconnect

from fishplate.client import (
    AsyncClient,
    BadArgument,
    Disconnected,
    FishplateError,
    Forbidden,
    TimedOut,
    open_client,
)
from fishplate.protocol.commands import COMMANDS
from fishplate.protocol.status import Role
from fishplate.viewer.roles import explained, role_for
from fishplate.viewer.web.desk import METHODS, Common, Desk

RELAYED = frozenset(
    {"getStatus", "getSignal", "getSwitch", "subscribe", "play", "pause", "setFactor"}
    | {"setSpeed", "repair", "toggleSwitch", "setSignal", "closeTrack", "openTrack"}
)
CALLS_AT_ONCE = 32
SILENCE_S = 20.0
_BAD_DATA, _TRY_AGAIN = 1007, 1013
"""Codes for closing a WebSocket."""


class Call(msgspec.Struct):
    id: int
    method: str
    params: list[Any] = []
    options: dict[str, Any] = {}


_decode = msgspec.json.Decoder(Call).decode
_encode = msgspec.json.Encoder(enc_hook=dict).encode


async def relay(browser: WebSocket, address: str, control: bool | None, common: Common) -> None:
    """Serve a page until it or the server goes."""
    await browser.accept()
    try:
        async with open_client(address, name="web", timeout=SILENCE_S) as sim:
            greeting = await sim.hello(role=role_for(await sim.hello(), control))
            await _carry(browser, sim, greeting["role"], Desk(sim, common))
    except* OSError:
        common.loads = None
        await _close(browser, _TRY_AGAIN, f"The server at {address} does not answer.")
    except* FishplateError as errors:
        await _close(browser, _TRY_AGAIN, f"The server says: {errors.exceptions[0]}.")
    except* msgspec.DecodeError as errors:
        await _close(browser, _BAD_DATA, str(errors.exceptions[0]))
    except* WebSocketDisconnect:
        pass


async def _carry(browser: WebSocket, sim: AsyncClient, role: Role, desk: Desk) -> None:
    room, sending = trio.Semaphore(CALLS_AT_ONCE), trio.Lock()

    async def answer(call: Call) -> None:
        try:
            reply = {"id": call.id, "result": await _result(call, sim, role, desk)}
        except (Disconnected, TimedOut):
            raise
        except FishplateError as error:
            refusal = explained(error, role).to_wire()
            reply = {"id": call.id, "error": refusal | {"message": desk.reword(refusal["message"])}}
        async with sending:
            await browser.send_text(_encode(reply).decode())
        room.release()

    async with trio.open_nursery() as calls:
        while (message := await browser.receive())["type"] == "websocket.receive":
            call = _decode(message.get("text") or "")
            try:
                room.acquire_nowait()
            except trio.WouldBlock:
                raise BadArgument(f"over {CALLS_AT_ONCE} calls are waiting") from None
            calls.start_soon(answer, call)
        calls.cancel_scope.cancel()


async def _result(call: Call, sim: AsyncClient, role: Role, desk: Desk) -> Any:
    if call.method == "role":
        return role
    if call.method == "receive":
        return await sim.receive()
    if call.method in METHODS:
        method, accepts = METHODS[call.method]
        try:
            params = msgspec.convert(call.params, accepts)
        except msgspec.ValidationError as error:
            raise BadArgument(f"{call.method}: {error}") from None
        return await method(desk, *params)
    if call.method not in RELAYED:
        raise Forbidden(f"the page does not use {call.method!r}")
    options = call.options | ({"packed": False} if call.method == "subscribe" else {})
    try:
        pending = getattr(sim, COMMANDS[call.method].method)(*call.params, **options)
    except TypeError as error:
        raise BadArgument(str(error)) from None
    return await pending


async def _close(browser: WebSocket, code: int, reason: str) -> None:
    with suppress(WebSocketDisconnect):
        await browser.close(code, reason.encode()[:120].decode(errors="ignore"))
