"""The answer to "what will be picked up next?", as it is printed in JSON."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from firsthand.next_object.past import known_at
from firsthand.next_object.ranking import rank_objects
from firsthand.query.moments import moment_of
from firsthand.query.names import Reference, label_of
from firsthand.store.kinds import OBJECTS, PLACES
from firsthand.store.past_spans import PastSpan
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
    reader: Reader, past: Sequence[PastSpan], recording: int, at_s: float, weights: np.ndarray | None
) -> list[dict[str, Any]]:
    """Return the likeliest next objects after a past, the best first, each with its name and its place."""
    guesses = rank_objects(past, recording, at_s, weights)[:MOST_GUESSES]
    return [
        {
            "label": label_of(reader, OBJECTS, guess.object) if guess.object else "something new",
            "probability": guess.probability,
            "object": guess.object,
            "place": guess.place,
            "place_label": label_of(reader, PLACES, guess.place) if guess.place else None,
        }
        for guess in guesses
    ]
