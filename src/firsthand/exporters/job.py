"""What an export is made from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from firsthand.base.outputs import Write
from firsthand.base.progress import Progress
from firsthand.base.records import Interaction, Recording
from firsthand.query.names import Reference, find, find_recording
from firsthand.query.summary import by_recording
from firsthand.query.timeline import Timeline
from firsthand.store.kinds import OBJECTS
from firsthand.store.reader import Reader, reading

if TYPE_CHECKING:
    from firsthand.video.playback.recording import SeekableRecording


@dataclass(frozen=True)
class Job:
    """`timeline` holds only what was asked for."""

    memory_path: Path
    timeline: Timeline
    sample_step_s: float
    progress: Callable[[Progress], None]

    @property
    def recording(self) -> Recording:
        (only,) = self.timeline.recordings
        return only

    def reel(self) -> "SeekableRecording":
        from firsthand.query.footage import footage

        return footage(self.recording)

    def each_recording(self) -> list["Job"]:
        return [replace(self, timeline=timeline) for timeline in by_recording(self.timeline)]


def read_job(
    memory_path: Path,
    recording: Reference | None,
    object: Reference | None,
    with_boxes: bool,
    progress: Callable[[Progress], None],
) -> Job:
    with reading(memory_path) as reader:
        recordings, objects, places = reader.recordings(), reader.objects(), reader.places()
        recording_id = None if recording is None else find_recording(recordings, recording).id
        object_id = None if object is None else find(reader, OBJECTS, object)
        if with_boxes:
            interactions = reader.interactions(recording=recording_id, object=object_id)
        else:
            interactions = _without_boxes(reader, recording_id, object_id)
        visits, actions = reader.visits(recording=recording_id), reader.actions(recording=recording_id)
        sample_step_s = 1 / (reader.meta("sample_hz") or 1)
    held, visited = {one.object for one in interactions}, {one.place for one in visits}
    timeline = Timeline(
        [one for one in recordings if recording_id in (None, one.id)],
        interactions,
        visits,
        [one for one in objects if one.id in held],
        [one for one in places if one.id in visited],
        actions,
    )
    return Job(memory_path, timeline, sample_step_s, progress)


def as_text(make: Callable[[Job], str]) -> Callable[[Job], Write]:
    return lambda job: lambda draft: draft.write_bytes(make(job).encode())


def _without_boxes(reader: Reader, recording: int | None, object: int | None) -> list[Interaction]:
    """A hundred hours hold millions of boxes."""
    query = """SELECT id, recording, start_s, end_s, hand, object, start_seen, end_seen FROM interactions
               WHERE recording = coalesce(?, recording) AND object = coalesce(?, object)
               ORDER BY recording, start_s, id"""
    rows = reader.execute(query, (recording, object))
    return [
        Interaction(id, recording_id, start_s, end_s, hand, object_id, (), bool(start_seen), bool(end_seen))
        for id, recording_id, start_s, end_s, hand, object_id, start_seen, end_seen in rows
    ]
