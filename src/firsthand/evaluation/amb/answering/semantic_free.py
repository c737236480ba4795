"""The paper's SF-QA: average the video, the subject and the question in one space, and take the nearest option."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from PIL.Image import Image

from firsthand.api import Memory
from firsthand.evaluation.amb.answering.embeddings import EmbeddingCache
from firsthand.evaluation.amb.answering.interface import Answerer, BenchmarkVideo, Thing
from firsthand.evaluation.amb.questions.question import AmbQuestion
from firsthand.perception.thumbnails import opened
from firsthand.query.pictures import views_of
from firsthand.query.search.naming import word_encoder
from firsthand.store.kinds import OBJECTS
from firsthand.store.reader import reading


def sf_qa(video: BenchmarkVideo, with_objects: bool = False) -> Answerer:
    """Return the SF-QA answerer. `with_objects` adds the crops of held objects to the video's frames.

    The paper does not say how times are embedded. Here they are the mean of what is seen during them.
    """
    embeddings = EmbeddingCache(word_encoder(), video.folder)
    times_s, seen_vectors = _embed_each_second(video, embeddings)
    held = _held_objects(video.memory()) if with_objects else []
    if held:
        times_s = np.append(times_s, [time_s for time_s, _ in held])
        seen_vectors = np.concatenate([seen_vectors, embeddings.embed(picture for _, picture in held)])
    video_vector = _unit_mean(seen_vectors)

    @cache
    def embed_text(text: str) -> np.ndarray:
        return word_encoder().embed_texts([text])[0]

    def embed_thing(thing: Thing) -> np.ndarray:
        return _unit_mean(embeddings.of(thing))

    def answer(question: AmbQuestion[Thing]) -> Sequence[float]:
        query_parts = [video_vector, embed_text(question.text)]
        if question.subject:
            query_parts.append(embed_thing(question.subject))
        query = _unit_mean(query_parts)
        option_vectors = [np.array(list(map(embed_thing, option))) for option in question.options]
        for option in question.times:
            is_during = np.any([(start_s <= times_s) & (times_s < end_s + 1) for start_s, end_s in option], axis=0)
            option_vectors.append(seen_vectors[is_during])
        return [float(_unit_mean(vectors) @ query) if len(vectors) else -1.0 for vectors in option_vectors]

    return answer


def _embed_each_second(video: BenchmarkVideo, embeddings: EmbeddingCache) -> tuple[np.ndarray, np.ndarray]:
    """Return the times [frames] and the vectors [frames, size] of one frame a second."""
    times_s = []

    def pictures() -> Iterator[Image]:
        for frame in video.frames(1):
            times_s.append(frame.time_s)
            yield frame.picture

    vectors = embeddings.embed(pictures())
    return np.array(times_s), vectors


def _held_objects(memory: Memory) -> list[tuple[float, Image]]:
    """Return the time and the picture of each stored crop of a held object, in order."""
    with reading(memory.path) as reader:
        views = {view for hold in reader.interactions() for view in views_of(reader, OBJECTS, hold.id)}
    return [(view.time_s, opened(view)) for view in sorted(views, key=lambda view: (view.time_s, view.box))]


def _unit_mean(vectors: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    mean = np.mean(vectors, axis=0)
    return mean / np.linalg.norm(mean)
