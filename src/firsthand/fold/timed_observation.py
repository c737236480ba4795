"""An observation with the span of time that it stands for, and durations in place of the paper's frame counts."""

from dataclasses import dataclass

from firsthand.base.observation import Observation

# Samples fall on whole video frames, so "three samples at 4 Hz" can be a little under 0.75 s.
SLACK = 0.9


@dataclass(frozen=True)
class TimedObservation:
    """The observation of one sample, which stands until the next sample."""

    observation: Observation
    start_s: float
    end_s: float

    @property
    def seconds(self) -> float:
        return self.end_s - self.start_s


def reaches(seconds: float, threshold_s: float) -> bool:
    """Return whether a duration is above zero and, give or take the timing of samples, at least `threshold_s`."""
    return seconds > 0 and seconds >= SLACK * threshold_s
