"""What is left of a train's program, as the tables that ``setProgram`` takes."""

from typing import Any

from msgspec import structs

from fishplate.scenarios.model import Order, Place, Spread
from fishplate.sim.core.errors import Refused
from fishplate.sim.operations import Railway
from fishplate.sim.operations.remaining import remaining
from fishplate.sim.train import Train


def remaining_orders(rail: Railway, train: Train) -> dict[str, Any]:
    """The orders from where the train could first stop, to the end of the present round."""
    if train.duty.shunting:
        raise Refused("bad_state", f"{train.id} is in the middle of a shunt")

    def plain(value: Any) -> Any:
        if isinstance(value, tuple):
            return [plain(each) for each in value]
        if isinstance(value, Place):
            tracks = rail.network.tracks
            spots = [{"track": tracks[s.track].id, "offset": s.offset} for s in value.spots]
            return {"name": value.name, "station": value.station, "platforms": spots}
        if not isinstance(value, Order | Spread):
            return value
        fields = structs.asdict(value).items()
        table = {key: plain(v) for key, v in fields if v is not None and v is not True}
        if isinstance(value, Spread):
            return {key: v for key, v in table.items() if (v < 1 if key == "probability" else v)}
        return {"do": type(value).__name__.lower(), **table}

    return {
        "orders": plain(remaining(rail, train)),
        "repeat": train.duty.itinerary.program.repeat_from is not None,
    }
