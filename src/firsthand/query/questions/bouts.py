"""Joining an object's interactions into handlings, each from picking it up to putting it down."""

from collections.abc import Iterable
from dataclasses import dataclass

from firsthand.query.scope import BareSpan

# A thing that changes hands, or is gripped anew, within this long was not put down.
REGRIP_S = 1.0
# Two hands that take a thing, or let go of it, within this long do so together.
TOGETHER_S = 0.5


@dataclass(frozen=True)
class Handling:
    """The time for which one object stayed in the hands, through hand-overs and new grips.

    `opening` and `closing` have the interaction of each hand that held it at the start and at the end. One that was
    cut off there comes first: the thing may have been in that hand, whatever the other was seen to do.
    """

    span: BareSpan
    opening: list[BareSpan]
    closing: list[BareSpan]


def handlings_of(uses: Iterable[BareSpan], gap_s: float = REGRIP_S) -> list[Handling]:
    """Join one object's interactions, given in order of recording and start, across gaps of up to `gap_s`."""
    groups: list[list[BareSpan]] = []
    end_s = 0.0
    for use in uses:
        if groups and groups[-1][0].recording == use.recording and use.start_s <= end_s + gap_s:
            groups[-1].append(use)
            end_s = max(end_s, use.end_s)
        else:
            groups.append([use])
            end_s = use.end_s
    return [_handling(group) for group in groups]


def _handling(uses: list[BareSpan]) -> Handling:
    if len(uses) == 1:
        return Handling(uses[0], uses, uses)

    by_end = sorted(uses, key=lambda use: use.end_s)
    span = uses[0]._replace(end_s=by_end[-1].end_s)
    first_of_hand = {use.hand: use for use in reversed(uses)}
    last_of_hand = {use.hand: use for use in by_end}

    opening = [use for use in first_of_hand.values() if use.start_s <= span.start_s + TOGETHER_S]
    closing = [use for use in last_of_hand.values() if use.end_s >= span.end_s - TOGETHER_S]
    opening.sort(key=lambda use: (use.start_seen, use.start_s))
    closing.sort(key=lambda use: (use.end_seen, -use.end_s))
    return Handling(span, opening, closing)
