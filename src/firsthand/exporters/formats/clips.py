"""A video clip of each time that one object is held, and a table of the clips."""

from functools import partial
from pathlib import Path

from firsthand.base.errors import SettingError
from firsthand.base.outputs import Write
from firsthand.base.progress import Progress
from firsthand.base.spans import Interval, length_s, total_s, union
from firsthand.exporters.job import ExportJob
from firsthand.exporters.text import csv_text, file_stem, file_stems

COLUMNS = ("file", "recording", "recording_name", "start_s", "end_s", "hands")


def clip_files(job: ExportJob) -> dict[str, Write]:
    """Return the clips and their table by file name. Interactions of either hand that overlap or touch are one clip."""
    if not job.timeline.objects:
        raise SettingError("no interaction passes the filters, so there are no clips")
    held_object = job.timeline.objects[0]  # words may find one thing under several ids
    object_stem = file_stem(held_object.name or f"object {held_object.id}").replace(" ", "-")
    recording_stems = file_stems(job.timeline.recordings)
    clips = [
        (recording_job, interval)
        for recording_job in job.by_recording()
        for interval in union(recording_job.timeline.interactions)
    ]
    all_clips_s = total_s(interval for _, interval in clips)

    def write_clip(recording_job: ExportJob, interval: Interval, done_s: float, draft: Path) -> None:
        recording_job.video().write_mp4(draft, interval.start_s, interval.end_s)
        job.progress(Progress((held_object.label,), done_s, all_clips_s))

    files: dict[str, Write] = {}
    rows = []
    done_s = 0.0
    for recording_job, interval in clips:
        recording = recording_job.recording
        recording_job.video().check(interval.start_s, interval.end_s)
        done_s += length_s(interval)
        name = f"{object_stem}_{recording_stems[recording.id]}_{interval.start_s:09.3f}s.mp4"
        files[name] = partial(write_clip, recording_job, interval, done_s)
        rows.append((name, recording.id, recording.name, *interval, _hands_during(recording_job, interval)))
    files[f"{object_stem}_clips.csv"] = lambda draft: draft.write_bytes(csv_text(COLUMNS, rows).encode())
    return files


def _hands_during(job: ExportJob, interval: Interval) -> str:
    hands = {hold.hand for hold in job.timeline.interactions if interval.start_s <= hold.start_s < interval.end_s}
    return "; ".join(sorted(hands))
