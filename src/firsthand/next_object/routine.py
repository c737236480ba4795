"""A routine: the weights of the cues, trained on one memory and saved in a safetensors file."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from firsthand.base.errors import InputError, ModelError
from firsthand.base.outputs import check_output, save_file
from firsthand.next_object.habits import CUE_COLUMNS, MOST_EXAMPLES, PRIOR, PickUp, pick_ups
from firsthand.next_object.past import known_as_it_happened
from firsthand.next_object.ranking import fit_weights
from firsthand.query.moments import moment_of
from firsthand.store.reader import reading

HEADER = {"kind": "routine", "version": 1}
FEWEST_SCORED = 10  # pick-ups; a score on fewer would say nothing
LARGEST_WEIGHT = 1e6  # far above any that is fitted, and far below any whose scores overflow
BASELINE_CUES = {"most frequent": "often used", "same as last": "was the last"}  # each baseline goes by one cue


def train_routine(
    path: Path, output: Path, *, overwrite: bool = False, inputs: Collection[Path] = ()
) -> tuple[int, dict[str, Any] | None]:
    """Train a routine on the memory at `path`, and save it at `output`.

    Return the number of pick-ups that it learned from, and a held-out score, or None if they are too few for one.
    """
    check_output(output, overwrite=overwrite, inputs=inputs)
    with reading(path) as reader:
        moment_of(reader.recordings(), None, None)  # refuses a memory with no recording
    examples = list(pick_ups(known_as_it_happened(path, MOST_EXAMPLES).spans))
    if not examples:
        raise InputError(f"{path}: too little was picked up to learn from; give --labels to learn actions")

    content = safetensors.numpy.save({"weights": fit_weights(examples)}, {"firsthand": json.dumps(HEADER)})
    save_file(output, content, overwrite=overwrite, inputs=inputs)
    return len(examples), _held_out_score(examples)


def routine_weights(model: Path) -> np.ndarray | None:
    """Return the [cues] weights in a routine's file, or None for any other file, which may be an action model."""
    try:
        with safetensors.safe_open(model, "numpy") as file:
            header = json.loads(file.metadata()["firsthand"])
            if header["kind"] != HEADER["kind"]:
                return None
            weights = file.get_tensor("weights")
    except (OSError, safetensors.SafetensorError, KeyError, TypeError, ValueError):
        return None
    if header != HEADER or weights.shape != (len(PRIOR),) or not (np.abs(weights) < LARGEST_WEIGHT).all():
        raise ModelError(f"{model}: this routine is damaged, or was written by a newer firsthand")
    return weights


def _held_out_score(examples: Sequence[PickUp]) -> dict[str, Any] | None:
    """Train on the first two thirds of the examples, and score that and the best baseline on the rest."""
    split = 2 * len(examples) // 3
    held_out = [example for example in examples[split:] if example.is_known]
    if len(held_out) < FEWEST_SCORED:
        return None

    one_cue_weights = np.eye(len(PRIOR))
    baselines = {name: _accuracy(one_cue_weights[CUE_COLUMNS[cue]], held_out) for name, cue in BASELINE_CUES.items()}
    best_baseline = max(baselines, key=baselines.__getitem__)
    return {
        "segments": len(held_out),
        "held_out": "the last third of the pick-ups, those of known things",
        "accuracy": _accuracy(fit_weights(examples[:split]), held_out),
        "baseline": {"name": best_baseline, "accuracy": baselines[best_baseline]},
    }


def _accuracy(weights: np.ndarray, examples: Sequence[PickUp]) -> float:
    """Return the percentage in which the best known candidate is right. A thing that was no candidate is missed."""
    is_right = [(example.cues[:-1] @ weights).argmax() == example.answer for example in examples]
    return 100 * float(np.mean(is_right))
