"""Running a method over a benchmark, video by video."""

import math
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from firsthand.api import PathLike
from firsthand.base.errors import InputError, MemoryFileError, SettingError
from firsthand.base.spans import grouped
from firsthand.evaluation.amb.answering.blind import blind
from firsthand.evaluation.amb.answering.interface import Method
from firsthand.evaluation.amb.answering.nearest_match import NO_ANSWER
from firsthand.evaluation.amb.answering.oracle import oracle, spans_in_answers
from firsthand.evaluation.amb.methods import METHODS, WITHOUT_VIDEO, method_named
from firsthand.evaluation.amb.questions.files import read_questions
from firsthand.evaluation.amb.questions.manifest import Listing, read_manifest
from firsthand.evaluation.amb.questions.question import Entry, Problem
from firsthand.evaluation.amb.running.accuracy import Mark, report
from firsthand.evaluation.amb.running.video_runner import Advance, Answered, Sitting
from firsthand.evaluation.amb.videos import Shelf, digest, epic_frame_rate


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

    `work` keeps each video's memory and vectors, and the answers of firsthand's own methods. Those are used again
    while the code, the weights and the memory are the same, unless `fresh`. `progress` gets (label, done, total).
    """
    watch = None if method in WITHOUT_VIDEO else method_named(method) if isinstance(method, str) else method
    if fps is not None and not 0 < fps < math.inf:
        raise SettingError(f"fps must be above 0, not {fps}")
    root = None if videos is None else Path(videos)
    (entries, problems), listed = read_questions(Path(folder)), read_manifest(Path(folder), root)
    if watch and not listed and not (root and root.is_dir()):
        raise SettingError("this method watches the videos; name the folder that holds them with --videos")
    # What the caller's own method depends on cannot be known, so its answers are not kept.
    name = method if isinstance(method, str) and method in METHODS else None
    sitting = watch and Sitting(watch, name, Shelf(listed, root, fps), Path(work), large, fresh, progress)
    marks, by_video = [], grouped(entries, lambda one: one.video)
    for done, (video, own) in enumerate(by_video.items()):
        progress("videos", done, len(by_video))
        listing = listed.get(video)
        try:
            answers, skipped = sitting.answers(video, own) if sitting else _without_video(str(method), own, listing)
        except (InputError, MemoryFileError) as error:
            answers, skipped = {}, [Problem(video, str(error), len(own))]
        problems += skipped
        # By the questions, so that methods with and without the video put it in the same group.
        rate = listing.frame_rate if listing else epic_frame_rate(video)
        length_s = max((one.reach_s(rate) for one in answers), default=0)
        for entry, scores in answers.items():
            right, guessed = (_choice(one, entry, seed) == entry.correct for one in (scores, blind(entry.question)))
            marks.append(Mark(entry.question.template, video, length_s, right, guessed))
    return report(marks, problems)


def _without_video(method: str, entries: list[Entry], listing: Listing | None) -> Answered:
    if method == "random":
        return dict.fromkeys(entries, NO_ANSWER), []
    answer = blind if method == "blind" else oracle(listing.spans if listing else spans_in_answers(entries))
    return {one: answer(one.question) for one in entries}, []


def _choice(scores: Sequence[float], entry: Entry, seed: int) -> int:
    """A tie between the same options falls the same way, so guessing gets just one right in a generated round."""
    best = [index for index, score in enumerate(scores) if math.isclose(score, max(scores), abs_tol=1e-12)]
    return random.Random(digest((seed, entry.question.options, entry.question.times))).choice(best)
