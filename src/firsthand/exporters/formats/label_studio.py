"""A memory as Label Studio tasks with predictions, one for each video file, and the labelling config for them."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement

from firsthand.base.names import PREDICTED_ACTION
from firsthand.base.records import Interaction, RecordedFile
from firsthand.exporters.job import Job
from firsthand.exporters.lanes import ACTION, LANES, Labels, Mark
from firsthand.exporters.served_files import served_files
from firsthand.exporters.text import legible, xml_text
from firsthand.exporters.tracks import Run, runs_of
from firsthand.video.frame import TIME_TOLERANCE_S

CONFIG_START = "<!-- The labelling config for the tasks that firsthand exported beside it. -->\n"
# A prediction that a user takes into an annotation becomes theirs, so both kinds of action share a control.
CONTROLS = {lane: lane.replace(" ", "_") for lane in (*LANES, ACTION)} | {PREDICTED_ACTION: ACTION}


@dataclass(frozen=True)
class _Player:
    """Label Studio's player takes frame n to lie (n - 1) / fps into the file, even where frames are uneven."""

    part: RecordedFile
    count: int
    fps: float

    def frames(self, start_s: float, end_s: float) -> range:
        first, after = (
            min(max(math.ceil((time_s - self.part.offset_s - TIME_TOLERANCE_S) * self.fps), 0), self.count) + 1
            for time_s in (start_s, end_s)
        )
        return range(first, after)

    def time_s(self, frame: int) -> float:
        return (frame - 1) / self.fps


def as_tasks(job: Job) -> str:
    labels = _labels(job)
    addresses = served_files(job.timeline.recordings).addresses
    tasks = []
    for own_job in job.each_recording():
        recording = own_job.recording
        reel = own_job.reel()
        marks = labels.marks(own_job.timeline)
        for index, part in enumerate(recording.parts):
            opened = reel.part(index)
            times_s = opened.frame_times()
            mean_step_s = times_s[-1] / (len(times_s) - 1) if times_s[-1] else opened.step_s
            is_steady = abs(mean_step_s - opened.step_s) * len(times_s) < opened.step_s / 2
            player = _Player(part, len(times_s), round(1 / (opened.step_s if is_steady else mean_step_s), 6))
            results = [result for mark in marks for result in _results(mark, player, job.sample_step_s)]
            data = {
                "video": "/data/local-files/?d=" + quote(legible(str(addresses[Path(part.path)]))),
                "fps": player.fps,
                "recording": recording.id,
                "offset_s": round(part.offset_s, 4),
                "tags": "; ".join(recording.tags),
            }
            tasks.append({"data": data, "predictions": [{"model_version": "firsthand", "result": results}]})
    return json.dumps(tasks) + "\n"


def as_config(job: Job) -> str:
    labels, view = _labels(job), Element("View")
    SubElement(view, "Video", name="video", value="$video", frameRate="$fps", timelineHeight="160")
    SubElement(view, "VideoRectangle", name="box", toName="video")
    lanes = (*LANES, ACTION) if labels.actions else LANES
    controls = [(lane, "TimelineLabels", CONTROLS[lane]) for lane in lanes] + [("box", "Labels", "object")]
    for title, tag, name in controls:
        SubElement(view, "Header", value=title.capitalize(), size="5")
        control = SubElement(view, tag, name=name, toName="video")
        for label in labels.of_lane(title).values() or ["other"]:
            SubElement(control, "Label", value=label)
    return CONFIG_START + xml_text(view)


def _labels(job: Job) -> Labels:
    """A config reads what follows a dollar sign as the name of a variable."""
    return Labels(job.timeline, lambda label: label.replace("$", "\N{FULLWIDTH DOLLAR SIGN}"))


def _results(mark: Mark, player: _Player, sample_step_s: float) -> list[dict[str, Any]]:
    if not (frames := player.frames(mark.span.start_s, mark.span.end_s)):
        return []
    ranges = {"ranges": [{"start": frames[0], "end": frames[-1]}], "timelinelabels": [mark.label]}
    results = [_result(mark.name, CONTROLS[mark.lane], "timelinelabels", ranges)]
    if mark.lane == PREDICTED_ACTION:
        results[0] |= {"id": f"predicted-{mark.name}", "meta": {"text": [PREDICTED_ACTION]}}
    if isinstance(mark.span, Interaction):
        sequence = [key for run in runs_of(mark.span, sample_step_s) for key in _key_frames(run, player)]
        track = {"framesCount": player.count, "duration": round(player.part.duration_s, 4), "labels": [mark.label]}
        if sequence:
            results.append(_result(f"box-{mark.span.id}", "box", "videorectangle", track | {"sequence": sequence}))
    return results


def _result(id: str, control: str, type: str, value: dict[str, Any]) -> dict[str, Any]:
    return {"id": id, "from_name": control, "to_name": "video", "type": type, "value": value}


def _key_frames(run: Run, player: _Player) -> list[dict[str, Any]]:
    """The player draws straight from each to the next, up to one that is not enabled."""
    if not (frames := player.frames(run.start_s, run.end_s)):
        return []
    keys = []
    for frame in sorted({min(player.frames(box[0], run.end_s).start, frames[-1]) for box in run.boxes} | {frames[-1]}):
        x0, y0, x1, y1 = run.box_at(player.part.offset_s + player.time_s(frame))
        box = {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0}
        when = {"frame": frame, "time": round(player.time_s(frame), 4), "enabled": frame < frames[-1], "rotation": 0}
        keys.append(when | {name: round(100 * value, 2) for name, value in box.items()})
    return keys
