"""How often a guessed name is right, and how well words find a thing, on real footage.

    python benchmarks/names.py DATA [--split test|dev|train] [--cache DIR]

Choose the vocabulary and the thresholds on `train` and `dev`. `test` is only for reporting.
"""

import argparse
import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from accuracy import print_table, timelines

import firsthand
from firsthand.base.spans import grouped, overlap_s
from firsthand.evaluation.memory import predicted_spans, true_spans
from firsthand.query.search.matching import Search
from firsthand.query.search.meaning import meant_by
from firsthand.query.search.vocabulary import entries, family_of, plain_words
from firsthand.store.kinds import OBJECTS, PLACES
from firsthand.store.reader import reading

FISHEYE = re.compile("hd-epic|egolife|egoextra")
NO_PART_OF_A_NAME = re.compile(
    r"\b(\d+|[a-z]|slices?|half|pieces?|clip|left|right)$| (by|with|under|right of|left of) .*"
)
VAGUE = ("?", "object", "thing", "item", "part")


def words_of(label):
    """Turn "kitchen:avocado_slices" into "avocado", and "counter_by_hob" into "counter"."""
    return NO_PART_OF_A_NAME.sub("", label.rpartition(":")[2].replace("_", " ")).strip()


def is_right(kind, name, label):
    """A name is right if it ends with the label's noun, or if the vocabulary has both in one family, as cup and mug."""
    guessed = plain_words(name)
    true = plain_words(words_of(label))
    family = family_of(kind, true)
    return guessed[-1:] == true[-1:] or (family is not None and family == family_of(kind, guessed))


def is_nameable(label):
    words = words_of(label).split()
    return bool(words) and words[-1] not in VAGUE


def shared_seconds(memory, truth):
    """Return, for each true span, the seconds that it shares with each id."""
    found_by_lane = grouped(predicted_spans(memory.timeline()), lambda span: (span.recording, span.track))
    shared = []
    for true in truth:
        seconds = Counter()
        for found in found_by_lane[true.recording, true.track]:
            seconds[found.label] += overlap_s(found, true)
        shared.append(+seconds)
    return shared


def name_scores(memory, kind, truth):
    """A labelled span has the guesses of the id that covers most of it. One that the memory missed has none."""
    identities = {thing.id: thing for thing in (memory.objects() if kind is OBJECTS else memory.places())}
    truth = [span for span in truth if is_nameable(span.label)]
    first, among_three, is_shown = [], [], []
    for span, seconds in zip(truth, shared_seconds(memory, truth), strict=True):
        if seconds:
            thing = identities[seconds.most_common(1)[0][0]]
            right = [is_right(kind, guess.name, span.label) for guess in thing.guesses]
            first.append(any(right[:1]))
            among_three.append(any(right[:3]))
            is_shown.append(thing.guessed_label is not None)
    return {
        "labelled": len(truth),
        "found": len(first),
        "right first": np.mean(first),
        "among three": np.mean(among_three),
        "shown": np.mean(is_shown),
        "right where shown": np.mean(np.array(first)[is_shown]),
    }


def word_scores(memory, truth):
    """Ask for each label, and for each common thing of the vocabulary that no label names."""
    seconds_by_id = defaultdict(Counter)
    for span, seconds in zip(truth, shared_seconds(memory, truth), strict=True):
        for id, shared_s in seconds.items():
            seconds_by_id[id][span.label] += shared_s
    recordings = {span.recording for span in truth}
    among = {hold.object for hold in memory.interactions() if hold.recording in recordings}
    search = Search(memory.path)
    labels = sorted({span.label for span in truth if is_nameable(span.label)})

    right_first, answered = [], []
    for label in labels:
        best = next(iter(meant_by(search, OBJECTS, words_of(label), among=among)), None)
        held_most = seconds_by_id[best].most_common(1)
        right_first.append(any(is_right(OBJECTS, words_of(other), label) for other, _ in held_most))
        answered.append(best is not None)
    common = [entry.name for entry in entries(OBJECTS) if entry.is_common]
    absent = [name for name in common if not any(is_right(OBJECTS, name, label) for label in labels)]
    return {
        "objects": len(among),
        "things": len(labels),
        "answered": np.mean(answered),
        "right first": np.mean(right_first),
        "absent": len(absent),
        "no answer": np.mean([not meant_by(search, OBJECTS, name, among=among) for name in absent]),
    }


def print_scores(memory, truth):
    is_fisheye = {recording.id: bool(FISHEYE.search(recording.files[0])) for recording in memory.recordings()}
    holds = grouped([span for span in truth if span.track != "place"], lambda span: is_fisheye[span.recording])
    lenses = {"fisheye" if fisheye else "ordinary": holds[fisheye] for fisheye in sorted(holds)}
    names = {lens: name_scores(memory, OBJECTS, spans) for lens, spans in lenses.items()}
    names["places"] = name_scores(memory, PLACES, [span for span in truth if span.track == "place"])
    print_table("Names", names)
    print_table("Words", {lens: word_scores(memory, spans) for lens, spans in lenses.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--split", choices=("test", "dev", "train"), default="test")
    parser.add_argument("--cache", type=Path, default=Path("build/accuracy"))
    arguments = parser.parse_args()
    detector = firsthand.Detector()
    folder = arguments.cache / detector.features_id
    folder.mkdir(parents=True, exist_ok=True)
    memory, tables = timelines(arguments.data, arguments.split, folder, detector)
    memory.guess_names()
    with reading(memory.path) as reader:
        truth = true_spans(reader, tables["all"])
    print_scores(memory, truth)


if __name__ == "__main__":
    main()
