"""The paper's S-QA and LLoVi: put the video and the crops into words, and ask a language model."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from typing import Protocol

from PIL.Image import Image

from firsthand.evaluation.amb.answering.embeddings import EmbeddingCache
from firsthand.evaluation.amb.answering.interface import Answerer, BenchmarkVideo, Thing
from firsthand.evaluation.amb.questions.question import TEMPLATES, AmbQuestion, minutes_and_seconds
from firsthand.query.search.naming import word_encoder
from firsthand.query.search.vocabulary import vocabulary
from firsthand.store.kinds import OBJECTS, PLACES, Kind

LETTERS = "ABCDE"
LONGEST_NOTES = 10_000  # characters, about the paper's 4,096 tokens

# Gives words for pictures of one object, of one place or, with no kind, for a frame of the video.
Captioner = Callable[[Sequence[Image], Kind | None], str]


class LanguageModel(Protocol):
    """What the baselines ask of a language model.

    `context` comes before `prompt`. It is often that of the last call, so a model may keep its work on it.
    """

    def write(self, context: str, prompt: str) -> str:
        """Return the model's reply."""

    def choose(self, context: str, prompt: str, choices: Sequence[str]) -> Sequence[float]:
        """Return a score for each choice as the reply."""


def s_qa(
    video: BenchmarkVideo,
    captioner: Captioner | None = None,
    model: LanguageModel | None = None,
    summarise: bool = False,
) -> Answerer:
    """S-QA: the model reads a caption for each second of the video, and the question with its crops as words."""
    caption = captioner or phrase_captioner(video)
    language_model = model or _small_language_model()
    notes = _notes([(frame.time_s, caption([frame.picture], None)) for frame in video.frames(1)])

    @cache
    def describe(thing: Thing, kind: Kind | None) -> str:
        return caption(thing.pictures, kind)

    @cache
    def summary_for(text: str) -> str:
        request = f"Summarise these notes briefly, so that the summary helps to answer: {text}"
        return f"A summary of a video that I recorded: {language_model.write(notes, request)}\n"

    def answer(question: AmbQuestion[Thing]) -> Sequence[float]:
        template = TEMPLATES[question.template]
        text = question.text
        if question.subject:
            subject = f"the {describe(question.subject, template.subject)}"
            text = text.replace("[VQ]", subject).replace("[LQ]", subject)
        options = [[describe(thing, template.answer) for thing in option] for option in question.options]
        options += [[_time_range(*times) for times in option] for option in question.times]
        lines = [f"{letter}. {', '.join(option)}\n" for letter, option in zip(LETTERS, options, strict=True)]
        prompt = f"{text}\n{''.join(lines)}Answer with the letter of the right option."
        return language_model.choose(summary_for(text) if summarise else notes, prompt, LETTERS)

    return answer


def llovi(video: BenchmarkVideo, captioner: Captioner | None = None, model: LanguageModel | None = None) -> Answerer:
    """LLoVi: the model first summarises the captions with the question in mind, and then answers from the summary."""
    return s_qa(video, captioner, model, summarise=True)


def phrase_captioner(video: BenchmarkVideo) -> Captioner:
    """Return a stand-in for LaViLa and BLIP-2, which gives the everyday name that SigLIP finds nearest."""
    embeddings = EmbeddingCache(word_encoder(), video.folder)

    def caption(pictures: Sequence[Image], kind: Kind | None) -> str:
        mean_vector = embeddings.embed(pictures).mean(0)
        nearest_names = []
        for wanted_kind in [kind] if kind else [OBJECTS, PLACES]:
            names, name_vectors = vocabulary(wanted_kind)
            nearest_names.append(names[(name_vectors @ mean_vector).argmax()])
        return " at the ".join(nearest_names)

    return caption


def _notes(captions: list[tuple[float, str]]) -> str:
    """Return timed captions as text. A caption that stays the same is one line, and lines are thinned to fit."""
    lines = []
    for caption, repeats in groupby(captions, key=lambda timed_caption: timed_caption[1]):
        times_s = [time_s for time_s, _ in repeats]
        lines.append(f"{_time_range(times_s[0], times_s[-1])} {caption}\n")
    stride = 1 + sum(map(len, lines)) // LONGEST_NOTES
    return f"Notes on what I handled in a video that I recorded:\n{''.join(lines[::stride])}\n"


def _time_range(start_s: float, end_s: float) -> str:
    return f"{minutes_and_seconds(start_s)}-{minutes_and_seconds(end_s)}"


@cache
def _small_language_model() -> LanguageModel:
    from firsthand.evaluation.amb.answering.language_model import SmallLanguageModel

    return SmallLanguageModel()
