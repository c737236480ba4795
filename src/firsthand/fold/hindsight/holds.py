"""Cutting one lane of a hand into holds: where it holds something, and where that thing changes."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from firsthand.base.geometry import Box, Side
from firsthand.base.observation import Candidate, unit
from firsthand.fold.hindsight.lanes import HandLane
from firsthand.fold.hindsight.sequences import SampleRange, cosine, cut_at_changes, join_neighbours, likeliest_runs
from firsthand.fold.settings import Settings
from firsthand.fold.timed_observation import reaches

# A second of video counts as this much evidence of a hold: up to 1 if the detector is sure, and at least this ...
WEAKEST_EVIDENCE = 0.25
SURE_LOG_ODDS = 2.0  # ... where sure is this far from the threshold.
# Our detector calls a reaching hand "holding", so its scores must pass the threshold by this much: 0.7 becomes 0.8.
CAUTION_LOG_ODDS = 0.54
OUT_OF_VIEW_EVIDENCE = -0.5
SWITCH_COST = 0.2  # of the setting `start_s`

# The thing changes where the pieces on both sides differ this much. See `cut_at_changes`.
LEAST_CHANGE_S = 0.35
CHANGED_BELOW = 0.6

# A short piece has a noisy feature, so it needs less likeness to join its neighbour.
SHORT_PIECE_ALLOWANCE = 0.8
SHORT_S = 0.5
# Where the hand seemed to let go between two pieces, they need more.
RELEASE_PENALTY = 0.2

# Our detector lets go late, so a release is put halfway to the next sample, but no more than this before it.
RELEASE_LEAD_S = 0.125


@dataclass(frozen=True, eq=False)
class DecodedHold:
    hand: Side
    start_s: float
    end_s: float
    detected_s: float
    boxes: dict[float, Box]  # by the time of the sample
    feature_sum: np.ndarray
    room_sum: np.ndarray  # of the whole frames


def find_holds(lane: HandLane, settings: Settings) -> list[DecodedHold]:
    """Return the lane's holds in order. They do not overlap."""
    features = _weighted_features(lane)
    evidence_s = _evidence_s(lane, settings)
    pieces = []
    for first, stop in likeliest_runs(evidence_s, SWITCH_COST * settings.start_s):
        for piece in cut_at_changes(features, first, stop, LEAST_CHANGE_S, CHANGED_BELOW):
            detected = piece.first + np.flatnonzero(lane.scores[piece.first : piece.stop])
            if len(detected):
                pieces.append(SampleRange(int(detected[0]), int(detected[-1]) + 1, piece.feature_sum))

    # A piece that is too short for a hold is dropped, after which its two neighbours may prove to be one.
    affinity = partial(_affinity, lane, settings)
    joined = join_neighbours(pieces, affinity)
    long_enough = [piece for piece in joined if reaches(_detected_s(lane, piece), settings.start_s)]
    return [_hold(lane, piece, evidence_s, settings) for piece in join_neighbours(long_enough, affinity)]


def shortness(seconds: float) -> float:
    """Return 1 for no time at all, 1/2 for `SHORT_S`, and ever less for longer."""
    return SHORT_S / (seconds + SHORT_S)


def _weighted_features(lane: HandLane) -> np.ndarray:
    """Return [samples, size]: each candidate's feature times its seconds, or zeros."""
    size = len(lane.samples[0].observation.scene)
    nothing = np.zeros(size, np.float32)
    features = np.array([candidate.feature if candidate else nothing for candidate in lane.candidates])
    return features * lane.seconds[:, None]


def _evidence_s(lane: HandLane, settings: Settings) -> np.ndarray:
    margins = _log_odds(lane.scores) - _log_odds(np.array(settings.object_score))
    margins -= CAUTION_LOG_ODDS * lane.is_estimate
    strengths = np.clip(np.abs(margins) / SURE_LOG_ODDS, WEAKEST_EVIDENCE, 1.0)
    is_detected = (margins >= 0) & (lane.scores >= settings.object_score) & (lane.scores > 0)
    evidence = np.where(is_detected, strengths, -strengths)
    out_of_view = OUT_OF_VIEW_EVIDENCE if settings.wait_for_hand else -1.0
    return np.where(lane.in_view, evidence, out_of_view) * lane.seconds


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    probabilities = np.clip(probabilities, 1e-3, 1 - 1e-3)
    return np.log(probabilities / (1 - probabilities))


def _affinity(lane: HandLane, settings: Settings, earlier: SampleRange, later: SampleRange) -> float:
    """Return 0 or more if two pieces are one hold, although the detector lost it or saw it differently in between."""
    between_s = lane.samples[later.first].start_s - lane.samples[earlier.stop - 1].end_s
    free_s = lane.in_view_s(earlier.stop, later.first) if settings.wait_for_hand else between_s
    if reaches(free_s, settings.free_s) or between_s > settings.unseen_s:
        return -1.0

    junction = slice(earlier.stop - 1, later.first + 1)
    lowest_score = float(lane.scores[junction][lane.in_view[junction]].min())
    shorter_s = min(_detected_s(lane, earlier), _detected_s(lane, later))
    similarity = cosine(earlier.feature_sum, later.feature_sum)
    similarity += SHORT_PIECE_ALLOWANCE * shortness(shorter_s) - RELEASE_PENALTY * (1 - lowest_score)
    return similarity - settings.follow_similarity


def _detected_s(lane: HandLane, sample_range: SampleRange) -> float:
    samples = slice(sample_range.first, sample_range.stop)
    return float(lane.seconds[samples] @ (lane.scores[samples] > 0))


def _hold(lane: HandLane, sample_range: SampleRange, evidence_s: np.ndarray, settings: Settings) -> DecodedHold:
    first, stop, feature_sum = sample_range
    feature = unit(feature_sum)
    boxes = {}
    for number in range(first, stop):
        candidate = _sighting(lane, number, feature, settings)
        if candidate:
            boxes[lane.samples[number].start_s] = candidate.box

    last = lane.samples[stop - 1]
    is_let_go = stop < len(lane.samples) and evidence_s[stop] < 0
    end_s = (
        last.end_s - min(last.seconds / 2, RELEASE_LEAD_S) if is_let_go and lane.is_estimate[stop - 1] else last.end_s
    )
    room_sum = np.sum([sample.observation.class_token for sample in lane.samples[first:stop]], axis=0)
    start_s = lane.samples[first].start_s
    return DecodedHold(lane.hand, start_s, end_s, _detected_s(lane, sample_range), boxes, feature_sum, room_sum)


def _sighting(lane: HandLane, number: int, feature: np.ndarray, settings: Settings) -> Candidate | None:
    """Return where the held thing is in a sample: as detected, or else by the tracker or the other hand."""
    if lane.scores[number] >= settings.object_score:
        return lane.candidates[number]
    others = lane.samples[number].observation.candidates if settings.use_tracker else ()
    alike = [candidate for candidate in others if candidate.feature @ feature > settings.follow_similarity]
    return max(alike, key=lambda candidate: candidate.feature @ feature, default=None)
