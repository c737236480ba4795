"""A memory as a BORIS project. Each recording is what BORIS calls an observation."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from firsthand.base.errors import InputError
from firsthand.base.names import CHECKED_TIERS, OUT_OF_VIEW
from firsthand.base.spans import Interval, grouped, union
from firsthand.exporters.job import ExportJob
from firsthand.exporters.lanes import ACTION, ACTION_LANES, PLACE, LaneLabels, milliseconds
from firsthand.exporters.stamping import stamp_text
from firsthand.exporters.tables import keyed_tags, tag_keys
from firsthand.exporters.text import file_stems
from firsthand.query.checked import checked_on

# BORIS parts modifiers at these, and reads what is in brackets as a key to press.
RESERVED = re.compile(r"[(|),`~]")
NO_MODIFIER = "None"
WEARER = "wearer"
HOLD = "hold"
VISIT = "visit"
PLAYERS = 8


def as_boris(job: ExportJob) -> str:
    """Return the project. Lanes are its subjects, objects and places its modifiers, and keyed tags its variables."""
    labels = LaneLabels(job.timeline, _modifier)
    names = file_stems(job.timeline.recordings)
    variables = tag_keys(job.timeline.recordings)
    subjects = dict.fromkeys(map(_subject, labels.lanes))
    behaviours = [
        _behaviour(HOLD, "A hand holds an object", "h", _modifiers("object", labels.objects.values())),
        _behaviour(VISIT, "The wearer works at a place", "v", _modifiers("place", labels.places.values())),
        # Each action is a behaviour of its own, so that BORIS's table of events can be read back as labels.
        *(_behaviour(_action_code(label), "An action", "", {}) for label in labels.actions.values()),
    ]
    if job.timeline.out_of_view:
        behaviours.append(_behaviour(OUT_OF_VIEW, "A hand is not in the picture", "", {}))
    if any(checked_on(own.timeline, track) for own in job.by_recording() for track in CHECKED_TIERS):
        behaviours += [_behaviour(tier, "A person has checked this time", "", {}) for tier in CHECKED_TIERS.values()]
    observations = {
        names[recording_job.recording.id]: _observation(recording_job, labels, variables)
        for recording_job in job.by_recording()
    }
    project = {
        "project_format_version": "7.0",
        "project_name": job.memory_name,
        "project_date": _date_text(job.written_at),
        "project_description": "Exported by firsthand",
        "time_format": "hh:mm:ss",
        "subjects_conf": _numbered({"key": "", "name": name, "description": ""} for name in subjects),
        "behaviors_conf": _numbered(behaviours),
        "independent_variables": _numbered(
            {"label": key, "description": "", "type": "text", "default value": "", "possible values": ""}
            for key in variables
        ),
        "observations": observations,
        "behavioral_categories": [],
        "behaviors_coding_map": [],
        "coding_map": {},
        "converters": {},
    }
    return json.dumps(project) + "\n"


def _behaviour(code: str, description: str, key: str, modifiers: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "State event",
        "key": key,
        "code": code,
        "description": description,
        "modifiers": modifiers,
        "category": "",
        "color": "",
        "excluded": "",
        "coding map": "",
    }


def _modifiers(name: str, values: Iterable[str]) -> dict[str, Any]:
    return _numbered([{"name": name, "description": "", "type": 0, "values": list(values)}])


def _observation(job: ExportJob, labels: LaneLabels, variables: list[str]) -> dict[str, Any]:
    recording = job.recording
    return {
        "type": "MEDIA",
        "file": {str(player): list(recording.files) if player == 1 else [] for player in range(1, PLAYERS + 1)},
        "date": _date_text(recording.clock_at(0) or job.written_at),
        # BORIS copies the description into its tables of events, so those are stamped too.
        "description": "; ".join(filter(None, [*recording.tags, stamp_text(job.stamps, job.timeline)])),
        "time offset": 0.0,
        "independent_variables": dict.fromkeys(variables, "") | keyed_tags(recording),
        "visualize_spectrogram": False,
        "visualize_waveform": False,
        "close_behaviors_between_videos": False,
        "media_info": _media_info(job),
        "events": _events(job, labels),
    }


def _events(job: ExportJob, labels: LaneLabels) -> list[tuple[float, str, str, str, str]]:
    """Return (time in seconds, subject, behaviour, modifier, comment) for each start and each stop, in order.

    Equal rows alternate as start and stop, so holds or visits of one lane and label are merged where they meet.
    """
    events = []
    for (lane, label), spans in grouped(labels.spans(job.timeline), lambda span: (span.lane, span.label)).items():
        records = [span.record for span in spans]
        if lane in ACTION_LANES:
            behaviour = _action_code(label)
            modifier = ""
            intervals = [Interval(record.start_s, record.end_s) for record in records]
        else:
            behaviour = VISIT if lane == PLACE else HOLD
            modifier = label
            intervals = union(records)
        last_ms = -1
        for interval in intervals:
            for time_ms in milliseconds(*interval):
                last_ms = max(time_ms, last_ms + 1)
                events.append((last_ms / 1000, _subject(lane), behaviour, modifier, ""))
    for absence in job.timeline.out_of_view:
        for time_ms in milliseconds(absence.start_s, absence.end_s):
            events.append((time_ms / 1000, f"{absence.hand} hand", OUT_OF_VIEW, "", ""))
    for track, tier in CHECKED_TIERS.items():
        subject = WEARER if track == PLACE else f"{track} hand"
        for time in checked_on(job.timeline, track):
            events += [(time_ms / 1000, subject, tier, "", "") for time_ms in milliseconds(*time)]
    return sorted(events)


def _media_info(job: ExportJob) -> dict[str, Any]:
    info: dict[str, Any] = {"length": {}, "fps": {}, "hasVideo": {}, "hasAudio": {}, "offset": {"1": 0.0}}
    video = job.video()
    for index, part in enumerate(job.recording.parts):
        fps = part.fps or 0.0
        has_sound = False
        with suppress(InputError):  # the coding is of use without the video, and BORIS can be pointed to it later
            file = video.part(index)
            has_sound = file.has_sound
            fps = 1 / file.step_s
        info["length"][part.path] = round(part.duration_s, 3)
        info["fps"][part.path] = round(fps, 3)
        info["hasVideo"][part.path] = True
        info["hasAudio"][part.path] = has_sound
    return info


def _subject(lane: str) -> str:
    return WEARER if lane in (PLACE, ACTION) else lane


def _action_code(label: str) -> str:
    return f"{label}_" if label in (HOLD, VISIT, OUT_OF_VIEW, *CHECKED_TIERS.values()) else label


def _modifier(label: str) -> str:
    """Return the label without what BORIS gives a meaning to."""
    plain = " ".join(RESERVED.sub(" ", label).split()) or "_"
    return f"{plain}_" if plain == NO_MODIFIER else plain


def _numbered(entries: Iterable[dict[str, Any]]) -> dict[str, Any]:
    return {str(number): entry for number, entry in enumerate(entries)}


def _date_text(moment: datetime) -> str:
    return moment.replace(tzinfo=None).isoformat(timespec="seconds")
