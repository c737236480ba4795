"""One recording as WebVTT subtitles."""

from html import escape

from firsthand.exporters.job import ExportJob
from firsthand.exporters.lanes import LaneLabels


def as_vtt(job: ExportJob) -> str:
    """Return the subtitles, with a cue for each interaction, visit and action."""
    blocks = ["WEBVTT"]
    for span in LaneLabels(job.timeline).spans(job.timeline):
        start, end = map(_timestamp, span.milliseconds)
        blocks.append(f"{span.name}\n{start} --> {end}\n{span.lane}: {escape(span.label, quote=False)}")
    return "\n\n".join(blocks) + "\n"


def _timestamp(time_ms: int) -> str:
    seconds, milliseconds = divmod(time_ms, 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02d}:{minutes:02d}:{seconds:02d}.{milliseconds:03d}"
