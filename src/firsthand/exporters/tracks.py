"""A held object's box at any time, interpolated between the samples."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

from firsthand.base.geometry import Box, clipped
from firsthand.base.records import Interaction, TimedBox
from firsthand.video.frame import TIME_TOLERANCE_S

LONGEST_GAP_S = 1.0  # an object that was unseen for longer may have been anywhere


@dataclass(frozen=True)
class BoxTrack:
    """The boxes of a part of an interaction in which its object stayed in sight."""

    boxes: Sequence[TimedBox]
    end_s: float

    @property
    def start_s(self) -> float:
        return self.boxes[0][0]

    def box_at(self, time_s: float) -> Box:
        """Return the box on the straight line between the nearest two, or else the first or the last."""
        index = bisect_right(self.boxes, time_s, key=itemgetter(0))
        before_s, x0, y0, x1, y1 = self.boxes[max(index - 1, 0)]
        after_s, u0, v0, u1, v1 = self.boxes[min(index, len(self.boxes) - 1)]
        share = (time_s - before_s) / (after_s - before_s) if after_s > before_s else 0.0
        return x0 + share * (u0 - x0), y0 + share * (v0 - y0), x1 + share * (u1 - x1), y1 + share * (v1 - y1)


def box_tracks(interaction: Interaction, sample_step_s: float) -> list[BoxTrack]:
    """Split an interaction's boxes at each long gap. A track's last box lasts until the next sample was due."""
    longest_gap_s = max(LONGEST_GAP_S, 1.5 * sample_step_s)
    groups: list[list[TimedBox]] = []
    for box in interaction.boxes:
        time_s = box[0]
        if not interaction.start_s - TIME_TOLERANCE_S <= time_s < interaction.end_s:
            continue
        if not groups or time_s - groups[-1][-1][0] > longest_gap_s:
            groups.append([])
        groups[-1].append((time_s, *clipped(box[1:])))
    return [BoxTrack(boxes, min(boxes[-1][0] + sample_step_s, interaction.end_s)) for boxes in groups]
