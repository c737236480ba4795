"""The paper's SF-QA: average the video, the subject and the question in one space, and take the nearest option."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from PIL.Image import Image

from firsthand.api import Memory
from firsthand.evaluation.amb.answering.embeddings import Vectors
from firsthand.evaluation.amb.answering.interface import Answerer, Thing, Video
from firsthand.evaluation.amb.questions.question import Question
from firsthand.perception.thumbnails import opened
from firsthand.query.pictures import views_of
from firsthand.query.search.matching import word_encoder
from firsthand.store.kinds import OBJECTS
from firsthand.store.reader import reading


def sf_qa(video: Video, with_objects: bool = False) -> Answerer:
    """The paper does not say how times are embedded. Here they are the mean of what is seen during them."""
    vectors = Vectors(word_encoder(), video.folder)
    times_s, seen = _each_second(video, vectors)
    if with_objects and (held := list(_held_objects(video.memory()))):
        times_s = np.append(times_s, [time_s for time_s, _ in held])
        seen = np.concatenate([seen, vectors.embed(picture for _, picture in held)])
    whole, wording = _mean(seen), cache(lambda text: word_encoder().embed_texts([text])[0])

    def answer(question: Question[Thing]) -> Sequence[float]:
        subject = [_mean(vectors.of(question.subject))] if question.subject else []
        query = _mean([whole, wording(question.text), *subject])
        options = [np.array([_mean(vectors.of(thing)) for thing in option]) for option in question.options]
        for option in question.times:
            options.append(seen[np.any([(start <= times_s) & (times_s < end + 1) for start, end in option], axis=0)])
        return [float(_mean(option) @ query) if len(option) else -1.0 for option in options]

    return answer


def _each_second(video: Video, vectors: Vectors) -> tuple[np.ndarray, np.ndarray]:
    """The times and the vectors of one frame a second."""
    times_s = []

    def pictures() -> Iterator[Image]:
        for frame in video.frames(1):
            times_s.append(frame.time_s)
            yield frame.picture

    seen = vectors.embed(pictures())
    return np.array(times_s), seen


def _held_objects(memory: Memory) -> Iterator[tuple[float, Image]]:
    with reading(memory.path) as reader:
        views = {view for one in reader.interactions() for view in views_of(reader, OBJECTS, one.id)}
    return ((view.time_s, opened(view)) for view in sorted(views, key=lambda view: (view.time_s, view.box)))


def _mean(vectors: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    mean = np.mean(vectors, axis=0)
    return mean / np.linalg.norm(mean)
