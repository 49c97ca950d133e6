"""The day on which and the rules under which a scenario is run, in words."""

from collections.abc import Mapping
from datetime import date

from fishplate.lab.output.units import duration_text
from fishplate.lab.report.document.markup import Html, element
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
        "Signalling": f"{scenario.signalling} block",
        "Dispatching": _DISPATCHING[scenario.dispatching],
        "Counted as on time": f"up to {duration_text(scenario.on_time)} late",
    } | ({"Seed": str(scenario.seed)} if with_seed else {})


def rules_list(named: Mapping[str, str]) -> Html:
    """Some rules on one line."""
    pairs = named.items()
    each = (element("div", element("dt", f"{name}: "), element("dd", text)) for name, text in pairs)
    return element("dl", *each, class_="rules")
