import pytest
from support import during, folded, observations

from firsthand import PAPER, Settings


def visits(*phases, settings=None):
    return [(span.start_s, span.end_s, span.place) for span in folded(observations(*phases), settings)[1]]


def work(seconds, place):
    return during(seconds, left=[], place=place)


WALK = during(3, left=[], place=9, speed=2.0)


@pytest.mark.parametrize("settings", [Settings(), PAPER])
@pytest.mark.parametrize(
    ("phases", "expected"),
    [
        pytest.param([work(5, 0)], [(0, 5, 1)], id="one place"),
        pytest.param([during(5)], [], id="no hands"),
        pytest.param([WALK], [], id="a moving camera"),
        pytest.param(
            [work(5, 0), WALK, work(5, 1), WALK, work(5, 0)],
            [(0, 5, 1), (8, 13, 2), (16, 21, 1)],
            id="a revisit",
        ),
    ],
)
def test_visits_need_hands_and_a_still_camera(phases, expected, settings):
    assert visits(*phases, settings=settings) == expected


def test_each_filter_can_be_switched_off():
    assert visits(during(5), settings=PAPER.changed(need_hands=False)) == [(0, 5, 1)]
    assert visits(WALK, settings=PAPER.changed(need_still_camera=False)) == [(0, 3, 1)]


def test_a_head_turn_is_no_new_visit():
    phases = work(5, 0), during(3, place=4, speed=2.0), work(5, 0)
    assert visits(*phases) == [(0, 13, 1)]
    assert visits(*phases, settings=PAPER) == [(0, 5, 1), (8, 13, 1)]


def test_a_new_view_ends_a_visit_even_without_a_walk():
    assert visits(work(5, 0), work(5, 1)) == [(0, 5, 1), (5, 10, 2)]
