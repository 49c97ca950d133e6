"""Listing what a SUMO file says that is not read.

Each set names what is either read or has no bearing on a run. Anything else is listed as left out,
so that an attribute of a later SUMO cannot be passed over in silence.
"""

import re
from xml.etree.ElementTree import Element

from fishplate.scenarios.errors import Findings


def _names(*lines: str) -> frozenset[str]:
    return frozenset(name for line in lines for name in line.split())


_VEHICLE = _names(
    "id type route depart departPos departSpeed departEdge arrivalPos arrivalSpeed arrivalEdge",
    "speedFactor from to via fromJunction toJunction viaJunctions fromTaz toTaz fromXY toXY viaXY",
    "begin end number period vehsPerHour perHour probability",
    "color line departLane arrivalLane departPosLat arrivalPosLat arrival routeLength",
    "insertionChecks parkingBadges",
)
_KNOWN = {
    "vehicle": _VEHICLE,
    "trip": _VEHICLE,
    "flow": _VEHICLE,
    "vType": _names(
        "id refId probability vClass length accel decel maxSpeed desiredMaxSpeed speedFactor",
        "speedDev sigma personCapacity carFollowModel trainType mass massFactor maxPower",
        "maxTraction speedTable tractionTable resistanceTable resCoef_constant resCoef_linear",
        "resCoef_quadratic",
        "color guiShape imgFile osgFile width height emissionClass emergencyDecel apparentDecel",
        "containerCapacity loadingDuration laneChangeModel latAlignment maxSpeedLat minGapLat",
        "timeToTeleport timeToTeleportBidi collisionMinGapFactor parkingBadges",
    ),
    "route": _names(
        "id refId edges repeat cycleTime probability",
        "color cost savings exitTimes routeLength reason replacedOnEdge replacedOnIndex",
        "replacedAtTime",
    ),
    "stop": _names(
        "trainStop busStop containerStop chargingStation parkingArea lane edge startPos endPos",
        "duration until arrival speed onDemand jump jumpUntil",
        "friendlyPos index tripId line actType posLat priorEdges priorEdgesLength started ended",
        "depart actualArrival",
    ),
}
_AS_IF_ABSENT = {"scale": ("1", "1.0", "1.00"), "minGap": (), "tau": ()}
"""By attribute, the values that change nothing, where those are not false and nought."""
_CHILDREN = ("route", "routeDistribution", "stop", "param", "carFollowing-")
_ACTING_PARAMETERS = re.compile(
    r"(has|device)\.(rerouting|driverstate|glosa|toc|taxi|stationfinder|elechybrid|fcd-replay)\b"
    r"|(junction|carFollow)Model\."
)
_ONLY_WATCHING = _names(
    "poi poly location metadata param e1Detector inductionLoop instantInductionLoop e2Detector",
    "laneAreaDetector e3Detector entryExitDetector edgeData laneData routeProbe vTypeProbe",
    "timedEvent container containerFlow",
)
_HARMLESS_OPTIONS = (
    *("verbose", "no-step-log", "no-warnings", "step-log", "duration-log", "xml-validation", "log"),
    *("error-log", "message-log", "gui", "window", "delay", "start", "quit-on-end", "remote-port"),
    *("threads", "route-steps", "junction-taz", "time-to-teleport", "collision", "precision"),
    *("human-readable-time", "tracker-interval", "breakpoints", "aggregate-warnings"),
)


def note_parts(element: Element, owner: str, findings: Findings) -> None:
    """List the parts of a vehicle, type, route or stop that are not read. ``owner`` is an id."""
    known = _KNOWN[element.tag]
    for key, value in element.attrib.items():
        if key not in known and not key.startswith("lc"):
            if value.lower() not in _AS_IF_ABSENT.get(key, ("false", "0", "")):
                findings.leave_out(f"the attribute {key} of <{element.tag}>", owner)
    for child in element:
        key = child.get("key", "")
        if not child.tag.startswith(_CHILDREN):
            findings.leave_out(f"<{child.tag}> elements within <{element.tag}>", owner)
        elif _ACTING_PARAMETERS.match(key) and child.get("value") != "false":
            findings.leave_out(f"the parameter {key} of <{element.tag}>", owner)


def note_element(element: Element, findings: Findings) -> None:
    """List an element of a route or additional file that is not read."""
    why = f"<{element.tag}> elements, which are not read"
    findings.leave_out(why, element.get("id", "(no id)"), matters=element.tag not in _ONLY_WATCHING)


def note_option(name: str, findings: Findings) -> None:
    """List an option of a configuration that is not read."""
    if "output" in name or name.startswith(_HARMLESS_OPTIONS):
        findings.leave_out("options of the configuration that do not apply", name, matters=False)
    else:
        findings.leave_out("options of the configuration that are not read", name)
