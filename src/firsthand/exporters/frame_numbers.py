"""The numbers of a recording's frames, for the formats that count frames and not seconds."""

from bisect import bisect_left
from collections.abc import Iterator

from firsthand.base.geometry import Box, in_pixels
from firsthand.base.records import Interaction
from firsthand.exporters.job import ExportJob
from firsthand.exporters.tracks import box_tracks
from firsthand.video.frame import TIME_TOLERANCE_S


class FrameNumbers:
    """Numbers count from 1, and on through a recording's files. Making this reads every frame's timestamp."""

    def __init__(self, job: ExportJob) -> None:
        self._sample_step_s = job.sample_step_s
        self._times_s: list[float] = []
        self._sizes: list[tuple[int, int]] = []
        video = job.video()
        for index, part in enumerate(job.recording.parts):
            file = video.part(index)
            times_s = file.frame_times()
            self._times_s += [part.offset_s + time_s for time_s in times_s]
            self._sizes += [file.size] * len(times_s)

    def during(self, start_s: float, end_s: float) -> range:
        """Return the frames that begin in the span or, where none does, the one that is shown."""
        first = self._first_from(start_s)
        stop = self._first_from(end_s)
        if first < stop:
            return range(first, stop)
        shown = max(first - 1, 1)
        return range(shown, shown + 1)

    def boxes(self, interaction: Interaction) -> Iterator[tuple[int, Box]]:
        """Yield each frame that shows the object, with its left, top, width and height in pixels."""
        for track in box_tracks(interaction, self._sample_step_s):
            for number in self.during(track.start_s, track.end_s):
                box = track.box_at(self._times_s[number - 1])
                x0, y0, x1, y1 = in_pixels(box, self._sizes[number - 1])
                yield number, (x0, y0, x1 - x0, y1 - y0)

    def _first_from(self, time_s: float) -> int:
        return bisect_left(self._times_s, time_s - TIME_TOLERANCE_S) + 1
