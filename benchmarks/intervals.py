"""How often the report's 95% intervals cover the truth, in simulated studies.

    python benchmarks/intervals.py [SAMPLES]

Each study is an hour of random holds, and a coding of it that misses, splits, invents and shifts some. A simulated
person replaces the coding by the truth in each sample, and the report's own code makes the intervals.
"""

import random
import sys
from collections import defaultdict
from dataclasses import replace
from statistics import fmean

from firsthand.base.records import CheckedTime, Interaction, Recording
from firsthand.query.estimates import estimate_from_sample
from firsthand.query.sampling import draw_sample
from firsthand.query.statistics import statistics
from firsthand.query.timeline import Timeline

DURATION_S = 3600.0
WINDOW_S = 10.0
# The share of the holds with each kind of error, and the spread of the boundaries in seconds.
CODINGS = {"good": (0.03, 0.1), "fair": (0.12, 0.4), "poor": (0.25, 0.8)}


def true_holds(rng):
    holds = []
    for hand in ("left", "right"):
        start_s = rng.expovariate(1 / 6)
        while (end_s := start_s + 0.5 + rng.lognormvariate(1.2, 0.9)) < DURATION_S:
            holds.append(Interaction(0, 1, start_s, end_s, hand, 1, ()))
            start_s = end_s + 0.5 + rng.expovariate(1 / 6)
    return holds


def coded_holds(truth, error_share, spread_s, rng):
    holds = []
    for hold in truth:
        start_s = max(hold.start_s + rng.gauss(spread_s / 2, spread_s), 0.0)
        end_s = hold.end_s + rng.gauss(spread_s, spread_s)
        times = [(start_s, end_s)]
        if rng.random() < error_share:
            times = []
        elif rng.random() < error_share:
            middle_s = (start_s + end_s) / 2
            times = [(start_s, middle_s - 0.3), (middle_s + 0.3, end_s)]
        if rng.random() < error_share:
            times.append((end_s + 1, end_s + 1 + rng.expovariate(1 / 2)))
        holds += [replace(hold, start_s=start, end_s=end) for start, end in times if start < end <= DURATION_S]
    return holds


def timeline_of(holds):
    return Timeline([Recording(1, ("a.mp4",), DURATION_S, True)], holds, [], [], [])


def coverage(error_share, spread_s, windows, samples, seed=0):
    """Return the share of the samples whose interval holds the true figure, by hand and figure."""
    rng = random.Random(seed)
    truth = true_holds(rng)
    coding = timeline_of(coded_holds(truth, error_share, spread_s, rng))
    usage = statistics(timeline_of(truth)).overall
    tallies = usage.tallies["hand"] | usage.tallies["hands"]
    figures = {"share": usage.share, "per_hour": usage.per_hour, "mean_s": lambda tally: tally.mean_s}
    # The estimates read only the sampled windows, so the whole truth can stand in for the corrected memory.
    checked_time = [CheckedTime(1, 0.0, DURATION_S, hand) for hand in ("left", "right")]
    corrected = replace(timeline_of([replace(hold, checked=True) for hold in truth]), checked_time=checked_time)

    hits = defaultdict(list)
    for number in range(samples):
        sample = draw_sample(coding, windows, WINDOW_S, seed=number)
        for estimate in estimate_from_sample(corrected, sample).estimates:
            true_value = figures[estimate.figure](tallies[estimate.name])
            hits[estimate.name, estimate.figure].append(estimate.low <= true_value <= estimate.high)
    return {key: fmean(own) for key, own in hits.items()}


def main(samples):
    print("| Coding | Windows | Mean | Lowest figure | Highest figure |\n|---|---|---|---|---|")
    for seed, (name, errors) in enumerate(CODINGS.items()):
        for windows in (20, 60):
            shares = coverage(*errors, windows, samples, seed).values()
            print(f"| {name} | {windows} | {fmean(shares):.1%} | {min(shares):.1%} | {max(shares):.1%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
