from datetime import datetime

import pytest

from firsthand import Recording
from firsthand.base.records import RecordedFile
from firsthand.importers.labels.actions import read_actions
from firsthand.importers.labels.videos import Videos

LENGTHS_S = {"desk.mp4": 30, "p01/take.mp4": 10, "p02/take.mp4": 10, "yard.mp4": 3600}


@pytest.fixture
def recordings():
    started_at = datetime(2026, 3, 2, 10, 15)
    files = [
        RecordedFile(f"/v/{name}", name, 0, length_s, started_at=started_at) for name, length_s in LENGTHS_S.items()
    ]
    return [Recording(id, (file.path,), file.duration_s, True, parts=(file,)) for id, file in enumerate(files, 1)]


@pytest.fixture
def read(tmp_path, recordings):
    """Reads text or bytes as a label file, against videos of 25 frames a second."""

    def read(content, name="labels.txt", tier=None, ids=(1, 2, 3, 4)):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        videos = Videos([recording for recording in recordings if recording.id in ids], lambda _: 25.0)
        actions = read_actions([path], videos, tier)
        return [
            (action.recording, round(action.start_s, 3), round(action.end_s, 3), action.label) for action in actions
        ]

    return read
