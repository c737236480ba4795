"""The paper's S-QA and LLoVi: put the video and the crops into words, and ask a language model."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from typing import Protocol

from PIL.Image import Image

from firsthand.evaluation.amb.answering.embeddings import Vectors
from firsthand.evaluation.amb.answering.interface import Answerer, Thing, Video
from firsthand.evaluation.amb.questions.question import TEMPLATES, Question, minutes
from firsthand.query.search.matching import word_encoder
from firsthand.query.search.vocabulary import vocabulary
from firsthand.store.kinds import OBJECTS, PLACES, Kind

LETTERS = "ABCDE"
LONGEST_STORY = 10_000  # characters, about the paper's 4,096 tokens

# Words for pictures of one object, of one place or, with no kind, for a frame of the video.
Captioner = Callable[[Sequence[Image], Kind | None], str]


class LanguageModel(Protocol):
    """`context` comes before `prompt`, and is often that of the last call, so its work can be kept."""

    def write(self, context: str, prompt: str) -> str: ...

    def choose(self, context: str, prompt: str, choices: Sequence[str]) -> Sequence[float]:
        """A score for each choice as the reply."""


def s_qa(
    video: Video, captioner: Captioner | None = None, model: LanguageModel | None = None, summarise: bool = False
) -> Answerer:
    caption, language = captioner or phrase_captioner(video), model or _small_model()
    story = _story([(frame.time_s, caption([frame.picture], None)) for frame in video.frames(1)])
    words_for = cache(lambda thing, kind: caption(thing.pictures, kind))

    @cache
    def summary(asked: str) -> str:
        request = f"Summarise these notes briefly, so that the summary helps to answer: {asked}"
        return f"A summary of a video that I recorded: {language.write(story, request)}\n"

    def answer(question: Question[Thing]) -> Sequence[float]:
        template, asked = TEMPLATES[question.template], question.text
        for mark in ("[VQ]", "[LQ]") if question.subject else ():
            asked = asked.replace(mark, f"the {words_for(question.subject, template.subject)}")
        options = [", ".join(words_for(one, template.answer) for one in option) for option in question.options]
        options += [", ".join("-".join(map(minutes, one)) for one in option) for option in question.times]
        listed = "".join(f"{letter}. {option}\n" for letter, option in zip(LETTERS, options, strict=True))
        prompt = f"{asked}\n{listed}Answer with the letter of the right option."
        return language.choose(summary(asked) if summarise else story, prompt, LETTERS)

    return answer


def llovi(video: Video, captioner: Captioner | None = None, model: LanguageModel | None = None) -> Answerer:
    """Two rounds: a summary with the question in mind, and then the answer from that summary."""
    return s_qa(video, captioner, model, summarise=True)


def phrase_captioner(video: Video) -> Captioner:
    """Stands in for LaViLa and BLIP-2: the everyday name that SigLIP finds nearest."""
    vectors = Vectors(word_encoder(), video.folder)

    def caption(pictures: Sequence[Image], kind: Kind | None) -> str:
        look = vectors.embed(pictures).mean(0)
        lists = (vocabulary(word_encoder(), one) for one in ([kind] if kind else [OBJECTS, PLACES]))
        return " at the ".join(names[(known @ look).argmax()] for names, known in lists)

    return caption


def _story(captions: list[tuple[float, str]]) -> str:
    """A caption that stays the same is one line. Lines are thinned evenly until they fit."""
    runs = [(caption, [time_s for time_s, _ in run]) for caption, run in groupby(captions, key=lambda one: one[1])]
    lines = [f"{minutes(times_s[0])}-{minutes(times_s[-1])} {caption}\n" for caption, times_s in runs]
    kept = lines[:: 1 + sum(map(len, lines)) // LONGEST_STORY]
    return f"Notes on what I handled in a video that I recorded:\n{''.join(kept)}\n"


@cache
def _small_model() -> LanguageModel:
    from firsthand.evaluation.amb.answering.language_model import SmallModel

    return SmallModel()
