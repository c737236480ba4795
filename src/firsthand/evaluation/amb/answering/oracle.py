"""Answering from the true timeline with perfect matching: what the query code makes of a perfect memory."""

from collections.abc import Sequence

from firsthand.base.errors import InputError
from firsthand.evaluation.amb.answering.weighted_vote import Soft
from firsthand.evaluation.amb.ground_truth import EITHER, TrueSpan, recall_of
from firsthand.evaluation.amb.questions.question import Entry, Named, meant
from firsthand.query.search.matching import MatchScores
from firsthand.store.kinds import Kind


def oracle(spans: Sequence[TrueSpan]) -> Soft:
    if not spans:
        raise InputError("the oracle takes its timeline from Q7 and Q8, which ask nothing about this video")
    recall, ids = recall_of(spans)

    def likeness(thing: Named, kind: Kind) -> MatchScores:
        return {ids[kind][thing.name]: 1.0} if thing.name in ids[kind] else {}

    return Soft(recall, likeness, sided=any(span.track in ("left", "right") for span in spans))


def spans_in_answers(entries: Sequence[Entry]) -> list[TrueSpan]:
    """The right answers of Q7 and Q8 are a video's whole timeline, without the hands' sides."""
    spans = (
        TrueSpan("place" if question.template == "Q8" else EITHER, *meant(times), question.subject.name)
        for _, _, question, correct in entries
        if question.times and question.subject
        for times in question.times[correct]
    )
    return list(dict.fromkeys(spans))
