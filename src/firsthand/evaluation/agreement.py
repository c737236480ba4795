"""How well two codings of each hand agree, in the measures that behavioural research reports."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean, median

from firsthand.base.geometry import SIDES
from firsthand.base.records import Interaction, Recording
from firsthand.base.spans import Interval, difference, grouped, intersection, length_s, temporal_iou, total_s, union
from firsthand.evaluation.coverage import Coverage
from firsthand.evaluation.timeline import UNSURE, TimelineScores, TrackSpan, within
from firsthand.query.statistics import BOTH, LEFT_ONLY, NEITHER, RIGHT_ONLY, SAME_OBJECT, statistics
from firsthand.query.timeline import Timeline

SAME_EVENT_IOU = 0.5
JudgedTime = dict[int, list[Interval]]  # by recording


def score_agreement(
    coding: Sequence[TrackSpan], reference: Sequence[TrackSpan], coverage: Coverage
) -> dict[str, TimelineScores]:
    """Return the scores of each coded hand, and of the "hands" together. A bias is the coding's less the reference's.

    Time that either labels "?" is left out.
    """
    coding = within(coding, coverage)
    reference = within(reference, coverage)
    sides = [side for side in SIDES if side in coverage.tracks]
    scores: dict[str, TimelineScores] = {}
    for side in sides:
        time = _judged_time([*coding, *reference], coverage, [side])
        own, true = (_judged_holds(spans, time, [side]) for spans in (coding, reference))
        scores[side] = {"kappa": _kappa(own, true, time)} | _score_events(own, true)
        scores[side] |= _biases(_hand_figures(own, time, side), _hand_figures(true, time, side))
    if len(sides) == len(SIDES):
        time = _judged_time([*coding, *reference], coverage, sides)
        own, true = (_judged_holds(spans, time, sides) for spans in (coding, reference))
        scores["hands"] = _biases(_use_figures(own, time), _use_figures(true, time))
    return scores


def _judged_time(spans: Iterable[TrackSpan], coverage: Coverage, sides: Sequence[str]) -> JudgedTime:
    unsure = grouped((span for span in spans if span.label == UNSURE and span.track in sides), _recording_of)
    judged = {}
    for recording, intervals in coverage.intervals.items():
        left_out = union(unsure[recording])
        judged[recording] = [part for interval in intervals for part in difference(interval, left_out)]
    return judged


def _judged_holds(spans: Iterable[TrackSpan], time: JudgedTime, sides: Sequence[str]) -> list[TrackSpan]:
    holds = (span for span in spans if span.track in sides and span.label != UNSURE)
    return [hold for hold in holds if total_s(intersection([hold], time[hold.recording])) >= length_s(hold) / 2]


def _kappa(coding: Sequence[TrackSpan], reference: Sequence[TrackSpan], time: JudgedTime) -> float | None:
    """Return Cohen's kappa for holding or not, over continuous time. It is None if chance alone agrees fully."""
    own_s = true_s = shared_s = 0.0
    own_holds = grouped(coding, _recording_of)
    true_holds = grouped(reference, _recording_of)
    for recording, intervals in time.items():
        own = intersection(union(own_holds[recording]), intervals)
        true = intersection(union(true_holds[recording]), intervals)
        own_s += total_s(own)
        true_s += total_s(true)
        shared_s += total_s(intersection(own, true))
    all_s = sum(map(total_s, time.values()))
    differing_s = own_s + true_s - 2 * shared_s
    by_chance_s = (own_s * (all_s - true_s) + true_s * (all_s - own_s)) / all_s if all_s else 0.0
    return 1 - differing_s / by_chance_s if by_chance_s > 1e-9 else None


def _score_events(coding: Sequence[TrackSpan], reference: Sequence[TrackSpan]) -> TimelineScores:
    pairs = _match_events(coding, reference)
    scores: TimelineScores = {
        "event_precision": len(pairs) / len(coding) if coding else None,
        "event_recall": len(pairs) / len(reference) if reference else None,
    }
    errors_s = {
        "start": [own.start_s - true.start_s for own, true in pairs],
        "end": [own.end_s - true.end_s for own, true in pairs],
    }
    for edge, edge_errors_s in errors_s.items():
        scores[f"{edge}_error_s"] = median(map(abs, edge_errors_s)) if pairs else None
        scores[f"{edge}_bias_s"] = fmean(edge_errors_s) if pairs else None
    return scores


def _match_events(coding: Sequence[TrackSpan], reference: Sequence[TrackSpan]) -> list[tuple[TrackSpan, TrackSpan]]:
    """Pair holds one to one, those that are most alike in time first."""
    true_holds = grouped(enumerate(reference), lambda pair: pair[1].recording)
    candidates = [
        (iou, own_number, true_number)
        for own_number, own in enumerate(coding)
        for true_number, true in true_holds[own.recording]
        if (iou := temporal_iou(own, true)) >= SAME_EVENT_IOU
    ]
    partners: dict[int, int] = {}
    taken = set()
    for _, own_number, true_number in sorted(candidates, reverse=True):
        if own_number not in partners and true_number not in taken:
            partners[own_number] = true_number
            taken.add(true_number)
    return [(coding[own_number], reference[true_number]) for own_number, true_number in partners.items()]


def _hand_figures(holds: Sequence[TrackSpan], time: JudgedTime, side: str) -> TimelineScores:
    usage = statistics(_as_timeline(holds, time)).overall
    tally = usage.tallies["hand"][side]
    return {
        "count": tally.count,
        "time_s": tally.time_s,
        "share": usage.share(tally),
        "mean_s": tally.mean_s,
        "per_hour": usage.per_hour(tally),
        "spread_s": tally.spread_s,
    }


def _use_figures(holds: Sequence[TrackSpan], time: JudgedTime) -> TimelineScores:
    usage = statistics(_as_timeline(holds, time)).overall
    uses = (LEFT_ONLY, BOTH, RIGHT_ONLY, NEITHER, SAME_OBJECT)
    return {f"{use.replace(' ', '_')}_share": usage.share(usage.tallies["hands"][use]) for use in uses}


def _as_timeline(holds: Sequence[TrackSpan], time: JudgedTime) -> Timeline:
    """Return the holds as the report would count them, with the time that is not judged as gaps."""
    recordings = []
    for id, intervals in time.items():
        duration_s = max((interval.end_s for interval in intervals), default=0.0)
        gaps = tuple(difference(Interval(0.0, duration_s), intervals))
        recordings.append(Recording(id, (str(id),), duration_s, complete=True, gaps=gaps))
    objects: defaultdict[object, int] = defaultdict(lambda: len(objects))
    interactions = [
        Interaction(0, hold.recording, hold.start_s, hold.end_s, hold.track, objects[hold.label], ())  # type: ignore[arg-type]
        for hold in holds
    ]
    return Timeline(recordings, interactions, [], [], [])


def _biases(own: TimelineScores, true: TimelineScores) -> TimelineScores:
    biases: TimelineScores = {}
    for name, value in own.items():
        true_value = true[name]
        biases[f"{name}_bias"] = None if value is None or true_value is None else value - true_value
    return biases


def _recording_of(span: TrackSpan) -> int:
    return span.recording
