"""Every figure of the report as one row of a CSV."""

from collections.abc import Iterator
from typing import Any

from firsthand.formats.job import Job
from firsthand.formats.lanes import Labels
from firsthand.formats.text import csv_text
from firsthand.query.statistics import Usage, statistics

GROUP = ("scope", "group", "recording", "recorded_s")
SUBJECT = ("measure", "id", "name", "to_id", "to_name")
FIGURES = ("count", "time_s", "share", "mean_s", "per_hour", "spread_s")
TABLE_START = ",".join(GROUP + SUBJECT)


def as_table(job: Job) -> str:
    figures, labels = statistics(job.timeline), Labels(job.timeline)
    groups = figures.overall, *figures.tags, *figures.recordings
    return csv_text(GROUP + SUBJECT + FIGURES, (row for usage in groups for row in _rows(usage, labels)))


def _rows(usage: Usage, labels: Labels) -> Iterator[tuple[object, ...]]:
    group = usage.scope, usage.name, usage.recordings[0].id if usage.scope == "recording" else None, usage.duration_s
    for measure, subjects in usage.tallies.items():
        for subject, tally in sorted(subjects.items()):
            figures = tally.count, tally.time_s, usage.share(tally), tally.mean_s, usage.per_hour(tally), tally.spread_s
            yield *group, measure, *_named(measure, subject, labels), *figures


def _named(measure: str, subject: Any, labels: Labels) -> tuple[object, ...]:
    if isinstance(subject, str):
        return None, subject, None, None
    if isinstance(subject, tuple):
        return subject[0], labels.places[subject[0]], subject[1], labels.places[subject[1]]
    return subject, (labels.objects if measure == "object" else labels.places)[subject], None, None
