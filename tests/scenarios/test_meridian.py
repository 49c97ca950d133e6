"""Track that crosses longitude 180."""

import pytest

from fishplate.scenarios import ScenarioError, load, loads
from support.railways import feed_tables, write_feed

LINE = """
[layout]
coordinates = "geographic"
[[track]]
points = [[{}, 0], [{}, 0]]
[[station]]
id = "Far"
platforms = [[{}, 0]]
"""


@pytest.mark.parametrize("sign", [1, -1])
def test_a_change_of_sign_is_refused_with_what_to_write(sign):
    with pytest.raises(ScenarioError, match=rf"points\[1\]: .* leaps .* write {sign * 180.02}$"):
        loads(LINE.format(sign * 179.98, sign * -179.98, 180))


@pytest.mark.parametrize("longitude", [180.01, -179.99])
def test_a_place_beyond_it_may_be_given_either_way(longitude):
    scenario = loads(LINE.format(179.98, 180.02, longitude))
    assert scenario.layout.tracks[0].length == pytest.approx(4448, abs=1)
    assert scenario.stations[0].platforms[0].offset == pytest.approx(3336, abs=1)


def test_a_map_that_crosses_it_is_refused(tmp_path):
    (path := tmp_path / "map.osm").write_text(
        '<osm version="0.6"><node id="1" lat="0" lon="179.99"/><node id="2" lat="0" lon="-179.99"/>'
        '<way id="7"><nd ref="1"/><nd ref="2"/><tag k="railway" v="rail"/></way></osm>'
    )
    with pytest.raises(ScenarioError, match="way 7 crosses longitude 180"):
        load(path)


def test_a_feed_that_crosses_it_is_refused(tmp_path):
    tables = feed_tables({"A": (0, 0), "B": (3000, 0)}, {"t": "A 08:00, B 08:05"})
    tables["stops.txt"] = "stop_id,stop_name,stop_lat,stop_lon\nA,A,0,179.99\nB,B,0,-179.99\n"
    write_feed(tmp_path / "feed.zip", tables)
    with pytest.raises(ScenarioError, match="trip 't' crosses longitude 180"):
        load(tmp_path / "feed.zip")
