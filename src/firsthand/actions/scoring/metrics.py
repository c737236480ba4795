"""The field's measures, each in percent."""

from collections.abc import Collection, Sequence

import numpy as np

from firsthand.actions.data.dataset import UNLABELLED, runs

OVERLAPS = (10, 25, 50)


def percent(hits: np.ndarray) -> float:
    return 100 * float(hits.mean()) if len(hits) else 0.0


def class_mean(hits: np.ndarray, truth: np.ndarray) -> float:
    """The mean, over the classes that occur, of each one's share of hits."""
    counts = np.bincount(truth)
    return percent(np.bincount(truth, hits)[counts > 0] / counts[counts > 0])


def in_top(scores: np.ndarray, truth: np.ndarray, count: int) -> np.ndarray:
    """Whether each true class is among the best `count`. Ties go to the lower class, and an unknown class misses."""
    own = np.take_along_axis(scores, truth.clip(max=scores.shape[1] - 1)[:, None], 1)
    ahead = (scores > own) | ((scores == own) & (np.arange(scores.shape[1]) < truth[:, None]))
    return (ahead.sum(1) < count) & (truth < scores.shape[1])


def segmentation_scores(
    pairs: Sequence[tuple[np.ndarray, np.ndarray]], background: Collection[int]
) -> dict[str, float]:
    """Score the predicted against the true labels of each video, as MS-TCN does.

    Accuracy is over the labelled frames. For F1 and the edit score a predicted segment keeps its whole length, since
    cutting it where the labels end would hand it the true boundary.
    """
    spans = [
        (_without(_judged_spans(predicted, truth), background), _without(_spans(truth), background))
        for predicted, truth in pairs
    ]
    count = sum(len(predicted) + len(truth) for predicted, truth in spans)
    scores = {
        f"f1_{overlap}": 200
        * sum(_matches(predicted, truth, overlap / 100) for predicted, truth in spans)
        / max(count, 1)
        for overlap in OVERLAPS
    }
    edits = [1 - edit_distance(one[:, 2], other[:, 2]) / max(len(one), len(other), 1) for one, other in spans]
    hits = np.concatenate([(predicted == truth)[truth != UNLABELLED] for predicted, truth in pairs])
    return scores | {"edit": percent(np.array(edits)), "accuracy": percent(hits)}


def edit_distance(one: np.ndarray, other: np.ndarray) -> int:
    row = steps = np.arange(len(other) + 1)
    for label in one:
        row = np.r_[row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (other != label))]
        row = np.minimum.accumulate(row - steps) + steps  # insertions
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


def _matches(predicted: np.ndarray, truth: np.ndarray, least: float) -> int:
    """True segments that are the best fit of some predicted one, by intersection over union."""
    found = set()
    for start, end, label in predicted if len(truth) else ():
        shared = np.minimum(end, truth[:, 1]) - np.maximum(start, truth[:, 0])
        fit = shared / (np.maximum(end, truth[:, 1]) - np.minimum(start, truth[:, 0])) * (truth[:, 2] == label)
        if fit.max() >= least:
            found.add(fit.argmax())
    return len(found)
