"""The immutable track graph, places on it, and path search."""

from fishplate.track.body import Body
from fishplate.track.fouling import Fouling
from fishplate.track.geometry import Geometry
from fishplate.track.layout import Junction, Layout, Point, Pose, Span, Spot, Track, Zone
from fishplate.track.lines import Line, Lines
from fishplate.track.network import TOUCH_M, Network, Switch
from fishplate.track.routing import Onward, Path, Router, Toll, find_path

__all__ = [
    "TOUCH_M",
    "Body",
    "Fouling",
    "Geometry",
    "Junction",
    "Layout",
    "Line",
    "Lines",
    "Network",
    "Onward",
    "Path",
    "Point",
    "Pose",
    "Router",
    "Span",
    "Spot",
    "Switch",
    "Toll",
    "Track",
    "Zone",
    "find_path",
]
