"""Folding observations into interactions and objects, and visits and places.

AMEGO's two online algorithms give live events, and the spans of a recording that is still being indexed:

    fold.py            the loop over samples, which runs both
    interactions.py    Algorithm 1, lines 10-21: where interactions start and end
    objects.py         Algorithm 1, lines 22-31: which object each was with
    visits.py          Algorithm 2, lines 8-19: where visits start and end
    places.py          Algorithm 2, lines 20-29: which place each was at

The paper counts frames, where this code adds up seconds. Steps marked "Not in the paper" belong to the default method,
and `settings.PAPER` switches each of them off.

By default, `hindsight/` then decides each finished recording again, and its spans are the ones that a memory keeps.
"""
