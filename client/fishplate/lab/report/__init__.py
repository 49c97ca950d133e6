"""A run or a sweep as one HTML page, with plots that zoom."""

import os
from collections.abc import Sequence

from fishplate.engine.studies.booking import as_booked
from fishplate.lab.report.document.markup import Section, paragraph
from fishplate.lab.report.document.page import Page
from fishplate.lab.report.run import (
    comparison,
    delays,
    diagram,
    hold_ups,
    overview,
    people,
    profiles,
    trains,
)
from fishplate.lab.report.run.lines import choose_lines
from fishplate.lab.report.run.stairways import MOST_BLOCKS
from fishplate.lab.report.run.story import Story, Train
from fishplate.lab.report.run.traces import traces_of
from fishplate.lab.results import observed
from fishplate.lab.results.observing import Wanted
from fishplate.lab.worlds.embedding import collecting_seldom
from fishplate.lab.worlds.settings import Controller, Source, loaded, title_of
from fishplate.scenarios import Scenario
from fishplate.scenarios.errors import ScenarioError, unknown

TIMES, MOST_TIMES = 2500, 50_000
"""How many times a run is sampled. More are taken if they would be over ``FINE_S`` apart."""
FINE_S = 5
MOST_SAMPLES = 150_000
_INTERVALS_S = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60)


def report_page(
    scenario: Source,
    *,
    seed: int | None = None,
    since: float | None = None,
    until: float | None = None,
    along: Sequence[str] = (),
    compare: Source | None = None,
    controller: Controller | None = None,
    title: str | None = None,
) -> Page:
    """Run a scenario and draw it, from ``since`` on. The page refers to nothing outside itself.

    Each diagram follows the way that one train took: those in ``along``, by name or id, or else as
    many as it takes to show the traffic. ``compare`` is another scenario, which is run with the
    same settings.
    """
    titles = titles_of(scenario, compare)
    other = None if compare is None else (titles[1], loaded(compare, seed=seed, until=until))
    story = tell(title or titles[0], loaded(scenario, seed=seed, until=until), since, controller)
    return draw(story, along, other, controller)


def tell(
    title: str,
    scenario: Scenario,
    since: float | None,
    controller: Controller | None,
    *,
    every: float | None = None,
    blocks: bool = False,
    few_blocks: int = MOST_BLOCKS,
) -> Story:
    """Run a scenario for its page. Its tables have samples and blocks as ``observe`` gives them."""
    wanted = Wanted(since, every, blocks, few_blocks, motions=True)
    results, engine = observed(scenario, wanted, controller)
    assert engine.motions is not None
    engine.motions.review()
    as_planned = controller is None and since is None and as_booked(scenario) is scenario
    return Story(
        title, scenario, results, since, engine.motions, engine.blocks, as_booked=as_planned
    )


def titles_of(scenario: Source, other: Source | None) -> tuple[str, str]:
    """What to call a scenario and one that it is compared with, so that they can be told apart."""
    first, second = title_of(scenario), "" if other is None else title_of(other)
    if first != second:
        return first, second
    if isinstance(scenario, Scenario) or isinstance(other, Scenario | None) or scenario == other:
        return first, "the other"
    return os.fspath(scenario), os.fspath(other)


@collecting_seldom()
def draw(
    story: Story,
    along: Sequence[str],
    compare: tuple[str, Scenario] | None,
    controller: Controller | None,
) -> Page:
    """Draw the page of a run, after running any other that it is compared with."""
    scenario, every, named = story.scenario, _interval(story), _find(story, along)
    since = story.start if story.start > scenario.start else None
    other = tell(*compare, since, controller, few_blocks=0) if compare else None
    traces, overlay = traces_of(story, every), None
    if other and other.scenario.layout.kind == scenario.layout.kind:
        overlay = other.title, traces_of(other, every)
    sections = [
        *([comparison.section(story, other)] if other else []),
        diagram.section(story, traces, choose_lines(traces, scenario, named), every, overlay),
        *delays.sections(story, other),
        hold_ups.section(story),
        *people.sections(story),
        *profiles.sections(story, traces, named),
    ]
    lead = overview.lead(story, with_facts=other is None)
    lead += comparison.lead(story, other) if other else []
    title = f"{story.title} and {other.title}" if other else story.title
    if not story.trains:
        return Page.of(title, lead, [*sections, Section("Trains", [paragraph("There were none.")])])
    worst = overview.worst_delay(story)
    first = named[0] if named else worst[1] if worst else story.trains[0]
    sections += [trains.calls_section(), trains.section(story)]
    return Page.of(title, lead, sections, calls=trains.calls_data(story, first))


def _find(story: Story, names: Sequence[str]) -> list[Train]:
    """The trains with some ids or public names. Of several with one name, the furthest to run."""
    known: dict[str, Train] = {}
    moving = [train for train in story.trains if train.row["distance"]]
    for train in sorted(moving, key=lambda train: (round(train.row["distance"]), -train.index)):
        public = [name.removesuffix(train.suffix) for name in train.names]
        known |= dict.fromkeys([*public, *train.names], train)
    known |= {train.id: train for train in moving}
    for name in names:
        if name not in known:
            raise ScenarioError(unknown("train that moves", name, known))
    return list(dict.fromkeys(known[name] for name in names))


def _interval(story: Story) -> float:
    """Choose the shortest time between samples that keeps the page to a reasonable size."""
    rows = (train.row for train in story.trains if train.row["entered"] is not None)
    on_network = sum((row["left"] or story.end) - max(row["entered"], story.start) for row in rows)
    busy = min(story.end - story.start, on_network)
    least = max(min(busy / TIMES, FINE_S), busy / MOST_TIMES, on_network / MOST_SAMPLES)
    return float(next((step for step in _INTERVALS_S if step >= least), -(-least // 60) * 60))
