"""Asking a memory: from a subject as the user gives it to an answer."""

import datetime
from collections.abc import Sequence
from typing import Any

from firsthand.base.errors import SettingError
from firsthand.base.geometry import Side
from firsthand.query.names import Reference, checked_hand, find, find_label, nearest
from firsthand.query.questions.answers import Answer, Match
from firsthand.query.questions.results import results_of, totals_of
from firsthand.query.questions.rules import QUESTIONS, QuestionArguments, QuestionType
from firsthand.query.scope import Date, Scope
from firsthand.query.search.matching import Among, MatchScores, Search
from firsthand.query.search.subjects import MOST_PHOTOS, Photo, VideoBox, held_in, picture_of
from firsthand.query.search.views import CountCallback
from firsthand.query.times import moment
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.store.reader import Reader, reading

MOST_MATCHES = 12
OF_ACTIONS = ("when", "during")
TIMED = ("after", "before", "at")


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
) -> Answer:
    """Answer a question about the memory of `search`. `Memory.ask` describes the arguments."""
    name = question.strip().lower().replace("_", "-")
    subjects = {"object": object, "place": place, "image": image, "text": text, "action": action}
    asking, kind = _checked(name, subjects, at)
    scores: MatchScores = {}
    if image is not None or text is not None:
        with reading(search.path) as reader:
            among = None if (recording, tag, date) == (None,) * 3 else Scope(reader, recording, tag, date).owners(kind)
        scores = _scores(search, kind, image, text, progress, among)
    with reading(search.path) as reader:
        scope = Scope(reader, recording, tag, date)
        if (named := object if kind is OBJECTS else place) is not None:
            matches = [Match(kind.identity, id := find(reader, kind, named), reader.names(kind).get(id), 1.0)]
        else:
            matches = _best(reader, kind, scores)
        label = None if action is None else find_label(reader, action)
        time = None if at is None else moment(at)
        moments = None if time is None else scope.moment(time)
        asked = QuestionArguments(scope, kind, matches[0].id if matches else None, checked_hand(hand), moments, label)
        findings = list(asking.rule(asked)) if matches or label or not asking.subjects else []
        totals = totals_of(scope, findings, asking.sums) if asking.sums else []
        results = results_of(scope, findings, search.path)
        undated = scope.undated if date or isinstance(time, datetime.datetime) else []
        return Answer(name, next(iter(matches), None), results, totals, matches[1:], undated)


def search_matches(search: Search, kind: Kind, image: Any, text: str | None, progress: CountCallback) -> list[Match]:
    """The objects, or the places, that match, best first. `image` and `text` are as for `ask`."""
    if (image is None) == (text is None):
        raise SettingError("give either an image or text")
    scores = _scores(search, kind, image, text, progress, None)
    with reading(search.path) as reader:
        return _best(reader, kind, scores)


def _scores(
    search: Search, kind: Kind, image: Any, text: str | None, progress: CountCallback, among: Among
) -> MatchScores:
    with reading(search.path) as reader:
        if text is not None:
            named = {id: 1.0 for id, name in reader.names(kind).items() if name.casefold() == text.casefold()}
        else:
            images = image if isinstance(image, list | tuple) else [image]
            if not 0 < len(images) <= MOST_PHOTOS:
                raise SettingError(f"give 1 to {MOST_PHOTOS} photos")
            shown = [one if isinstance(one, Photo | VideoBox) else Photo(one) for one in images]
            boxed = [held_in(reader, one) for one in shown if isinstance(one, VideoBox) and kind is OBJECTS]
            named = {id: 1.0 for id in boxed if id}
            photos = [] if named else [picture_of(reader, one) for one in shown]
    if named:
        return {id: score for id, score in named.items() if among is None or id in among}
    if text is not None:
        return search.by_words(kind, text, progress, among)
    return search.by_photos(kind, photos, progress, among)


def _checked(name: str, subjects: dict[str, object], at: object) -> tuple[QuestionType, Kind]:
    if name not in QUESTIONS:
        raise SettingError(f"there is no question {name!r}; {nearest(name, QUESTIONS)}")
    question, given = QUESTIONS[name], [way for way, value in subjects.items() if value is not None]
    ways = [*(kind.identity for kind in question.subjects), *(("image", "text") if question.subjects else ())]
    ways += ["action"] if name in OF_ACTIONS else []
    if given and not ways:
        raise SettingError(f"the question {name!r} takes no {given[0]}")
    if ways and (len(given) != 1 or given[0] not in ways):
        raise SettingError(f"the question {name!r} needs one subject: {' or '.join(ways)}")
    if at is not None and name not in TIMED:
        raise SettingError(f"only {', '.join(TIMED)} take a time")
    if at is None and name == "at":
        raise SettingError("the question 'at' needs a time")
    return question, PLACES if given == ["place"] else (*question.subjects, OBJECTS)[0]


def _best(reader: Reader, kind: Kind, scores: MatchScores) -> list[Match]:
    names = reader.names(kind) if scores else {}
    return [Match(kind.identity, id, names.get(id), score) for id, score in list(scores.items())[:MOST_MATCHES]]
