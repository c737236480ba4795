"""Answering a sentence: read it, ask the question that it is read as, and add a reply in words."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from typing import Any

from firsthand.base.errors import ModelError, SettingError
from firsthand.base.records import Recording
from firsthand.query.names import nearest
from firsthand.query.questions.answers import Answer
from firsthand.query.questions.ask import answer_question, question_name
from firsthand.query.questions.rules import QUESTIONS
from firsthand.query.scope import Scope
from firsthand.query.search.matching import Search
from firsthand.query.search.meaning import meant_by
from firsthand.query.sentences.filters import Calendar
from firsthand.query.sentences.mentions import NameFinder, Referent, Role
from firsthand.query.sentences.reading import EXAMPLES, Interpretation, read_sentence
from firsthand.query.sentences.replies import reply_to
from firsthand.query.sentences.words import has_several_words
from firsthand.query.wall_clock import WallClock
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.store.reader import Reader, reading

SUBJECT_ARGUMENTS = ("object", "action", "image", "text")
ROLES: dict[Role, Kind] = {"object": OBJECTS, "place": PLACES}
FURTHEST_ZONE = timedelta(hours=14)  # ahead of UTC


def answer_question_or_sentence(search: Search, question: str, **options: Any) -> Answer:
    """Answer a question that is given by its name, or as a sentence. `Memory.ask` describes the options."""
    name = question_name(question)
    if name in QUESTIONS:
        return answer_question(search, name, **options)
    if not has_several_words(question):
        hint = f'{nearest(name, QUESTIONS)}. Or ask a sentence in quotes, such as "{EXAMPLES[0]}"'
        raise SettingError(f"there is no question {name!r}; {hint}")
    return answer_sentence(search, question, datetime.now(UTC), **options)


def answer_sentence(search: Search, sentence: str, now: datetime, **options: Any) -> Answer:
    """Answer a sentence that is asked at the instant `now`. The options add filters that it does not give itself."""
    options = {name: value for name, value in options.items() if value is not None and value != ()}
    for name in SUBJECT_ARGUMENTS:
        if name in options:
            raise SettingError(f"a sentence names its own subject; give {name} with a question's name, such as when")

    with reading(search.path) as reader:
        recordings = reader.recordings()
        scope = Scope(reader, options.get("recording"), options.get("tag"))
        read = read_sentence(sentence, NameFinder(_names(reader)), _calendar(scope, today_of(recordings, now)))
    arguments = _arguments_of(read)
    for name in arguments.keys() & options.keys():
        if arguments[name] != options[name]:
            raise SettingError(f"the sentence gives the {name} already")

    try:
        if read.place and not read.place.is_exact:
            arguments["places"] = meant_by(search, PLACES, read.place.name)
        answer = answer_question(search, read.question, **(options | arguments))
    except ModelError as error:
        answer = Answer(read.question, match=None, results=[])
        reply = reply_to(read, answer, recordings)
        return replace(answer, reply=replace(reply, doubts=[f"Only names were searched, and not looks: {error}"]))
    return replace(answer, reply=reply_to(read, answer, recordings))


def _arguments_of(read: Interpretation) -> dict[str, Any]:
    """Return the arguments of `Memory.ask` that a reading stands for, apart from the question."""
    arguments = {}
    if read.subject:
        arguments[read.subject.role if read.subject.is_exact else "text"] = read.subject.name
    if read.place and read.place.is_exact:
        arguments["place"] = read.place.name
    return arguments | read.filters


def today_of(recordings: list[Recording], now: datetime) -> date:
    """Return the day that the cameras' clocks show now, whatever the zone of this computer.

    Clocks that state no zone are taken to be in UTC, unless a recording shows that they are already in the next day.
    """
    today = WallClock(recordings).day_at(now)
    latest_clock = (now.astimezone(UTC) + FURTHEST_ZONE).replace(tzinfo=None)
    ends = [recording.clock_at(recording.duration_s) for recording in recordings]
    return max([today, *(end.date() for end in ends if end and not end.tzinfo and end <= latest_clock)])


def _names(reader: Reader) -> list[Referent]:
    names = [Referent("action", label) for label in reader.action_labels()]
    for role, kind in ROLES.items():
        names += [Referent(role, name) for name in dict.fromkeys(reader.names(kind).values())]
        identities = reader.objects() if kind is OBJECTS else reader.places()
        guessed = (identity.guesses[0].name for identity in identities if identity.guesses and not identity.name)
        names += [Referent(role, name, is_exact=False) for name in dict.fromkeys(guessed)]
    return names


def _calendar(scope: Scope, today: date) -> Calendar:
    recordings = list(scope.recordings.values())
    only_recording_s = recordings[0].duration_s if len(recordings) == 1 else None
    has_dates = len(scope.undated) < len(recordings)
    return Calendar(today, only_recording_s, has_dates, is_recorded=lambda at: bool(scope.moments_at(at)))
