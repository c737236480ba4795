"""Putting one video's questions to a method that watches it, and keeping the answers for a later run."""

import json
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from firsthand.base.errors import InputError, SettingError
from firsthand.base.outputs import make_folder, save_cache
from firsthand.base.progress import Progress
from firsthand.base.records import Recording
from firsthand.evaluation.amb.answering.interface import BenchmarkVideo, Method, Thing
from firsthand.evaluation.amb.cache_keys import answering_state, digest, memory_name
from firsthand.evaluation.amb.json_files import read_json
from firsthand.evaluation.amb.questions.question import OPTIONS, Crop, QuestionRecord, Unscored
from firsthand.evaluation.amb.running.video_finder import VideoFinder
from firsthand.evaluation.amb.videos import cut_crops, recording_of
from firsthand.exporters.text import file_stem

BenchmarkProgress = Callable[[str, float, float], None]  # takes a label, how much is done, and the total
OptionScores = dict[QuestionRecord, Sequence[float]]
OVERRUN_S = 2.0
MISFIT_SHARE = 0.1  # with more of its questions past the end, the video is another one or is counted at another rate


@dataclass(frozen=True)
class VideoRunner:
    """Runs a method on one video at a time. Each video has a folder under `work`."""

    method: Method
    method_name: str | None  # without one, the answers are not kept
    videos: VideoFinder
    work: Path
    large: bool
    fresh: bool  # answer again what an earlier run answered
    progress: BenchmarkProgress

    def answer(self, video_name: str, records: list[QuestionRecord]) -> tuple[OptionScores, list[Unscored]]:
        """Return the method's scores for each question, and the questions that reach past the video's end."""
        listing = self.videos.find(video_name)
        rate = listing.frame_rate
        recording = recording_of(listing.files, listing.fps)
        records, unscored = _leave_out_past_the_end(records, recording, rate)
        records.sort(key=lambda record: digest(record.id))  # in the files' order, a question's place tells its time

        footage_key = digest([(part.fingerprint, listing.fps) for part in recording.parts])
        folder = self.work / f"{file_stem(video_name)}-{footage_key}"
        make_folder(folder)

        def show_indexing(progress: Progress) -> None:
            self.progress(f"{video_name}, indexing", progress.done_s, progress.total_s)

        scores = None
        if self.method_name and not self.fresh:
            scores = _read_scores(self._answers_file(folder, rate, records), records)
        if scores is None:
            video = BenchmarkVideo(listing.files, listing.fps, recording.duration_s, folder, self.large, show_indexing)
            scores = self._ask(video, recording, rate, records) if records else []
            if self.method_name:
                # The file is named anew, since the method may have made the memory.
                _save_scores(self._answers_file(folder, rate, records), scores, records)
        return dict(zip(records, scores, strict=True)), unscored

    def _answers_file(self, folder: Path, rate: float, records: list[QuestionRecord]) -> Path:
        state = answering_state(folder / memory_name(self.large))
        return folder / f"answers-{digest((self.method_name, self.large, state, rate, records))}.json"

    def _ask(
        self, video: BenchmarkVideo, recording: Recording, rate: float, records: list[QuestionRecord]
    ) -> list[list[float]]:
        """Show the method each question, with pictures in place of names and frame numbers."""
        pictures = cut_crops(recording, rate, (crop for record in records for crop in record.crops()))

        @cache
        def thing_of(crops: tuple[Crop, ...]) -> Thing:
            return Thing(tuple(pictures[crop] for crop in crops))

        answerer = self.method(video)
        scores = []
        for done, record in enumerate(records):
            self.progress(f"{record.video}, questions", done, len(records))
            question = record.question.map_things(lambda named: thing_of(named.crops))
            scores.append(_checked_scores(answerer(question), record))
        return scores


def _leave_out_past_the_end(
    records: list[QuestionRecord], recording: Recording, rate: float
) -> tuple[list[QuestionRecord], list[Unscored]]:
    """Part the questions that fit the video from those that do not. Raise InputError if too many do not."""
    fitting = []
    unscored = []
    where = f"past the end of {recording.name}, which lasts {recording.duration_s:.0f} s at {rate:.5g} fps"
    for record in records:
        if record.last_time_s(rate) > recording.duration_s + OVERRUN_S:
            unscored.append(Unscored(record.id, f"it reaches {where}", 1))
        else:
            fitting.append(record)
    if len(unscored) > max(1, MISFIT_SHARE * len(records)):
        raise InputError(f"{len(unscored)} of its questions reach {where}; give its frame folder, at the right --fps")
    return fitting, unscored


def _read_scores(file: Path, records: list[QuestionRecord]) -> list[list[float]] | None:
    """Return None if the file is missing, or holds anything but answers to these questions."""
    try:
        return [_checked_scores(scores, record) for scores, record in zip(read_json(file), records, strict=True)]
    except (InputError, SettingError, TypeError, ValueError):
        return None


def _save_scores(file: Path, scores: list[list[float]], records: list[QuestionRecord]) -> None:
    """Save the scores, unless the file is there and holds something else."""
    if not file.exists() or _read_scores(file, records) is not None:
        save_cache(file, json.dumps(scores).encode())


def _checked_scores(scores: Any, record: QuestionRecord) -> list[float]:
    with suppress(TypeError, ValueError):
        numbers = [float(score) for score in scores]
        if len(numbers) == OPTIONS and not any(map(math.isnan, numbers)):
            return numbers
    raise SettingError(f"the method must give {OPTIONS} numbers, but gave {scores!r:.80} for {record.id}")
