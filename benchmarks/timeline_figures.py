"""A memory against a model-labelled timeline: its scores with intervals, and where the error comes from."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from firsthand.base.geometry import SIDES
from firsthand.base.spans import Interval, grouped, length_s, overlap_s, temporal_iou
from firsthand.evaluation.coverage import Coverage
from firsthand.evaluation.memory import predicted_spans, true_spans
from firsthand.evaluation.timeline import UNSURE, score_timeline
from firsthand.fold.gallery import Gallery
from firsthand.fold.hindsight.grouping import assign_objects
from firsthand.fold.hindsight.holds import DecodedHold
from firsthand.store.reader import reading

RESAMPLES = 300
RIGHT_IOU = 0.5
CONFIDENT = 0.9


class ScoredTimeline(NamedTuple):
    """The spans of the recordings that a table labels from start to end."""

    predicted: list
    truth: list
    durations_s: dict


def scored_timeline(memory, table):
    with reading(memory.path) as reader:
        truth = true_spans(reader, table)
    labelled = {span.recording for span in truth}
    durations_s = {recording.id: recording.duration_s for recording in memory.recordings() if recording.id in labelled}
    predicted = [span for span in predicted_spans(memory.timeline()) if span.recording in labelled]
    return ScoredTimeline(predicted, truth, durations_s)


def scores(timeline):
    coverage = Coverage({id: [Interval(0, duration_s)] for id, duration_s in timeline.durations_s.items()})
    return score_timeline(timeline.predicted, timeline.truth, coverage)


def intervals(timeline):
    """Return the 95% interval of each score, from resampling the recordings. Their things must not recur in others."""
    rng = np.random.default_rng(0)
    drawn = defaultdict(list)
    for _ in range(RESAMPLES):
        chosen = rng.choice(list(timeline.durations_s), len(timeline.durations_s)).tolist()
        durations_s = {number: timeline.durations_s[id] for number, id in enumerate(chosen)}
        sample = ScoredTimeline(_copied(timeline.predicted, chosen), _copied(timeline.truth, chosen), durations_s)
        for kind, kind_scores in scores(sample).items():
            for name, score in kind_scores.items():
                drawn[kind, name] += [] if score is None else [score]
    return {key: tuple(np.percentile(values, (2.5, 97.5))) for key, values in drawn.items() if values}


def _copied(spans, recordings):
    """Return the spans of each recording in turn. A recording that is drawn again gets labels of its own."""
    by_recording = grouped(spans, lambda span: span.recording)
    times_drawn = Counter()
    copies = []
    for number, id in enumerate(recordings):
        times_drawn[id] += 1
        for span in by_recording[id]:
            label = UNSURE if span.label == UNSURE else (span.label, times_drawn[id])
            copies.append(span._replace(recording=number, label=label))
    return copies


def hold_counts(timeline):
    """Return the found and the true number of holds of each hand."""
    counts = {}
    for side in SIDES:
        predicted = [span for span in timeline.predicted if span.track == side]
        truth = [span for span in timeline.truth if span.track == side]
        holds = scores(timeline._replace(predicted=predicted, truth=truth))["interactions"]
        counts[side] = {"found": holds["predicted"], "true": holds["true"]}
    return counts


def calibration(memory, timeline):
    """Return how many interactions have a confidence in each band, and what share of them is right."""
    lanes = grouped(timeline.truth, lambda span: span.lane)
    bands = defaultdict(list)
    for hold in memory.interactions():
        lane = lanes[hold.recording, hold.hand]
        unsure_s = sum(overlap_s(hold, span) for span in lane if span.label == UNSURE)
        if hold.recording in timeline.durations_s and unsure_s <= length_s(hold) / 2:
            is_right = any(temporal_iou(hold, span) >= RIGHT_IOU for span in lane if span.label != UNSURE)
            band = next(least for least in (CONFIDENT, 0.7, 0.5, 0.0) if hold.confidence >= least)
            bands[band].append(is_right)
    return {f"from {band}": {"holds": len(bands[band]), "right": np.mean(bands[band])} for band in sorted(bands)}


def with_true_identities(timeline):
    """Give each found hold the thing that it overlaps most, and join neighbours that then have the same."""
    lanes = grouped(timeline.truth, lambda span: span.lane)
    renamed = []
    for span in sorted(timeline.predicted, key=lambda span: (span.lane, span.start_s)):
        overlapping = [true for true in lanes[span.lane] if overlap_s(span, true) and true.label != UNSURE]
        if overlapping:
            span = span._replace(label=max(overlapping, key=lambda true: overlap_s(span, true)).label)
        if renamed and (renamed[-1].lane, renamed[-1].label, renamed[-1].end_s) == (
            span.lane,
            span.label,
            span.start_s,
        ):
            span = span._replace(start_s=renamed.pop().start_s)
        renamed.append(span)
    return timeline._replace(predicted=renamed)


def with_true_boundaries(memory, timeline):
    """Describe the true holds by what the detector saw in them, and group them as the default does."""
    gallery = Gallery()
    holds = [span for span in timeline.truth if span.track in SIDES and span.label != UNSURE]
    predicted = []
    with reading(memory.path) as reader:
        for _, spans in sorted(grouped(holds, lambda span: span.recording).items()):
            described = {span: _described(reader, span) for span in sorted(spans, key=lambda span: span.start_s)}
            seen = {span: hold for span, hold in described.items() if hold}
            gallery.start_recording()
            objects = assign_objects(list(seen.values()), gallery, reader.settings())
            predicted += [span._replace(label=object) for span, object in zip(seen, objects, strict=True)]
            predicted += [span._replace(label=span) for span in spans if span not in seen]
    return timeline._replace(predicted=predicted)


def _described(reader, span):
    candidates = {}
    rooms = []
    for observation in reader.observations(span.recording, span.start_s, span.end_s):
        held = [candidate for candidate in observation.candidates if candidate.hand == span.track]
        if held:
            candidates[observation.time_s] = held[0]
            rooms.append(observation.class_token)
    if not candidates:
        return None
    boxes = {time_s: candidate.box for time_s, candidate in candidates.items()}
    feature_sum = sum(candidate.feature for candidate in candidates.values())
    return DecodedHold(span.track, span.start_s, span.end_s, length_s(span), boxes, feature_sum, sum(rooms))
