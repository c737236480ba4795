"""One recording's held objects as MOTChallenge tracks."""

from firsthand.base.geometry import Box
from firsthand.exporters.job import Job
from firsthand.exporters.tracks import Frames


def as_mot(job: Job) -> str:
    """A track's id is the object's. It may have one box a frame, which is that of the hand that took it first."""
    frames, boxes = Frames(job), dict[tuple[int, int], Box]()
    for interaction in job.timeline.interactions:
        for number, box in frames.boxes(interaction):
            boxes.setdefault((number, interaction.object), box)
    return "".join(
        f"{number},{id},{left + 1:.2f},{top + 1:.2f},{width:.2f},{height:.2f},1,-1,-1,-1\n"
        for (number, id), (left, top, width, height) in sorted(boxes.items())
    )
