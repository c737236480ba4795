"""Turning words into cues, by the table in `cues.txt`.

A cue is written in capitals, so that it cannot be taken for a word of the sentence, which is in lower case.
"""

import re
from functools import cache
from pathlib import Path

from firsthand.query.sentences.words import DETERMINERS

OWNER = "(?:my|our|her|his|their|your|the)"
WORD_CLASSES = {
    "OWNER": OWNER,
    "DETERMINER": f"({'|'.join(sorted(DETERMINERS))}|these)",
    "PERSON": "(i|we|she|he|they|you)",
    "THINGS": "(objects?|things?|items?|tools?|utensils?|stuff|equipment|(every|any|some)thing|actions?|steps?)",
    "PLACES": "(places?|locations?|spots?|rooms?|areas?|stations?|whereabouts)",
    "KNOW": "(know|remember|recall|see|check|find out|figure out|work out|look up|say|ask)",
    "WHICH": "(what|which)",
}
# These change what is asked in a way that no question follows, so they may not pass for a part of a thing's name.
MEANING_CHANGERS = re.compile(
    "not|no|never|nor|or|without|except|only|than|why|who|whom|whose|how|will|shall|should|would|could|must|might"
    "|tomorrow|later|soon|ago|since|until|between|under|behind|because|nearest|closest|best|cheapest|least|both"
    "|twice|morning|afternoon|evening|night|week|weekend|month|year|day|days|hours?|minutes?|seconds|.*[:/].*"
)


def to_cues(text: str) -> list[str]:
    """Return the cues of some words that are separated by spaces. A word that gives none stays as it is."""
    phrases, cues = _table()
    return phrases.sub(lambda match: cues[str(match.lastgroup)], text).split()


def is_grammar_word(word: str) -> bool:
    """Return whether a word can have a part in a sentence other than in a name."""
    phrases, _ = _table()
    return word in ("can", "right", "may") or phrases.fullmatch(word) is not None


@cache
def _table() -> tuple[re.Pattern[str], dict[str, str]]:
    """Return one pattern with a named group for each line of the table, and the cues of each group."""
    groups = []
    cues = {}
    for number, line in enumerate(Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()):
        if line and not line.startswith("#"):
            cues[f"line{number}"], _, phrases = line.partition(":")
            alternatives = phrases.strip().replace(" | ", "|").format(**WORD_CLASSES)
            groups.append(f"(?P<line{number}>{alternatives})")
    return re.compile(rf"(?<!\S)(?:{'|'.join(groups)})(?!\S)"), cues
