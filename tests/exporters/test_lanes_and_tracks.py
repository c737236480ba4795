import random
from itertools import pairwise

import pytest

from firsthand import Interaction, Object
from firsthand.exporters.lanes import stack_in_rows
from firsthand.exporters.text import distinct_labels
from firsthand.exporters.tracks import box_tracks


def test_no_box_is_drawn_across_a_long_gap_or_outside_the_span():
    boxes = [(time_s, 0.0, 0.0, 0.5, 0.5) for time_s in (0.75, 1.0, 1.75, 4.0, 4.25, 4.5)]
    tracks = box_tracks(Interaction(1, 1, 1.0, 4.4, "left", 1, tuple(boxes)), 0.25)
    assert [(track.start_s, track.end_s) for track in tracks] == [(1.0, 2.0), (4.0, 4.4)]


@pytest.mark.parametrize("seed", range(20))
def test_stacking_loses_nothing_and_takes_the_fewest_rows(seed):
    rng = random.Random(seed)
    spans = sorted((start, start + rng.randint(1, 9)) for start in rng.choices(range(40), k=25))
    rows = stack_in_rows(spans, lambda span: span)
    assert sorted(span for row in rows for span in row) == spans
    assert all(earlier[1] <= later[0] for row in rows for earlier, later in pairwise(row))
    assert len(rows) == max(sum(start <= time < end for start, end in spans) for time in range(50))


@pytest.mark.parametrize("seed", range(20))
def test_no_two_things_share_a_label(seed):
    names = random.Random(seed).choices([None, "mug", "Mug", "mug #1", "mug #2", "object 3"], k=6)
    labels = distinct_labels([Object(id, name) for id, name in enumerate(names, 1)])
    assert len({label.casefold() for label in labels.values()}) == 6
