import functools

import numpy as np
import pytest

from firsthand.actions.scoring import metrics


def frames(text):
    return np.array([-1 if letter == "?" else ord(letter) - ord("a") for letter in text])


@pytest.mark.parametrize(
    ("predicted", "truth", "expected"),
    [
        ("aabbcc", "aabbcc", (100, 100, 100, 100)),
        ("bbbbbbbbbc", "bbbbbccccc", (100, 50, 100, 60)),  # c overlaps by a fifth
        ("bbcbbbbb", "bbbbbbbb", (50, 50, 100 / 3, 87.5)),  # a true segment is matched once
        ("abbbaaaa", "aabbbbaa", (100, 0, 100, 62.5)),  # background counts for accuracy alone
        ("bbcdcc", "bb??cc", (100, 100, 100, 100)),
        ("bbbbbbbbcc", "b???????cc", (100, 50, 100, 100)),  # a gap does not end a predicted segment
        ("bbbbbb", "bb??bb", (200 / 3, 0, 50, 100)),  # nor does it split first
        ("bbbbdddd", "bbbbb???", (100, 100, 100, 80)),  # d may be right about the gap
        ("bbddddddd", "bbcc?????", (50, 50, 50, 50)),  # but not where it takes the place of c
        ("aaaa", "bbbb", (0, 0, 0, 0)),
    ],
)
def test_segmentation_scores(predicted, truth, expected):
    scores = metrics.segmentation_scores([(frames(predicted), frames(truth))], background=[0])
    assert [scores[name] for name in ("f1_10", "f1_50", "edit", "accuracy")] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(20))
def test_gaps_in_the_labels_let_no_segment_match_that_would_not_match_whole(seed):
    rng = np.random.default_rng(seed)
    predicted = np.repeat(rng.integers(1, 4, 4), 9)
    truth = np.repeat(rng.integers(-1, 4, 12), 3)
    with_background = metrics.segmentation_scores([(predicted, truth.clip(0))], background=[0])
    with_gaps = metrics.segmentation_scores([(predicted, truth)], background=[0])
    assert (with_gaps["f1_50"] > 0) == (with_background["f1_50"] > 0)


@pytest.mark.parametrize("seed", range(20))
def test_edit_distance_follows_its_definition(seed):
    rng = np.random.default_rng(seed)
    first, second = (rng.integers(0, 3, rng.integers(0, 9)) for _ in range(2))

    @functools.cache
    def distance(a, b):
        if not a or not b:
            return a + b
        return min(
            distance(a - 1, b) + 1, distance(a, b - 1) + 1, distance(a - 1, b - 1) + (first[a - 1] != second[b - 1])
        )

    assert metrics.edit_distance(first, second) == distance(len(first), len(second))


def test_the_class_mean_weighs_classes_alike():
    assert metrics.class_mean(np.array([True, True, True, False]), np.array([0, 0, 0, 5])) == 50


def test_ties_and_unknown_classes_gain_nothing_in_top_k():
    assert metrics.in_top(np.ones((4, 3)), np.array([0, 1, 2, 7]), 2).tolist() == [True, True, False, False]
    assert metrics.in_top(np.array([[0.1, 0.7, 0.2]] * 3), np.arange(3), 2).tolist() == [False, True, True]
