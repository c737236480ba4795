"""From the vectors of views to guessed names. This needs no model, so guesses follow each correction at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from firsthand.base.names import name_key
from firsthand.base.observation import feature_bytes
from firsthand.base.records import NameGuess
from firsthand.base.spans import grouped
from firsthand.query.search.vocabulary import COLOURS, entries, shipped_vectors
from firsthand.store.codec import decode_features
from firsthand.store.guesses import (
    Appearance,
    has_views,
    main_place,
    read_appearances,
    read_study_names,
    save_appearance,
    save_guesses,
    view_vectors,
)
from firsthand.store.kinds import OBJECTS, PLACES, Kind
from firsthand.store.writer import Writer

VECTOR_SIZE = 768
MOST_GUESSES = 5
LEAST_PROBABILITY = 0.01
# These were chosen on the training and development footage of benchmarks/names.py.
SHARPNESS = 90.0  # from a cosine to the logarithm of a weight
COMMON_BONUS = 2.5  # added to that logarithm for a common thing
SURE = 0.4  # the probability from which a guess is shown
SURE_KIND = 0.75  # the share of its family from which a kind is named: "frying pan", and not just "pan"
SURE_COLOUR = 0.5
TAUGHT_COSINE = 0.95  # with a thing that a user has named, at which it is as likely as not to go by that name
TAUGHT_SOFTNESS = 0.01
STUDY_BONUS = 6.0  # what is on a study's own list is far likelier than any everyday name


@dataclass(frozen=True)
class NameWeights:
    """The everyday names of one kind, as arrays with a row for each."""

    vectors: np.ndarray  # [names, VECTOR_SIZE]
    bonuses: np.ndarray  # [names]
    families: np.ndarray  # [names]: the row of each one's family

    def logits(self, looks: np.ndarray, rows: Sequence[int] | slice = slice(None)) -> np.ndarray:
        """Return the [things, rows] logarithms of the names' weights, for [things, VECTOR_SIZE] mean views."""
        return SHARPNESS * looks @ self.vectors[rows].T + self.bonuses[rows]


@cache
def name_weights(kind: Kind) -> NameWeights:
    listed = entries(kind)
    bonuses = np.array([COMMON_BONUS * listed[entry.family].is_common for entry in listed], np.float32)
    return NameWeights(shipped_vectors(kind.identities), bonuses, np.array([entry.family for entry in listed]))


def colour_probabilities(looks: np.ndarray) -> np.ndarray:
    """Return the [things, COLOURS] probabilities of the colours, for [things, VECTOR_SIZE] mean views."""
    logits = SHARPNESS * looks @ shipped_vectors("colours").T
    return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))


def refresh_guesses(writer: Writer) -> None:
    """Bring the guesses up to date with the spans, the views and the users' names. Call it before each commit."""
    if has_views(writer):
        for kind in (PLACES, OBJECTS):  # places first, since their labels tell objects apart
            _refresh_kind(writer, kind)


def appearance_of(kind: Kind, views: Sequence[bytes], study_names: dict[str, bytes]) -> Appearance:
    """Return what the vectors of some views of one thing say. With a study's list, only its names are guessed."""
    if not views:
        return Appearance(b"", 0.0, ())
    vector = feature_bytes(decode_features(views, VECTOR_SIZE).sum(0))
    look = decode_features([vector])
    logits = name_weights(kind).logits(look)[0].astype(float)
    log_total = float(np.log(np.exp(logits).sum()))
    if study_names:
        guesses = _study_guesses(look[0], log_total, study_names)
    else:
        guesses = _everyday_guesses(kind, np.exp(logits - log_total))
    return Appearance(vector, log_total, _best(guesses))


def _refresh_kind(writer: Writer, kind: Kind) -> None:
    appearances = read_appearances(writer, kind)
    study_names = read_study_names(writer, kind)
    for id, _ in writer.identities(kind):
        if id not in appearances:
            appearances[id] = appearance_of(kind, view_vectors(writer, kind, id), study_names)
            save_appearance(writer, kind, id, appearances[id])

    ids = sorted(id for id, appearance in appearances.items() if appearance.vector)
    if not ids:
        return
    looks = dict(zip(ids, decode_features([appearances[id].vector for id in ids], VECTOR_SIZE), strict=True))
    names = writer.names(kind)
    taught = _taught_names(looks, names)
    guesses = {id: _with_taught(appearances[id].listed, taught.get(id)) for id in ids}
    sure = {id: guesses[id][0].name for id in ids if id not in names and is_sure(guesses[id])}
    labels = _labels(writer, kind, sure, looks)
    for id in ids:
        save_guesses(writer, kind, id, guesses[id], labels.get(id))


def is_sure(guesses: Sequence[NameGuess]) -> bool:
    """Return whether the best of some guesses is likely enough to be shown."""
    return bool(guesses) and guesses[0].probability >= SURE


def _everyday_guesses(kind: Kind, probabilities: np.ndarray) -> list[NameGuess]:
    """Return a guess for each of the likeliest families, so that five kinds of knife do not crowd out all else."""
    families = name_weights(kind).families
    family_probabilities = np.bincount(families, probabilities)
    guesses = []
    for family in np.argsort(-family_probabilities, kind="stable")[:MOST_GUESSES]:
        likeliest = int(np.argmax(probabilities * (families == family)))
        row = likeliest if probabilities[likeliest] >= SURE_KIND * family_probabilities[family] else family
        guesses.append(NameGuess(entries(kind)[row].name, float(family_probabilities[family])))
    return guesses


def _study_guesses(look: np.ndarray, log_total: float, study_names: dict[str, bytes]) -> list[NameGuess]:
    """The everyday names still compete, so a thing that is not on the list gets no guess."""
    vectors = decode_features(list(study_names.values()), VECTOR_SIZE)
    weights = np.exp((SHARPNESS * vectors @ look).astype(float) + STUDY_BONUS - log_total)
    return list(map(NameGuess, study_names, (weights / (1 + weights.sum())).tolist()))


def _taught_names(looks: dict[int, np.ndarray], names: dict[int, str]) -> dict[int, NameGuess]:
    """Return, for each thing without a name, that of the named one which it is most like."""
    teachers = [id for id in looks if id in names]
    if not teachers:
        return {}
    teachers_looks = np.stack([looks[id] for id in teachers])
    taught = {}
    for id in looks.keys() - names.keys():
        cosines = teachers_looks @ looks[id]
        probability = 1 / (1 + np.exp((TAUGHT_COSINE - float(cosines.max())) / TAUGHT_SOFTNESS))
        taught[id] = NameGuess(names[teachers[cosines.argmax()]], float(probability))
    return taught


def _with_taught(listed: tuple[NameGuess, ...], taught: NameGuess | None) -> tuple[NameGuess, ...]:
    """Give a taught name its probability, and share the rest out among the listed names."""
    if taught is None or taught.probability < LEAST_PROBABILITY:
        return listed
    shares = [taught, *(NameGuess(guess.name, guess.probability * (1 - taught.probability)) for guess in listed)]
    namesakes = grouped(shares, lambda guess: name_key(guess.name)).values()
    return _best([NameGuess(same[0].name, sum(guess.probability for guess in same)) for same in namesakes])


def _best(guesses: list[NameGuess]) -> tuple[NameGuess, ...]:
    likeliest = sorted(guesses, key=lambda guess: -guess.probability)[:MOST_GUESSES]
    kept = [guess for guess in likeliest if guess.probability >= LEAST_PROBABILITY]
    return tuple(NameGuess(guess.name, round(guess.probability, 3)) for guess in kept)


def _labels(writer: Writer, kind: Kind, sure: dict[int, str], looks: dict[int, np.ndarray]) -> dict[int, str]:
    """Mark each guess as one. Namesakes are told apart by colour, or else by place, or else by their ids."""
    labels = {id: f"{name}?" for id, name in sure.items()}
    if kind is OBJECTS:
        for namesakes in _namesakes(labels):
            colours = {id: _colour(looks[id], sure[id]) for id in namesakes}
            if len(set(colours.values())) > 1:
                labels |= {id: f"{colour} {labels[id]}" for id, colour in colours.items() if colour}

        place_labels = writer.guessed_labels(PLACES) | writer.names(PLACES)
        for namesakes in _namesakes(labels):
            places = {id: place_labels.get(main_place(writer, id) or 0) for id in namesakes}
            for place, there in grouped(namesakes, places.get).items():
                if place and len(there) == 1 and "#" not in place:
                    labels[there[0]] += f" at {place}"
    for namesakes in _namesakes(labels):
        labels |= {id: f"{labels[id]} #{id}" for id in namesakes}
    return labels


def _namesakes(labels: dict[int, str]) -> list[list[int]]:
    return [ids for ids in grouped(labels, lambda id: name_key(labels[id])).values() if len(ids) > 1]


def _colour(look: np.ndarray, name: str) -> str | None:
    """Return a thing's colour, if that is clear and its name gives none."""
    probabilities = colour_probabilities(look[None])[0]
    if probabilities.max() < SURE_COLOUR or set(name_key(name).split()) & set(COLOURS):
        return None
    return COLOURS[probabilities.argmax()]
