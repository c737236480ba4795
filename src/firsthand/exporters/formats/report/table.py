"""Every figure of the report as one row of a CSV."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from firsthand.base.spans import grouped
from firsthand.exporters.formats.report.methods import read_estimates
from firsthand.exporters.job import ExportJob
from firsthand.exporters.lanes import LaneLabels
from firsthand.exporters.text import csv_text
from firsthand.query.statistics import ALL_ACTIONS, BOTH, MARKED_ACTIONS, PREDICTED_ACTIONS, Tally, Usage, statistics
from firsthand.query.timeline import Timeline

GROUP = ("scope", "group", "recording", "recorded_s")
SUBJECT = ("measure", "id", "name", "to_id", "to_name")
FIGURES = ("count", "time_s", "share", "mean_s", "per_hour", "spread_s")
DOUBTS = ("seen_s", "cut_off", "predicted_s", "doubtful", "mean_confidence", "checked")
MEASURES_OF_SPANS = ("hand", "object", "place", ALL_ACTIONS, MARKED_ACTIONS, PREDICTED_ACTIONS)
COLUMNS = GROUP + SUBJECT + FIGURES + DOUBTS
TABLE_START = ",".join(GROUP + SUBJECT)


def as_table(job: ExportJob) -> str:
    """Return the figures and then, if a sample has been checked, the corrected estimates with their intervals."""
    rows = chain(figure_rows(job.counted_timeline), _estimate_rows(job))
    return csv_text(COLUMNS, ([row.get(column) for column in COLUMNS] for row in rows))


def _estimate_rows(job: ExportJob) -> Iterator[dict[str, Any]]:
    sample = read_estimates(job)
    if sample is None:
        return
    for name, estimates in grouped(sample.estimates, lambda estimate: estimate.name).items():
        subject = {"scope": "estimate", "measure": "hands" if name == BOTH else "hand", "name": name}
        for group, part in (("corrected", "value"), ("95% low", "low"), ("95% high", "high")):
            figures = {estimate.figure: getattr(estimate, part) for estimate in estimates}
            yield subject | {"group": group, "seen_s": sample.seen_s} | figures


def figure_rows(timeline: Timeline) -> Iterator[dict[str, Any]]:
    """Yield the figures of the whole timeline, of each tag and of each recording, by column."""
    figures = statistics(timeline)
    labels = LaneLabels(timeline)
    for usage in (figures.overall, *figures.tags, *figures.recordings):
        for row in _rows(usage, labels):
            yield dict(zip(COLUMNS, row, strict=True))


def _rows(usage: Usage, labels: LaneLabels) -> Iterator[tuple[object, ...]]:
    recording = usage.recordings[0].id if usage.scope == "recording" else None
    group = usage.scope, usage.name, recording, usage.duration_s
    for measure, subjects in usage.tallies.items():
        for subject, tally in sorted(subjects.items()):
            figures = tally.count, tally.time_s, usage.share(tally), tally.mean_s, usage.per_hour(tally), tally.spread_s
            is_of_holds = measure in ("hand", "object")
            cut_off = tally.cut_off if is_of_holds else None
            confidence = (tally.doubtful, tally.mean_confidence) if is_of_holds else (None, None)
            doubts = usage.seen_s, cut_off, _predicted_s(usage, measure, subject), *confidence
            checked = tally.checked if measure in MEASURES_OF_SPANS else None
            yield *group, measure, *_subject_cells(measure, subject, labels), *figures, *doubts, checked


def _predicted_s(usage: Usage, measure: str, label: Any) -> float | None:
    """Return how much of a step's time a model predicted, or None for a row that is not of a step."""
    if measure in (ALL_ACTIONS, PREDICTED_ACTIONS):
        return usage.tallies[PREDICTED_ACTIONS].get(label, Tally()).time_s
    return 0.0 if measure == MARKED_ACTIONS else None


def _subject_cells(measure: str, subject: Any, labels: LaneLabels) -> tuple[object, ...]:
    """Return the id, name, to_id and to_name of a row about a word, a move between places, or an object or place."""
    if isinstance(subject, str):
        return None, subject, None, None
    if isinstance(subject, tuple):
        origin, destination = subject
        return origin, labels.places[origin], destination, labels.places[destination]
    names = labels.objects if measure == "object" else labels.places
    return subject, names[subject], None, None
