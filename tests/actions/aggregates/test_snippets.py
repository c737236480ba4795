import math

import numpy as np
import pytest

from firsthand.actions import Settings
from firsthand.actions.aggregates.snippets import past_snippets, surrounding_snippets
from firsthand.actions.data.windows import Windows
from firsthand.actions.training.recipes import PAPER_MARGINS, PRESETS


def test_snippets_follow_table_1():
    starts, ends = past_snippets(np.array([900]), np.array([15]), Settings(**PRESETS["breakfast"]))
    assert starts[0, :5].tolist() == [750, 780, 810, 840, 870]
    assert starts[0, [5, 10, 15, 25, 40]].tolist() == [600, 450, 0, 0, 0]
    assert (ends - starts)[0].tolist() == [30] * 5 + [60] * 5 + [90] * 5 + [90] * 10 + [60] * 15 + [45] * 20


@pytest.mark.parametrize(("change", "first"), [({"spanning_s": 6}, 720), ({"spanning_share": 0.4}, 540)])
def test_the_spanning_scope_is_limited(change, first):
    starts, _ = past_snippets(
        np.array([900]), np.array([30]), Settings(**PRESETS["epic"] | {"spanning_s": math.inf} | change)
    )
    assert starts.min() == first


def test_past_snippets_are_filled_and_stop_at_the_cut():
    cuts = np.arange(200)
    starts, ends = past_snippets(cuts, np.full(200, 29.97), Settings(**PRESETS["50salads"]))
    assert (starts >= 0).all() and (ends.max(1) == cuts).all() and (ends > starts)[1:].all()


def test_recognition_has_the_windows_of_section_5_5():
    settings = Settings(**PRESETS["epic"] | PAPER_MARGINS)
    starts, ends = surrounding_snippets(Windows.from_rows([(0, 100, 120)]), np.array([10]), np.array([170]), settings)
    assert starts[0, [0, 2, 4, 6, 8]].tolist() == [100, 90, 80, 70, 40]
    assert ends[0, [1, 3, 5, 7, 9]].tolist() == [120, 130, 140, 150, 170]
