"""From true timelines to a benchmark in AMB's format."""

import random
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from firsthand.api import PathLike
from firsthand.base.errors import InputError
from firsthand.base.outputs import check_output, save_files
from firsthand.base.spans import grouped
from firsthand.evaluation.amb.generating.crops import choose_crops
from firsthand.evaluation.amb.generating.distractors import Option, rounds
from firsthand.evaluation.amb.generating.sequences import sequences
from firsthand.evaluation.amb.generating.stems import Facts
from firsthand.evaluation.amb.ground_truth import EITHER, Truth, recall_of
from firsthand.evaluation.amb.questions.files import as_columns
from firsthand.evaluation.amb.questions.manifest import MANIFEST, Listing, manifest_text
from firsthand.evaluation.amb.questions.question import OPTIONS, TEMPLATES, Entry, Named, Question
from firsthand.evaluation.amb.videos import digest, frame_rate
from firsthand.store.kinds import OBJECTS


def check_folder(folder: Path, *, overwrite: bool = False, inputs: Collection[Path] = ()) -> None:
    """Raise OutputError if a benchmark may not be written there."""
    for name in [*(f"{template}.json" for template in TEMPLATES), MANIFEST]:
        check_output(folder / name, overwrite=overwrite, inputs=inputs)


def make_amb(
    truths: Sequence[Truth], folder: PathLike, seed: int = 0, *, overwrite: bool = False, inputs: Collection[Path] = ()
) -> dict[str, int]:
    """Write Q1.json to Q8.json and videos.json, and return the number of questions in each file."""
    folder = Path(folder)
    files = {template: folder / f"{template}.json" for template in TEMPLATES}
    check_folder(folder, overwrite=overwrite, inputs=inputs)
    listings, asked = {}, []
    for truth in truths:
        parts, rate = truth.recording.parts, frame_rate(truth.recording)
        listings[truth.name] = Listing([Path(one.path) for one in parts], rate, parts[0].fps, tuple(truth.spans))
        asked += [(truth.name, *one) for one in questions_about(truth, rate, seed)]
    if not asked:
        raise InputError(f"no question can be made: a video needs {OPTIONS} objects with boxes, or {OPTIONS} places")
    random.Random(seed).shuffle(asked)  # or an id would tell the round, and roughly the time
    by_template = grouped(asked, lambda one: one[1].template)
    texts = {folder / MANIFEST: manifest_text(listings)}
    for template, file in files.items():
        texts[file] = as_columns(Entry(f"{template}_{n:06d}", *one) for n, one in enumerate(by_template[template]))
    writers = {file: partial(Path.write_text, data=text, encoding="utf-8") for file, text in texts.items()}
    save_files(writers, overwrite=overwrite, inputs=inputs, make_folders=True)
    return {template: len(by_template[template]) for template in TEMPLATES}


def questions_about(truth: Truth, rate: float, seed: int) -> Iterator[tuple[Question[Named], int]]:
    """Each with the index of its right answer. Frames are counted at `rate`."""
    rng, (recall, ids) = random.Random(digest((seed, truth.name))), recall_of(truth.spans)
    shown = {
        kind: {ids[kind][label]: one for label, one in named.items() if label in ids[kind]}
        for kind, named in choose_crops(truth, rate).items()
    }

    def posed(template: str, text: str, id: int, options: Sequence[Option], right: Option) -> tuple[Question, int]:
        _, about, answer, _ = TEMPLATES[template]
        subject = shown[about][id] if about else None
        things = tuple(tuple(shown[answer][one] for one in option) for option in options) if answer else ()
        return Question(template, text, subject, things, () if answer else tuple(options)), options.index(right)

    for orders in sequences(recall, shown[OBJECTS], rng):
        yield posed("Q1", TEMPLATES["Q1"].wording, 0, rng.sample(orders, OPTIONS), orders[0])
    facts = Facts(recall, shown, [(one.start_s, one.end_s) for one in truth.spans if one.track == EITHER], rng)
    for template in list(TEMPLATES)[1:]:
        for group in rounds(facts.of(template), rng):
            options = rng.sample([fact.answer for fact in group], OPTIONS)
            yield from (posed(template, fact.text, fact.subject, options, fact.answer) for fact in group)
