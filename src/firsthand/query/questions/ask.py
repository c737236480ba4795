"""Asking a memory: check the arguments, find the subject, run the question's rule, and build the answer."""

import datetime
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

from firsthand.base.errors import SettingError
from firsthand.base.geometry import Side
from firsthand.query.names import Reference, checked_hand, find_all, find_label, nearest
from firsthand.query.questions.answers import Answer, Match
from firsthand.query.questions.results import results_of, totals_of
from firsthand.query.questions.rules import QUESTIONS, QuestionArguments, QuestionType, at_place
from firsthand.query.scope import Date, Scope
from firsthand.query.search.matching import MatchScores, Search
from firsthand.query.search.subjects import score_subject
from firsthand.query.search.views import CountCallback
from firsthand.query.times import parse_time
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.store.reader import Reader, reading

MOST_MATCHES = 12


def answer_question(
    search: Search,
    question: str,
    *,
    object: Reference | None = None,
    place: Reference | None = None,
    action: str | None = None,
    image: Any = None,
    text: str | None = None,
    hand: Side | None = None,
    at: float | str | datetime.datetime | None = None,
    recording: Reference | Sequence[Reference] | None = None,
    tag: str | Sequence[str] | None = None,
    date: Date | None = None,
    progress: CountCallback = lambda *_: None,
    places: Collection[int] | None = None,
) -> Answer:
    """Answer a question about the memory at `search.path`. `Memory.ask` describes the arguments.

    `places` narrow the answer as `place` does, for a caller that has found their ids itself.
    """
    name = question_name(question)
    if name not in QUESTIONS:
        raise SettingError(f"there is no question {name!r}; {nearest(name, QUESTIONS)}")
    question_type = QUESTIONS[name]
    subjects = {"object": object, "place": place, "image": image, "text": text, "action": action}
    given = [argument for argument, value in subjects.items() if value is not None]
    place_narrows = place is not None and len(given) > 1 and _default_kind(question_type) is OBJECTS
    if place_narrows:
        given.remove("place")
    _check_subject(name, given)
    _check_time(name, has_time=at is not None)
    kind = PLACES if given == ["place"] else _default_kind(question_type)

    # A search may be slow and may write to the file, so it runs before the transaction that reads the answer.
    scores: MatchScores = {}
    if image is not None or text is not None:
        among = None
        if (recording, tag, date) != (None, None, None):
            with reading(search.path) as reader:
                among = Scope(reader, recording, tag, date).owners(kind)
        scores = score_subject(search, kind, image, text, progress, among)

    with reading(search.path) as reader:
        scope = Scope(reader, recording, tag, date)
        reference = object if kind is OBJECTS else place
        if reference is not None:
            scores = dict.fromkeys(find_all(reader, kind, reference), 1.0)
        # A photo's lesser matches are look-alikes. A name or words mean every id that they match.
        ids = list(scores)[:1] if image is not None else list(scores)
        if place is not None and place_narrows:
            places = find_all(reader, PLACES, place)
        matches = _best_matches(reader, kind, scores)
        match = matches[0] if matches else None
        label = None if action is None else find_label(reader, action)
        time = None if at is None else parse_time(at)
        moments = None if time is None else scope.moments_at(time)
        arguments = QuestionArguments(scope, kind, set(ids), checked_hand(hand), moments, label, places)

        nothing_matches = bool(question_type.subjects) and not match and not label
        hits = [] if nothing_matches else list(at_place(arguments, question_type.rule(arguments)))
        needs_dates = bool(date) or isinstance(time, datetime.datetime)
        return Answer(
            question=name,
            match=match,
            results=results_of(scope, hits, search.path),
            totals=totals_of(scope, hits, question_type.totals_by) if question_type.totals_by else [],
            alternatives=matches[1:],
            undated_recordings=scope.undated if needs_dates else [],
        )


def question_name(question: str) -> str:
    """Return a question's name as QUESTIONS spells it."""
    return question.strip().lower().replace("_", "-")


def search_matches(search: Search, kind: Kind, image: Any, text: str | None, progress: CountCallback) -> list[Match]:
    """Return the objects, or the places, that an image or a text matches, the best first."""
    if (image is None) == (text is None):
        raise SettingError("give either an image or text")
    scores = score_subject(search, kind, image, text, progress)
    with reading(search.path) as reader:
        return _best_matches(reader, kind, scores)


def _check_subject(name: str, given: list[str]) -> None:
    """Raise SettingError unless the names of the subject arguments that were given suit the question."""
    question_type = QUESTIONS[name]
    allowed: list[str] = [kind.identity for kind in question_type.subjects]
    if question_type.subjects:
        allowed += ["image", "text"]
    if question_type.takes_action:
        allowed.append("action")

    if given and not allowed:
        raise SettingError(f"the question {name!r} takes no {given[0]}")
    if allowed and (len(given) != 1 or given[0] not in allowed):
        raise SettingError(f"the question {name!r} needs one subject: {' or '.join(allowed)}")


def _check_time(name: str, has_time: bool) -> None:
    if has_time and QUESTIONS[name].time == "refused":
        timed = [other for other, question_type in QUESTIONS.items() if question_type.time != "refused"]
        raise SettingError(f"only {', '.join(timed)} take a time")
    if not has_time and QUESTIONS[name].time == "required":
        raise SettingError(f"the question {name!r} needs a time")


def _default_kind(question_type: QuestionType) -> Kind:
    return question_type.subjects[0] if question_type.subjects else OBJECTS


def _best_matches(reader: Reader, kind: Kind, scores: MatchScores) -> list[Match]:
    names = reader.names(kind) if scores else {}
    guesses = reader.guessed_labels(kind) if scores else {}
    best = islice(scores.items(), MOST_MATCHES)
    return [Match(kind.identity, id, names.get(id), score, guess=guesses.get(id)) for id, score in best]
