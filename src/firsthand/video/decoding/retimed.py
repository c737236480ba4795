"""A video whose frames have their true times in a file beside it, as eye trackers save them."""

from collections.abc import Generator, Iterator
from contextlib import closing
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from tokenize import TokenError

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from firsthand.base.errors import InputError
from firsthand.video.decoding.browser import CLOCK_TOLERANCE_S
from firsthand.video.decoding.file import DURATION_TOLERANCE_S
from firsthand.video.decoding.frame_names import UNIX_TIMES_S
from firsthand.video.decoding.seeking import SeekableFile, TimedFrame
from firsthand.video.fingerprints import reading_suffix
from firsthand.video.frame import TIME_TOLERANCE_S, Frame, Sampler

MOST_TIMES_BYTES = 1 << 28  # twelve days at 30 fps
LONGEST_SPAN_S = 30 * 24 * 3600.0
USUAL_STEP_S = 1 / 30


def read_timestamps(path: Path) -> tuple[float, np.ndarray]:
    """Return the first frame's time on the camera's clock, and each frame's time after it, in seconds.

    A `.npy` file holds seconds. Any other holds nanoseconds, as little-endian 64-bit integers.
    """
    try:
        if path.stat().st_size > MOST_TIMES_BYTES:
            raise InputError(f"{path}: the file of timestamps is over the limit of {MOST_TIMES_BYTES >> 20} MB")
        if path.suffix == ".npy":
            stamps = np.array(np.lib.format.open_memmap(path, mode="r"), np.float64)  # this never unpickles
            unit_s = 1.0
        else:
            stamps = np.fromfile(path, "<i8")
            unit_s = 1e-9
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, TypeError, SyntaxError, OverflowError, TokenError) as error:
        raise InputError(f"{path}: not a list of timestamps; remove it to use the video's own times") from error

    if stamps.ndim != 1 or not stamps.size or not np.isfinite(stamps).all():
        raise InputError(f"{path}: not a list of timestamps; remove it to use the video's own times")
    times_s = np.maximum.accumulate((stamps - stamps[0]) * unit_s)  # a camera's clock may slip back a little
    if times_s.size > 1 and not 0 < times_s[-1] < LONGEST_SPAN_S:
        raise InputError(f"{path}: its timestamps span {times_s[-1]:g} s; remove it to use the video's own times")
    return float(stamps[0]) * unit_s, times_s


class RetimedFile:
    """Frame i of the video is shown at timestamp i. Frames beyond the last timestamp follow at the usual step."""

    def __init__(self, path: Path, times_path: Path) -> None:
        self.path = path
        self._times_path = times_path
        self.clock_start_s, self._stamps_s = read_timestamps(times_path)
        steps_s = np.diff(self._stamps_s)
        self.step_s = float(np.median(steps_s[steps_s > 0])) if steps_s.any() else USUAL_STEP_S
        self._file = SeekableFile(path, 1 / self.step_s, 0.0)

        self.fault: str | None = None
        self.size = self._file.size
        self.is_flipped = self._file.is_flipped
        self.has_sound = self._file.has_sound
        self.started_at = self._file.started_at
        if UNIX_TIMES_S[0] <= self.clock_start_s < UNIX_TIMES_S[1]:
            self.started_at = datetime.fromtimestamp(self.clock_start_s, UTC)
        self.duration_s = float(self._stamps_s[-1]) + self.step_s
        self._shortest_s = 0.0

    @property
    def browser_type(self) -> str | None:
        """The MIME type, only if a player, which knows nothing of the timestamps, would keep time with them."""
        container_s, true_s = self._both_clocks()
        return self._file.browser_type if np.abs(container_s - true_s).max() <= CLOCK_TOLERANCE_S else None

    def fingerprint(self) -> bytes:
        return self._file.fingerprint() + reading_suffix(self._stamps_s.tobytes())

    def last_until(self, following: "RetimedFile") -> None:
        """Keep the pause before the next part of the recording, so that it too lies at its true time."""
        pause_end_s = following.clock_start_s - self.clock_start_s
        if pause_end_s < LONGEST_SPAN_S:
            self._shortest_s = pause_end_s
            self.duration_s = max(self.duration_s, pause_end_s)

    def measured_s(self) -> float | None:
        """Return the length that decoding it all would find, or None if frames and timestamps differ in number."""
        return None if self._mismatch() else self._found_s()

    def frames(self, sampler: Sampler, offset_s: float) -> Iterator[Frame]:
        reformatter = VideoReformatter()
        start_s = max(sampler.start_s - offset_s - 3 * TIME_TOLERANCE_S, 0)
        for time_s, frame in self.shown_from(start_s):
            if sampler.takes(offset_s + time_s):
                yield Frame(offset_s + time_s, self._file.picture(frame, reformatter))
            self.fault = self._file.fault
        self.fault = self._mismatch() or self._file.fault
        self.duration_s = self._found_s()

    def frame_times(self) -> list[float]:
        return self._both_clocks()[1].tolist()

    def shown_from(self, start_s: float) -> Generator[TimedFrame]:
        """Yield the frame that is shown at `start_s`, and all after it."""
        container_s, true_s = self._both_clocks()
        with closing(self._file.shown_from(float(container_s[_index_at(true_s, start_s)]))) as shown:
            for time_s, frame in shown:
                yield float(true_s[_index_at(container_s, time_s)]), frame

    def sound_from(self, start_s: float) -> Generator[tuple[float, av.AudioFrame]]:
        container_s, true_s = self._both_clocks()
        lag_s = true_s - container_s
        with closing(self._file.sound_from(start_s - float(lag_s[_index_at(true_s, start_s)]))) as blocks:
            for time_s, block in blocks:
                yield time_s + float(lag_s[_index_at(container_s, time_s)]), block

    def _both_clocks(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each frame's time by the video itself, and its true time."""
        try:
            status = self.path.stat()
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from error
        container_s = _container_times(self.path.absolute(), self.step_s, (status.st_size, status.st_mtime_ns))
        beyond_s = self._stamps_s[-1] + self.step_s * np.arange(1, len(container_s) - len(self._stamps_s) + 1)
        return container_s, np.concatenate([self._stamps_s[: len(container_s)], beyond_s])

    def _found_s(self) -> float:
        return max(float(self._both_clocks()[1][-1]) + self.step_s, self._shortest_s)

    def _mismatch(self) -> str | None:
        frames = len(self._both_clocks()[0])
        stamps = len(self._stamps_s)
        if abs(frames - stamps) * self.step_s <= DURATION_TOLERANCE_S:
            return None
        return f"{self.path}: it has {frames} frames, but {self._times_path.name} has the times of {stamps}"


@lru_cache(maxsize=8)
def _container_times(path: Path, step_s: float, version: tuple[int, int]) -> np.ndarray:
    """Finding them reads the whole file, so they are kept. `version` is only the cache's key."""
    return np.array(SeekableFile(path, 1 / step_s, 0.0).frame_times() or [0.0])


def _index_at(times_s: np.ndarray, time_s: float) -> int:
    """Return the index of the frame that is shown at `time_s`."""
    return max(int(np.searchsorted(times_s, time_s + TIME_TOLERANCE_S / 2, side="right")) - 1, 0)
