"""Reading a sentence as a question with its subject and filters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from firsthand.query.sentences.cues import MEANING_CHANGERS, OWNER, is_grammar_word, to_cues
from firsthand.query.sentences.filters import Calendar, take_filters
from firsthand.query.sentences.grammar import HANDLING, choose_focus, choose_question
from firsthand.query.sentences.mentions import Mention, NameFinder, Referent, Role
from firsthand.query.sentences.words import NotUnderstoodError, split_words

LONGEST_SENTENCE = 500  # characters
MOST_WORDS = 60
LONGEST_DESCRIPTION = 5  # words, for a thing that the memory has no name for
EXAMPLES = (
    "Where did I leave the mug?",
    "How long did I use the knife yesterday?",
    "What did my left hand hold at the sink?",
    "What was I doing at 1:15?",
)
# These words are cues, but after an article they belong to a thing, as in "the left glove" or "the glue stick".
CUE_BEGINS_NAME = re.compile(rf"\b({OWNER} (?:left|hand|place|tool|step|work|first|stop|set)) (?P<other>[a-z]+)\b")
CUE_ENDS_NAME = re.compile(rf"\b({OWNER} (?P<other>[a-z]+)) (room|area|station|spot|tool|stick|stand|clip|handle)s?\b")
# A clause on how the asker is now, such as "I'm late," says nothing about the past.
ASIDE = re.compile(
    r"(?:^|(?<=[.,!?;] ))(?:sorry,? )?i(?:['\u2019]?m| am| need| want| have to| can['\u2019]?t) [^.,!?;]*[.,!?;]?",
    re.IGNORECASE,
)
PARTICIPLE = re.compile(r".{3,}(ed|en|ght)|made|sold|hid")


@dataclass(frozen=True)
class Interpretation:
    """What a sentence asks. `filters` are arguments of `Memory.ask`, and `focus` is as `choose_focus` returns it."""

    question: str
    subject: Referent | None
    place: Referent | None  # that narrows the answer
    filters: dict[str, Any]
    focus: str | None
    part_of_day: str | None  # that was named, but does not narrow the answer


def read_sentence(sentence: str, names: NameFinder, calendar: Calendar) -> Interpretation:
    """Return what a sentence asks, or raise NotUnderstoodError with the reason and some examples."""
    if len(sentence) > LONGEST_SENTENCE or len(split_words(sentence)) > MOST_WORDS:
        raise _refusal(f"it has over {MOST_WORDS} words or {LONGEST_SENTENCE} characters")
    reasons = []
    for text in dict.fromkeys([sentence, ASIDE.sub("", sentence)]):
        words = split_words(text)
        for marking in names.markings(words):
            try:
                return _read_marked(words, marking, names, calendar)
            except NotUnderstoodError as error:
                reasons.append(str(error))
    raise _refusal(reasons[0])


def _refusal(reason: str) -> NotUnderstoodError:
    examples = ", ".join(f'"{example}"' for example in EXAMPLES)
    return NotUnderstoodError(f"the sentence was not understood: {reason}. Examples: {examples}")


def _read_marked(
    words: Sequence[str], marking: Sequence[Mention], names: NameFinder, calendar: Calendar
) -> Interpretation:
    """Read a sentence in which exactly these mentions are names."""
    marked = list(words)
    for mention in reversed(marking):
        marked[mention.start : mention.end] = [mention.named.role.upper()]
    filters = take_filters(" ".join(marked), calendar)
    rest = CUE_ENDS_NAME.sub(_join_name, CUE_BEGINS_NAME.sub(_join_name, filters.rest))
    cues, described = _mark_descriptions(to_cues(rest), names)
    cues = [cue for cue in cues if cue not in ("POLITE", "FILLER", "DETERMINER")]

    subjects = {mention.named for mention in marking} | set(described)
    by_role = {named.role: named for named in subjects}
    if len(by_role) < len(subjects):
        raise NotUnderstoodError("it names several things, and a question is about one")
    subject = by_role.get("object") or by_role.get("action")
    place = by_role.get("place")
    if place and (subject or not place.is_exact) and not _is_located(cues, needs_preposition=bool(subject)):
        raise NotUnderstoodError(f"it is not clear what {place.name!r} has to do with it")

    question = choose_question(cues, has_time="at" in filters.arguments) if cues else None
    if question is None:
        raise NotUnderstoodError("it is none of the questions that a memory answers")
    return Interpretation(
        question=question,
        subject=subject or place,
        place=place if subject else None,
        filters=filters.arguments,
        focus=choose_focus(cues),
        part_of_day=filters.part_of_day,
    )


def _is_located(cues: list[str], needs_preposition: bool) -> bool:
    """Return whether the place stands in the sentence as somewhere that one is."""
    if cues[: cues.index("PLACE")][-1:] == ["AT"]:
        return True
    return not needs_preposition and "VISIT" in cues


def _join_name(match: re.Match[str]) -> str:
    """Tie a cue to the word beside it, if that is none, so that both stay words."""
    if is_grammar_word(match["other"]):
        return match[0]
    return "_".join(match[0].rsplit(" ", 1))


def _mark_descriptions(cues: Sequence[str], names: NameFinder) -> tuple[list[str], list[Referent]]:
    """Return the cues with OBJECT or PLACE for each run of other words, and what those runs describe."""
    marked: list[str] = []
    described = []
    for is_cue, run in groupby(cues, key=lambda cue: cue.isascii() and cue.isupper()):
        if is_cue:
            marked += run
            continue
        words = " ".join(run).replace("_", " ").split()
        role = _role_of(words, marked, cues)
        if role is None or any(named.is_exact and named.role != "action" for named in names.named_by(words)):
            raise NotUnderstoodError(f"the grammar has no use for {' '.join(words)!r} there")
        described.append(Referent(role, " ".join(words), is_exact=False))
        marked.append(role.upper())
    return marked, described


def _role_of(words: Sequence[str], before: Sequence[str], cues: Sequence[str]) -> Role | None:
    """Return whether some unknown words stand where an object or a place would, given the cues `before` them."""
    if len(words) > LONGEST_DESCRIPTION or any(map(MEANING_CHANGERS.fullmatch, words)) or words[0].isdecimal():
        return None
    if {cue for cue in cues if cue.isupper()} <= {"SHOW", "WHEN", "POLITE", "FILLER", "DETERMINER"}:
        return None  # "Tell me a joke"
    has_verb = bool(HANDLING.intersection(cues))
    if len(words) > 1 and not has_verb and PARTICIPLE.fullmatch(words[-1]) and not words[-1].endswith("pen"):
        return None  # "Where was the mug bought?"

    has_article = [cue for cue in before if cue != "FILLER"][-1:] == ["DETERMINER"]
    leading = next((cue for cue in reversed(before) if cue not in ("DETERMINER", "FILLER", "DOWN")), None)
    if leading == "VISIT" or (leading == "AT" and has_article):
        return "place"
    if leading == "WHILE":  # "during the meeting" is an action that the memory does not have
        return None
    return "object" if has_article or leading in ("USE", "TAKE", "PUT") else None
