"""Joining an object's interactions into bouts, each from picking it up to putting it down."""

from collections.abc import Iterable
from dataclasses import dataclass

from firsthand.store.bare_spans import BareSpan

# A thing that changes hands, or is gripped anew, within this long was not put down.
REGRIP_S = 1.0
# Two hands that take a thing, or let go of it, within this long do so together.
TOGETHER_S = 0.5


@dataclass(frozen=True)
class Bout:
    """The time for which one object stayed in the hands, through hand-overs and new grips.

    `opening` and `closing` have the interaction of each hand that held it at the start and at the end. One that was
    cut off there comes first: the thing may have been in that hand, whatever the other was seen to do.
    """

    span: BareSpan
    opening: list[BareSpan]
    closing: list[BareSpan]
    holds: list[BareSpan]


def join_into_bouts(holds: Iterable[BareSpan], gap_s: float = REGRIP_S) -> list[Bout]:
    """Join one object's interactions, given in order of recording and start, across gaps of up to `gap_s`."""
    groups: list[list[BareSpan]] = []
    end_s = 0.0
    for hold in holds:
        if groups and groups[-1][0].recording == hold.recording and hold.start_s <= end_s + gap_s:
            groups[-1].append(hold)
            end_s = max(end_s, hold.end_s)
        else:
            groups.append([hold])
            end_s = hold.end_s
    return [_bout_of(group) for group in groups]


def _bout_of(holds: list[BareSpan]) -> Bout:
    if len(holds) == 1:
        return Bout(holds[0], holds, holds, holds)

    by_end = sorted(holds, key=lambda hold: hold.end_s)
    span = holds[0]._replace(end_s=by_end[-1].end_s)
    first_of_hand = {hold.hand: hold for hold in reversed(holds)}
    last_of_hand = {hold.hand: hold for hold in by_end}

    opening = [hold for hold in first_of_hand.values() if hold.start_s <= span.start_s + TOGETHER_S]
    closing = [hold for hold in last_of_hand.values() if hold.end_s >= span.end_s - TOGETHER_S]
    opening.sort(key=lambda hold: (hold.start_seen, hold.start_s))
    closing.sort(key=lambda hold: (hold.end_seen, -hold.end_s))
    return Bout(span, opening, closing, holds)
