"""Every question that a memory can be asked. The numbers in brackets are those of AMEGO's question templates.

To add a question, write its rule here, a function from `QuestionArguments` to `Hit`s, and enter it in `QUESTIONS` at
the end of this file. `Memory.ask` and `firsthand ask` then answer it, and the command's help lists it.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

from firsthand.base.geometry import Side
from firsthand.base.records import Action
from firsthand.base.spans import grouped
from firsthand.query.questions.bouts import Bout, join_into_bouts
from firsthand.query.scope import Scope
from firsthand.store.bare_spans import BareSpan
from firsthand.store.kinds import OBJECTS, PLACES, Kind

# A visit starts once the camera is still and ends when the head turns, so it may just miss a grasp.
NEARBY_S = 2.0
INSTANT_S = 1e-6
# What follows an action may begin this much before its label ends, since labels are not exact.
LABEL_SLACK_S = 0.5

Neighbour = TypeVar("Neighbour", BareSpan, Action)


@dataclass(frozen=True)
class QuestionArguments:
    """What a rule is given: the user's arguments, checked and turned into ids and seconds."""

    scope: Scope
    kind: Kind  # of the subject
    subjects: Collection[int]  # all the ids of one object or one place
    hand: Side | None
    moments: list[tuple[int, float]] | None  # the time that was given, as pairs of recording and seconds
    label: str | None = None  # where the subject is an action
    places: Collection[int] | None = None  # the ids of the place that narrows the answer

    def subject_spans(self) -> list[BareSpan]:
        """Return the subject's visits, or its interactions with the given hand, in order. With no subject, all."""
        hand = self.hand if self.kind is OBJECTS else None
        if not self.subjects:
            return self.scope.spans(self.kind, hand=hand)
        spans = self.scope.spans_on_any_day(self.kind, self.subjects)
        return [span for span in spans if hand in (None, span.hand) and self.scope.includes(span)]

    def holds_during(self, span: BareSpan) -> list[BareSpan]:
        """Return the interactions of the given hand, or of both, that overlap a span."""
        return [hold for hold in self.scope.interactions_during(span) if self.hand in (None, hold.hand)]


class Hit(NamedTuple):
    """What a rule gives: a time that answers the question, with what was held and where. It becomes a `Result`."""

    during: BareSpan
    interaction: BareSpan | None
    visit: BareSpan | None
    scene_s: float | None = None  # the moment to picture, where the answer is a place rather than an object
    action: Action | None = None
    bout: Bout | None = None  # where the answer is a pick-up or a put-down
    is_counted: bool = True  # in the totals


def at_place(asked: QuestionArguments, hits: Iterable[Hit]) -> Iterator[Hit]:
    """Yield the hits at the place that narrows the answer, or all of them if there is none."""
    for hit in hits:
        if asked.places is None or (hit.visit and hit.visit.owner in asked.places):
            yield hit
        elif hit.bout is None:  # a hold may pass through several places, but a pick-up or a put-down has one
            visits = [visit for visit in asked.scope.visits_during(hit.during) if visit.owner in asked.places]
            if visits:
                yield hit._replace(visit=visits[0])


def when(asked: QuestionArguments) -> Iterable[Hit]:
    """When was the object used [Q7], the place visited [Q8] or the action done? With no subject, every hold [Q1]."""
    if asked.label:
        return [_action_hit(action) for action in asked.scope.actions(asked.label)]
    if asked.kind is OBJECTS:
        return [_hold_hit(asked.scope, hold) for hold in asked.subject_spans()]
    return [Hit(visit, None, visit, scene_s=_middle_s(visit)) for visit in asked.subject_spans()]


def after(asked: QuestionArguments) -> Iterable[Hit]:
    """What was used after the object [Q2], or used and done after the action?"""
    if asked.label:
        return _action_neighbours(asked, is_after=True)
    return _neighbours(asked, asked.scope.next_with_other_object)


def before(asked: QuestionArguments) -> Iterable[Hit]:
    """What was used before the object [Q3], or used and done before the action?"""
    if asked.label:
        return _action_neighbours(asked, is_after=False)
    return _neighbours(asked, asked.scope.previous_with_other_object)


def taken(asked: QuestionArguments) -> Iterator[Hit]:
    """Where was the object picked up? [Q4]"""
    for bout, hold in _bout_edges(asked, at_end=False):
        yield _edge_hit(asked.scope, bout, hold, at_end=False)


def left(asked: QuestionArguments) -> Iterator[Hit]:
    """Where was the object put down? [Q4]"""
    for bout, hold in _bout_edges(asked, at_end=True):
        yield _edge_hit(asked.scope, bout, hold, at_end=True)


def last_left(asked: QuestionArguments) -> Iterator[Hit]:
    """Where was the object put down last, or last seen in a hand?"""
    edges = {bout.span: (bout, hold) for bout, hold in _bout_edges(asked, at_end=True)}
    if asked.places is not None:
        edges = {hit.during: edges[hit.during] for hit in at_place(asked, left(asked))}
    if edges:
        bout, hold = edges[asked.scope.latest(list(edges))]
        yield _edge_hit(asked.scope, bout, hold, at_end=True)


def used_with(asked: QuestionArguments) -> Iterator[Hit]:
    """What was used together with the object? [Q5]"""
    for bout in join_into_bouts(asked.subject_spans(), gap_s=0):
        for other in asked.scope.interactions_during(bout.span):
            if other.owner not in asked.subjects:
                yield _hold_hit(asked.scope, other, within=bout.span)


def where(asked: QuestionArguments) -> Iterator[Hit]:
    """Where was the object used? [Q6]"""
    for hold in asked.subject_spans():
        for visit in asked.scope.visits_during(hold):
            shared = hold.within(visit)
            yield Hit(shared, hold, visit, scene_s=_middle_s(shared))


def used_at(asked: QuestionArguments) -> Iterator[Hit]:
    """What was used at the place?"""
    for visit in asked.subject_spans():
        for hold in asked.holds_during(visit):
            yield Hit(hold.within(visit), hold, visit)


def during(asked: QuestionArguments) -> Iterator[Hit]:
    """What was used during the action?"""
    for action in asked.scope.actions(str(asked.label)):
        span = _span_of(action)
        for hold in asked.holds_during(span):
            yield _hold_hit(asked.scope, hold, within=span)._replace(action=action)


def happening(asked: QuestionArguments) -> Iterator[Hit]:
    """What was held, where, and in which action, at the given time?"""
    for recording, time_s in asked.moments or ():
        instant = BareSpan(recording, time_s, time_s + INSTANT_S)
        visit = _first_visit(asked.scope, instant)
        for hold in asked.holds_during(instant):
            yield Hit(hold, hold, visit)
        if visit:
            yield Hit(visit, None, visit, scene_s=time_s)
        for action in asked.scope.reader.actions(recording=recording):
            if action.start_s <= time_s < action.end_s:
                yield _action_hit(action)


def _hold_hit(scope: Scope, hold: BareSpan, within: BareSpan | None = None) -> Hit:
    """Return a hold, or its part `within` another span, with the first place that was visited meanwhile."""
    span = hold.within(within) if within else hold
    return Hit(span, hold, _first_visit(scope, span))


def _action_hit(action: Action) -> Hit:
    span = _span_of(action)
    return Hit(span, None, None, scene_s=_middle_s(span), action=action)


def _span_of(action: Action) -> BareSpan:
    return BareSpan(action.recording, action.start_s, action.end_s, action.id)


def _middle_s(span: BareSpan) -> float:
    return (span.start_s + span.end_s) / 2


def _first_visit(scope: Scope, span: BareSpan) -> BareSpan | None:
    visits = scope.visits_during(span)
    return visits[0] if visits else None


def _neighbours(
    asked: QuestionArguments, neighbour_of: Callable[[BareSpan, Side | None, Collection[int]], BareSpan | None]
) -> list[Hit]:
    """Return the neighbour of each hold of the subject or, if a time is given, of the first hold from then on."""
    holds = list(filter(asked.scope.includes, asked.scope.spans_on_any_day(OBJECTS, asked.subjects)))
    if asked.moments is not None:
        holds = [hold for hold in holds if _ends_after_any(hold, asked.moments)]
    # The hand is the neighbour's. If it never held the subject, the other hand's holds stand in.
    holds = [hold for hold in holds if hold.hand == asked.hand] or holds
    if asked.moments is not None:
        holds = holds[:1]
    neighbours = dict.fromkeys(neighbour_of(hold, asked.hand or hold.hand, asked.subjects) for hold in holds)
    return [_hold_hit(asked.scope, neighbour) for neighbour in neighbours if neighbour]


def _action_neighbours(asked: QuestionArguments, is_after: bool) -> list[Hit]:
    """Return the other action and the hold next to each time that it was done. They are one if they overlap."""
    spans = [_span_of(action) for action in asked.scope.actions(str(asked.label))]
    if asked.moments is not None:
        spans = [span for span in spans if _ends_after_any(span, asked.moments)][:1]

    def facing_edge_s(span: BareSpan | Action) -> float:
        return span.start_s if is_after else span.end_s

    hits: list[Hit] = []
    for recording, own_spans in grouped(spans, lambda span: span.recording).items():
        holds = sorted(asked.holds_during(BareSpan(recording, 0, math.inf)), key=facing_edge_s)
        actions = [action for action in asked.scope.reader.actions(recording=recording) if action.label != asked.label]
        actions.sort(key=facing_edge_s)
        for span in own_spans:
            hold = _next_to(span, holds, is_after)
            action = _next_to(span, actions, is_after)
            are_together = hold and action and hold.start_s < action.end_s and action.start_s < hold.end_s
            if action and not are_together:
                hits.append(_action_hit(action))
            if hold:
                hits.append(_hold_hit(asked.scope, hold)._replace(action=action if are_together else None))
    return list(dict.fromkeys(hits))


def _next_to(span: BareSpan, others: Sequence[Neighbour], is_after: bool) -> Neighbour | None:
    """Return the first to start after a span, of some in order of start, or else the last to end before it, by end."""
    slack_s = min(LABEL_SLACK_S, (span.end_s - span.start_s) / 2)
    if is_after:
        first = bisect_left(others, span.end_s - slack_s, key=lambda other: other.start_s)
        candidates = (others[index] for index in range(first, len(others)))
        return next((other for other in candidates if other.end_s > span.end_s), None)
    count = bisect_right(others, span.start_s + slack_s, key=lambda other: other.end_s)
    candidates = (others[index] for index in reversed(range(count)))
    return next((other for other in candidates if other.start_s < span.start_s), None)


def _ends_after_any(hold: BareSpan, moments: list[tuple[int, float]]) -> bool:
    return any(hold.recording == recording and hold.end_s > time_s for recording, time_s in moments)


def _bout_edges(asked: QuestionArguments, at_end: bool) -> Iterator[tuple[Bout, BareSpan]]:
    """Yield each bout of the subject, with the hold that opens or closes it.

    The hand and the days are applied last, or a hand-over would pass for a put-down.
    """
    for bout in join_into_bouts(asked.scope.spans_on_any_day(OBJECTS, asked.subjects)):
        holds = bout.closing if at_end else bout.opening
        for hold in holds:
            if asked.hand in (None, hold.hand) and asked.scope.includes(hold):
                yield bout, hold
                break


def _edge_hit(scope: Scope, bout: Bout, hold: BareSpan, at_end: bool) -> Hit:
    """Return a pick-up or a put-down. Its place is unknown if no visit is near: one further off may be elsewhere."""
    if at_end:
        time_s = bout.span.end_s - INSTANT_S
        is_seen = bout.closing[0].end_seen
    else:
        time_s = bout.span.start_s + INSTANT_S
        is_seen = bout.opening[0].start_seen
    nearby = scope.visits_during(BareSpan(hold.recording, time_s - NEARBY_S, time_s + NEARBY_S))
    nearest = min(nearby, key=lambda visit: max(visit.start_s - time_s, time_s - visit.end_s), default=None)
    return Hit(bout.span, hold, nearest, scene_s=time_s, bout=bout, is_counted=is_seen)


class QuestionType(NamedTuple):
    """A question's rule, what it may be asked about, and how its results are totalled."""

    rule: Callable[[QuestionArguments], Iterable[Hit]]
    description: str  # for the help of `firsthand ask`
    subjects: tuple[Kind, ...] = ()  # a photo or words are taken to show the first of these
    takes_action: bool = False  # as its subject
    time: Literal["refused", "optional", "required"] = "refused"
    totals_by: Kind | None = None


QUESTIONS = {
    "sequence": QuestionType(when, "Which objects were used, in order", totals_by=OBJECTS),
    "after": QuestionType(
        after,
        "What came after the object or the action, by --hand and from --at on",
        subjects=(OBJECTS,),
        takes_action=True,
        time="optional",
        totals_by=OBJECTS,
    ),
    "before": QuestionType(
        before,
        "What came before the object or the action, by --hand and from --at on",
        subjects=(OBJECTS,),
        takes_action=True,
        time="optional",
        totals_by=OBJECTS,
    ),
    "taken": QuestionType(taken, "Where the object was picked up", subjects=(OBJECTS,), totals_by=PLACES),
    "left": QuestionType(left, "Where the object was put down", subjects=(OBJECTS,), totals_by=PLACES),
    "last-left": QuestionType(
        last_left, "Where the object was put down last, or last seen in a hand", subjects=(OBJECTS,)
    ),
    "with": QuestionType(used_with, "What the object was used with", subjects=(OBJECTS,), totals_by=OBJECTS),
    "where": QuestionType(where, "Where the object was used", subjects=(OBJECTS,), totals_by=PLACES),
    "when": QuestionType(
        when,
        "When the object was used, the place visited, or the action done",
        subjects=(OBJECTS, PLACES),
        takes_action=True,
    ),
    "visited": QuestionType(when, "When the place was visited; a photo or words mean a place here", subjects=(PLACES,)),
    "used-at": QuestionType(used_at, "What was used at the place", subjects=(PLACES,), totals_by=OBJECTS),
    "during": QuestionType(during, "What was used during the action", takes_action=True, totals_by=OBJECTS),
    "at": QuestionType(happening, "What was happening --at a time", time="required"),
}
