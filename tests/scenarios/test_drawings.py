"""ASCII drawings, against what PicoLisp's railway demo makes of the same files."""

import json
from itertools import pairwise
from pathlib import Path

import pytest

from fishplate.scenarios import ScenarioError, facing_poses, load, loads, parse_place
from fishplate.track import find_path

DRAWINGS = sorted(Path(__file__).with_name("drawings").glob("*.txt"))
each_drawing = pytest.mark.parametrize("path", DRAWINGS, ids=lambda path: path.stem)

REFUSED = {
    "a plus": ("-+-", 2, 1, "'+' is not track"),
    "a tab": ("--\n\t--", 1, 2, "a tab"),
    "two diagonals above": ("\\ /\n |", 2, 2, "two diagonals"),
    "two diagonals below": (" |\n/ \\", 2, 1, "two diagonals"),
    "a three-way switch": ("\\|/\n |", 2, 2, "two diagonals"),
    "a lone dash under a slash": (" /\n-", 1, 2, "on its left"),
    "a dash between diagonals": ("\\ /\n --", 2, 2, "on its left"),
    "a bar under a slash": (" /\n/|", 1, 2, "directly under"),
    "a bar under a backslash": ("\\\n|\\", 2, 2, "directly under"),
    "half a diamond across": ("--|", 3, 1, "half a diamond"),
    "half a diamond down": (" |\n---", 2, 2, "half a diamond"),
    "two bars in one line": (" ||\n-||-\n ||", 2, 2, "half a diamond"),
    "a switch into a diamond": ("  |\n--|--\n  \\", 2, 2, "a diamond and a diagonal"),
}


def expected(path):
    return json.loads(path.with_suffix(".json").read_text())


def cells_of(network, way):
    cells = [list(point) for point in network.tracks[way >> 1].points[1::2]]
    return cells[::-1] if way & 1 else cells


@each_drawing
def test_cells_switches_and_dead_ends(path):
    network, wanted = load(path).network, expected(path)
    assert len({cell for track in network.tracks for cell in track.points[1::2]}) == wanted["cells"]
    assert sorted(map(list, {each.at for each in network.switches.values()})) == wanted["switches"]
    assert list(map(list, network.dead_ends())) == wanted["dead_ends"]


@each_drawing
def test_moves(path):
    network, moves = load(path).network, []
    for way, onward in enumerate(network.joined):
        cells = cells_of(network, way)
        before = [cells_of(network, back)[0] for back in network.joined[way ^ 1]]
        after = [cells_of(network, ahead)[0] for ahead in onward]
        steps = [before, *([cell] for cell in cells), after]
        for i, cell in enumerate(cells):
            moves += [[a, cell, b] for a in steps[i] for b in steps[i + 2]]
    assert sorted(moves) == expected(path)["moves"]


@each_drawing
def test_routes(path):
    scenario = load(path)
    for route in expected(path)["routes"]:
        starts = facing_poses(parse_place(route["from"], scenario), route["facing"], scenario)
        goals = scenario.network.fronts(parse_place(route["to"], scenario).spots)
        found = find_path(scenario.network, starts, goals)
        assert (found and found.length / 25) == route["cells"], route


@each_drawing
def test_the_line_is_unbroken_through_every_switch(path):
    network = load(path).network
    for way, onward in enumerate(network.joined):
        line = network.geometry.polyline(way, 0, network.lengths[way])
        assert all(max(abs(a[0] - b[0]), abs(a[1] - b[1])) <= 1 for a, b in pairwise(line))
        for ahead in onward:
            assert network.geometry.polyline(ahead, 0, 1)[0] == line[-1]


@pytest.mark.parametrize("name", REFUSED)
def test_a_refused_drawing_has_its_line_and_column(name, tmp_path):
    drawing, x, y, cause = REFUSED[name]
    bare = tmp_path / "plan.txt"
    bare.write_text(f"# a title\n\n{drawing}\n")
    with pytest.raises(ScenarioError) as refusal:
        load(bare)
    assert str(refusal.value).startswith(f"{bare}:{y + 2}:{x}: ")
    assert cause in str(refusal.value)

    with pytest.raises(ScenarioError) as refusal:
        loads(f"seed = 1\n[layout]\ncell = 10\ndrawing = '''\n\n{drawing}\n'''\n", "a.toml")
    assert str(refusal.value).startswith(f"a.toml:{y + 5}:{x}: layout.drawing: ")
    assert f"row {y}, column {x} of the drawing" in str(refusal.value)


def test_comments_count_as_rows_only_once_the_drawing_has_begun(tmp_path):
    path = tmp_path / "plan.l"
    path.write_text("# title\n(setq *Plan T)\n\n---\n# note\n--\n(de run ())\n+++\n")
    assert load(path).network.dead_ends() == [(1, 1), (1, 3), (2, 3), (3, 1)]


@pytest.mark.parametrize("suffix", [".txt", ".toml"])
def test_untidy_files_read_like_clean_ones(suffix, tmp_path):
    text = "   ---\n  /\n-------\n"
    text = f"[layout]\ndrawing = '''\n{text}'''\n" if suffix == ".toml" else text
    clean, untidy = tmp_path / f"clean{suffix}", tmp_path / f"untidy{suffix}"
    clean.write_text(text)
    untidy.write_bytes(("\ufeff" + text.replace("\n", "  \r\n") + "\r\n\r\n").encode())
    assert load(untidy) == load(clean)


def test_a_backslash_that_toml_would_swallow_is_refused():
    with pytest.raises(ScenarioError, match=r"<scenario>:4:4: .*''' quotes"):
        loads('[layout]\ndrawing = """\n-----\n   \\\n    ---\n"""\n')
