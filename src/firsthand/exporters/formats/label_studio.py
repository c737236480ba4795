"""A memory as Label Studio tasks with predictions, one for each video file, and the labelling config for them."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement

from firsthand.base.names import CHECKED, PREDICTED_ACTION
from firsthand.base.records import Interaction, RecordedFile
from firsthand.exporters.job import ExportJob
from firsthand.exporters.lanes import ACTION, LANES, LaneLabels, LaneSpan
from firsthand.exporters.served_files import served_files
from firsthand.exporters.text import legible, xml_text
from firsthand.exporters.tracks import BoxTrack, box_tracks
from firsthand.video.frame import TIME_TOLERANCE_S

CONFIG_START = "<!-- The labelling config for the tasks that firsthand exported beside it. -->\n"
# A prediction that a user takes into an annotation becomes theirs, so both kinds of action share a control.
CONTROLS = {lane: lane.replace(" ", "_") for lane in (*LANES, ACTION)} | {PREDICTED_ACTION: ACTION}


@dataclass(frozen=True)
class _PlayerFrames:
    """A file's frames as Label Studio counts them: frame n lies (n - 1) / fps into it, even where frames are uneven."""

    part: RecordedFile
    count: int
    fps: float

    def first_from(self, time_s: float) -> int:
        """Return the first frame that begins at or after a time of the recording."""
        frames_before = math.ceil((time_s - self.part.offset_s - TIME_TOLERANCE_S) * self.fps)
        return min(max(frames_before, 0), self.count) + 1

    def during(self, start_s: float, end_s: float) -> range:
        return range(self.first_from(start_s), self.first_from(end_s))

    def time_in_file_s(self, frame: int) -> float:
        return (frame - 1) / self.fps


def as_tasks(job: ExportJob) -> str:
    """Return the tasks as JSON."""
    labels = _labels(job)
    addresses = {} if job.is_anonymous else served_files(job.timeline.recordings).addresses
    tasks = []
    for recording_job in job.by_recording():
        recording = recording_job.recording
        video = recording_job.video()
        spans = labels.spans(recording_job.timeline)
        for index, part in enumerate(recording.parts):
            file = video.part(index)
            times_s = file.frame_times()
            player = _PlayerFrames(part, len(times_s), _player_fps(times_s, file.step_s))
            results = [result for span in spans for result in _results(span, player, job.sample_step_s)]
            data = {
                "video": "/data/local-files/?d=" + quote(legible(str(addresses.get(Path(part.path), part.path)))),
                "fps": player.fps,
                "recording": recording.id,
                "offset_s": round(part.offset_s, 4),
                "tags": "; ".join(recording.tags),
            }
            tasks.append({"data": data, "predictions": [{"model_version": "firsthand", "result": results}]})
    return json.dumps(tasks) + "\n"


def as_config(job: ExportJob) -> str:
    """Return the labelling config as XML: the video, a control for each lane, and one for the boxes."""
    labels = _labels(job)
    view = Element("View")
    SubElement(view, "Video", name="video", value="$video", frameRate="$fps", timelineHeight="160")
    SubElement(view, "VideoRectangle", name="box", toName="video")
    lanes = (*LANES, ACTION) if labels.actions else LANES
    controls = [(lane, "TimelineLabels", CONTROLS[lane]) for lane in lanes]
    controls.append(("box", "Labels", "object"))
    for title, tag, name in controls:
        SubElement(view, "Header", value=title.capitalize(), size="5")
        control = SubElement(view, tag, name=name, toName="video")
        for label in labels.of_lane(title).values() or ["other"]:
            SubElement(control, "Label", value=label)
    return CONFIG_START + xml_text(view)


def _labels(job: ExportJob) -> LaneLabels:
    # A config reads what follows a dollar sign as the name of a variable.
    return LaneLabels(job.timeline, lambda label: label.replace("$", "\N{FULLWIDTH DOLLAR SIGN}"))


def _player_fps(times_s: list[float], stated_step_s: float) -> float:
    """Return the file's stated rate, or its mean rate where the two drift apart by half a frame."""
    mean_step_s = times_s[-1] / (len(times_s) - 1) if times_s[-1] else stated_step_s
    is_steady = abs(mean_step_s - stated_step_s) * len(times_s) < stated_step_s / 2
    return round(1 / (stated_step_s if is_steady else mean_step_s), 6)


def _results(span: LaneSpan, player: _PlayerFrames, sample_step_s: float) -> list[dict[str, Any]]:
    """Return the span's range of frames in this file, if it has any, and then an interaction's moving box."""
    frames = player.during(span.record.start_s, span.record.end_s)
    if not frames:
        return []
    ranges = {"ranges": [{"start": frames[0], "end": frames[-1]}], "timelinelabels": [span.label]}
    results = [_result(span.name, CONTROLS[span.lane], "timelinelabels", ranges)]
    if span.lane == PREDICTED_ACTION:
        results[0] |= {"id": f"predicted-{span.name}", "meta": {"text": [PREDICTED_ACTION]}}
    elif span.record.checked and span.lane != ACTION:
        results[0] |= {"meta": {"text": [CHECKED]}}
    if isinstance(span.record, Interaction):
        tracks = box_tracks(span.record, sample_step_s)
        key_frames = [key_frame for track in tracks for key_frame in _key_frames(track, player)]
        if key_frames:
            rectangle = {
                "framesCount": player.count,
                "duration": round(player.part.duration_s, 4),
                "labels": [span.label],
                "sequence": key_frames,
            }
            results.append(_result(f"box-{span.record.id}", "box", "videorectangle", rectangle))
    return results


def _result(id: str, control: str, type: str, value: dict[str, Any]) -> dict[str, Any]:
    return {"id": id, "from_name": control, "to_name": "video", "type": type, "value": value}


def _key_frames(track: BoxTrack, player: _PlayerFrames) -> list[dict[str, Any]]:
    """Return the box, in percent, at each sample's frame and at the track's last frame.

    The player draws straight from each key frame to the next, up to one that is not enabled.
    """
    frames = player.during(track.start_s, track.end_s)
    if not frames:
        return []
    last_frame = frames[-1]
    sampled_frames = {min(player.first_from(box[0]), last_frame) for box in track.boxes}
    key_frames = []
    for frame in sorted(sampled_frames | {last_frame}):
        time_s = player.time_in_file_s(frame)
        x0, y0, x1, y1 = track.box_at(player.part.offset_s + time_s)
        box = {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0}
        key_frame = {"frame": frame, "time": round(time_s, 4), "enabled": frame < last_frame, "rotation": 0}
        key_frames.append(key_frame | {name: round(100 * share, 2) for name, share in box.items()})
    return key_frames
