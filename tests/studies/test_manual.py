"""The examples of docs/capacity.md, and its study."""

import re
import shlex
import shutil
from statistics import median

from support import needs
from support.lab import rows
from support.manual import blocks, examples, follow, write_files

PAGE = "docs/capacity.md"


def test_the_commands_and_the_script_print_what_the_page_says(tmp_path, cli):
    write_files(PAGE, tmp_path)
    conflicts, *others = examples(PAGE)[:4]
    assert cli(*shlex.split(conflicts.code)[1:]) == (1, conflicts.shown, "")
    follow(PAGE, tmp_path, others)
    assert len(list(tmp_path.glob("*.html"))) == 3
    assert cli("conflicts", "mended.toml")[0] == 0


def test_the_study_finds_the_best_place_for_a_loop(tmp_path, cli):
    shutil.copy(needs.shared("data/trainruns/paths/realworld.yaml"), tmp_path)
    follow(PAGE, tmp_path, examples(PAGE)[4:-1])
    assert cli(*shlex.split(blocks(PAGE, "sh")[-1])[1:])[0] == 0
    delays = {}
    for row in rows(tmp_path / "loops.csv"):
        delays.setdefault(row["loop.new.from.offset"], []).append(float(row["mean_delay"]))
    stated = re.search(r"^\| mean delay .*", (needs.ROOT / PAGE).read_text("utf-8"), re.MULTILINE)[
        0
    ]
    for seconds, minutes in zip(delays.values(), re.findall(r"\d+", stated), strict=True):
        assert abs(median(seconds) / 60 - int(minutes)) < 1
    assert min(delays, key=lambda site: median(delays[site])) == "75 km"
