"""One recording as WebVTT subtitles."""

from html import escape

from firsthand.exporters.job import ExportJob
from firsthand.exporters.lanes import ACTION_LANES, LaneLabels
from firsthand.exporters.text import subtitle_time


def as_vtt(job: ExportJob) -> str:
    """Return the subtitles, with a cue for each interaction, visit and action."""
    blocks = ["WEBVTT"]
    for span in LaneLabels(job.timeline).spans(job.timeline):
        start, end = map(subtitle_time, span.milliseconds)
        if span.record.checked and span.lane not in ACTION_LANES:  # an action's lane says so already
            blocks.append(f"NOTE {span.name} is checked")
        blocks.append(f"{span.name}\n{start} --> {end}\n{span.lane}: {escape(span.label, quote=False)}")
    return "\n\n".join(blocks) + "\n"
