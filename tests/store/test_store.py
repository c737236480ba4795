import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np
import pytest
from support import during, kitchen, memory_of, observations, thing

import firsthand
from firsthand import MemoryFileError
from firsthand.base.observation import unit
from firsthand.store import connection
from firsthand.store.codec import decode_observation, encode_observation
from firsthand.store.writer import writing


@pytest.mark.parametrize("seed", range(10))
def test_an_observation_survives_storage(seed):
    rng = np.random.default_rng(seed)
    things = [thing(0, box=tuple(np.sort(rng.random(4))), feature=unit(rng.normal(size=16))) for _ in range(seed % 4)]
    (original,) = observations(during(0.25, left=things[:1], right=None if seed % 2 else [], sighted=things[1:]))
    original = replace(original, motion=None) if seed % 3 else original
    stored = decode_observation(encode_observation(original))
    assert stored.motion == original.motion
    assert [hand.side for hand in stored.hands] == [hand.side for hand in original.hands]
    for before, after in zip(original.candidates, stored.candidates, strict=True):
        assert after.hand == before.hand
        assert after.box == pytest.approx(before.box, abs=5e-4)
        assert after.feature @ before.feature > 0.9999


def execute(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


def foreign(path):
    path.unlink()
    execute(path, "CREATE TABLE mine (x)")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("my thesis " * 500), "not a firsthand memory"),
        (lambda path: path.write_text("x"), "not a firsthand memory"),
        (foreign, "not a firsthand memory"),
        (lambda path: execute(path, "PRAGMA user_version = 99"), "newer firsthand"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"TABLE meta", b"TABL\xd3 meta")), "damaged"),
    ],
)
def test_any_other_file_is_refused_and_left_untouched(own_memory, clip, spoil, cause):
    spoil(own_memory.path)
    before = own_memory.path.read_bytes()
    with pytest.raises(MemoryFileError, match=cause):
        firsthand.open(own_memory.path).timeline()
    with pytest.raises(MemoryFileError, match=cause):
        firsthand.index(clip("a.mp4", 0, 1), own_memory.path)
    assert own_memory.path.read_bytes() == before


def test_readers_work_beside_a_writer_and_a_second_writer_is_refused(own_memory):
    before = own_memory.timeline()
    with writing(own_memory.path) as writer:
        writer.commit()
        writer.delete_recording(1)
        assert own_memory.timeline() == before
        with pytest.raises(MemoryFileError, match="another process is writing"):
            own_memory.rebuild()
    assert own_memory.timeline() == before
    assert list(own_memory.path.parent.iterdir()) == [own_memory.path]


def test_a_new_memory_opens_before_its_first_commit_and_goes_if_none_comes(tmp_path):
    with writing(path := tmp_path / "m", create=True) as writer:
        writer.add_recording()
        assert firsthand.open(path).recordings() == []
    assert not list(tmp_path.iterdir())
    path.touch()
    with pytest.raises(MemoryFileError, match="the file is empty"):
        firsthand.open(path)


def test_a_writer_that_slips_in_during_a_commit_is_the_one_refused(small_memory):
    with writing(small_memory.path) as writer:
        writer.execute("COMMIT")  # the instant in which a long run holds no transaction
        with pytest.raises(MemoryFileError, match="another process is writing"):
            small_memory.rebuild()
        writer.execute("BEGIN IMMEDIATE")
        writer.commit()
    small_memory.rename("mug", object=1)


def test_readers_are_not_locked_out_by_a_transaction_larger_than_the_cache(small_memory, monkeypatch):
    monkeypatch.setattr(connection, "BUSY_WAIT_S", 0)
    with writing(small_memory.path) as writer:
        writer.set_meta("large", "x" * 10_000_000)
        assert len(small_memory.interactions()) == 4


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\lab\share\day 1.firsthand"), "file:////lab/share/day%201.firsthand"),
        (PureWindowsPath(r"C:\study\a#b"), "file:///C:/study/a%23b"),
    ],
)
def test_a_windows_path_gives_a_uri_without_a_host(path, uri):
    assert connection.sqlite_uri(path) == uri


@pytest.mark.parametrize(
    ("damage", "use"),
    [
        ("UPDATE corrections SET undo = '[{'", lambda memory: memory.undo()),
        ("UPDATE corrections SET undo = '[1]'", lambda memory: memory.delete_recording(1)),
        ("UPDATE observations SET features = x'01'", lambda memory: memory.rebuild(firsthand.PAPER)),
        ("UPDATE interactions SET feature = x'01' WHERE id = 2", lambda memory: memory_of(memory.path, kitchen())),
        ("UPDATE meta SET value = '[1]' WHERE key = 'settings'", lambda memory: memory.settings()),
    ],
)
def test_a_damaged_row_gives_one_line(small_memory, damage, use):
    small_memory.rename("mug", object=1)
    execute(small_memory.path, damage)
    with pytest.raises(MemoryFileError, match="damaged"):
        use(small_memory)


def test_a_hold_is_cut_off_by_the_recording_by_a_gap_and_by_the_edge_of_the_view(tmp_path):
    seen = observations(
        during(3, right=[thing(0)]),
        during(3, right=[]),
        during(3, right=[thing(1)]),
        during(3),
        during(3, right=[thing(2)]),
        during(3, right=[]),
        during(3, right=[thing(3)]),
        during(10),
        during(3, right=[thing(0)]),
    )
    memory = memory_of(tmp_path / "m", [sample for sample in seen if not 21 <= sample.time_s < 31])
    edges = [(hold.start_seen, hold.end_seen) for hold in memory.interactions()]
    assert edges == [(False, True), (True, False), (False, True), (True, False), (False, False)]
    assert memory.recordings()[0].gaps == ((21, 31),)

    memory.adjust(interaction=2, end_s=8)
    assert memory.interactions()[1].end_seen
