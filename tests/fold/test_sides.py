"""A hand's side is decided over time."""

from dataclasses import replace

from support import HAND_BOXES, during, folded, observations, thing

from firsthand import PAPER


def test_a_lone_hand_keeps_its_side_through_a_doubtful_moment():
    ((hands, *rest),) = during(0.25, left=[thing(0)])
    mistaken = [((replace(hands[0], box=HAND_BOXES["right"]),), *rest)] * 2
    seen = observations(during(2, right=[thing(0)]), mistaken, during(2, right=[thing(0)]))
    assert [span.hand for span in folded(seen, PAPER.changed(steady_sides=True))[0]] == ["right"]
    assert [span.hand for span in folded(seen, PAPER)[0]] == ["right", "left"]
