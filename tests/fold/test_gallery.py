import numpy as np
import pytest

from firsthand.base.observation import as_stored
from firsthand.fold.gallery import Gallery


@pytest.mark.parametrize("share_that_fits", [1, 0.3, 0.01, 0])
def test_the_best_is_that_of_comparing_with_each(share_that_fits):
    rng = np.random.default_rng(0)
    gallery = Gallery()
    members = {}
    for id in rng.integers(1, 300, 900).tolist():
        feature = as_stored(rng.normal(size=16))
        members.setdefault(id, []).append(feature)
        gallery.add(id, feature)
    for _ in range(30):
        feature = as_stored(rng.normal(size=16))
        fitting = rng.random(300) < share_that_fits
        means = {id: np.mean(np.array(features, float) @ feature) for id, features in members.items() if fitting[id]}
        excluded = sorted(means, key=means.get)[-2:]
        mean, id = max(((mean, id) for id, mean in means.items() if id not in excluded), default=(-1, None))
        assert gallery.best(feature, excluded, lambda ids, _, mask=fitting: mask[ids]) == (id, pytest.approx(mean))


def test_of_equals_the_first_wins_and_the_least_difference_counts():
    gallery = Gallery()
    feature = as_stored(np.arange(128.0))
    for id in range(1, 40):
        gallery.add(id, feature)
    assert gallery.best(feature)[0] == 1
    gallery.add(40, feature.astype(float) * (1 + 1e-9))
    assert gallery.best(feature)[0] == 40
