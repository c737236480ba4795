"""Laying a new fold of a recording over the spans that the file has, around what users made there."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from firsthand.base.spans import overlap_s, temporal_iou
from firsthand.corrections.overlaps import SpanIndex, pieces_outside
from firsthand.store.stored_span import StoredSpan

SAME_SPAN_IOU = 0.5
SHORTEST_PIECE_S = 0.5


class Successor(NamedTuple):
    """A newly found span that is to be stored."""

    span: StoredSpan
    predecessor: StoredSpan | None  # the earlier span or claim whose time it mostly shares
    is_same_span: bool  # and so keeps the predecessor's id


class EarlierSpans(NamedTuple):
    """What the file has of one recording, for one kind."""

    found: Sequence[StoredSpan]  # by an earlier fold
    drawn: Sequence[StoredSpan]  # made or changed by a user
    removed: Sequence[StoredSpan]  # deleted by a user, or as they were before a change
    claims: Sequence[StoredSpan]
    checked: Sequence[StoredSpan] = ()  # times that a user found right, into which nothing may come


def find_successors(
    found: Sequence[StoredSpan], earlier: EarlierSpans, is_settled: Callable[[int], bool]
) -> tuple[list[Successor], list[StoredSpan]]:
    """Return the spans that replace `earlier.found`, and those of `earlier.found` that stay as they are.

    An earlier span stays if its identity `is_settled` and a new span of another identity would swallow it.
    """
    twins = _find_twins(found, [*earlier.found, *earlier.removed])
    twinned = {id(twin) for twin in twins.values()}
    replaceable = {id(span) for span in earlier.found}
    predecessors = SpanIndex([*earlier.found, *earlier.claims])
    living_twins = {number: twin for number, twin in twins.items() if id(twin) in replaceable}

    staying: dict[int, StoredSpan] = {}
    unmatched = SpanIndex(span for span in earlier.found if id(span) not in twinned and is_settled(span.identity))
    for number, span in enumerate(found):
        heir_of = living_twins.get(number) or find_predecessor(span, predecessors)
        for other in unmatched.overlapping(span):
            if heir_of and other.identity != heir_of.identity and other.lies_in(span) and not overlap_s(other, heir_of):
                staying[other.id] = other

    successors = []
    protected = SpanIndex([*earlier.drawn, *earlier.removed, *staying.values()])
    checked = SpanIndex(earlier.checked)
    for number, span in enumerate(found):
        twin = living_twins.get(number)
        obstacles = protected.overlapping(span)
        if twin:  # what stood beside it before may still
            obstacles = [obstacle for obstacle in obstacles if not overlap_s(obstacle, twin)]
        elif number in twins and span.lies_in(twins[number]):
            continue
        if span.track != "place":  # a hand may hold two things, of which a user removed the other
            own_twin = twins.get(number)
            obstacles = [obstacle for obstacle in obstacles if obstacle is own_twin or id(obstacle) not in twinned]

        pieces = pieces_outside(span, obstacles + checked.overlapping(span), SHORTEST_PIECE_S)
        heir = max(pieces, key=partial(overlap_s, twin), default=None) if twin else None
        for piece in pieces:
            if piece is heir:
                successors.append(Successor(piece, twin, True))
            else:
                successors.append(Successor(piece, find_predecessor(piece, predecessors) or twin, False))
    return successors, list(staying.values())


def _find_twins(found: Sequence[StoredSpan], earlier: Sequence[StoredSpan]) -> dict[int, StoredSpan]:
    """Pair new spans, by their position in `found`, with the earlier spans that are the same hold or stay."""
    index = SpanIndex(earlier)
    pairs = [
        (number, other)
        for number, span in enumerate(found)
        for other in index.overlapping(span)
        if temporal_iou(span, other) >= SAME_SPAN_IOU or span.start_s == other.start_s
    ]

    def likeness(pair: tuple[int, StoredSpan]) -> tuple[bool, float]:
        span = found[pair[0]]
        other = pair[1]
        begins_alike = span.start_s == other.start_s and span.boxes.startswith(other.boxes)
        return begins_alike, temporal_iou(span, other)

    twins: dict[int, StoredSpan] = {}
    taken = set()
    for number, other in sorted(pairs, key=likeness, reverse=True):
        if number not in twins and id(other) not in taken:
            twins[number] = other
            taken.add(id(other))
    return twins


def find_predecessor(span: StoredSpan, earlier: SpanIndex) -> StoredSpan | None:
    """Return the earlier span that is most like this one in time, of those that share half of either."""
    near = [other for other in earlier.overlapping(span) if span.lies_in(other) or other.lies_in(span)]
    return max(near, key=partial(temporal_iou, span), default=None)
