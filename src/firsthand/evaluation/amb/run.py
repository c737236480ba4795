"""Running a method over a benchmark, video by video."""

import math
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from firsthand.api import PathLike
from firsthand.base.errors import InputError, MemoryFileError, SettingError
from firsthand.base.spans import grouped
from firsthand.evaluation.amb.answering.blind import blind
from firsthand.evaluation.amb.answering.interface import Method
from firsthand.evaluation.amb.answering.oracle import oracle, spans_in_answers
from firsthand.evaluation.amb.cache_keys import digest
from firsthand.evaluation.amb.methods import METHODS, WITHOUT_VIDEO, method_named
from firsthand.evaluation.amb.questions.files import read_questions
from firsthand.evaluation.amb.questions.manifest import VideoListing, read_manifest
from firsthand.evaluation.amb.questions.question import NO_ANSWER, QuestionRecord, Unscored
from firsthand.evaluation.amb.running.accuracy import GradedAnswer, accuracy_report
from firsthand.evaluation.amb.running.video_finder import VideoFinder
from firsthand.evaluation.amb.running.video_runner import BenchmarkProgress, OptionScores, VideoRunner
from firsthand.evaluation.amb.videos import epic_frame_rate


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
    progress: BenchmarkProgress = lambda *_: None,
) -> dict[str, Any]:
    """Score a method on the question files in `folder`. The report is that of `evaluate amb --json`.

    `work` keeps each video's memory and vectors, and the answers of firsthand's own methods. Those are used again
    while the code, the weights and the memory are the same, unless `fresh`. `progress` gets (label, done, total).
    """
    video_method = _video_method(method)
    if fps is not None and not 0 < fps < math.inf:
        raise SettingError(f"fps must be above 0, not {fps}")
    root = None if videos is None else Path(videos)
    records, unscored = read_questions(Path(folder))
    listings = read_manifest(Path(folder), root)

    runner = None
    if video_method:
        if not listings and not (root and root.is_dir()):
            raise SettingError("this method watches the videos; name the folder that holds them with --videos")
        # What the caller's own method depends on cannot be known, so its answers are not kept.
        name = method if isinstance(method, str) and method in METHODS else None
        runner = VideoRunner(video_method, name, VideoFinder(listings, root, fps), Path(work), large, fresh, progress)

    graded: list[GradedAnswer] = []
    by_video = grouped(records, lambda record: record.video)
    for done, (video, video_records) in enumerate(by_video.items()):
        progress("videos", done, len(by_video))
        listing = listings.get(video)
        try:
            if runner:
                scores, left_out = runner.answer(video, video_records)
                unscored += left_out
            else:
                scores = _answer_without_video(str(method), video_records, listing)
        except (InputError, MemoryFileError) as error:
            unscored.append(Unscored(video, str(error), len(video_records)))
            continue
        graded += _grade(scores, listing.frame_rate if listing else epic_frame_rate(video), seed)
    return accuracy_report(graded, unscored)


def _video_method(method: str | Method) -> Method | None:
    """Return the method as a function, or None for one that needs no video."""
    if not isinstance(method, str):
        return method
    return None if method in WITHOUT_VIDEO else method_named(method)


def _answer_without_video(method: str, records: list[QuestionRecord], listing: VideoListing | None) -> OptionScores:
    if method == "random":
        return dict.fromkeys(records, NO_ANSWER)
    if method == "blind":
        return {record: blind(record.question) for record in records}
    answerer = oracle(listing.spans if listing else spans_in_answers(records))
    return {record: answerer(record.question) for record in records}


def _grade(scores: OptionScores, frame_rate: float, seed: int) -> Iterator[GradedAnswer]:
    """Grade the answers about one video, and the blind guess beside each."""
    # The length is taken from the questions, so that methods with and without the video put it in the same group.
    video_length_s = max((record.last_time_s(frame_rate) for record in scores), default=0)
    for record, option_scores in scores.items():
        is_right = _choose_option(option_scores, record, seed) == record.correct
        is_blind_right = _choose_option(blind(record.question), record, seed) == record.correct
        yield GradedAnswer(record.question.template, record.video, video_length_s, is_right, is_blind_right)


def _choose_option(scores: Sequence[float], record: QuestionRecord, seed: int) -> int:
    """Return the index of the best option.

    A tie between the same options falls the same way, so guessing gets just one right in a generated round.
    """
    best = [index for index, score in enumerate(scores) if math.isclose(score, max(scores), abs_tol=1e-12)]
    return random.Random(digest((seed, record.question.options, record.question.times))).choice(best)
