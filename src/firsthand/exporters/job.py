"""What an exporter is given: the records that were asked for, and the way to their videos."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from firsthand.base.outputs import Write
from firsthand.base.progress import Progress
from firsthand.base.records import Recording
from firsthand.exporters.anonymous import MEMORY_NAME, anonymised
from firsthand.exporters.episodes.options import EpisodeOptions
from firsthand.exporters.stamping import StampsBySpan
from firsthand.query.checked import with_unchecked_time_unseen
from firsthand.query.selection import IntervalsByRecording, Selection
from firsthand.query.timeline import Timeline, by_recording
from firsthand.store.reader import reading

if TYPE_CHECKING:
    from firsthand.video.playback.recording import SeekableRecording


@dataclass(frozen=True)
class ExportJob:
    """One export's input. `timeline` holds only the records that passed the filters."""

    memory_path: Path
    timeline: Timeline
    sample_step_s: float
    progress: Callable[[Progress], None]
    intervals: IntervalsByRecording = field(default_factory=dict)  # the chosen times; by default, all
    episodes: EpisodeOptions = field(default_factory=EpisodeOptions)
    only_checked: bool = False
    stamps: StampsBySpan = field(default_factory=dict)  # for the formats that can be imported again
    is_anonymous: bool = False
    originals: dict[int, Recording] = field(default_factory=dict)  # by id, where `timeline` has them anonymised

    @property
    def memory_name(self) -> str:
        return MEMORY_NAME if self.is_anonymous else self.memory_path.stem

    @property
    def written_at(self) -> datetime:
        """The present time, for a format that must have one. An anonymous export gives the start of 1970."""
        return datetime(1970, 1, 1, tzinfo=UTC) if self.is_anonymous else datetime.now().astimezone()

    @property
    def recording(self) -> Recording:
        """The recording of a job that has exactly one."""
        (recording,) = self.timeline.recordings
        return recording

    @property
    def counted_timeline(self) -> Timeline:
        """The timeline that figures are made from."""
        return with_unchecked_time_unseen(self.timeline) if self.only_checked else self.timeline

    def video(self) -> "SeekableRecording":
        """Return the video files of a job that has exactly one recording."""
        from firsthand.query.footage import footage

        return footage(self.originals.get(self.recording.id, self.recording))

    def anonymous(self) -> "ExportJob":
        """Return the job with the recordings anonymised, so that no format can write what it is not given."""
        recordings = self.timeline.recordings
        checked_time = [replace(time, coder=None) for time in self.timeline.checked_time]
        timeline = replace(self.timeline, recordings=list(map(anonymised, recordings)), checked_time=checked_time)
        originals = {recording.id: recording for recording in recordings}
        return replace(self, timeline=timeline, is_anonymous=True, originals=originals)

    def by_recording(self) -> list["ExportJob"]:
        """Return a job for each recording. All of them list every object and place."""
        return [replace(self, timeline=timeline) for timeline in by_recording(self.timeline)]


def read_job(
    memory_path: Path,
    selection: Selection,
    progress: Callable[[Progress], None],
    episodes: EpisodeOptions | None = None,
) -> ExportJob:
    """Return the job for the records that were selected from a memory."""
    with reading(memory_path) as reader:
        sample_step_s = 1 / (reader.meta("sample_hz") or 1)
    options = episodes or EpisodeOptions()
    return ExportJob(
        memory_path,
        selection.timeline,
        sample_step_s,
        progress,
        selection.intervals,
        options,
        only_checked=selection.only_checked,
    )


def text_file(make_text: Callable[[ExportJob], str]) -> Callable[[ExportJob], Write]:
    """Turn a function that gives a file's text into an exporter. The text is made only when the file is saved."""

    def exporter(job: ExportJob) -> Write:
        return lambda draft: draft.write_bytes(make_text(job).encode())

    return exporter
