"""Answering from the true timeline with perfect matching: what the query code makes of a perfect memory."""

from collections.abc import Sequence

from firsthand.base.errors import InputError
from firsthand.base.geometry import SIDES
from firsthand.evaluation.amb.answering.weighted_vote import WeightedVote
from firsthand.evaluation.amb.ground_truth import EITHER, TrueSpan, perfect_lookup
from firsthand.evaluation.amb.questions.question import Named, QuestionRecord, likely_interval
from firsthand.query.search.matching import MatchScores
from firsthand.store.kinds import Kind


def oracle(spans: Sequence[TrueSpan]) -> WeightedVote:
    """Return an answerer that knows the true spans, and matches objects and places by their names."""
    if not spans:
        raise InputError("the oracle takes its timeline from Q7 and Q8, which ask nothing about this video")
    lookup, ids = perfect_lookup(spans)

    def similarity(thing: Named, kind: Kind) -> MatchScores:
        return {ids[kind][thing.name]: 1.0} if thing.name in ids[kind] else {}

    return WeightedVote(lookup, similarity, knows_hands=any(span.track in SIDES for span in spans))


def spans_in_answers(records: Sequence[QuestionRecord]) -> list[TrueSpan]:
    """Return the right answers of a video's Q7 and Q8, which are its whole timeline without the hands' sides."""
    spans = []
    for record in records:
        question = record.question
        if question.times and question.subject:
            track = "place" if question.template == "Q8" else EITHER
            for times in question.times[record.correct]:
                spans.append(TrueSpan(track, *likely_interval(times), question.subject.name))
    return list(dict.fromkeys(spans))
