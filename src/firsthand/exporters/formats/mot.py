"""One recording's held objects as MOTChallenge tracks."""

from firsthand.base.geometry import Box
from firsthand.exporters.frame_numbers import FrameNumbers
from firsthand.exporters.job import ExportJob


def as_mot(job: ExportJob) -> str:
    """Return a line for each frame and object, in pixels from 1. A track's id is the object's.

    A track may have only one box a frame, so an object in both hands has that of the hand that took it first.
    """
    frames = FrameNumbers(job)
    boxes: dict[tuple[int, int], Box] = {}
    for interaction in job.timeline.interactions:
        for number, box in frames.boxes(interaction):
            boxes.setdefault((number, interaction.object), box)
    return "".join(
        f"{number},{id},{left + 1:.2f},{top + 1:.2f},{width:.2f},{height:.2f},1,-1,-1,-1\n"
        for (number, id), (left, top, width, height) in sorted(boxes.items())
    )
