"""Anticipating objects with no labels: the answer, and the file that keeps a routine's weights."""

import json
import math
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from firsthand.base.errors import InputError, ModelError
from firsthand.base.outputs import check_output, save_file
from firsthand.next_object.moments import PastSpan, known_at, stored_past
from firsthand.next_object.routine import PRIOR, examples, fitted, guesses
from firsthand.query.moments import moment_of
from firsthand.query.names import Reference, label_of
from firsthand.store.kinds import OBJECTS, PLACES
from firsthand.store.reader import Reader, reading

HEADER = {"kind": "routine", "version": 1}
MOST_GUESSES = 10
FEWEST_JUDGED = 10
LARGEST_WEIGHT = 1e6  # far above any that is fitted, and far below any whose scores overflow
COLUMNS = list(PRIOR)


def anticipate(
    path: Path, recording: Reference | None, at: float | str | None, weights: np.ndarray | None = None
) -> dict[str, Any]:
    with reading(path) as reader:
        one, at_s = moment_of(reader.recordings(), recording, at)
    past = known_at(path, one.id, at_s)
    with reading(path) as reader:
        return {"recording": one.id, "at_s": at_s, "next": next_objects(reader, past, one.id, at_s, weights)}


def next_objects(
    reader: Reader, past: Sequence[PastSpan], recording: int, at_s: float, weights: np.ndarray | None
) -> list[dict[str, Any]]:
    return [
        {
            "label": label_of(reader, OBJECTS, object) if object else "something new",
            "probability": probability,
            "object": object,
            "place": place,
            "place_label": place and label_of(reader, PLACES, place),
        }
        for object, probability, place in guesses(past, recording, at_s, weights)[:MOST_GUESSES]
    ]


def train_routine(
    path: Path, output: Path, *, overwrite: bool = False, inputs: Collection[Path] = ()
) -> tuple[int, dict[str, Any] | None]:
    """The number of pick-ups, and the score on the last third of them after training on the rest."""
    check_output(output, overwrite=overwrite, inputs=inputs)
    with reading(path) as reader:
        last, _ = moment_of(reader.recordings(), None, None)
        seen = list(examples(sorted(stored_past(reader, last.id, math.inf))))
    if not seen:
        raise InputError(f"{path}: too little was picked up to learn from; give --labels to learn actions")
    earlier, later = seen[: 2 * len(seen) // 3], seen[2 * len(seen) // 3 :]
    content = safetensors.numpy.save({"weights": fitted(seen)}, {"firsthand": json.dumps(HEADER)})
    save_file(output, content, overwrite=overwrite, inputs=inputs)
    # A known thing that was not even a candidate counts as missed.
    later = [pick_up for pick_up in later if pick_up.is_known]
    if len(later) < FEWEST_JUDGED:
        return len(seen), None

    def accuracy(weights: np.ndarray) -> float:
        return 100 * float(np.mean([(cues[:-1] @ weights).argmax() == answer for cues, answer, _ in later]))

    rules = {"most frequent": "often used", "same as last": "was the last"}
    baselines = {name: accuracy(np.eye(len(PRIOR))[COLUMNS.index(cue)]) for name, cue in rules.items()}
    best = max(baselines, key=baselines.__getitem__)
    return len(seen), {
        "segments": len(later),
        "held_out": "the last third of the pick-ups, those of known things",
        "accuracy": accuracy(fitted(earlier)),
        "baseline": {"name": best, "accuracy": baselines[best]},
    }


def routine_weights(model: Path) -> np.ndarray | None:
    """None for any other kind of file, of which the action models' reader will say what it is."""
    try:
        with safetensors.safe_open(model, "numpy") as file:
            if (header := json.loads(file.metadata()["firsthand"]))["kind"] != HEADER["kind"]:
                return None
            weights = file.get_tensor("weights")
    except (OSError, safetensors.SafetensorError, KeyError, TypeError, ValueError):
        return None
    if header != HEADER or weights.shape != (len(PRIOR),) or not (np.abs(weights) < LARGEST_WEIGHT).all():
        raise ModelError(f"{model}: this routine is damaged, or was written by a newer firsthand")
    return weights
