"""A file's timestamps as seconds from its first shown frame."""

import av

CLOCK_RESET_S = 1.0


class Clock:
    """Times frames or packets in the order read. Those without a timestamp lie `usual_step_s` apart."""

    def __init__(self, first_s: float | None, usual_step_s: float, has_times: bool = True) -> None:
        self._first_s = first_s
        self._usual_step_s = usual_step_s
        self._has_times = has_times
        self._last_s = 0.0
        self._step_s = 0.0

    @property
    def end_s(self) -> float:
        return self._last_s + self._step_s

    def time_of(self, timed: av.VideoFrame | av.AudioFrame | av.Packet) -> float:
        """Return the time of the next frame or packet, in seconds from the first frame."""
        unit = timed.time_base
        if self._has_times and timed.pts is not None and unit:
            stamp_s = timed.pts * unit.numerator / unit.denominator
            if self._first_s is None:
                self._first_s = stamp_s
            if self._last_s and stamp_s - self._first_s < self._last_s - CLOCK_RESET_S:  # streams glued together
                self._first_s = stamp_s - self.end_s
            time_s = stamp_s - self._first_s
            self._step_s = float((timed.duration or 0) * unit) or self._usual_step_s
        else:
            time_s = self._last_s + self._usual_step_s if self._step_s else 0.0
            self._step_s = self._usual_step_s
        self._last_s = max(self._last_s, time_s)
        return time_s
