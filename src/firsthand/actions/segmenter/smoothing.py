"""From each step's class probabilities to segments, given how actions follow each other and how long they last."""

from collections.abc import Mapping

import numpy as np

from firsthand.actions.data.dataset import background_classes
from firsthand.actions.model_card import ModelCard
from firsthand.actions.segmenter.action_totals import biases_towards_totals
from firsthand.actions.segmenter.consensus import consensus_labels
from firsthand.actions.segmenter.grammar import semi_markov_model
from firsthand.actions.segmenter.semi_markov import SampledPaths, sample_paths

MOST_SMOOTHED_CLASSES = 1000  # each step weighs every pair of them
EVIDENCE_PER_ACTION = 3.0  # neighbouring windows err together: a typical action counts as this many independent ones
CHANGE_WEIGHT = 0.7  # the log-odds of a boundary, for each standard deviation of the features' change there
PATHS = 200
TRIAL_PATHS = 50


def smoothed_labels(
    probabilities: np.ndarray, changes: np.ndarray, step_s: float, card: ModelCard, statistics: Mapping[str, np.ndarray]
) -> np.ndarray:
    """Return a label for each row of [steps, classes]. `changes` says how much the features change before each."""
    model = semi_markov_model(statistics, step_s, card.typical_s)
    typical_steps = card.typical_s / step_s
    evidence = np.log(probabilities + 1e-4, dtype=np.float64)
    evidence_weight = min(EVIDENCE_PER_ACTION / typical_steps, 1)

    def sample(biases: np.ndarray, count: int = TRIAL_PATHS) -> SampledPaths:
        start_bias, step_bias = biases
        start_evidence = CHANGE_WEIGHT * changes[:, None] + start_bias
        return sample_paths(model, evidence_weight * (evidence + step_bias), start_evidence, count)

    totals = statistics if card.settings.tally else {}
    biases = biases_towards_totals(sample, len(evidence) * step_s, len(card.classes), totals)
    return consensus_labels(sample(biases, PATHS), typical_steps, background_classes(card.classes))
