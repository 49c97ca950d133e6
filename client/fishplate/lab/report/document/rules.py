"""The day on which and the rules under which a scenario is run, in words."""

from collections.abc import Mapping
from datetime import date

from fishplate.lab.report.document.markup import Html, element
from fishplate.protocol.text import duration_text
from fishplate.scenarios import Scenario

_DISPATCHING = {
    "least_delay": "least total delay",
    "timetable": "in the booked order",
    "first_come": "first come, first served",
}


def day_text(scenario: Scenario) -> str:
    """The date and a comma, if the scenario has one."""
    if scenario.date is None:
        return ""
    day = date.fromisoformat(scenario.date)
    return f"{day:%A} {day.day} {day:%B %Y}, "


def rules(scenario: Scenario, *, with_seed: bool) -> dict[str, str]:
    """By name."""
    return {
        "Signalling": _signalling(scenario),
        "Dispatching": _DISPATCHING[scenario.dispatching],
        "Counted as on time": f"up to {duration_text(scenario.on_time)} late",
    } | ({"Seed": str(scenario.seed)} if with_seed else {})


def _signalling(scenario: Scenario) -> str:
    own, moving = scenario.rules, scenario.signalling == "moving"
    figures = {
        "m sighting": own.sighting,
        "m margin" if moving else "m overlap": own.margin if moving else own.overlap,
        "s to set a route": own.route_setting,
        "s to release it": own.release,
        "s to move a switch": own.switch_time,
    }
    stated = [f"{value:g} {words}" for words, value in figures.items() if value]
    return ", ".join([f"{scenario.signalling} block", own.preset.replace("_", " "), *stated])


def rules_list(named: Mapping[str, str]) -> Html:
    """Some rules on one line."""
    pairs = named.items()
    each = (element("div", element("dt", f"{name}: "), element("dd", text)) for name, text in pairs)
    return element("dl", *each, class_="rules")
