"""Cutting a sequence of samples into segments, with a view of both what came before and what came after."""

from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np


class SampleRange(NamedTuple):
    """The samples from `first` up to, but not including, `stop`."""

    first: int
    stop: int
    feature_sum: np.ndarray  # of their unit features, each weighted by its seconds


def likeliest_runs(evidence_s: np.ndarray, switch_cost_s: float) -> list[tuple[int, int]]:
    """Return the (first, stop) of the runs of samples in which a state is on, by the Viterbi algorithm.

    `evidence_s` is [samples]: what each gains by being on, or loses if negative. Each switch costs `switch_cost_s`.
    """
    # With two states, only the lead of the best path that ends "on" over the best that ends "off" matters.
    leads = []
    lead = 0.0
    for evidence in evidence_s.tolist():
        lead = min(max(lead, -switch_cost_s), switch_cost_s) + evidence
        leads.append(lead)

    is_on = np.zeros(len(leads) + 2, np.int8)  # with an "off" before and after
    state = leads[-1] > 0
    for sample in reversed(range(len(leads))):
        if abs(leads[sample]) > switch_cost_s:
            state = leads[sample] > 0
        is_on[sample + 1] = state
    switches = np.flatnonzero(np.diff(is_on)).tolist()
    return list(zip(switches[::2], switches[1::2], strict=True))


def cut_at_changes(
    features: np.ndarray, first: int, stop: int, least_change_s: float, most_similar: float
) -> list[SampleRange]:
    """Cut a run of samples where its feature changes for good, and return the pieces in order.

    `features` is [samples, size], each of unit length times its seconds. Two neighbouring pieces stay apart if their
    cosine is below `most_similar`, and one direction for both would explain `least_change_s` less of their time.
    """

    def affinity(earlier: SampleRange, later: SampleRange) -> float:
        earlier_s = _length(earlier.feature_sum)
        later_s = _length(later.feature_sum)
        lost_s = earlier_s + later_s - _length(earlier.feature_sum + later.feature_sum)
        if earlier.feature_sum @ later.feature_sum >= most_similar * earlier_s * later_s:
            lost_s = min(lost_s, least_change_s)
        return least_change_s - lost_s

    singles = [SampleRange(sample, sample + 1, features[sample]) for sample in range(first, stop)]
    return join_neighbours(singles, affinity)


def join_neighbours(
    ranges: Sequence[SampleRange], affinity: Callable[[SampleRange, SampleRange], float]
) -> list[SampleRange]:
    """Join the two neighbours with the highest affinity, again and again, until none has an affinity of 0 or more."""
    living = dict(enumerate(ranges))
    following = {number: number + 1 for number in living}
    preceding = {number: number - 1 for number in living}
    queue: list[tuple[float, int, int]] = []  # minus the affinity, the earlier range's number, and where the pair stops

    def consider(number: int) -> None:
        if number in living and following[number] in living:
            later = living[following[number]]
            score = affinity(living[number], later)
            if score >= 0:
                heappush(queue, (-score, number, later.stop))

    for number in living:
        consider(number)
    while queue:
        _, number, stop = heappop(queue)
        later = living.get(following[number]) if number in living else None
        if later is None or later.stop != stop:  # one of the two has been joined to another since
            continue
        earlier = living[number]
        living[number] = SampleRange(earlier.first, later.stop, earlier.feature_sum + later.feature_sum)
        del living[following[number]]
        following[number] = following[following[number]]
        preceding[following[number]] = number
        consider(preceding[number])
        consider(number)
    return list(living.values())


def cosine(first: np.ndarray, second: np.ndarray) -> float:
    return float(first @ second) / max(_length(first) * _length(second), 1e-12)


def _length(vector: np.ndarray) -> float:
    return float(vector @ vector) ** 0.5
