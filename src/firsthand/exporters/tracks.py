"""Boxes between the samples, and the numbers of a recording's frames."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

from firsthand.base.geometry import Box, clipped, in_pixels
from firsthand.base.records import Interaction, TimedBox
from firsthand.exporters.job import Job
from firsthand.video.frame import TIME_TOLERANCE_S

# An object that was unseen for longer may have been anywhere.
LONGEST_GAP_S = 1.0


@dataclass(frozen=True)
class Run:
    """A stretch of an interaction in which its object stayed in sight."""

    boxes: Sequence[TimedBox]
    end_s: float

    @property
    def start_s(self) -> float:
        return self.boxes[0][0]

    def box_at(self, time_s: float) -> Box:
        index = bisect_right(self.boxes, time_s, key=itemgetter(0))
        before_s, x0, y0, x1, y1 = self.boxes[max(index - 1, 0)]
        after_s, u0, v0, u1, v1 = self.boxes[min(index, len(self.boxes) - 1)]
        share = (time_s - before_s) / (after_s - before_s) if after_s > before_s else 0.0
        return x0 + share * (u0 - x0), y0 + share * (v0 - y0), x1 + share * (u1 - x1), y1 + share * (v1 - y1)


def runs_of(interaction: Interaction, sample_step_s: float) -> list[Run]:
    """The last box of a run lasts until the next sample was due."""
    groups: list[list[TimedBox]] = []
    for box in interaction.boxes:
        if interaction.start_s - TIME_TOLERANCE_S <= box[0] < interaction.end_s:
            if not groups or box[0] - groups[-1][-1][0] > max(LONGEST_GAP_S, 1.5 * sample_step_s):
                groups.append([])
            groups[-1].append((box[0], *clipped(box[1:])))
    return [Run(boxes, min(boxes[-1][0] + sample_step_s, interaction.end_s)) for boxes in groups]


class Frames:
    """Numbers count from 1, and on through a recording's files. They come from each frame's timestamp."""

    def __init__(self, job: Job) -> None:
        self._sample_step_s, reel = job.sample_step_s, job.reel()
        self._times_s: list[float] = []
        self._sizes: list[tuple[int, int]] = []
        for index, stored in enumerate(job.recording.parts):
            part = reel.part(index)
            times_s = part.frame_times()
            self._times_s += [stored.offset_s + time_s for time_s in times_s]
            self._sizes += [part.size] * len(times_s)

    def during(self, start_s: float, end_s: float) -> range:
        """Those that begin in the span or, where none does, the one that is shown."""
        first, after = (bisect_left(self._times_s, time_s - TIME_TOLERANCE_S) + 1 for time_s in (start_s, end_s))
        return range(first, after) or range(max(first - 1, 1), max(first, 2))

    def boxes(self, interaction: Interaction) -> Iterator[tuple[int, Box]]:
        """Each frame that shows the object, with left, top, width and height in pixels."""
        for run in runs_of(interaction, self._sample_step_s):
            for number in self.during(run.start_s, run.end_s):
                x0, y0, x1, y1 = in_pixels(run.box_at(self._times_s[number - 1]), self._sizes[number - 1])
                yield number, (x0, y0, x1 - x0, y1 - y0)
