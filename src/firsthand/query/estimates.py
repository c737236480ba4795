"""Figures for whole recordings, corrected by what a person found in a random sample of them.

This is the difference estimator of survey sampling: a total as it was when the sample was drawn, plus the number of
windows times the mean correction in the checked ones. A mean length is a ratio of two totals, and is linearised.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from firsthand.base.geometry import SIDES
from firsthand.base.spans import Interval, length_s
from firsthand.query.sampling import sample_windows, sums_of
from firsthand.query.timeline import Timeline, by_recording
from firsthand.store.sample import WHOLE, SampledTime

LEAST_WINDOWS = 20
LEVEL = 0.95


@dataclass(frozen=True)
class Estimate:
    """A `figure` ("share", "per_hour" or "mean_s") of "left", "right" or "both", with its 95% interval."""

    name: str
    figure: str
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class SampleEstimates:
    """`estimates` is empty until enough windows are checked. They stand for the time that was drawn from."""

    drawn: int
    used: int  # the windows before the first unchecked one, since a person's choice of windows is not random
    window_s: float
    recordings: int
    seen_s: float
    estimates: list[Estimate]


def estimate_from_sample(timeline: Timeline, sample: Sequence[SampledTime]) -> SampleEstimates | None:
    """Return the corrected figures of the timeline's recordings, or None if the sample has no window in them."""
    windows = sample_windows(timeline, sample)
    if not windows:
        return None
    timelines = {own.recordings[0].id: own for own in by_recording(timeline)}
    wholes = [time for time in sample if time.position == WHOLE and time.recording in timelines]
    totals = {key: sum(whole.sums[key] for whole in wholes) for key in wholes[0].sums}
    used = [time for time, _ in takewhile(lambda pair: pair[1].checked, windows)]
    window_s = max(length_s(time) for time, _ in windows)

    estimates = []
    if len(used) >= min(LEAST_WINDOWS, totals["windows"]):
        now = [sums_of(timelines[time.recording], Interval(time.start_s, time.end_s)) for time in used]
        pairs = list(zip(used, now, strict=True))
        corrections = {key: np.array([sums[key] - time.sums[key] for time, sums in pairs]) for key in now[0]}
        estimates = _estimates(totals, corrections, window_s)
    return SampleEstimates(len(windows), len(used), window_s, len(wholes), totals["seen_s"], estimates)


def _estimates(totals: dict[str, float], corrections: dict[str, np.ndarray], window_s: float) -> list[Estimate]:
    windows = totals["windows"]
    corrected = {key: max(totals[key] + windows * float(values.mean()), 0.0) for key, values in corrections.items()}

    def estimate(name: str, figure: str, total: float, margin: float, divisor: float) -> Estimate:
        most = 1.0 if figure == "share" else math.inf
        values = [min(max(value / divisor, 0.0), most) for value in (total, total - margin, total + margin)]
        return Estimate(name, figure, *values)

    estimates = []
    for name in (*SIDES, "both"):
        time = f"{name} time_s"
        margin_s = _margin(corrections[time], windows, window_s / 2)
        estimates.append(estimate(name, "share", corrected[time], margin_s, totals["seen_s"]))
        if name not in SIDES:
            continue
        count = f"{name} count"
        margin = _margin(corrections[count], windows, 1.0)
        estimates.append(estimate(name, "per_hour", corrected[count], margin, totals["seen_s"] / 3600))
        if corrected[count] >= 1:
            summed = f"{name} summed_s"
            mean_s = corrected[summed] / corrected[count]
            margin_s = _margin(corrections[summed] - mean_s * corrections[count], windows, mean_s)
            estimates.append(estimate(name, "mean_s", corrected[summed], margin_s, corrected[count]))
    return estimates


def _margin(corrections: np.ndarray, windows: float, typical_error: float) -> float:
    """Return half the width of the interval for a total over all `windows`, from a sample's corrections.

    A sample that happens to meet few errors would claim too much, so its variance has one typical error added.
    """
    from scipy.special import stdtrit

    count = len(corrections)
    if count >= windows:
        return 0.0
    variance = (float(np.sum((corrections - corrections.mean()) ** 2)) + typical_error**2) / (count - 1)
    standard_error = windows * math.sqrt(variance / count * (1 - count / windows))
    return float(stdtrit(count - 1, (1 + LEVEL) / 2)) * standard_error
