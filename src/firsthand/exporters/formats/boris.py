"""A memory as a BORIS project, with one observation for each recording."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from firsthand.base.errors import InputError
from firsthand.base.spans import grouped, union
from firsthand.exporters.job import Job
from firsthand.exporters.lanes import ACTION, ACTION_LANES, PLACE, Labels, milliseconds
from firsthand.exporters.tables import keyed_tags
from firsthand.exporters.text import file_stems

# BORIS parts modifiers at these, and reads what is in brackets as a key to press.
RESERVED = re.compile(r"[(|),`~]")
NO_MODIFIER = "None"
WEARER = "wearer"
OWN_BEHAVIOURS = ("hold", "visit")
PLAYERS = 8


def as_boris(job: Job) -> str:
    timeline = job.timeline
    labels, names = Labels(timeline, _modifier), file_stems(timeline.recordings)
    variables = sorted({key for one in timeline.recordings for key in keyed_tags(one)})
    subjects = dict.fromkeys(map(_subject, labels.lanes))
    project = {
        "project_format_version": "7.0",
        "project_name": job.memory_path.stem,
        "project_date": _date(None),
        "project_description": "Exported by firsthand",
        "time_format": "hh:mm:ss",
        "subjects_conf": _numbered({"key": "", "name": name, "description": ""} for name in subjects),
        "behaviors_conf": _numbered(
            [
                _behaviour("hold", "A hand holds an object", "object", labels.objects.values()),
                _behaviour("visit", "The wearer works at a place", "place", labels.places.values()),
                *(_action(label) for label in labels.actions.values()),
            ]
        ),
        "independent_variables": _numbered(
            {"label": key, "description": "", "type": "text", "default value": "", "possible values": ""}
            for key in variables
        ),
        "observations": {names[one.recording.id]: _observation(one, labels, variables) for one in job.each_recording()},
        "behavioral_categories": [],
        "behaviors_coding_map": [],
        "coding_map": {},
        "converters": {},
    }
    return json.dumps(project) + "\n"


def _subject(lane: str) -> str:
    return WEARER if lane in (PLACE, ACTION) else lane


def _behaviour(code: str, description: str, modifier: str, values: Iterable[str]) -> dict[str, Any]:
    modifiers = _numbered([{"name": modifier, "description": "", "type": 0, "values": list(values)}])
    own = {"type": "State event", "key": code[0], "code": code, "description": description, "modifiers": modifiers}
    return own | dict.fromkeys(("category", "color", "excluded", "coding map"), "")


def _action(label: str) -> dict[str, Any]:
    """A behaviour of its own, so that BORIS's table of events can be read back as labels."""
    return _behaviour(_code(label), "An action", "", ()) | {"key": "", "modifiers": {}}


def _code(label: str) -> str:
    return f"{label}_" if label in OWN_BEHAVIOURS else label


def _observation(job: Job, labels: Labels, variables: list[str]) -> dict[str, Any]:
    recording = job.recording
    return {
        "type": "MEDIA",
        "file": {str(player): list(recording.files) if player == 1 else [] for player in range(1, PLAYERS + 1)},
        "date": _date(recording.clock_at(0)),
        "description": "; ".join(recording.tags),
        "time offset": 0.0,
        "independent_variables": dict.fromkeys(variables, "") | keyed_tags(recording),
        "visualize_spectrogram": False,
        "visualize_waveform": False,
        "close_behaviors_between_videos": False,
        "media_info": _media_info(job),
        "events": _events(job, labels),
    }


def _events(job: Job, labels: Labels) -> list[list[object]]:
    """Equal rows alternate as start and stop, so spans of one lane and label are merged where they meet."""
    events = []
    for (lane, label), marks in grouped(labels.marks(job.timeline), lambda mark: (mark.lane, mark.label)).items():
        last_ms = -1
        spans = [mark.span for mark in marks]
        if lane in ACTION_LANES:
            row = (_subject(lane), _code(label), "")
            stretches = [(span.start_s, span.end_s) for span in spans]
        else:
            row = (_subject(lane), "visit" if lane == PLACE else "hold", label)
            stretches = union(spans)
        for stretch in stretches:
            for time_ms in milliseconds(*stretch):
                last_ms = max(time_ms, last_ms + 1)
                events.append((last_ms / 1000, *row, ""))
    return [list(event) for event in sorted(events)]


def _media_info(job: Job) -> dict[str, Any]:
    info: dict[str, Any] = {"length": {}, "fps": {}, "hasVideo": {}, "hasAudio": {}, "offset": {"1": 0.0}}
    reel = job.reel()
    for index, part in enumerate(job.recording.parts):
        fps, has_sound = part.fps or 0.0, False
        with suppress(InputError):  # the coding is of use without the video, and BORIS can be pointed to it later
            opened = reel.part(index)
            fps, has_sound = 1 / opened.step_s, opened.has_sound
        stated = {"length": round(part.duration_s, 3), "fps": round(fps, 3), "hasVideo": True, "hasAudio": has_sound}
        for name, value in stated.items():
            info[name][part.path] = value
    return info


def _modifier(label: str) -> str:
    plain = " ".join(RESERVED.sub(" ", label).split()) or "_"
    return f"{plain}_" if plain == NO_MODIFIER else plain


def _numbered(items: Iterable[dict[str, Any]]) -> dict[str, Any]:
    return {str(number): item for number, item in enumerate(items)}


def _date(moment: datetime | None) -> str:
    return (moment or datetime.now()).replace(tzinfo=None).isoformat(timespec="seconds")
