"""A memory as one JSON document, with a list of each kind of record."""

import json
from dataclasses import asdict

from firsthand.exporters.job import ExportJob
from firsthand.exporters.text import rounded


def as_json(job: ExportJob) -> str:
    document = {name: [vars(record) for record in records] for name, records in vars(job.timeline).items()}
    document["recordings"] = [recording.plain() for recording in job.timeline.recordings]
    document["actions"] = [vars(action) | {"checked": action.checked} for action in job.timeline.actions]
    document["objects"] = [asdict(object) for object in job.timeline.objects]
    document["places"] = [asdict(place) for place in job.timeline.places]
    return json.dumps(rounded(document)) + "\n"
