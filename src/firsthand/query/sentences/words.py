"""Splitting a sentence into words, and the stems by which two forms of a word are compared."""

import re
from functools import lru_cache

from firsthand.base.errors import SettingError
from firsthand.base.names import name_key

WORD = re.compile(r"\d{4}-\d\d-\d\d|\d+(?:[:./]\d+)+|[^\W_]+(?:'[^\W_]+)*")
REWRITES = {
    r"[\u2018\u2019`\u00b4]": "'",
    r"\b(what|where|when|that|there|it)'?s\b": r"\1 is",
    r"\b(s?he)'s\b": r"\1 is",
    r"\b(what|where|when)'?d\b": r"\1 did",
    r"\bcan'?t\b|\bcannot\b": "can not",
    r"\b(do|does|did|was|were|is|has|have|had|could)n'?t\b": r"\1 not",
    r"\b(i|we|what|where|they)'?ve\b": r"\1 have",
    r"\bi'?m\b": "i am",
    r"\b(could|might|would)'?ve\b": r"\1 have",
    r"'re\b": " are",
    r"'d\b": " had",
    r"'ll\b": " will",
    r"\bo'? ?clock\b": " oclock",
    r"(?<=\d) ?([ap])\.? ?m\b": r" \1m",
    r"\b(\d+)m ?(?=\d+ ?s\b)": r"\1 min ",
    r"(?<=\d)(s|secs?|mins?)\b": r" \1",
    r"(?<=\d{4}-\d\d-\d\d)t(?=\d)": " at ",
    r"(?<=\d)\.\.(?=\d)": " to ",
}
DETERMINERS = frozenset({"the", "a", "an", "my", "our", "her", "his", "their", "your", "that", "this", "those", "some"})
IRREGULAR_VERBS = """
    ate:eat eaten:eat bent:bend blew:blow bought:buy broke:break broken:break brought:bring built:build did:do done:do
    does:do doing:do drank:drink drunk:drink drew:draw drawn:draw drove:drive dug:dig fed:feed gave:give got:get
    ground:grind held:hold hung:hang laid:lay left:leave lit:light made:make paid:pay ran:run rode:ride sat:sit
    sent:send sewn:sew shook:shake shaken:shake slept:sleep spun:spin stuck:stick swept:sweep taken:take took:take
    threw:throw thrown:throw tore:tear tying:tie tied:tie went:go going:go wound:wind wrote:write written:write
"""
BASE_FORMS = dict(pair.split(":") for pair in IRREGULAR_VERBS.split())
NO_SINGULAR = frozenset({"glasses", "shorts"})  # a glass is another thing
QUESTION_MARKS = re.compile(r"\?|\b(what|where|when|which|how|why|who|did|was|were|is|i|we|you|me)\b", re.IGNORECASE)
STEMS_KEPT = 4096


class NotUnderstoodError(SettingError):
    """A sentence cannot be read as a question. The message says why."""


def split_words(text: str) -> list[str]:
    """Return the words in lower case, with contractions spelt out and without punctuation."""
    text = name_key(text)
    for pattern, replacement in REWRITES.items():
        text = re.sub(pattern, replacement, text)
    return WORD.findall(text)


def has_several_words(text: str) -> bool:
    return len(text.split(maxsplit=1)) > 1


def is_worded_as_question(text: str) -> bool:
    """Return whether a text asks something, rather than describing a thing as "can opener" does."""
    return QUESTION_MARKS.search(text) is not None


@lru_cache(STEMS_KEPT)
def noun_stem(word: str) -> str:
    """Return what a noun's singular and plural have in common."""
    if word in NO_SINGULAR:
        return word
    word = word.replace("'", "")
    word = re.sub(r"(?<=..)(?<!s)s$", "", word)
    word = re.sub(r"(?<=..)[fv]e$", "f", word)
    word = re.sub(r"(?<=..)ie$", "y", word)
    return re.sub(r"(s|x|ch|sh|o)e$", r"\1", word)


@lru_cache(STEMS_KEPT)
def verb_stem(word: str) -> str:
    """Return what the forms of a verb have in common. It does for the nouns in an action's label too."""
    word = BASE_FORMS.get(word, word)
    word = re.sub(r"(?<=..)ie[sd]$", "y", word)
    word = re.sub(r"(?<=..)(?<!s)s$", "", word)
    word = re.sub(r"^(.*[aeiouy].*)(ing|(?<!e)ed)$", r"\1", word)
    word = re.sub(r"(?<=..)e$", "", word)
    return re.sub(r"([a-z])\1$", r"\1", word)
