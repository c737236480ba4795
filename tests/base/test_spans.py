import random

import pytest

from firsthand.base.spans import Interval, difference, intersection, overlap_s, temporal_iou, total_s, union


def seconds_of(spans):
    return {second for span in spans for second in range(span.start_s, span.end_s)}


@pytest.mark.parametrize("seed", range(20))
def test_span_arithmetic_agrees_with_sets_of_seconds(seed):
    rng = random.Random(seed)
    first, *others = (Interval(*sorted(rng.sample(range(40), 2))) for _ in range(rng.randint(2, 5)))
    own = seconds_of([first])
    covered = seconds_of(others)
    assert total_s(union(others)) == len(covered)
    assert seconds_of(difference(first, union(others))) == own - covered
    assert seconds_of(intersection([first], union(others))) == own & covered

    second = seconds_of(others[:1])
    assert overlap_s(first, others[0]) == len(own & second)
    assert temporal_iou(first, others[0]) == pytest.approx(len(own & second) / len(own | second))
