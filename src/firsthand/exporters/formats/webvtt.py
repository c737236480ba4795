"""One recording as WebVTT subtitles."""

from html import escape

from firsthand.exporters.job import ExportJob
from firsthand.exporters.lanes import LaneLabels
from firsthand.exporters.text import subtitle_time


def as_vtt(job: ExportJob) -> str:
    """Return the subtitles, with a cue for each interaction, visit and action."""
    blocks = ["WEBVTT"]
    for span in LaneLabels(job.timeline).spans(job.timeline):
        start, end = map(subtitle_time, span.milliseconds)
        blocks.append(f"{span.name}\n{start} --> {end}\n{span.lane}: {escape(span.label, quote=False)}")
    return "\n\n".join(blocks) + "\n"
