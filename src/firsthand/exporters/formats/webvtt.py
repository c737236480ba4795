"""One recording as WebVTT subtitles."""

from html import escape

from firsthand.exporters.job import Job
from firsthand.exporters.lanes import Labels


def as_vtt(job: Job) -> str:
    blocks = ["WEBVTT"]
    for mark in Labels(job.timeline).marks(job.timeline):
        start, end = map(_timestamp, mark.milliseconds)
        blocks.append(f"{mark.name}\n{start} --> {end}\n{mark.lane}: {escape(mark.label, quote=False)}")
    return "\n\n".join(blocks) + "\n"


def _timestamp(time_ms: int) -> str:
    return f"{time_ms // 3_600_000:02d}:{time_ms // 60_000 % 60:02d}:{time_ms // 1000 % 60:02d}.{time_ms % 1000:03d}"
