"""Which objects, or places, some words mean."""

from collections.abc import Collection

import numpy as np

from firsthand.base.errors import ModelError, SettingError
from firsthand.base.names import name_key
from firsthand.base.records import Object, Place
from firsthand.query.search.appearances import AppearanceTable
from firsthand.query.search.guessing import SHARPNESS, colour_probabilities, is_sure, name_weights
from firsthand.query.search.matching import MatchScores, Search
from firsthand.query.search.naming import word_encoder
from firsthand.query.search.views import CountCallback
from firsthand.query.search.vocabulary import COLOURS, Words, entries, family_of, head_row, plain_words, rows_by_words
from firsthand.store.kinds import OBJECTS, Kind
from firsthand.store.reader import reading

LONGEST_WORDS = 500
BELOW_A_NAME = 0.99  # the highest score of what no user has named so
# These were chosen on the training and development footage of benchmarks/names.py.
WORDS_MATCH = 0.15  # the score under which nothing is a match
SHARE_OF_BEST = 0.4  # of the best score, under which a thing is not meant too
DETAIL_WEIGHT = 0.3  # of a colour or a kind, beside the family: they are harder to see
UNLISTED_BONUS = 1.0  # for words that are not in the vocabulary, as COMMON_BONUS is for common things


def meant_by(
    search: Search,
    kind: Kind,
    words: str,
    progress: CountCallback = lambda *_: None,
    among: Collection[int] | None = None,
) -> MatchScores:
    """Return all the ids that words such as "mug" or "red mug" mean, with scores, the best first.

    Users' names come first, with a score of 1, and then the looks of things. A thing that was never held gives {}.
    No model is loaded for a user's name, nor for a name of the vocabulary in a memory that has its guesses.
    """
    if not 0 < len(words.strip()) <= LONGEST_WORDS:
        raise SettingError(f"the words must be 1 to {LONGEST_WORDS} characters long")
    with reading(search.path) as reader:
        everything = reader.objects() if kind is OBJECTS else reader.places()
    asked = plain_words(words)

    scores = _by_label(everything, words)
    if not scores:
        scores = _by_users_names(everything, words)
        if not scores:
            scores = _by_looks(kind, search.appearances(kind, progress, among), words)
            scores = {id: scores[id] for id in scores.keys() - _named_otherwise(kind, everything, asked)}
        scores = _by_guesses(everything, asked) | scores
    allowed = {id: score for id, score in scores.items() if among is None or id in among}
    return dict(sorted(allowed.items(), key=lambda scored: (-scored[1], scored[0])))


def _by_label(everything: list[Object] | list[Place], words: str) -> MatchScores:
    """Return the one thing that is shown under a label such as "mug? #4", which is more than its guess."""
    key = name_key(words)
    if key.endswith("?") and key.count("?") == 1:
        return {}
    return {thing.id: 1.0 for thing in everything if not thing.name and name_key(thing.guessed_label or "") == key}


def _by_users_names(everything: list[Object] | list[Place], words: str) -> MatchScores:
    """Return those that a user has called just so or, if there are none, such as "Anna's mug" for "mug"."""
    asked = plain_words(words)
    names = {thing.id: thing.name for thing in everything if thing.name}
    exact = [id for id, name in names.items() if name_key(name) == name_key(words)]
    ending_so = [id for id, name in names.items() if _ends_with(plain_words(name), asked)]
    same_words = [id for id in ending_so if plain_words(names[id]) == asked]
    return dict.fromkeys(exact or same_words or ending_so, 1.0)


def _by_guesses(everything: list[Object] | list[Place], asked: Words) -> MatchScores:
    """Return those without a name that are shown as what is asked for. The guess may be taught, or a study's."""
    return {
        thing.id: min(thing.guesses[0].probability, BELOW_A_NAME)
        for thing in everything
        if not thing.name and is_sure(thing.guesses) and _ends_with(plain_words(thing.guesses[0].name), asked)
    }


def _named_otherwise(kind: Kind, everything: list[Object] | list[Place], asked: Words) -> set[int]:
    """Return the ids that a user has named as another everyday thing. What is called "stapler" is no knife."""
    families = {thing.id: family_of(kind, plain_words(thing.name)) for thing in everything if thing.name}
    asked_family = family_of(kind, asked)
    return {id for id, family in families.items() if None not in (family, asked_family) and family != asked_family}


def _by_looks(kind: Kind, table: AppearanceTable, words: str) -> MatchScores:
    if not table.ids:
        return {}
    scores = look_scores(kind, table, words).clip(max=BELOW_A_NAME)
    least_score = max(WORDS_MATCH, SHARE_OF_BEST * scores.max())
    return {id: score for id, score in zip(table.ids, scores.tolist(), strict=True) if score >= least_score}


def look_scores(kind: Kind, table: AppearanceTable, words: str) -> np.ndarray:
    """Return the probability that each thing of the table is what the words say, against all the everyday names."""
    asked = plain_words(words)
    rows = rows_by_words(kind)
    if asked in rows:
        return _listed_scores(kind, table, rows[asked])
    if asked and asked[0] in COLOURS and asked[1:] in rows:
        colours = colour_probabilities(table.looks)
        fit = colours[:, COLOURS.index(asked[0])] / colours.max(1)
        return _listed_scores(kind, table, rows[asked[1:]]) * fit**DETAIL_WEIGHT

    head = head_row(kind, asked)
    try:
        vector = word_encoder().embed_texts([words])[0]
    except ModelError:
        if head is None:
            raise
        return _listed_scores(kind, table, head)
    weights = np.exp(SHARPNESS * table.looks @ vector + UNLISTED_BONUS - table.log_totals)
    scores = weights / (1 + weights)
    return scores if head is None else np.maximum(scores, _kind_scores(kind, table, head, weights))


def _listed_scores(kind: Kind, table: AppearanceTable, row: int) -> np.ndarray:
    if entries(kind)[row].family == row:
        return _family_probabilities(kind, table, row).sum(1)
    weights = np.exp(name_weights(kind).logits(table.looks, [row])[:, 0] - table.log_totals)
    return _kind_scores(kind, table, row, weights)


def _kind_scores(kind: Kind, table: AppearanceTable, row: int, weights: np.ndarray) -> np.ndarray:
    """Return the probability of the family of `row`, less where another kind outweighs `weights`."""
    probabilities = _family_probabilities(kind, table, row)
    fit = (weights / probabilities.max(1)).clip(max=1)
    return probabilities.sum(1) * fit**DETAIL_WEIGHT


def _family_probabilities(kind: Kind, table: AppearanceTable, row: int) -> np.ndarray:
    """Return the [things, names] probabilities of the names in the family of `row`."""
    weights = name_weights(kind)
    family_rows = np.flatnonzero(weights.families == weights.families[row]).tolist()
    return np.exp(weights.logits(table.looks, family_rows) - table.log_totals[:, None])


def _ends_with(name: Words, asked: Words) -> bool:
    return bool(asked) and name[-len(asked) :] == asked
