"""A memory's answers about each of its objects and places, asked once, so that a question is only a look-up."""

from collections.abc import Iterable

from firsthand.base.geometry import Side
from firsthand.base.spans import union
from firsthand.query.questions.results import totals_of
from firsthand.query.questions.rules import INSTANT_S, QUESTIONS, Hit, QuestionArguments
from firsthand.query.scope import Scope
from firsthand.store.bare_spans import BareSpan
from firsthand.store.kinds import OBJECTS, PLACES, Kind


class MemoryLookup:
    """The answers of the product's own questions, for a scope with one recording.

    holds: every interaction, in order.
    spans[kind][id]: an object's interactions, or a place's visits.
    times[kind][id]: the same as intervals that do not overlap.
    neighbour[template][hold]: that hand's next (Q2) or previous (Q3) hold of another object, if there is one.
    shared_s[template][object][id]: the seconds that an object shared with another object (Q5) or a place (Q6).
    """

    def __init__(self, scope: Scope) -> None:
        self.holds = [hit.during for hit in _ask(scope, "sequence", OBJECTS, None)]
        self.spans = {kind: _spans_by_id(scope, kind) for kind in (OBJECTS, PLACES)}
        self.times = {kind: {id: union(spans) for id, spans in by_id.items()} for kind, by_id in self.spans.items()}
        self.neighbour = {
            "Q2": _neighbours(scope, "after", self.holds),
            "Q3": _neighbours(scope, "before", self.holds),
        }
        objects = self.spans[OBJECTS]
        self.shared_s = {
            "Q5": {id: _shared_s(scope, "with", id, OBJECTS) for id in objects},
            "Q6": {id: _shared_s(scope, "where", id, PLACES) for id in objects},
        }
        self._first_taken = {id: _ask(scope, "taken", OBJECTS, id)[0] for id in objects}
        self._last_left = {id: _ask(scope, "last-left", OBJECTS, id)[0] for id in objects}

    def holds_of(self, objects: Iterable[int], hand: Side | None) -> list[BareSpan]:
        """Return the objects' interactions in order, with one hand or with either."""
        return sorted(hold for id in objects for hold in self.spans[OBJECTS][id] if hand in (None, hold.hand))

    def taken_or_left(self, object: int, left: bool) -> Hit:
        """Return when and where the object was last left, or else first taken."""
        return self._last_left[object] if left else self._first_taken[object]


def _ask(scope: Scope, question: str, kind: Kind, id: int | None) -> list[Hit]:
    return list(QUESTIONS[question].rule(QuestionArguments(scope, kind, [] if id is None else [id], None, None)))


def _spans_by_id(scope: Scope, kind: Kind) -> dict[int, list[BareSpan]]:
    return {id: [hit.during for hit in _ask(scope, "when", kind, id)] for id, _ in scope.reader.identities(kind)}


def _neighbours(scope: Scope, question: str, holds: Iterable[BareSpan]) -> dict[BareSpan, BareSpan]:
    neighbours = {}
    for hold in holds:
        last_moment = hold.recording, hold.end_s - INSTANT_S
        arguments = QuestionArguments(scope, OBJECTS, [hold.owner], hold.hand, [last_moment])
        for hit in QUESTIONS[question].rule(arguments):
            neighbours[hold] = hit.during
    return neighbours


def _shared_s(scope: Scope, question: str, object: int, kind: Kind) -> dict[int, float]:
    hits = _ask(scope, question, OBJECTS, object)
    return {total.id: total.seconds for total in totals_of(scope, hits, kind)}
