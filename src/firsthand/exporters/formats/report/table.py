"""Every figure of the report as one row of a CSV."""

from collections.abc import Iterator
from typing import Any

from firsthand.exporters.job import Job
from firsthand.exporters.lanes import Labels
from firsthand.exporters.text import csv_text
from firsthand.query.statistics import ALL_ACTIONS, MARKED_ACTIONS, PREDICTED_ACTIONS, Tally, Usage, statistics

GROUP = ("scope", "group", "recording", "recorded_s")
SUBJECT = ("measure", "id", "name", "to_id", "to_name")
FIGURES = ("count", "time_s", "share", "mean_s", "per_hour", "spread_s")
DOUBTS = ("seen_s", "cut_off", "predicted_s")
TABLE_START = ",".join(GROUP + SUBJECT)


def as_table(job: Job) -> str:
    figures = statistics(job.timeline)
    labels = Labels(job.timeline)
    groups = figures.overall, *figures.tags, *figures.recordings
    return csv_text(GROUP + SUBJECT + FIGURES + DOUBTS, (row for usage in groups for row in _rows(usage, labels)))


def _rows(usage: Usage, labels: Labels) -> Iterator[tuple[object, ...]]:
    recording = usage.recordings[0].id if usage.scope == "recording" else None
    group = usage.scope, usage.name, recording, usage.duration_s
    for measure, subjects in usage.tallies.items():
        for subject, tally in sorted(subjects.items()):
            figures = tally.count, tally.time_s, usage.share(tally), tally.mean_s, usage.per_hour(tally), tally.spread_s
            cut_off = tally.cut_off if measure in ("hand", "object") else None
            doubts = usage.seen_s, cut_off, _predicted_s(usage, measure, subject)
            yield *group, measure, *_named(measure, subject, labels), *figures, *doubts


def _predicted_s(usage: Usage, measure: str, label: Any) -> float | None:
    """Return how much of a step's time a model predicted, or None for a row that is not of a step."""
    if measure in (ALL_ACTIONS, PREDICTED_ACTIONS):
        return usage.tallies[PREDICTED_ACTIONS].get(label, Tally()).time_s
    return 0.0 if measure == MARKED_ACTIONS else None


def _named(measure: str, subject: Any, labels: Labels) -> tuple[object, ...]:
    if isinstance(subject, str):
        return None, subject, None, None
    if isinstance(subject, tuple):
        return subject[0], labels.places[subject[0]], subject[1], labels.places[subject[1]]
    return subject, (labels.objects if measure == "object" else labels.places)[subject], None, None
