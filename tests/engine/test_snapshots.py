"""A snapshot goes on exactly as its world would have, and a damaged one does nothing."""

import random
import tracemalloc
import zlib

import msgspec
import pytest

from fishplate.client import BadState, LimitExceeded, launch
from fishplate.engine import snapshots
from fishplate.lab import embed
from fishplate.protocol import limits
from fishplate.scenarios import bundled, loads
from support.random_commands import meddle
from support.small_railway import LINE, SHUTTLE


@pytest.fixture(scope="module")
def other_process(tmp_path_factory):
    path = tmp_path_factory.mktemp("snapshots") / "shuttle.toml"
    path.write_text(SHUTTLE)
    with launch(path) as sim:
        yield sim


@pytest.mark.parametrize("name", bundled())
def test_another_process_continues_bit_for_bit(name, other_process):
    rng = random.Random(name)
    with embed(name) as sim:
        for _ in range(3):
            meddle(sim, rng, rng.randrange(1, 15))
            other_process.load_state(sim.save_state())
            seed = rng.random()
            here, there = (meddle(each, random.Random(seed), 15) for each in (sim, other_process))
            assert repr(there) == repr(here)
            fields = ["x", "y", "speed", "odometer"]
            here, there = (
                dict(each.get_frame(fields, packed=False)) for each in (sim, other_process)
            )
            assert there == here


def test_overrides_unreported_events_and_timed_commands_are_kept():
    script = '[[command]]\ntime = 5\ndo = "decouple"\nargs = ["hand"]\n'
    script += '[[command]]\ntime = 50\ndo = "setSpeed"\nargs = ["goods", 2]\n'
    with embed(loads(LINE + script)) as sim:
        sim.step(10)
        sim.set_speed("hand", 7)
        sim.move_to_xy("goods", 600, 0)
        with embed(sim.save_state()) as copy:
            events = copy.step(100, events=True).events
            assert events == sim.step(100, events=True).events
            assert "moved" in [event["kind"] for event in events]
            assert "command_failed" not in [event["kind"] for event in events]
            assert (copy.get_speed("hand"), copy.get_speed("goods")) == (7, 2)


def test_reset_starts_again_and_keeps_the_seed_unless_given_one():
    with embed(loads(LINE), seed=5) as sim:
        first = sim.step(200, events=True)
        sim.reset()
        assert (sim.get_time(), sim.engine.world.seed) == (0, 5)
        assert sim.step(200, events=True) == first
        sim.reset(6)
        assert sim.engine.world.seed == 6


def test_a_damaged_snapshot_is_refused_and_changes_nothing():
    rng = random.Random(1)
    with embed("demo") as sim:
        good = sim.save_state()
        sim.step(100)
        before = sim.save_state()
        for _ in range(300):
            at = rng.randrange(rng.choice([40, len(good)]))
            flipped = good[:at] + bytes([good[at] ^ 1 << rng.randrange(8)]) + good[at + 1 :]
            with pytest.raises(BadState):
                sim.load_state(rng.choice([flipped, good[:at], good + b"\0", rng.randbytes(at)]))
        assert sim.save_state() == before


def test_nonsense_behind_a_good_checksum_is_refused_too():
    with embed(loads(LINE)) as sim:
        before = sim.save_state()
        good = snapshots.unpack(before)
        for change in {"world": b"\x90"}, {"scenario": b"\x80"}, {"cues_done": 9}, {"events": [{}]}:
            with pytest.raises(BadState):
                sim.load_state(snapshots.pack(msgspec.structs.replace(good, **change)))
        with pytest.raises(BadState):
            sim.load_state(
                snapshots.MARK + b"\1\0" + zlib.crc32(b"\7").to_bytes(4, "little") + b"\7"
            )
        assert sim.save_state() == before


@pytest.mark.parametrize("every", [0.0, -1.0, float("nan")])
@pytest.mark.parametrize("name", ["block_signals", "commuters"])
def test_a_snapshot_whose_flow_would_never_let_time_pass_is_refused(name, every):
    def edited(data):
        if isinstance(data, dict):
            return {k: every if k == "every" and v else edited(v) for k, v in data.items()}
        return [*map(edited, data)] if isinstance(data, list) else data

    with embed(name) as sim:
        good = snapshots.unpack(sim.save_state())
        for part in ("world", "scenario"):
            bad = msgspec.msgpack.encode(edited(msgspec.msgpack.decode(getattr(good, part))))
            with pytest.raises(BadState, match="comes every"):
                sim.load_state(snapshots.pack(msgspec.structs.replace(good, **{part: bad})))


@pytest.mark.parametrize("limit", ["SNAPSHOT_BYTES", "MESSAGE_BYTES"])
def test_what_could_not_be_loaded_is_not_saved(limit, monkeypatch):
    with embed("demo") as sim:
        monkeypatch.setattr(limits, limit, len(sim.save_state()))
        with pytest.raises(LimitExceeded, match="snapshot"):
            sim.save_state()


def test_a_snapshot_that_inflates_past_the_limit_is_refused(monkeypatch):
    with embed("demo") as sim:
        state = sim.save_state()
        monkeypatch.setattr(limits, "SNAPSHOT_BYTES", len(state))
        with pytest.raises(BadState, match="too large"):
            sim.load_state(state)


@pytest.mark.parametrize(("level", "limit"), [(9, 512), (1, 64)])
def test_an_oversized_snapshot_is_refused_in_little_memory(level, limit, monkeypatch):
    monkeypatch.setattr(limits, "SNAPSHOT_BYTES", limit * limits.MIB)
    deflater = zlib.compressobj(level)
    body = b"".join(deflater.compress(bytes(limits.MIB)) for _ in range(100)) + deflater.flush()
    bomb = snapshots.MARK + b"\1\0" + zlib.crc32(body).to_bytes(4, "little") + body
    tracemalloc.start()
    try:
        with pytest.raises(BadState, match="too large"):
            snapshots.unpack(bomb)
        assert tracemalloc.get_traced_memory()[1] < 30 * limits.MIB
    finally:
        tracemalloc.stop()


def test_a_large_snapshot_that_compresses_as_well_as_any_is_taken():
    with embed(loads(LINE)) as sim:
        small = snapshots.unpack(sim.save_state())
    large = msgspec.structs.replace(small, world=bytes(50 * limits.MIB))
    assert snapshots.unpack(snapshots.pack(large)) == large


def test_another_version_is_named():
    with embed(loads(LINE)) as sim, pytest.raises(BadState, match="has format 3"):
        sim.load_state(sim.save_state().replace(snapshots.MARK + b"\2", snapshots.MARK + b"\3"))
