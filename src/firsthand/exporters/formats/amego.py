"""A memory as the two JSON files for each video that AMEGO's released code writes."""

import json
from collections.abc import Callable
from functools import lru_cache, partial

from firsthand.base.observation import feature_from
from firsthand.base.outputs import Write
from firsthand.exporters.job import Job, as_text
from firsthand.exporters.text import file_stems
from firsthand.exporters.tracks import Frames
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.store.reader import reading


def amego_files(job: Job) -> dict[str, Write]:
    stems = file_stems(job.timeline.recordings)
    jobs = list(job.each_recording())
    frames = lru_cache(1)(lambda number: Frames(jobs[number]))  # numbering them reads the whole video
    return {
        f"{folder}/{stems[one.recording.id]}.json": as_text(partial(make, partial(frames, number)))(one)
        for number, one in enumerate(jobs)
        for folder, make in (("HOI_AMEGO", _interactions), ("LS_AMEGO", _visits))
    }


def _interactions(numbered: Callable[[], Frames], job: Job) -> str:
    frames, features, tracklets = numbered(), _Features(job, OBJECTS), []
    for one in job.timeline.interactions:
        boxes, during = dict(frames.boxes(one)), frames.during(one.start_s, one.end_s)
        numbers = list(boxes or during)
        tracklets.append(
            {
                "track_id": one.id,
                "obj_bbox": [[round(value, 1) for value in box] for box in boxes.values()],
                "num_frame": numbers,
                "features": [features.of(one.id)],
                "cluster": one.object,
                "last_frame": during[-1],
                "side": [one.hand] * len(numbers),
            }
        )
    return json.dumps(tracklets) + "\n"


def _visits(numbered: Callable[[], Frames], job: Job) -> str:
    frames, features = numbered(), _Features(job, PLACES)
    segments = [
        {
            "cluster": one.place,
            "features": [[features.of(one.id)]],
            "num_frame": list(frames.during(one.start_s, one.end_s)),
        }
        for one in job.timeline.visits
    ]
    return json.dumps(segments) + "\n"


class _Features:
    """A span that a user drew may have none. It gets zeros, since AMEGO stacks them all."""

    def __init__(self, job: Job, kind: Kind) -> None:
        with reading(job.memory_path) as reader:
            query = f"SELECT id, feature FROM {kind.spans} WHERE recording = ?"
            self._stored: dict[int, bytes] = dict(reader.execute(query, (job.recording.id,)))
        self._zeros = bytes(max(map(len, self._stored.values()), default=0))

    def of(self, span: int) -> list[float]:
        return [round(value, 4) for value in feature_from(self._stored.get(span) or self._zeros).tolist()]
