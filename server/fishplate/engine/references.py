"""Checking, before a run, that what timed commands and disruptions name will be there."""

from typing import Any

from fishplate import scenarios
from fishplate.engine.faults import REFUSALS
from fishplate.engine.handlers import Handlers
from fishplate.engine.names import Names
from fishplate.engine.timed_commands import DueCommand
from fishplate.protocol.errors import BadArgument
from fishplate.scenarios import Scenario

MOST_LISTED = 10


def check_references(scenario: Scenario, timed: list[DueCommand], handlers: Handlers) -> None:
    """Raise BadArgument, with a line for each, if commands name things that can never exist.

    ``handlers`` are those of a new world. What depends on how the run goes, such as whether a train
    has entered by then, is found out only when the command is due.
    """
    names, faults = Names(scenario, handlers.get_network), []
    for _, command, args, options, position in sorted(timed, key=lambda each: each.position):
        arguments = dict(zip(command.params, args, strict=True)) | options
        try:
            for parameter, value in arguments.items():
                if value is not None:
                    _check(command.name, parameter, value, names, handlers)
        except REFUSALS as error:
            if error.code != "no_route":
                faults.append(f"command[{position}]: {command.name}: {error}")
        if len(faults) == MOST_LISTED:
            break
    for disruption in scenario.disruptions:
        try:
            if disruption.signal is not None and len(faults) < MOST_LISTED:
                names.require_one("signal", disruption.signal)
        except REFUSALS as error:
            faults.append(f"disruption.{disruption.id}.signal: {error}")
    if faults:
        raise BadArgument("\n".join(faults))


def _check(command: str, parameter: str, value: Any, names: Names, handlers: Handlers) -> None:
    """Parameters of one name mean the same in all commands, with the exceptions that come first."""
    scenario = names.scenario
    match command, parameter:
        case "addTrain", "train":
            program = scenarios.parse_train(value, scenario).program
            scenarios.check_times(program, scenario.start)
        case "changeSign" | "removeSign", "id":
            names.require_one("sign", value)
        case ("couple", "to") | (_, "train"):
            names.require_one("train", value)
        case _, "trains":
            for train in value:
                names.require_one("train", train)
        case "setOrder", "place":
            handlers.any_place(value)
        case _, "switch":
            handlers.get_switch(value)
        case _, "signal":
            handlers.get_signal(value)
        case _, "from_" | "to" | "place":
            scenarios.parse_place(value, scenario)
        case _, "orders":
            scenarios.check_times(scenarios.parse_program(value, scenario), scenario.start)
        case _, "sign":
            scenarios.parse_sign(value, scenario)
        case _, "disruption":
            scenarios.parse_disruption(value, scenario)
        case _, "person":
            scenarios.parse_person(value, scenario)
