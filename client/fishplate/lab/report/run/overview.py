"""What a page leads with: when, under which rules, how it went, and what went wrong."""

import re
from collections.abc import Callable, Iterator
from statistics import fmean
from typing import NamedTuple

from fishplate.engine import ENDINGS, Shortfall
from fishplate.lab.output.units import percent_text
from fishplate.lab.report.document.markup import Html, counted, element, paragraph, tiles
from fishplate.lab.report.document.rules import day_text, rules, rules_list
from fishplate.lab.report.run.hold_ups import knock_on_share, seconds_by_cause
from fishplate.lab.report.run.story import NOTICED_S, Story, Train
from fishplate.protocol.text import clock_text, duration_text

MOST_FAULTS = 8


class Fact(NamedTuple):
    """One of the few figures that say how a run went."""

    value: float
    show: Callable[[float], str]
    note: str = ""


def lead(story: Story, with_facts: bool) -> list[Html]:
    """All that stands under the title."""
    ending = ENDINGS[story.results.summary["ended"]]
    times = f"{clock_text(story.start)} to {clock_text(story.end)}"
    parts = [paragraph(f"{day_text(story.scenario)}{times}, when {ending}.")]
    if with_facts:
        shown = {name: (fact.show(fact.value), fact.note) for name, fact in facts(story).items()}
        parts += [tiles(shown), rules_list(rules(story.scenario, with_seed=True))]
    return [*parts, *faults(story)]


def facts(story: Story) -> dict[str, Fact]:
    """Those that apply to a run, by name."""
    results, found = story.results, {}
    for row in (row for row in results.punctuality if row["by"] == "all"):
        note = f"of {counted(row['timed_arrivals'], 'timed arrival')}"
        note += f"; {len(results.missed):,} more were due and not made" if results.missed else ""
        found["On time"] = Fact(row["punctuality"], percent_text, note)
        most = f"95% within {duration_text(row['p95_delay'])}"
        found["Mean delay"] = Fact(row["mean_delay"], duration_text, most)
    if worst := worst_delay(story):
        found["Worst delay"] = Fact(worst[0], duration_text, worst[2])
    entered = [train.row for train in story.trains if train.row["entered"] is not None]
    notes = [f"{sum(row['distance'] or 0.0 for row in entered) / 1000:,.0f} km run"]
    notes[0] += " since they entered" * (story.start > story.scenario.start)
    if staying := sum(row["outcome"] == "running" for row in entered):
        notes.append(f"{staying:,} on the network at the end")
    if overdue := len(story.trains) - len(entered):
        notes.append(f"{overdue:,} more had yet to enter")
    found["Trains"] = Fact(len(entered), "{:,.0f}".format, "; ".join(notes))
    held = seconds_by_cause(story)
    lost = sum(seconds for causes in held.values() for seconds in causes.values())
    note = f"by {counted(len(held), 'train')}, {percent_text(knock_on_share(story))} as knock-on"
    found["Time lost"] = Fact(lost, duration_text, note * bool(held))
    traction, braking = (sum(r[k] or 0.0 for r in entered) for k in ("traction_kwh", "braking_kwh"))
    if traction or braking:
        note = f"brakes took {braking:,.0f} kWh"
        found["Traction energy"] = Fact(traction, "{:,.0f} kWh".format, note)
    if journeys := results.journeys:
        note = f"of which {duration_text(fmean(journeys['waited']))} waiting"
        found["Mean journey"] = Fact(fmean(journeys["journey"]), duration_text, note)
    return found


def worst_delay(story: Story) -> tuple[float, Train, str] | None:
    """Its seconds, the train, and who and where in words. A call that is overdue counts."""
    worst = None
    for train in story.trains:
        made = [(stop["arrival_delay"], stop, "at") for stop in train.stops]
        overdue = train.missed[:1] if train.row["outcome"] != "removed" else []
        made += [(story.end - stop["arrival_due"], stop, "still short of") for stop in overdue]
        for delay, stop, word in made:
            if delay is not None and delay >= (worst[0] if worst else NOTICED_S):
                where = stop["station_name"] or stop["place"]
                worst = delay, train, f"{stop['name']}{train.suffix} {word} {where}"
    return worst


def faults(story: Story, prefix: str = "") -> Iterator[Html]:
    """What the scenario asked for and did not happen."""
    unmet = story.results.unmet
    messages = [_with_public_names(story, each) for each in unmet[:MOST_FAULTS]]
    if more := len(unmet[MOST_FAULTS:]):
        messages.append(f"and {more:,} more, which fishplate run --json lists")
    return (element("p", prefix + message, class_="fault") for message in messages)


def _with_public_names(story: Story, fault: Shortfall) -> str:
    """A message, with the names of its trains and stations in place of their ids."""
    ids = [*fault.trains, *fault.details.get("blocked_by", ())]
    trains = {name: train for name in ids if (train := story.train(name, fault.time))}
    names = {name: t.trip_at(fault.time)["name"] + t.suffix for name, t in trains.items()}
    for station in story.scenario.stations:
        if station.name and station.id in fault.message:
            names |= {f"{word} {station.id}": f"{word} {station.name}" for word in ("at", "to")}
    if not names:
        return fault.message
    any_id = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<!\S)(?:{any_id})(?=[,:]?(?:\s|$))", lambda m: names[m[0]], fault.message)
