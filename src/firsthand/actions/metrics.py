"""The field's measures, each in percent."""

from collections.abc import Collection, Sequence

import numpy as np

from firsthand.actions.data import UNLABELLED, runs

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
    """From the predicted and the true labels of each video, as MS-TCN scores them. Unlabelled frames are left out."""
    masked = [(np.where(truth == UNLABELLED, truth, predicted), truth) for predicted, truth in pairs]
    spans = [[_spans(labels, background) for labels in pair] for pair in masked]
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


def _spans(labels: np.ndarray, background: Collection[int]) -> np.ndarray:
    spans = np.stack(runs(labels), 1)
    return spans[~np.isin(spans[:, 2], [*background, UNLABELLED])]


def _matches(predicted: np.ndarray, truth: np.ndarray, least: float) -> int:
    """True segments that are the best fit of some predicted one, by intersection over union."""
    found = set()
    for start, end, label in predicted if len(truth) else ():
        shared = np.minimum(end, truth[:, 1]) - np.maximum(start, truth[:, 0])
        fit = shared / (np.maximum(end, truth[:, 1]) - np.minimum(start, truth[:, 0])) * (truth[:, 2] == label)
        if fit.max() >= least:
            found.add(fit.argmax())
    return len(found)
