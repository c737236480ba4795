"""From each step's class probabilities to segments, given how actions follow each other and last."""

from collections.abc import Mapping

import numpy as np

from firsthand.actions.data.windows import background_classes
from firsthand.actions.model_card import ModelCard
from firsthand.actions.segmenter.action_totals import tally_pulls
from firsthand.actions.segmenter.consensus import consensus
from firsthand.actions.segmenter.grammar import chain_of
from firsthand.actions.segmenter.semi_markov import SampledPaths, drawn_paths

MOST_SMOOTHED_CLASSES = 1000  # each step weighs every pair of them
EVIDENCE = 3.0  # neighbouring windows err together: a typical action counts as this many independent looks
CHANGE = 0.7  # the log-odds of a boundary, for each standard deviation of the features' change there
PATHS, TRIAL_PATHS = 200, 50


def smoothed(
    probabilities: np.ndarray, changes: np.ndarray, step_s: float, card: ModelCard, statistics: Mapping[str, np.ndarray]
) -> np.ndarray:
    """A label for each row of [steps, classes]. `changes` says how much the features change before each."""
    chain, typical_steps = chain_of(statistics, step_s, card.typical_s), card.typical_s / step_s
    evidence, weight = np.log(probabilities + 1e-4, dtype=np.float64), min(EVIDENCE / typical_steps, 1)

    def draw(pulls: np.ndarray, count: int = TRIAL_PATHS) -> SampledPaths:
        return drawn_paths(chain, weight * (evidence + pulls[1]), CHANGE * changes[:, None] + pulls[0], count)

    tallies = statistics if card.settings.tally else {}
    pulls = tally_pulls(draw, len(evidence) * step_s, len(card.classes), tallies)
    return consensus(draw(pulls, PATHS), typical_steps, background_classes(card.classes))
