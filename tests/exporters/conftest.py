import io
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import pytest
from PIL import Image
from support import greys, write_video

from firsthand.base.records import RecordedFile
from firsthand.store.codec import encode_box, encode_boxes, encode_file
from firsthand.store.schema import migrate
from firsthand.video.source import Source

HOSTILE = "<b>=1+1"
FEATURE = bytes([127, 0, 0, 0])


def _boxes(start_s, end_s):
    """A box that moves right by a tenth of the picture each second."""
    times = [start_s + step / 4 for step in range(round(4 * (end_s - start_s)))]
    return encode_boxes((time_s, time_s / 10, 0.25, time_s / 10 + 0.25, 0.75) for time_s in times)


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """A memory as corrections can leave it. Recording 1 joins 3 s at 10 fps and 1 s of another size at uneven times."""
    folder = tmp_path_factory.mktemp("study")
    recordings = [
        [
            write_video(folder / "day 1.mp4", greys(30, (320, 240))),
            write_video(folder / "day 1b.mp4", greys(4, (160, 120)), times_s=[0, 0.1, 0.8, 0.9]),
        ],
        [write_video(folder / "day 2.mov", greys(20, (160, 120)))],
    ]
    interactions = [
        (1, 0.5, 2.0, "left", 1, FEATURE, _boxes(0.5, 2.0)),
        (1, 1.0, 1.5, "left", 1, b"", b""),
        (1, 1.5, 2.5, "right", 1, FEATURE, _boxes(1.5, 2.5)),
        (1, 2.5, 4.0, "right", 2, FEATURE, _boxes(2.5, 4.0)),
        (2, 0.0, 1.0, "right", 1, FEATURE, _boxes(0.0, 1.0)),
        (2, 1.0, 1.0002, "right", 3, b"", b""),
    ]
    visits = [(1, 0.0, 2.0, 1, FEATURE), (1, 2.5, 4.0, 2, FEATURE), (2, 0.0, 2.0, 2, b"")]
    jpeg = io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(jpeg, "JPEG")
    with closing(sqlite3.connect(folder / "study.firsthand")) as database, database:
        migrate(database)

        def insert(table, rows):
            database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

        for id, paths, seconds in zip(count(1), recordings, [[3.0, 1.0], [2.0]], strict=False):
            insert("recordings (id, duration_s, status)", [(id, sum(seconds), "complete")])
            started = datetime(2026, 5, id, 14, tzinfo=UTC)
            for position, (path, fingerprint) in enumerate(zip(paths, Source(paths).fingerprints, strict=True)):
                file = RecordedFile(str(path), fingerprint, 0, seconds[position], started_at=started)
                insert("files", [(id, position, *encode_file(file))])
        insert("meta", [("sample_hz", "4")])
        insert("tags", [(1, "participant=P01"), (2, "participant=P02"), (1, "=pilot"), (2, "=pilot")])
        insert("objects (id, name)", [(1, HOSTILE), (2, "mug (red), $5"), (3, "mug (red), $5")])
        insert("places (id, name)", [(1, None), (2, "sink & --> tap")])
        insert("interactions (recording, start_s, end_s, hand, object, feature, boxes)", interactions)
        insert("visits (recording, start_s, end_s, place, feature)", visits)
        insert("thumbnails", [(1, 1.0, None, 1.0, encode_box((0, 0, 1, 1)), jpeg.getvalue())])
    return folder / "study.firsthand"


@pytest.fixture
def predicted_study(study, tmp_path):
    """The study, with "pour" marked once and predicted once in recording 2."""
    path = Path(shutil.copy(study, tmp_path))
    with closing(sqlite3.connect(path)) as database, database:
        database.executemany(
            "INSERT INTO actions (recording, start_s, end_s, label, predicted) VALUES (2, ?, ?, 'pour', ?)",
            [(0.0, 0.5, False), (1.0, 2.0, True)],
        )
    return path
