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
from firsthand.evaluation.amb.answering.interface import Method, Thing, Video
from firsthand.evaluation.amb.cache_keys import answering_state, memory_name
from firsthand.evaluation.amb.questions.files import read_json
from firsthand.evaluation.amb.questions.question import OPTIONS, Entry, Problem
from firsthand.evaluation.amb.videos import Shelf, cut, digest, recording_of
from firsthand.exporters.text import file_stem

Advance = Callable[[str, float, float], None]
Answered = tuple[dict[Entry, Sequence[float]], list[Problem]]
OVERRUN_S = 2.0
MISFIT_SHARE = 0.1  # with more of its questions past the end, the video is another one or is counted at another rate


@dataclass(frozen=True)
class Sitting:
    method: Method
    name: str | None  # without one, the answers are not kept
    shelf: Shelf
    work: Path
    large: bool
    fresh: bool
    progress: Advance

    def answers(self, name: str, entries: list[Entry]) -> Answered:
        files, rate, fps, _ = self.shelf.find(name)
        recording = recording_of(files, fps)
        late = {one: None for one in entries if one.reach_s(rate) > recording.duration_s + OVERRUN_S}
        past = f"past the end of {recording.name}, which lasts {recording.duration_s:.0f} s at {rate:.5g} fps"
        if len(late) > max(1, MISFIT_SHARE * len(entries)):
            raise InputError(f"{len(late)} of its questions reach {past}; give its frame folder, at the right --fps")
        # In the files' order, a question's place would tell its time.
        entries = sorted((one for one in entries if one not in late), key=lambda one: digest(one.id))
        folder = self.work / f"{file_stem(name)}-{digest([(one.fingerprint, fps) for one in recording.parts])}"
        make_folder(folder)

        def indexed(now: Progress) -> None:
            self.progress(f"{name}, indexing", now.done_s, now.total_s)

        def answers_file() -> Path:
            state = answering_state(folder / memory_name(self.large))
            return folder / f"answers-{digest((self.name, self.large, state, rate, entries))}.json"

        scores = _saved_scores(answers_file(), entries) if self.name and not self.fresh else None
        if scores is None:
            video = Video(files, fps, recording.duration_s, folder, self.large, indexed)
            scores = self._asked(video, recording, rate, entries) if entries else []
            if self.name:
                _keep_scores(answers_file(), scores, entries)  # named anew, since the method may have made the memory
        return dict(zip(entries, scores, strict=True)), [Problem(one.id, f"it reaches {past}", 1) for one in late]

    def _asked(self, video: Video, recording: Recording, rate: float, entries: list[Entry]) -> list[list[float]]:
        pictures = cut(recording, rate, (crop for one in entries for crop in one.crops()))
        thing_of = cache(lambda crops: Thing(tuple(pictures[crop] for crop in crops)))
        answer, scores = self.method(video), list[list[float]]()
        for entry in entries:
            self.progress(f"{entry.video}, questions", len(scores), len(entries))
            scores.append(_checked(answer(entry.question.showing(lambda one: thing_of(one.crops))), entry))
        return scores


def _saved_scores(file: Path, entries: list[Entry]) -> list[list[float]] | None:
    """Return None if the file is missing, or holds anything but answers to these questions."""
    try:
        return [_checked(scores, entry) for scores, entry in zip(read_json(file), entries, strict=True)]
    except (InputError, SettingError, TypeError, ValueError):
        return None


def _keep_scores(file: Path, scores: list[list[float]], entries: list[Entry]) -> None:
    if not file.exists() or _saved_scores(file, entries) is not None:
        save_cache(file, json.dumps(scores).encode())


def _checked(scores: Any, entry: Entry) -> list[float]:
    with suppress(TypeError, ValueError):
        if len(numbers := [float(one) for one in scores]) == OPTIONS and not any(map(math.isnan, numbers)):
            return numbers
    raise SettingError(f"the method must give {OPTIONS} numbers, but gave {scores!r:.80} for {entry.id}")
