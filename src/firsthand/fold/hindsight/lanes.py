"""What one hand was detected to hold, sample by sample. A hand that holds several things has a lane for each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from firsthand.base.geometry import Side
from firsthand.base.observation import Candidate
from firsthand.fold.settings import Settings
from firsthand.fold.timed_observation import TimedObservation


@dataclass(frozen=True, eq=False)
class HandLane:
    """Each sequence has one entry for each sample."""

    hand: Side
    samples: Sequence[TimedObservation]
    candidates: Sequence[Candidate | None]  # None if the hand is out of view, or nothing was detected in it
    in_view: np.ndarray
    scores: np.ndarray  # the candidate's, or 0
    seconds: np.ndarray
    is_estimate: np.ndarray  # our detector gives a hand a probability of holding, where another says yes or no

    def in_view_s(self, first: int, stop: int) -> float:
        return float(self.seconds[first:stop] @ self.in_view[first:stop])


def hand_lanes(samples: Sequence[TimedObservation], hand: Side, settings: Settings) -> list[HandLane]:
    """Return the lanes of a hand over samples that follow each other without a gap."""
    in_view = np.array([_is_in_view(sample, hand, settings) for sample in samples])
    seconds = np.array([sample.seconds for sample in samples])
    is_estimate = np.array([any(0 < seen.holding < 1 for seen in sample.observation.hands) for sample in samples])

    lanes: list[list[Candidate | None]] = []
    latest: dict[int, tuple[float, Candidate]] = {}  # each lane's last confident candidate, and when that ended
    for number in np.flatnonzero(in_view).tolist():
        sample = samples[number]
        candidates = [candidate for candidate in sample.observation.candidates if candidate.hand == hand]
        candidates.sort(key=lambda candidate: candidate.score, reverse=True)
        confident = [candidate for candidate in candidates if candidate.score >= settings.object_score]
        recent = {lane: held for lane, (end_s, held) in latest.items() if sample.start_s - end_s < settings.free_s}

        for lane, candidate in _lane_of_each(confident or candidates[:1], recent, settings).items():
            lanes += [[None] * len(samples) for _ in range(lane + 1 - len(lanes))]
            lanes[lane][number] = candidate
            if confident:
                latest[lane] = sample.end_s, candidate

    return [
        HandLane(hand, samples, candidates, in_view, _scores(candidates), seconds, is_estimate) for candidates in lanes
    ]


def _lane_of_each(
    candidates: Sequence[Candidate], recent: dict[int, Candidate], settings: Settings
) -> dict[int, Candidate]:
    """Keep each candidate in the lane of the recent one that it is most like. Others take the lowest free lane."""
    pairs = [
        (float(candidate.feature @ earlier.feature), lane, rank)
        for rank, candidate in enumerate(candidates)
        for lane, earlier in recent.items()
    ]
    placed: dict[int, Candidate] = {}
    for similarity, lane, rank in sorted(pairs, reverse=True):
        if similarity >= settings.match_similarity and lane not in placed and candidates[rank] not in placed.values():
            placed[lane] = candidates[rank]
    for candidate in candidates:
        if candidate not in placed.values():
            lowest_free = min(set(range(len(candidates))) - placed.keys())
            placed[lowest_free] = candidate
    return placed


def _is_in_view(sample: TimedObservation, side: Side, settings: Settings) -> bool:
    return any(hand.side == side and hand.score >= settings.hand_score for hand in sample.observation.hands)


def _scores(candidates: Sequence[Candidate | None]) -> np.ndarray:
    return np.array([candidate.score if candidate else 0.0 for candidate in candidates])
