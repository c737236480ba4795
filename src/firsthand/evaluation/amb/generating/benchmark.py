"""From true timelines to a benchmark in AMB's format."""

import random
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from firsthand.api import PathLike
from firsthand.base.errors import InputError
from firsthand.base.outputs import check_output, save_files
from firsthand.evaluation.amb.cache_keys import digest
from firsthand.evaluation.amb.generating.crops import choose_crops
from firsthand.evaluation.amb.generating.distractors import group_into_rounds
from firsthand.evaluation.amb.generating.sequences import sequence_options
from firsthand.evaluation.amb.generating.stems import AnswerOption, StemMaker
from firsthand.evaluation.amb.ground_truth import EITHER, GroundTruth, perfect_lookup
from firsthand.evaluation.amb.questions.files import as_columns
from firsthand.evaluation.amb.questions.manifest import MANIFEST, VideoListing, manifest_text
from firsthand.evaluation.amb.questions.question import OPTIONS, TEMPLATES, AmbQuestion, Named, QuestionRecord
from firsthand.evaluation.amb.videos import frame_rate
from firsthand.store.kinds import OBJECTS, Kind


def check_folder(folder: Path, *, overwrite: bool = False, inputs: Collection[Path] = ()) -> None:
    """Raise OutputError if a benchmark may not be written there."""
    question_files = [f"{template}.json" for template in TEMPLATES]
    for name in [*question_files, MANIFEST]:
        check_output(folder / name, overwrite=overwrite, inputs=inputs)


def make_amb(
    truths: Sequence[GroundTruth],
    folder: PathLike,
    seed: int = 0,
    *,
    overwrite: bool = False,
    inputs: Collection[Path] = (),
) -> dict[str, int]:
    """Write Q1.json to Q8.json and videos.json, and return the number of questions in each file."""
    folder = Path(folder)
    check_folder(folder, overwrite=overwrite, inputs=inputs)
    listings = {}
    questions = []
    for truth in truths:
        parts = truth.recording.parts
        rate = frame_rate(truth.recording)
        listings[truth.name] = VideoListing([Path(part.path) for part in parts], rate, parts[0].fps, tuple(truth.spans))
        questions += [(truth.name, question, correct) for question, correct in questions_about(truth, rate, seed)]
    if not questions:
        raise InputError(f"no question can be made: a video needs {OPTIONS} objects with boxes, or {OPTIONS} places")

    random.Random(seed).shuffle(questions)  # or an id would tell the round, and roughly the time
    by_template: dict[str, list[QuestionRecord]] = {template: [] for template in TEMPLATES}
    for video, question, correct in questions:
        records = by_template[question.template]
        records.append(QuestionRecord(f"{question.template}_{len(records):06d}", video, question, correct))

    texts = {folder / MANIFEST: manifest_text(listings)}
    for template, records in by_template.items():
        texts[folder / f"{template}.json"] = as_columns(records)
    writers = {file: partial(Path.write_text, data=text, encoding="utf-8") for file, text in texts.items()}
    save_files(writers, overwrite=overwrite, inputs=inputs, make_folders=True)
    return {template: len(records) for template, records in by_template.items()}


def questions_about(truth: GroundTruth, rate: float, seed: int) -> Iterator[tuple[AmbQuestion[Named], int]]:
    """Yield each question about one video, with the index of its right option. Frames are counted at `rate`."""
    rng = random.Random(digest((seed, truth.name)))
    lookup, ids = perfect_lookup(truth.spans)
    shown = {}
    for kind, by_label in choose_crops(truth, rate).items():
        shown[kind] = {ids[kind][label]: thing for label, thing in by_label.items() if label in ids[kind]}

    for orders in sequence_options(lookup, shown[OBJECTS], rng):
        options = rng.sample(orders, OPTIONS)
        yield _build_question("Q1", TEMPLATES["Q1"].wording, 0, options, shown), options.index(orders[0])

    unknown_hand_spans = [span for span in truth.spans if span.track == EITHER]
    stem_maker = StemMaker(lookup, shown, unknown_hand_spans, rng)
    for template in list(TEMPLATES)[1:]:
        for stems in group_into_rounds(stem_maker.make(template), rng):
            options = rng.sample([stem.answer for stem in stems], OPTIONS)
            for stem in stems:
                yield _build_question(template, stem.text, stem.subject, options, shown), options.index(stem.answer)


def _build_question(
    template: str, text: str, subject_id: int, options: Sequence[AnswerOption], shown: dict[Kind, dict[int, Named]]
) -> AmbQuestion[Named]:
    """Return the question with names and crops in place of ids."""
    subject_kind = TEMPLATES[template].subject
    answer_kind = TEMPLATES[template].answer
    subject = shown[subject_kind][subject_id] if subject_kind else None
    if answer_kind is None:
        return AmbQuestion(template, text, subject, times=tuple(options))
    things = shown[answer_kind]
    return AmbQuestion(template, text, subject, options=tuple(tuple(things[id] for id in option) for option in options))
