"""Bad input gets the file, the line and column, the key and the cause."""

import copy
import random
import tomllib

import pytest

from fishplate.scenarios import ScenarioError, bundled, load, loads
from fishplate.scenarios.files import EXAMPLES
from support.junk import JUNK, dotted_keys

LOOP = r"""[layout]
drawing = '''
        ----------------
       /                \
--------------------------------
'''
"""
LINE = '[[track]]\nid = "main"\npoints = [[0, 0], [5000, 0]]\n'
ON_LOOP = LOOP + '[[train]]\nid = "t"\nat = [6, 3]\nfacing = "east"\n'
ON_LINE = LINE + '[[train]]\nid = "t"\nat = [500, 0]\nfacing = "east"\n'
BALLOON = r"""[layout]
drawing = '''
-------------------------
                    \    \
                     |    |
                      \  /
                       --
'''
[[train]]
id = "t"
at = [18, 1]
facing = "east"
"""

# In each case the fault is at the "^", which is taken out before loading.
CASES = {
    "misspelt key": (ON_LOOP + "^max_sped = 3", "train.t.max_sped", "did you mean 'max_speed'"),
    "misspelt table": (LINE + '^[[trian]]\nid = "t"', "trian", "did you mean 'train'"),
    "misspelt key in an order": (
        ON_LOOP + 'program = [\n  { do = "turn" },\n  { do = "wait", ^second = 3 },\n]',
        "train.t.program[1].second",
        "did you mean 'seconds'",
    ),
    "misspelt key in stock": (LINE + "[stock.a]\n^mas = 1", "stock.a.mas", "did you mean 'mass'"),
    "misspelt order": (
        ON_LOOP + 'program = [{ ^do = "driev" }]',
        "train.t.program[0].do",
        "did you mean 'drive'",
    ),
    "misspelt choice": (LOOP + '^signalling = "fixd"', "layout.signalling", "did you mean 'fixed'"),
    "choice that is near two": (
        LINE + '[signalling]\n^preset = "3_aspect"',
        "signalling.preset",
        "'four_aspect' or 'three_aspect'?",
    ),
    "top-level key at the end": (ON_LOOP + "^until = 60", "train.t.until", "before any table"),
    "missing key": (LINE + "^[[train]]\nat = [500, 0]", "train[0]", "'id' is missing"),
    "wrong type": (ON_LOOP + '^repeat = "yes"', "train.t.repeat", "expected true or false"),
    "not TOML": (LINE + "one_way = ^yes", "", "not valid TOML"),
    "hidden character": (LINE + "one_way =^\u00a0true", "", "hidden no-break space"),
    "single brackets": (LINE + '^[train]\nid = "t"', "train", "write [[train]]"),
    "one place for a list": (
        ON_LOOP + 'program = [{ do = "drive", to = [30, 3], via = [^16, 1] }]',
        "train.t.program[0].via[0]",
        "write [[x, y]]",
    ),
    "key of another layout": (LOOP + '^modes = ["tram"]', "layout.modes", "real railway data"),
    "NaN": (ON_LOOP + "^accel = nan", "train.t.accel", "finite"),
    "NaN in a point": (
        "[[track]]\npoints = [[0, 0], [^nan, 0]]",
        "track[0].points[1][0]",
        "finite",
    ),
    "NaN in a command": (
        LINE + '[[command]]\ntime = 1\ndo = "setSpeed"\nargs = ["t", ^nan]',
        "command[0].args[1]",
        "finite",
    ),
    "negative length": (ON_LINE + "^length = -5", "train.t.length", "negative"),
    "absurd rate": (ON_LOOP + "^accel = 1e-300", "train.t.accel", "the limits are"),
    "a billion trains": (ON_LOOP + "every = 9\n^count = 1000000000", "train.t.count", "limit"),
    "a billion wagons": (
        ON_LINE + 'consist = [^"1000000000 x van"]',
        "train.t.consist[0]",
        "limit",
    ),
    "too many blocks": (
        LINE + '[layout]\nsignalling = "moving"\n^cell = 0.001',
        "layout.cell",
        "the limit is",
    ),
    "gradient with no unit": (LINE + "^gradient = 2", "track.main.gradient", "needs its unit"),
    "two layouts": ("^" + LOOP + LINE, "layout", "takes no [[track]] tables"),
    "empty cell": (LOOP + '[[train]]\nid = "t"\n^at = [3, 1]', "train.t.at", "off the track"),
    "far from the line": (LINE + '[[train]]\nid = "t"\n^at = [9, 900]', "train.t.at", "900 m away"),
    "past the end": (
        LINE + '[[signal]]\nat = { track = "main", ^offset = "6 km" }',
        "signal[0].at.offset",
        "5,000 m long",
    ),
    "no room": (ON_LOOP.replace("at =", "^at =") + "wagons = 6", "train.t.at", "room for 6"),
    "too long for the line": (
        ON_LINE.replace("at =", "^at =") + "length = 600",
        "train.t.at",
        "train of 600 m with its front at [500, 0]: its rear would be off the track, which has room"
        " for 500 m",
    ),
    "passing with no drive after it": (
        ON_LINE + 'program = [{ do = "drive", to = [900, 0], ^stop = false }, { do = "turn" }]',
        "train.t.program[0].stop",
        "needs a 'drive' or 'leave' straight after it",
    ),
    "facing across": (
        ON_LOOP.replace('facing = "east"', '^facing = "north"'),
        "train.t.facing",
        "the track runs east and west",
    ),
    "against one-way track": (
        LINE + 'one_way = true\n[[train]]\nid = "t"\nat = [500, 0]\n^facing = "west"',
        "train.t.facing",
        "one-way",
    ),
    "on top of another": (
        ON_LOOP + 'wagons = 3\n[[train]]\nid = "u"\n^at = [3, 3]\nfacing = "west"',
        "train.u.at",
        "on top of train 't'",
    ),
    "on top of another on a diamond": (
        "[layout]\ndrawing = '''\n |\n-|-\n |\n'''\n"
        '[[train]]\nid = "t"\nat = [3, 2]\nwagons = 1\n'
        '[[train]]\nid = "u"\n^at = [2, 2]\nfacing = "a"',
        "train.u.at",
        "overlap at [2, 2]",
    ),
    "same id twice": (ON_LOOP + '[[train]]\n^id = "t"\nat = [20, 3]', "train.t.id", "already"),
    "id of a flow's train": (
        ON_LOOP + 'every = 60\n[[train]]\n^id = "t.4"\nat = [20, 3]',
        "train.t.4.id",
        "the flow 't'",
    ),
    "unknown station": (
        ON_LOOP + 'program = [{ do = "drive", ^to = "Mil" }]\n'
        '[[station]]\nid = "Mill"\nplatforms = [[20, 3]]',
        "train.t.program[0].to",
        "did you mean 'Mill'",
    ),
    "behind the train": (
        ON_LOOP + 'program = [^{ do = "drive", to = [2, 3] }]',
        "train.t.program[0]",
        "only after a turn",
    ),
    "in a shunt": (
        ON_LOOP + 'wagons = 1\nprogram = [{ do = "shunt", moves = [\n'
        '  { do = "drive", to = [20, 3] },\n  ^{ do = "drive", to = [7, 3] },\n] }]',
        "train.t.program[0].moves[1]",
        "not next to either end of the wagons",
    ),
    "longer than the loop": (
        BALLOON + 'wagons = 15\nprogram = [^{ do = "drive", to = [2, 1] }]',
        "train.t.program[0]",
        "at 400 m this one is longer than the loop that it must turn on, which has room for 325 m",
    ),
    "no time passes": (
        ON_LOOP + 'repeat = true\nprogram = [^{ do = "turn" }]',
        "train.t.program[0]",
        "no time passes",
    ),
    "order after leave": (
        ON_LOOP + 'program = [{ do = "leave" }, ^{ do = "turn" }]',
        "train.t.program[1]",
        "follow 'leave'",
    ),
    "ends that nearly meet": (
        '[[track]]\nid = "a"\npoints = [[0, 0], ^[900, 0]]\n'
        '[[track]]\nid = "b"\npoints = [[900.3, 0], [2000, 0]]',
        "track.a.points[1]",
        "nearly meets b:start at [900.3, 0]",
    ),
    "no switch there": (LOOP + "[[switch]]\n^at = [9, 3]", "switch[0].at", "no switch at [9, 3]"),
    "signal with no facing": (LINE + "^[[signal]]\nat = [900, 0]", "signal[0]", "'facing'"),
    "sign with no value": (LINE + '^[[sign]]\nat = [9, 0]\nkind = "stop"', "sign[0]", "'value'"),
    "unknown stock": (ON_LINE + 'consist = [^"deisel"]', "train.t.consist[0]", "'diesel'"),
    "consist and accel": (
        ON_LINE + 'consist = ["diesel"]\n^accel = 1',
        "train.t.accel",
        "no 'accel'",
    ),
    "power with no mass": (LINE + '^[stock.a]\npower = "1 MW"', "stock.a", "'mass' is missing"),
    "incomplete distribution": (
        ON_LOOP + '^depart_delay = { distribution = "normal", mean = 9 }',
        "train.t.depart_delay",
        "needs 'sd'",
    ),
    "departs before the start": (
        "start = 99\n" + ON_LOOP + "^depart = 5",
        "train.t.depart",
        "before",
    ),
    "file in a string": ('[layout]\n^file = "plan.txt"', "layout.file", "cannot be opened"),
    "unknown pedestrian model": (
        LINE + '[people]\n^model = "stripin"',
        "people.model",
        "'striping'",
    ),
}
CODES = {"empty cell": "off_track", "on top of another": "occupied", "behind the train": "no_route"}


@pytest.mark.parametrize("name", CASES)
def test_the_fault_is_named_where_it_stands(name):
    marked, key, cause = CASES[name]
    before = marked[: marked.index("^")].split("\n")
    with pytest.raises(ScenarioError) as refusal:
        loads(marked.replace("^", ""), "a.toml")
    line, column = refusal.value.line, refusal.value.column
    assert str(refusal.value).startswith(f"a.toml:{line}:{column}: {key}{': ' if key else ''}")
    assert (line, column) == (len(before), len(before[-1]) + 1)
    assert cause in refusal.value.cause
    assert refusal.value.code == CODES.get(name, refusal.value.code)


def test_a_shorter_train_gets_round_the_same_loop():
    (train,) = loads(BALLOON + 'wagons = 12\nprogram = [{ do = "drive", to = [2, 1] }]').trains
    assert (len(train.vehicles), train.program[0].to.name) == (13, "[2, 1]")


def test_files_that_are_not_scenarios(tmp_path):
    (tmp_path / "latin.toml").write_bytes("# Gärten\n".encode("latin-1"))
    (tmp_path / "empty.txt").write_text("\n")
    (tmp_path / "folder.toml").mkdir()
    (tmp_path / "deep.toml").write_text("a = " + "[" * 5000)
    for name, cause in {
        "latin.toml": "not UTF-8",
        "empty.txt": "no track",
        "folder.toml": "cannot be read",
        "deep.toml": "nested too deeply",
        "absent.toml": "no such file",
    }.items():
        with pytest.raises(ScenarioError, match=f"{name}.*{cause}"):
            load(tmp_path / name)
    with pytest.raises(ScenarioError, match="did you mean 'goods'"):
        load("godos")


@pytest.mark.parametrize(
    ("content", "hinted"),
    [(b"<osm/>", True), (b"# mine\n[layout]", True), (b"\xfd7zXZ", True), (b"--+--", False)],
)
def test_a_file_of_no_known_name_is_said_to_have_been_taken_for_a_drawing(
    tmp_path, content, hinted
):
    (tmp_path / "map").write_bytes(content)
    with pytest.raises(ScenarioError) as refusal:
        load(tmp_path / "map")
    assert ("taken for a drawing because of its name" in str(refusal.value)) == hinted


@pytest.mark.parametrize("name", bundled())
def test_junk_in_any_key_is_taken_or_refused_but_never_crashes(name):
    keys = list(dotted_keys(tomllib.loads((EXAMPLES / f"{name}.toml").read_text("utf-8"))))
    chance, refused = random.Random(name), 0
    for _ in range(30):
        try:
            load(name, {chance.choice(keys): copy.deepcopy(chance.choice(JUNK))})
        except ScenarioError as refusal:
            assert f"{name}.toml" in str(refusal)
            refused += 1
    assert refused > 5
