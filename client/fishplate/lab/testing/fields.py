"""The fields that expectations can speak of, and what kind of value each has."""

from fishplate.scenarios.units import Acceleration, Distance, Gradient, Number, SpeedOrRest, Time

EVENT_FIELDS = {
    kind: ("time", *fields.split())
    for kind, fields in {
        "enter": "train station",
        "depart": "train station due delay",
        "arrive": "train station place x y due delay stop_error",
        "intervention": "train reason",
        "pass": "train station place x y due delay",
        "connection_kept": "train other station",
        "connection_missed": "train other station",
        "disruption": "disruption effect train signal until",
        "disruption_ended": "disruption train signal",
        "halt": "train reason blocked_by x y",
        "resume": "train",
        "approach": "train signal",
        "leave": "train odometer traction_energy braking_energy removed",
        "turn": "train",
        "couple": "train other",
        "decouple": "train other",
        "horn": "train",
        "switch": "switch position train",
        "stall": "train x y",
        "deadlock": "trains behind message",
        "deadlock_cleared": "trains",
        "long_wait": "train reason blocked_by message",
        "reroute": "train",
        "sign": "train sign effect",
        "moved": "train x y",
        "order_failed": "train reason",
        "board": "person train station",
        "alight": "person train station",
        "person_depart": "person",
        "person_arrive": "person station journey waited",
        "person_stranded": "person station reason",
        "left_behind": "train station count",
        "barrier": "crossing closed train",
        "command_failed": "command code message",
    }.items()
}

STATE_FIELDS = {
    subject: tuple(fields.split())
    for subject, fields in {
        "train": "x y track offset heading speed accel odometer length state next_stop authority "
        "speed_limit gradient delay passengers traction_energy braking_energy "
        "reason blocked_by message",
        "switch": "position locked_by manual",
        "signal": "aspect held cleared_for",
    }.items()
}

STUCK_FIELDS = ("reason", "blocked_by", "message")

QUANTITIES: dict[str, type[Number]] = {
    field: quantity
    for quantity, fields in {
        Time: "time due until delay max_delay mean_delay journey waited people.mean_journey "
        "people.max_journey people.mean_wait people.max_wait",
        Distance: "offset odometer length authority stop_error",
        SpeedOrRest: "speed speed_limit",
        Acceleration: "accel",
        Gradient: "gradient",
        Number: "x y heading passengers traction_energy braking_energy count occurs",
    }.items()
    for field in fields.split()
}
"""The fields that are numbers, with the units that they may be written in."""

FLAGS = ("removed", "closed", "manual", "held")
PROSE = ("message", "order_failed.reason", "person_stranded.reason")
"""Sentences, of which an expectation gives any part."""
TRAIN_LISTS = ("trains", "behind", "blocked_by")

IDS = {
    "other": "train",
    "locked_by": "train",
    "cleared_for": "train",
    "next_stop": "station",
}
"""The fields that are ids of something that they are not named after."""

WORDS = {
    field: tuple(words.split())
    for field, words in {
        "reason": "occupied giving_way no_berth signal_held red_range closed manual_switch steep "
        "crossing dead_end couple deadlock dwell boarding sign starting held stall not_due "
        "no_locomotive no_orders order_failed braking speed_limit max_speed throttle "
        "accelerating traction running dwell_delay connection breakdown signal_failure "
        "route_setting stop authority limit_ahead",
        "state": "waiting moving shunting",
        "position": "straight diverging diverging2",
        "aspect": "red yellow double_yellow green",
        "effect": "speed_limit stop reverse horn decouple auto_on auto_off closure "
        "breakdown signal_failure",
    }.items()
}
"""The fields that have one of a few values."""
