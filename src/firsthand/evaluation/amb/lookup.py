"""A memory's answers about each of its objects and places, asked once, so that a question is only a look-up."""

from collections.abc import Iterable

from firsthand.base.geometry import Side
from firsthand.base.spans import union
from firsthand.query.questions.results import totals_of
from firsthand.query.questions.rules import INSTANT_S, QUESTIONS, Hit, QuestionArguments
from firsthand.query.scope import Scope
from firsthand.store.bare_spans import BareSpan
from firsthand.store.kinds import OBJECTS, PLACES, Kind


class Recall:
    """Of a scope with one recording. The tables are by the id of an object, unless they say otherwise."""

    def __init__(self, scope: Scope) -> None:
        def ask(question: str, id: int | None, kind: Kind = OBJECTS, use: BareSpan | None = None) -> list[Hit]:
            moments = [(use.recording, use.end_s - INSTANT_S)] if use else None
            return list(
                QUESTIONS[question].rule(QuestionArguments(scope, kind, id, use.hand if use else None, moments))
            )

        def seconds(question: str, id: int, by: Kind) -> dict[int, float]:
            return {total.id: total.seconds for total in totals_of(scope, ask(question, id), by)}

        self.uses = _spans(ask("sequence", None))
        self.spans = {
            kind: {id: _spans(ask("when", id, kind)) for id, _ in scope.reader.identities(kind)}
            for kind in (OBJECTS, PLACES)
        }
        self.times = {kind: {id: union(own) for id, own in of.items()} for kind, of in self.spans.items()}
        # From a use to that hand's neighbouring use of another object.
        self.neighbour = {
            template: {use: found.during for use in self.uses for found in ask(question, use.owner, use=use)}
            for template, question in (("Q2", "after"), ("Q3", "before"))
        }
        objects = self.spans[OBJECTS]
        self.first_taken = {id: ask("taken", id)[0] for id in objects}
        self.last_left = {id: ask("last-left", id)[0] for id in objects}
        # The seconds shared with each other object, and with each place.
        self.shared_s = {
            template: {id: seconds(question, id, by) for id in objects}
            for template, question, by in (("Q5", "with", OBJECTS), ("Q6", "where", PLACES))
        }

    def uses_of(self, objects: Iterable[int], hand: Side | None) -> list[BareSpan]:
        return sorted(use for id in objects for use in self.spans[OBJECTS][id] if hand in (None, use.hand))

    def edge(self, object: int, is_end: bool) -> Hit:
        return (self.last_left if is_end else self.first_taken)[object]


def _spans(findings: Iterable[Hit]) -> list[BareSpan]:
    return [one.during for one in findings]
