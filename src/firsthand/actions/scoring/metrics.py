"""The field's measures, each in percent."""

from collections.abc import Collection, Sequence

import numpy as np

from firsthand.actions.data.dataset import UNLABELLED, runs, span_ious

OVERLAPS = (10, 25, 50)


def percent(hits: np.ndarray) -> float:
    return 100 * float(hits.mean()) if len(hits) else 0.0


def class_mean(hits: np.ndarray, truth: np.ndarray) -> float:
    """Return the mean, over the classes that occur, of each one's share of hits."""
    counts = np.bincount(truth)
    return percent(np.bincount(truth, hits)[counts > 0] / counts[counts > 0])


def in_top(scores: np.ndarray, truth: np.ndarray, count: int) -> np.ndarray:
    """Return whether each true class is among the best `count` of its row of [examples, classes].

    Ties go to the lower class, and an unknown class misses.
    """
    class_count = scores.shape[1]
    true_scores = np.take_along_axis(scores, truth.clip(max=class_count - 1)[:, None], 1)
    wins_tie = (scores == true_scores) & (np.arange(class_count) < truth[:, None])
    rank = ((scores > true_scores) | wins_tie).sum(1)
    return (rank < count) & (truth < class_count)


def segmentation_scores(
    pairs: Sequence[tuple[np.ndarray, np.ndarray]], background: Collection[int]
) -> dict[str, float]:
    """Score the predicted against the true labels of each video, as MS-TCN does.

    Accuracy is over the labelled frames. For F1 and the edit score a predicted segment keeps its whole length, since
    cutting it where the labels end would hand it the true boundary.
    """
    match_counts = dict.fromkeys(OVERLAPS, 0)
    segment_count = 0
    edit_scores = []
    frame_hits = []
    for predicted, truth in pairs:
        predicted_spans = _without(_judged_spans(predicted, truth), background)
        true_spans = _without(_spans(truth), background)
        segment_count += len(predicted_spans) + len(true_spans)
        for overlap in OVERLAPS:
            match_counts[overlap] += _count_matches(predicted_spans, true_spans, overlap / 100)
        distance = edit_distance(predicted_spans[:, 2], true_spans[:, 2])
        edit_scores.append(1 - distance / max(len(predicted_spans), len(true_spans), 1))
        frame_hits.append((predicted == truth)[truth != UNLABELLED])

    scores = {f"f1_{overlap}": 200 * count / max(segment_count, 1) for overlap, count in match_counts.items()}
    return scores | {"edit": percent(np.array(edit_scores)), "accuracy": percent(np.concatenate(frame_hits))}


def edit_distance(first: np.ndarray, second: np.ndarray) -> int:
    """Return the Levenshtein distance of two sequences of labels."""
    positions = np.arange(len(second) + 1)
    row = positions
    for label in first:
        by_deletion = row[1:] + 1
        by_substitution = row[:-1] + (second != label)
        row = np.r_[row[0] + 1, np.minimum(by_deletion, by_substitution)]
        row = np.minimum.accumulate(row - positions) + positions  # by insertions
    return int(row[-1])


def _spans(labels: np.ndarray) -> np.ndarray:
    """Return [segments, 3]: the start, end and label of each."""
    return np.stack(runs(labels), 1)


def _without(spans: np.ndarray, background: Collection[int]) -> np.ndarray:
    return spans[~np.isin(spans[:, 2], [*background, UNLABELLED])]


def _judged_spans(predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return the predicted segments that the labels can judge. The others may be right about unlabelled time.

    A segment is judged if half of it is labelled, if it covers half of a true segment, or if it meets one of its class.
    """
    predicted_spans = _spans(predicted)
    true_spans = _spans(truth)
    predicted_lengths = predicted_spans[:, 1] - predicted_spans[:, 0]
    true_lengths = true_spans[:, 1] - true_spans[:, 0]

    # A piece is the overlap of one predicted and one true segment.
    starts = np.union1d(predicted_spans[:, 0], true_spans[:, 0])
    lengths = np.diff(starts, append=len(truth))
    predicted_index = np.searchsorted(predicted_spans[:, 0], starts, "right") - 1
    true_index = np.searchsorted(true_spans[:, 0], starts, "right") - 1
    is_labelled = truth[starts] != UNLABELLED
    covers_half = 2 * lengths >= true_lengths[true_index]
    has_same_class = predicted[starts] == truth[starts]

    labelled_frames = np.bincount(predicted_index, lengths * is_labelled, len(predicted_spans))
    is_judged = 2 * labelled_frames >= predicted_lengths
    is_judged[predicted_index[is_labelled & (covers_half | has_same_class)]] = True
    return predicted_spans[is_judged]


def _count_matches(predicted: np.ndarray, truth: np.ndarray, least_iou: float) -> int:
    """Count the true segments that are the best fit of some predicted one, by intersection over union."""
    if not len(truth):
        return 0
    true_starts, true_ends, true_labels = truth.T
    matched = set()
    for start, end, label in predicted:
        ious = span_ious(start, end, true_starts, true_ends) * (true_labels == label)
        if ious.max() >= least_iou:
            matched.add(ious.argmax())
    return len(matched)
