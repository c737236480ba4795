"""What an exporter is given: the records that were asked for, and the way to their videos."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from firsthand.base.outputs import Write
from firsthand.base.progress import Progress
from firsthand.base.records import Recording
from firsthand.query.names import Reference, find, find_recording
from firsthand.query.timeline import Timeline, by_recording
from firsthand.store.kinds import OBJECTS
from firsthand.store.reader import reading

if TYPE_CHECKING:
    from firsthand.video.playback.recording import SeekableRecording


@dataclass(frozen=True)
class ExportJob:
    """One export's input. `timeline` holds only the recordings and objects that were asked for."""

    memory_path: Path
    timeline: Timeline
    sample_step_s: float
    progress: Callable[[Progress], None]

    @property
    def recording(self) -> Recording:
        """The recording of a job that has exactly one."""
        (recording,) = self.timeline.recordings
        return recording

    def video(self) -> "SeekableRecording":
        """Return the video files of a job that has exactly one recording."""
        from firsthand.query.footage import footage

        return footage(self.recording)

    def by_recording(self) -> list["ExportJob"]:
        """Return a job for each recording. All of them list every object and place."""
        return [replace(self, timeline=timeline) for timeline in by_recording(self.timeline)]


def read_job(
    memory_path: Path,
    recording: Reference | None,
    object: Reference | None,
    with_boxes: bool,
    progress: Callable[[Progress], None],
) -> ExportJob:
    """Read a memory's records: all of them, or those of one recording, or with one object's interactions only."""
    with reading(memory_path) as reader:
        recordings = reader.recordings()
        objects = reader.objects()
        places = reader.places()
        recording_id = None if recording is None else find_recording(recordings, recording).id
        object_id = None if object is None else find(reader, OBJECTS, object)
        interactions = reader.interactions(recording=recording_id, object=object_id, with_boxes=with_boxes)
        visits = reader.visits(recording=recording_id)
        actions = reader.actions(recording=recording_id)
        sample_step_s = 1 / (reader.meta("sample_hz") or 1)

    held_ids = {interaction.object for interaction in interactions}
    visited_ids = {visit.place for visit in visits}
    timeline = Timeline(
        [recording for recording in recordings if recording_id in (None, recording.id)],
        interactions,
        visits,
        [object for object in objects if object.id in held_ids],
        [place for place in places if place.id in visited_ids],
        actions,
    )
    return ExportJob(memory_path, timeline, sample_step_s, progress)


def text_file(make_text: Callable[[ExportJob], str]) -> Callable[[ExportJob], Write]:
    """Turn a function that gives a file's text into an exporter. The text is made only when the file is saved."""

    def exporter(job: ExportJob) -> Write:
        return lambda draft: draft.write_bytes(make_text(job).encode())

    return exporter
