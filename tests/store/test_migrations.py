import gzip
import json
import sqlite3
from pathlib import Path

import pytest

import firsthand
from firsthand.store import connection
from firsthand.store.schema import FORMAT_VERSION

FIXTURES = Path(__file__).with_name("fixtures")


def stored(version, folder):
    """Each was written by the code of its day, from the rendered scene, with its export beside it."""
    (path := folder / "old.firsthand").write_bytes(
        gzip.decompress((FIXTURES / f"format-{version}.firsthand.gz").read_bytes())
    )
    return path, json.loads((FIXTURES / f"format-{version}.json").read_text())


def assert_whole(memory, expected):
    memory.export(file := memory.path.with_suffix(".json"))
    now = json.loads(file.read_text())
    for table, rows in expected.items():
        assert [{name: row[name] for name in then} for row, then in zip(now[table], rows, strict=True)] == rows
    assert all(memory.object_picture(one["id"]) for one in expected["objects"])


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_opens_whole_and_can_be_corrected(version, tmp_path):
    path, expected = stored(version, tmp_path)
    assert_whole(memory := firsthand.open(path), expected)
    memory.rename("new name", object=1)
    memory.rebuild()
    assert memory.ask("when", object="new name").results


def test_an_older_file_that_cannot_be_written_is_read_from_a_copy(tmp_path, monkeypatch):
    path, expected = stored(1, tmp_path)
    before, connect = path.read_bytes(), sqlite3.connect

    def read_only(name, *rest, **options):  # file permissions do not bind root
        return connect(name.replace("mode=rw", "mode=ro"), *rest, **options)

    monkeypatch.setattr(connection.sqlite3, "connect", read_only)
    assert_whole(firsthand.open(path), expected)
    assert path.read_bytes() == before
