"""The immutable track graph, places on it, and path search."""

from fishplate.track.geometry import Geometry
from fishplate.track.layout import Junction, Layout, Point, Pose, Spot, Track, Zone
from fishplate.track.network import TOUCH_M, Network, Switch
from fishplate.track.routing import Path, find_path

__all__ = [
    "TOUCH_M",
    "Geometry",
    "Junction",
    "Layout",
    "Network",
    "Path",
    "Point",
    "Pose",
    "Spot",
    "Switch",
    "Track",
    "Zone",
    "find_path",
]
