"""The questions, each as a rule over spans. The paper's templates are in brackets."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from firsthand.base.geometry import Side
from firsthand.base.records import Action
from firsthand.query.questions.bouts import Handling, handlings_of
from firsthand.query.scope import BareSpan, Scope
from firsthand.store.kinds import OBJECTS, PLACES, Kind

# A visit starts once the camera is still and ends when the head turns, so it may just miss a grasp.
NEARBY_S = 2.0
INSTANT_S = 1e-6


class Hit(NamedTuple):
    """The time that answers, with what was held and where."""

    during: BareSpan
    interaction: BareSpan | None
    visit: BareSpan | None
    scene_s: float | None = None  # set where the answer is a place: the moment to picture
    action: Action | None = None
    handling: Handling | None = None  # set where the answer is a pick-up or a put-down
    is_counted: bool = True  # in the totals


@dataclass(frozen=True)
class QuestionArguments:
    scope: Scope
    kind: Kind
    subject: int | None
    hand: Side | None
    moments: list[tuple[int, float]] | None
    label: str | None = None  # where the subject is an action

    def uses(self) -> list[BareSpan]:
        return self.scope.spans(self.kind, self.subject, self.hand if self.kind is OBJECTS else None)

    def held(self, interaction: BareSpan, during: BareSpan | None = None) -> Hit:
        span = interaction.within(during) if during else interaction
        return Hit(span, interaction, next(iter(self.scope.visits_during(span)), None))


def when(asked: QuestionArguments) -> Iterable[Hit]:
    """[Q7, Q8], and with no subject the sequence of objects [Q1]."""
    if asked.label:
        return map(_done, asked.scope.actions(asked.label))
    return map(asked.held if asked.kind is OBJECTS else _stayed, asked.uses())


def after(asked: QuestionArguments) -> Iterable[Hit]:
    """[Q2]"""
    return _neighbours(asked, asked.scope.next_other)


def before(asked: QuestionArguments) -> Iterable[Hit]:
    """[Q3]"""
    return _neighbours(asked, asked.scope.previous_other)


def taken(asked: QuestionArguments) -> Iterable[Hit]:
    """[Q4]"""
    return (_at_the_edge(asked.scope, *edge, is_end=False) for edge in _edges(asked, is_end=False))


def left(asked: QuestionArguments) -> Iterable[Hit]:
    """[Q4]"""
    return (_at_the_edge(asked.scope, *edge, is_end=True) for edge in _edges(asked, is_end=True))


def last_left(asked: QuestionArguments) -> Iterable[Hit]:
    edges = {handling.span: (handling, use) for handling, use in _edges(asked, is_end=True)}
    if not edges:
        return []
    return [_at_the_edge(asked.scope, *edges[asked.scope.latest(list(edges))], is_end=True)]


def used_with(asked: QuestionArguments) -> Iterator[Hit]:
    """[Q5]"""
    for handling in handlings_of(asked.uses(), gap_s=0):
        for other in asked.scope.interactions_during(handling.span):
            if other.owner != asked.subject:
                yield asked.held(other, handling.span)


def where(asked: QuestionArguments) -> Iterator[Hit]:
    """[Q6]"""
    for use in asked.uses():
        for visit in asked.scope.visits_during(use):
            shared = use.within(visit)
            yield Hit(shared, use, visit, (shared.start_s + shared.end_s) / 2)


def used_at(asked: QuestionArguments) -> Iterator[Hit]:
    for visit in asked.uses():
        for use in asked.scope.interactions_during(visit):
            if asked.hand in (None, use.hand):
                yield Hit(use.within(visit), use, visit)


def during(asked: QuestionArguments) -> Iterator[Hit]:
    for action in asked.scope.actions(str(asked.label)):
        for use in asked.scope.interactions_during(span := _done(action).during):
            if asked.hand in (None, use.hand):
                yield asked.held(use, span)._replace(action=action)


def happening(asked: QuestionArguments) -> Iterator[Hit]:
    for recording, time_s in asked.moments or ():
        instant = BareSpan(recording, time_s, time_s + INSTANT_S, 0, 0, None)
        visit = next(iter(asked.scope.visits_during(instant)), None)
        for use in asked.scope.interactions_during(instant):
            if asked.hand in (None, use.hand):
                yield Hit(use, use, visit)
        if visit:
            yield Hit(visit, None, visit, time_s)
        actions = asked.scope.reader.actions(recording=recording)
        yield from (_done(one) for one in actions if one.start_s <= time_s < one.end_s)


def _done(action: Action) -> Hit:
    span = BareSpan(action.recording, action.start_s, action.end_s, action.id, 0, None)
    return Hit(span, None, None, (action.start_s + action.end_s) / 2, action)


def _stayed(visit: BareSpan) -> Hit:
    return Hit(visit, None, visit, (visit.start_s + visit.end_s) / 2)


def _neighbours(
    asked: QuestionArguments, neighbour_of: Callable[[BareSpan, Side | None], list[BareSpan]]
) -> Iterable[Hit]:
    """For each use of the subject, or for the first one from the given time on, the next other object."""
    uses = asked.scope.spans(OBJECTS, asked.subject)
    if asked.moments is not None:
        uses = [one for one in uses if any(one.recording == id and one.end_s > at_s for id, at_s in asked.moments)]
    uses = [one for one in uses if one.hand == asked.hand] or uses
    found: dict[BareSpan, None] = {}
    for use in uses if asked.moments is None else uses[:1]:
        found |= dict.fromkeys(neighbour_of(use, asked.hand or use.hand))
    return map(asked.held, found)


def _edges(asked: QuestionArguments, is_end: bool) -> Iterator[tuple[Handling, BareSpan]]:
    """Yield each handling of the subject, with the interaction that opens or closes it.

    The hand and the days are applied last, or a hand-over would look like a put-down.
    """
    for handling in handlings_of(asked.scope.all_uses(asked.subject)):
        for use in handling.closing if is_end else handling.opening:
            if asked.hand in (None, use.hand) and asked.scope.includes(use):
                yield handling, use
                break


def _at_the_edge(scope: Scope, handling: Handling, use: BareSpan, is_end: bool) -> Hit:
    """The place is unknown where no visit is near: one that lies further off may be another."""
    whole = handling.span
    time_s = whole.end_s - INSTANT_S if is_end else whole.start_s + INSTANT_S
    near = scope.visits_during(whole._replace(start_s=time_s - NEARBY_S, end_s=time_s + NEARBY_S))
    visit = min(near, key=lambda one: max(one.start_s - time_s, time_s - one.end_s), default=None)
    is_seen = handling.closing[0].end_seen if is_end else handling.opening[0].start_seen
    return Hit(whole, use, visit, time_s, handling=handling, is_counted=is_seen)


class QuestionType(NamedTuple):
    rule: Callable[[QuestionArguments], Iterable[Hit]]
    subjects: tuple[Kind, ...]  # what it can be about; the first is what a photo or words are taken for
    sums: Kind | None  # what its results are totalled by


QUESTIONS = {
    "sequence": QuestionType(when, (), OBJECTS),
    "after": QuestionType(after, (OBJECTS,), OBJECTS),
    "before": QuestionType(before, (OBJECTS,), OBJECTS),
    "taken": QuestionType(taken, (OBJECTS,), PLACES),
    "left": QuestionType(left, (OBJECTS,), PLACES),
    "last-left": QuestionType(last_left, (OBJECTS,), None),
    "with": QuestionType(used_with, (OBJECTS,), OBJECTS),
    "where": QuestionType(where, (OBJECTS,), PLACES),
    "when": QuestionType(when, (OBJECTS, PLACES), None),
    "visited": QuestionType(when, (PLACES,), None),
    "used-at": QuestionType(used_at, (PLACES,), OBJECTS),
    "during": QuestionType(during, (), OBJECTS),
    "at": QuestionType(happening, (), None),
}
