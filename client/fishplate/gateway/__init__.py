"""SUMO's TraCI protocol, spoken on behalf of any blocking client."""

from fishplate.gateway.runs import Opening, Run
from fishplate.gateway.serving import serve

__all__ = ["Opening", "Run", "serve"]
