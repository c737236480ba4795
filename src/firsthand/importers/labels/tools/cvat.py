"""CVAT's XML. A run of frames with a tag is a span, and so is each run in which a track is in view."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from firsthand.base.errors import InputError
from firsthand.importers.labels.annotation import Annotation, VideoReference
from firsthand.importers.labels.times import Time


def read_cvat(path: Path, root: Element) -> Iterator[Annotation]:
    if root.find("meta/project") is not None or root.findtext("meta/*/frame_filter", "").strip():
        raise InputError(f"{path}: export one CVAT task at a time, of every frame of its video")
    source = root.findtext("meta//source", "").strip()
    video = VideoReference((source,) if source else (), observation=root.findtext("meta/task/name", ""))

    tagged = defaultdict[str, list[int]](list)
    for image in root.iterfind("image"):
        for tag in image.iterfind("tag"):
            # The name has the frame's number in the video, and the id its number in the task.
            number = image.get("name", "").removeprefix("frame_").partition(".")[0]
            tagged[tag.attrib["label"]].append(int(number if number.isdecimal() else image.attrib["id"]))
    frames_by_label = [("tags", label, frames) for label, frames in tagged.items()]
    for track in root.iterfind("track"):
        frames = [int(shape.attrib["frame"]) for shape in track.iterfind("*[@frame]") if shape.get("outside") != "1"]
        frames_by_label.append(("tracks", track.attrib["label"], frames))

    for tier, label, frames in frames_by_label:
        for first, after in _runs(frames):
            start = Time(frames=float(first))
            yield Annotation(f"{path}, frame {first}", video, start, Time(frames=float(after)), label, tier)


def _runs(frames: list[int]) -> Iterator[tuple[int, int]]:
    """Yield the first frame of each unbroken run, and the frame after its last."""
    present = set(frames)
    firsts = sorted(frame for frame in present if frame - 1 not in present)
    afters = sorted(frame + 1 for frame in present if frame + 1 not in present)
    yield from zip(firsts, afters, strict=True)
