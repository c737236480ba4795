"""Putting one file's annotations on the timelines of a memory's recordings."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from firsthand.base.errors import InputError, SettingError
from firsthand.importers.labels.annotation import Annotation, VideoReference, located
from firsthand.importers.labels.readings import SLIP_S, spans_in_seconds
from firsthand.importers.labels.videos import Extent, Videos, describe, path_parts

MOST_LISTED = 5

logger = logging.getLogger(__name__)


class PlacedAnnotation(NamedTuple):
    """An annotation in seconds on a recording. `extent` is the file or the recording that it names."""

    annotation: Annotation
    extent: Extent
    start_s: float
    end_s: float


def place(
    path: Path, annotations: Sequence[Annotation], videos: Videos, skip_absent: bool = True
) -> list[PlacedAnnotation]:
    """Place each annotation whose video is in the memory. Those of other videos are left out, or else refused."""
    extents = _find_videos(path, annotations, videos)
    absent = Counter[str]()
    placed: list[PlacedAnnotation] = []
    on_one_video: list[tuple[Annotation, Extent]] = []
    for annotation in annotations:
        if annotation.video.playlist:
            with located(annotation.where):
                for name, start_s, end_s in _through_playlist(annotation, extents):
                    if extent := extents[_played(annotation.video, name)]:
                        _append_piece(placed, _on_timeline(annotation, extent, start_s, end_s, videos))
                    else:
                        absent[name] += 1
        elif extent := extents[annotation.video]:
            on_one_video.append((annotation, extent))
        else:
            absent[describe(annotation.video)] += 1

    reaches = [(annotation, _reach(extent, videos)) for annotation, extent in on_one_video]
    for (annotation, extent), span in zip(on_one_video, spans_in_seconds(path, reaches, videos), strict=True):
        with located(annotation.where):
            placed.append(_on_timeline(annotation, extent, *span, videos))

    if absent:
        problem = f"{path}: {listed(list(absent))} {'is' if len(absent) == 1 else 'are'} not among the memory's videos"
        if not placed or not skip_absent:
            raise InputError(problem)
        logger.warning("%s; left out %s", problem, counted(absent.total(), "label"))
    return placed


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(map(repr, names[:MOST_LISTED]))
    return f"{shown} and {len(names) - MOST_LISTED} more" if names[MOST_LISTED:] else shown


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _find_videos(path: Path, annotations: Sequence[Annotation], videos: Videos) -> dict[VideoReference, Extent | None]:
    first_use: dict[VideoReference, str] = {}
    for annotation in annotations:
        video = annotation.video
        for reference in [_played(video, file.name) for file in video.playlist] or [video]:
            first_use.setdefault(reference, annotation.where)

    extents: dict[VideoReference, Extent | None] = {}
    for reference, where in first_use.items():
        with located(where):
            extent = videos.find(reference)
            if extent is None and not reference.names and not reference.number:
                extent = _unnamed_video(path, reference, videos, is_alone=len(first_use) == 1)
        extents[reference] = videos.whole(extent.recording) if extent and reference.from_recording else extent
    _drop_namesakes(path, extents, videos)
    return extents


def _played(video: VideoReference, name: str) -> VideoReference:
    """Return the reference to one file of a playlist. An observation of several may be called after any of them."""
    return VideoReference((name,), observation="" if video.playlist[1:] else video.observation, hints=video.hints)


def _unnamed_video(path: Path, reference: VideoReference, videos: Videos, is_alone: bool) -> Extent | None:
    """Return the video that the label file is called after, or else the only one."""
    if not is_alone:
        if reference.observation or reference.hints:
            return _only_video_of(reference, videos)
        raise SettingError("it names no recording, though other rows do")
    if extent := videos.find(reference._replace(names=(str(path.absolute().with_suffix("")),))):
        return extent
    if len(videos.recordings) != 1:
        advice = "add a column with the video's name, or call the file after the video"
        raise SettingError(f"it names no recording, and the memory has several; {advice}")
    (recording,) = videos.recordings.values()
    if reference.observation:
        logger.warning("%s: taking the observation %r to be of %r", path, reference.observation, recording.name)
    return videos.whole(recording.id)


def _only_video_of(reference: VideoReference, videos: Videos) -> Extent | None:
    """Return the one recording whose folder or tag is the row's participant or observation."""
    fitting = videos.with_folder_or_tag([*reference.hints, reference.observation])
    return fitting[0] if len(fitting) == 1 else None


def _drop_namesakes(path: Path, extents: dict[VideoReference, Extent | None], videos: Videos) -> None:
    """Files of one name in different folders are different videos, so only one of them can be the memory's."""
    claims = defaultdict[Extent, list[VideoReference]](list)
    for reference, extent in extents.items():
        if extent and reference.names and not reference.from_recording:
            claims[extent].append(reference)
    for extent, references in claims.items():
        paths = {reference: max(map(path_parts, reference.names), key=len) for reference in references}
        depths = {reference: videos.shared_depth(parts, extent) for reference, parts in paths.items()}
        best = max(references, key=lambda reference: (depths[reference], len(paths[reference])))
        for reference in references:
            folders = zip(reversed(paths[reference][:-1]), reversed(paths[best][:-1]), strict=False)
            if all(folder == other for folder, other in folders):
                continue
            if depths[reference] == depths[best]:
                names = listed([describe(best), describe(reference)])
                raise InputError(f"{path}: either of {names} could be {videos.file(extent).path}; give both one path")
            extents[reference] = None


def _through_playlist(
    annotation: Annotation, extents: dict[VideoReference, Extent | None]
) -> Iterator[tuple[str, float, float]]:
    """Yield each file that the annotation lies in, with its start and end in that file."""
    start_s = annotation.start.seconds
    end_s = annotation.end.seconds
    *earlier, last = annotation.video.playlist
    for file in earlier:
        extent = extents[_played(annotation.video, file.name)]
        duration_s = file.duration_s or (extent.length_s if extent else None)
        if duration_s is None:
            raise SettingError(f"its times run on from {file.name!r}, whose length is not known")
        if start_s < duration_s:
            yield file.name, start_s, min(end_s, duration_s)
            if end_s <= duration_s:
                return
        start_s = max(start_s - duration_s, 0.0)
        end_s -= duration_s
    yield last.name, start_s, end_s


def _append_piece(placed: list[PlacedAnnotation], piece: PlacedAnnotation) -> None:
    """An annotation that runs on into the next file of the same recording stays one."""
    last = placed[-1] if placed and placed[-1].annotation is piece.annotation else None
    if last and last.extent.recording == piece.extent.recording and abs(piece.start_s - last.end_s) < SLIP_S:
        placed[-1] = last._replace(end_s=piece.end_s)
    else:
        placed.append(piece)


def _reach(extent: Extent, videos: Videos) -> Extent:
    """A recording is called after its first file, so times that name that file may run on through the rest."""
    return extent if extent.offset_s else videos.whole(extent.recording)


def _on_timeline(
    annotation: Annotation, extent: Extent, start_s: float, end_s: float, videos: Videos
) -> PlacedAnnotation:
    if not math.isfinite(start_s + end_s):
        raise SettingError("its start or its end is not a time")
    if end_s < start_s:
        raise SettingError(f"it ends at {end_s:g} s, which is not after its start at {start_s:g} s")
    if start_s <= -SLIP_S:
        raise SettingError(f"it starts {-start_s:g} s before the video does")
    length_s = _reach(extent, videos).length_s
    if start_s >= length_s + SLIP_S:
        name = Path(videos.file(extent).path).name
        raise SettingError(f"it starts at {start_s:g} s, but {name} lasts {length_s:.1f} s")
    start_s = round(extent.offset_s + max(start_s, 0.0), 9)
    return PlacedAnnotation(annotation, extent, start_s, round(extent.offset_s + end_s, 9))
