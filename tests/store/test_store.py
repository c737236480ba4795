import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from support import during, observations, thing

import firsthand
from firsthand import MemoryFileError
from firsthand.perception.observation import unit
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
