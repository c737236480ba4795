from itertools import pairwise, product

import numpy as np
import pytest

from firsthand.fold.hindsight.grouping import average_linkage
from firsthand.fold.hindsight.sequences import cut_at_changes, likeliest_runs


@pytest.mark.parametrize("seed", range(20))
def test_the_runs_are_the_best_of_all_labellings(seed):
    rng = np.random.default_rng(seed)
    evidence = rng.normal(size=9)
    switch_cost = rng.random()

    def score(states):
        return evidence @ states - switch_cost * sum(before != after for before, after in pairwise(states))

    found = np.zeros(len(evidence))
    for first, stop in likeliest_runs(evidence, switch_cost):
        found[first:stop] = 1
    assert score(found) == pytest.approx(max(map(score, product((0, 1), repeat=len(evidence)))))


@pytest.mark.parametrize("seed", range(10))
def test_noisy_features_are_cut_where_the_thing_changes(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(6, 30, 5)
    features = np.repeat(np.eye(64)[:5], lengths, axis=0) + rng.normal(scale=0.08, size=(lengths.sum(), 64))
    features *= 0.25 / np.linalg.norm(features, axis=1, keepdims=True)
    pieces = cut_at_changes(features, 0, len(features), least_change_s=0.35, most_similar=0.6)
    assert [piece.stop for piece in pieces] == np.cumsum(lengths).tolist()


@pytest.mark.parametrize("seed", range(10))
def test_the_linkage_agrees_with_scipys(seed):
    from scipy.cluster.hierarchy import fcluster, linkage

    points = np.random.default_rng(seed).normal(size=(30, 4))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    labels = fcluster(linkage(points, "average", "cosine"), 0.4, "distance")
    expected = sorted(np.flatnonzero(labels == label).tolist() for label in set(labels))
    assert average_linkage(points @ points.T, 0.6) == expected
