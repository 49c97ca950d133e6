"""How long people waited, and how long their journeys took."""

from statistics import fmean

from fishplate.lab.report.document import figures
from fishplate.lab.report.document.markup import Figure, Html, Section, counted, paragraph, tiles
from fishplate.lab.report.run.story import Story
from fishplate.lab.results.punctuality import percentile
from fishplate.protocol.text import duration_text


def sections(story: Story) -> list[Section]:
    """Nothing unless somebody set out."""
    people, journeys = story.results.summary.get("people"), story.results.journeys
    if not people or not people["departed"]:
        return []
    sentences = [
        f"Of {counted(people['departed'], 'person', 'people')} who set out, "
        f"{people['arrived']:,} had arrived by the end."
    ]
    if stranded := people["stranded"]:
        sentences.append(f"{stranded:,} had no way to go on.")
    if left_behind := people["left_behind"]:
        sentences.append(f"Somebody found a train full {counted(left_behind, 'time')}.")
    if len(journeys) != people["arrived"]:
        sentences.append(f"The times are of the {len(journeys):,} who arrived in the time shown.")
    parts: list[Html | Figure] = [paragraph(*sentences)]
    if journeys:
        facts, plots = {}, []
        for name, key in (("Waiting", "waited"), ("Journey", "journey")):
            seconds = sorted(journeys[key])
            if seconds[-1] > 0:
                most, worst = duration_text(percentile(seconds, 95)), duration_text(seconds[-1])
                note = f"95% within {most}; the longest {worst}"
                facts[f"Mean {name.lower()} time"] = duration_text(fmean(seconds)), note
                plot = figures.histogram(seconds, f"{name.lower()} time", "people")
                plots.append(Figure(f"{name} times", plot, "(of those who arrived)", small=True))
        parts += [tiles(facts), *plots]
    return [Section("People", parts)]
