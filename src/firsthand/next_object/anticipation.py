"""The answer to "what will be picked up next?", as it is printed in JSON."""

from pathlib import Path
from typing import Any

import numpy as np

from firsthand.next_object.past import Past, known_at
from firsthand.next_object.ranking import ObjectGuess, rank_objects
from firsthand.query.moments import moment_of
from firsthand.query.names import Reference, label_of
from firsthand.store.kinds import OBJECTS, PLACES
from firsthand.store.reader import Reader, reading

MOST_GUESSES = 10


def anticipate(
    path: Path, recording: Reference | None, at: float | str | None, weights: np.ndarray | None = None
) -> dict[str, Any]:
    """Return the likeliest next objects at a moment of a memory, by default its end, from what was known by then."""
    with reading(path) as reader:
        chosen, at_s = moment_of(reader.recordings(), recording, at)
    past = known_at(path, chosen.id, at_s)
    with reading(path) as reader:
        guesses = next_objects(reader, past, chosen.id, at_s, weights)
    return {"recording": chosen.id, "at_s": at_s, "next": guesses}


def next_objects(
    reader: Reader, past: Past, recording: int, at_s: float, weights: np.ndarray | None
) -> list[dict[str, Any]]:
    """Return the likeliest next objects after a past, the best first, each with its name and its place."""
    guesses = rank_objects(past.spans, recording, at_s, weights)[:MOST_GUESSES]
    return [_plain_guess(reader, past, guess) for guess in guesses]


def _plain_guess(reader: Reader, past: Past, guess: ObjectGuess) -> dict[str, Any]:
    object = past.stored_id(OBJECTS, guess.object)
    place = past.stored_id(PLACES, guess.place)
    without_id = "something that has no id" if guess.object else "something new"
    return {
        "label": label_of(reader, OBJECTS, object) if object else without_id,
        "probability": guess.probability,
        "object": object,
        "place": place,
        "place_label": label_of(reader, PLACES, place) if place else None,
    }
