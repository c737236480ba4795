"""Running a method over a benchmark, video by video."""

import json
import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from firsthand.api import PathLike
from firsthand.errors import InputError, MemoryFileError, SettingError
from firsthand.evaluation.amb.blind import blind
from firsthand.evaluation.amb.files import read_json, read_questions
from firsthand.evaluation.amb.manifest import Listing, read_manifest
from firsthand.evaluation.amb.methods import WITHOUT_VIDEO, method_named
from firsthand.evaluation.amb.oracle import oracle, spans_in_answers
from firsthand.evaluation.amb.protocol import Method, Thing, Video
from firsthand.evaluation.amb.questions import OPTIONS, Entry, Problem
from firsthand.evaluation.amb.report import Mark, report
from firsthand.evaluation.amb.rules import NO_ANSWER
from firsthand.evaluation.amb.videos import Shelf, cut, digest, epic_frame_rate, recording_of
from firsthand.formats.text import file_stem
from firsthand.query.summary import grouped
from firsthand.store.files import make_folder, replace_file

Advance = Callable[[str, float, float], None]
Answered = Iterator[tuple[Entry, Sequence[float]] | Problem]
OVERRUN_S = 2.0
MISFIT_SHARE = 0.1  # with more of its questions past the end, the video is another one or is counted at another rate


def evaluate_amb(
    folder: PathLike,
    method: str | Method = "default",
    *,
    videos: PathLike | None = None,
    work: PathLike = "amb-work",
    fps: float | None = None,
    large: bool = False,
    seed: int = 0,
    fresh: bool = False,
    progress: Advance = lambda *_: None,
) -> dict[str, Any]:
    """Score a method on the question files in `folder`. The report is that of `evaluate amb --json`.

    `work` keeps each video's memory and vectors, and the answers of methods that are given by name. Those are used
    again unless `fresh`. `progress` gets (label, done, total).
    """
    watch = None if method in WITHOUT_VIDEO else method_named(method) if isinstance(method, str) else method
    if fps is not None and not 0 < fps < math.inf:
        raise SettingError(f"fps must be above 0, not {fps}")
    root = None if videos is None else Path(videos)
    (entries, problems), listed = read_questions(Path(folder)), read_manifest(Path(folder), root)
    if watch and not listed and not (root and root.is_dir()):
        raise SettingError("this method watches the videos; name the folder that holds them with --videos")
    name = method if isinstance(method, str) else None
    sitting = watch and _Sitting(watch, name, Shelf(listed, root, fps), Path(work), large, fresh, progress)
    marks, by_video = [], grouped(entries, lambda one: one.video)
    for done, (video, own) in enumerate(by_video.items()):
        progress("videos", done, len(by_video))
        listing = listed.get(video)
        rate = listing.frame_rate if listing else epic_frame_rate(video)
        length_s = max(_reach_s(one, rate) for one in own)
        try:
            answered = list(sitting.answers(video, own) if sitting else _without_video(str(method), own, listing))
        except (InputError, MemoryFileError) as error:
            answered = [Problem(video, str(error), len(own))]
        problems += [one for one in answered if isinstance(one, Problem)]
        for entry, scores in (one for one in answered if not isinstance(one, Problem)):
            right, guessed = (_choice(one, entry, seed) == entry.correct for one in (scores, blind(entry.question)))
            marks.append(Mark(entry.question.template, video, length_s, right, guessed))
    return report(marks, problems)


def _without_video(method: str, entries: list[Entry], listing: Listing | None) -> Answered:
    if method == "oracle":
        answer = oracle(listing.spans if listing else spans_in_answers(entries))
        return ((one, answer(one.question)) for one in entries)
    return ((one, blind(one.question) if method == "blind" else NO_ANSWER) for one in entries)


@dataclass(frozen=True)
class _Sitting:
    method: Method
    name: str | None
    shelf: Shelf
    work: Path
    large: bool
    fresh: bool
    progress: Advance

    def answers(self, name: str, entries: list[Entry]) -> Answered:
        files, rate, fps, _ = self.shelf.find(name)
        recording = recording_of(files, fps)
        late = {one: None for one in entries if _reach_s(one, rate) > recording.duration_s + OVERRUN_S}
        past = f"past the end of {recording.name}, which lasts {recording.duration_s:.0f} s at {rate:.5g} fps"
        if len(late) > max(1, MISFIT_SHARE * len(entries)):
            raise InputError(f"{len(late)} of its questions reach {past}; try its frame folder, or --fps")
        yield from (Problem(one.id, f"it reaches {past}", 1) for one in late)
        # In the files' order, a question's place would tell its time.
        entries = sorted((one for one in entries if one not in late), key=lambda one: digest(one.id))
        folder = self.work / f"{file_stem(name)}-{digest([(one.fingerprint, fps) for one in recording.parts])}"
        make_folder(folder)
        saved = folder / f"answers-{digest((self.name, self.large, version('firsthand'), rate, entries))}.json"
        scores = None
        with suppress(InputError):
            scores = read_json(saved) if self.name and not self.fresh else None
        if scores is None:
            pictures = cut(recording, rate, (crop for one in entries for it in one.question.things() for crop in it[1]))
            show = cache(lambda crops: Thing(tuple(pictures[crop] for crop in crops)))
            indexed = lambda now: self.progress(f"{name}, indexing", now.done_s, now.total_s)  # noqa: E731
            answer, scores = self.method(Video(files, fps, recording.duration_s, folder, self.large, indexed)), []
            for entry in entries:
                self.progress(f"{name}, questions", len(scores), len(entries))
                scores.append(_checked(answer(entry.question.showing(lambda one: show(one.crops))), entry))
            if self.name:
                replace_file(saved, json.dumps(scores).encode())
        yield from zip(entries, scores, strict=True)


def _checked(scores: Any, entry: Entry) -> list[float]:
    with suppress(TypeError, ValueError):
        if len(numbers := [float(one) for one in scores]) == OPTIONS and not any(map(math.isnan, numbers)):
            return numbers
    raise SettingError(f"the method must give {OPTIONS} numbers, but gave {scores!r:.80} for {entry.id}")


def _reach_s(entry: Entry, rate: float) -> float:
    """The latest moment that it names."""
    question = entry.question
    crops_s = ((crop.frame - 1) / rate for thing in question.things() for crop in thing.crops)
    return max([*crops_s, *(end_s for option in question.times for _, end_s in option)])


def _choice(scores: Sequence[float], entry: Entry, seed: int) -> int:
    """A tie falls the same way whatever else is asked."""
    best = [index for index, score in enumerate(scores) if math.isclose(score, max(scores), abs_tol=1e-12)]
    return random.Random(digest((seed, entry.id))).choice(best)
