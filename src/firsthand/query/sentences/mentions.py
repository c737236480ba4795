"""Finding the memory's names in a sentence. A name may hold any word, so this comes before the grammar."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

from firsthand.query.sentences.cues import is_grammar_word
from firsthand.query.sentences.words import DETERMINERS, noun_stem, split_words, verb_stem

Role = Literal["object", "place", "action"]
MOST_MENTIONS = 12  # that are tried in one sentence, the longest first
# These may stand inside an action's label, as in "the water was poured" for "pour water".
SMALL_WORDS = DETERMINERS | {"is", "are", "was", "were", "being"}
NUMBERED = re.compile(r"(object|place) (?:number |no |id )?(\d+)")


class Referent(NamedTuple):
    """An object, a place or an action. Unless it `is_exact`, the name is only words that may describe it."""

    role: Role
    name: str
    is_exact: bool = True


class Mention(NamedTuple):
    """The words from `start` up to `end` of a sentence, and what they name."""

    start: int
    end: int
    named: Referent


class NameFinder:
    """Finds names whatever their number or, for actions, their tense, their articles and the order of their words."""

    def __init__(self, names: Iterable[Referent]) -> None:
        self._by_stems = defaultdict[tuple[str, ...], list[Referent]](list)
        for named in names:
            words = split_words(named.name)
            stems = _action_stems(words) if named.role == "action" else _noun_stems(words)
            self._by_stems[stems].append(named)

    def named_by(self, words: Sequence[str]) -> list[Referent]:
        """Return what exactly these words may name, with at most one of each role."""
        candidates = [named for named in self._by_stems.get(_noun_stems(words), []) if named.role != "action"]
        if words[0] not in SMALL_WORDS and words[-1] not in SMALL_WORDS:
            candidates += [named for named in self._by_stems.get(_action_stems(words), []) if named.role == "action"]
        if numbered := NUMBERED.fullmatch(" ".join(words)):
            candidates.append(
                Referent("object" if numbered[1] == "object" else "place", f"{numbered[1]} {numbered[2]}")
            )
        candidates.sort(key=lambda named: (named.is_exact, split_words(named.name) == list(words)))
        return list({named.role: named for named in candidates}.values())

    def markings(self, words: Sequence[str]) -> list[tuple[Mention, ...]]:
        """Return each way to take none, one or two of the names in a sentence, the likeliest first."""
        mentions = sorted(self._mentions(words), key=lambda mention: _weight([mention], words), reverse=True)
        mentions = sorted(mentions[:MOST_MENTIONS])
        pairs = [(first, second) for first, second in combinations(mentions, 2) if first.end <= second.start]
        markings: list[tuple[Mention, ...]] = [(), *((mention,) for mention in mentions), *pairs]
        return sorted(markings, key=lambda marking: _weight(marking, words), reverse=True)

    def _mentions(self, words: Sequence[str]) -> Iterator[Mention]:
        for start, end in combinations(range(len(words) + 1), 2):
            for named in self.named_by(words[start:end]):
                yield Mention(start, end, named)


def _noun_stems(words: Sequence[str]) -> tuple[str, ...]:
    inner_articles = {index for index in range(1, len(words) - 1) if words[index] in ("the", "a")}
    return tuple(noun_stem(word) for index, word in enumerate(words) if index not in inner_articles)


def _action_stems(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(sorted(verb_stem(word) for word in words if word not in SMALL_WORDS))


def _weight(mentions: Iterable[Mention], words: Sequence[str]) -> tuple[int, ...]:
    """Return what markings are ranked by. First comes the number of words that nothing else would explain."""
    explained = doubtful = length = exact = fitting = 0
    for start, end, named in mentions:
        own_words = sum(not is_grammar_word(word) for word in words[start:end])
        has_article = start > 0 and words[start - 1] in DETERMINERS
        is_action = named.role == "action"
        explained += own_words
        # "Can you" names no can, and "Where did I take the cup" is about a cup even if "take cup" is an action.
        doubtful += is_grammar_word(words[start]) if is_action else not own_words and not has_article
        length += end - start
        exact += named.is_exact
        fitting += has_article != is_action
    return explained, -doubtful, length, fitting, exact
