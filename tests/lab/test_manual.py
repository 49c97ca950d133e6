"""A fresh project outside the checkout follows the pages on testing, experiments and results."""

import re
import shlex
import shutil

import pytest

from fishplate.lab import observe
from support.lab import rows
from support.manual import blocks, examples, follow, output, write_files
from support.needs import ROOT, shared


def test_testing(tmp_path, cli):
    page = "docs/testing.md"
    follow(page, tmp_path)

    file = tmp_path / "failed_signal.toml"
    file.write_text(file.read_text().replace('min = "3 min", max = "4 min"', 'max = "3 min"'))
    assert cli("test", file.name) == (1, blocks(page, "text")[1], "")


def test_experiments(tmp_path):
    page = "docs/experiments.md"
    follow(page, tmp_path, examples(page)[:-1])
    assert [row["left"] for row in rows(tmp_path / "runs.csv")] == ["6"] * 20
    assert len(rows(tmp_path / "stops.csv")) == 3 * len(rows(tmp_path / "seed2.csv")) == 18


def test_each_table_has_the_option_and_the_name_that_the_manual_gives(tmp_path, cli):
    write_files("docs/experiments.md", tmp_path)
    listed = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    names = re.findall(r"`--(\w+)`", listed.partition("| Option |")[2].partition("\n\n")[0])
    names.remove("every")
    assert cli("report", "line.toml", *(f"--{name}={name}.csv" for name in names))[0] == 0
    results = observe("line.toml", every=10, blocks=True)
    assert len(names) == 7
    for name in names:
        assert len(rows(f"{name}.csv")) == len(getattr(results, name)) > 0


def test_reports(tmp_path):
    follow("docs/reports.md", tmp_path)
    pages = [path.read_text(encoding="utf-8") for path in tmp_path.glob("*.html")]
    assert [text.count('class="plot"') > 1 for text in pages] == [True] * 4


def test_delays(tmp_path):
    follow("docs/delays.md", tmp_path)
    assert [row["kind"] for row in rows(tmp_path / "delays.csv")] == ["primary", *["knock_on"] * 2]


def test_the_study_gives_the_pages_figures_and_answer(tmp_path):
    page = "docs/experiments.md"
    write_files(page, tmp_path)
    study = examples(page)[-1]
    printed, stated = output(study, tmp_path), study.shown

    def means(table):
        return [float(line.split()[1]) for line in table.splitlines()[1:-1]]

    assert means(printed) == pytest.approx(means(stated), rel=0.05)
    assert printed.splitlines()[-1] == stated.splitlines()[-1]


def test_the_first_days_of_the_study_of_caltrain(tmp_path, cli):
    page = "docs/timetables.md"
    study = blocks(page, "toml")[-1]
    assert study.count("\n") < 30
    (tmp_path / "study.toml").write_text(study)
    shutil.copy(shared("data/gtfs/caltrain-2017-07-24.zip"), tmp_path / "caltrain.zip")
    (line,) = blocks(page, "sh")
    status, said, _ = cli(*shlex.split(line.replace("--seeds 100", "--seeds 2 --workers 0"))[1:])

    def wording(text):
        return re.sub(r"[\d.]+( min \d+)?", "", text)

    assert (status, wording(said)) == (0, wording(*blocks(page, "text")))
    days = rows(tmp_path / "days.csv")
    assert {(day["ended"], day["unmet"], day["timed_arrivals"]) for day in days} == {
        ("finished", "0", "1389")
    }
    booked, least = (sum(float(day["mean_delay"]) for day in its) for its in (days[:2], days[2:]))
    assert 0 < least < booked
    assert "Palo Alto" in (tmp_path / "days.html").read_text(encoding="utf-8")
