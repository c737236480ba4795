"""How well a photo or words find the right object, on real footage that nothing was trained on.

    python benchmarks/search.py DATA [--split test|dev] [--words] [--cache DIR]

Choose the thresholds on `dev`, so that its "90% of unseen under" is 0. `test` is only for reporting.
"""

import argparse
import json
import re
import shutil
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from accuracy import LABELS, print_table, timelines
from PIL.Image import Image

import firsthand
from firsthand.evaluation.memory import predicted_spans, true_spans
from firsthand.heads.references import referenced_pictures
from firsthand.perception.thumbnails import cropped
from firsthand.query.search import matching
from firsthand.store.kinds import OBJECTS, PLACES
from firsthand.store.reader import reading

OTHER_MOMENT_S = 2.0
PHOTOS_A_THING = 6
LEAST_PHOTO_SCORE, WORDS_MATCH = matching.least_photo_score, matching.WORDS_MATCH


class Try(NamedTuple):
    label: str
    recording: int
    time_s: float
    picture: Image


def tries(data, split, memory, truth):
    """Crops by the labelled boxes, and whole frames, each under the timeline's label for that moment."""
    parts = {Path(part.path).resolve(): (one.id, part.offset_s) for one in memory.recordings() for part in one.parts}
    frames = sorted(map(json.loads, (LABELS / f"frames-{split}.jsonl").open()), key=lambda one: one["source"])
    found = {"objects": defaultdict(list), "places": defaultdict(list)}
    for source, own in groupby(frames, key=lambda one: one["source"]):
        if not (part := parts.get((data / source).resolve())):
            continue
        for frame, picture in referenced_pictures(data / source, sorted(own, key=lambda one: one["time_s"])):
            recording, time_s = part[0], part[1] + frame["time_s"]
            boxes = {hand["side"]: hand["held"][0]["box"] for hand in frame["hands"] if len(hand["held"] or ()) == 1}
            for track, box in (boxes | {"place": (0, 0, 1, 1)}).items():
                labels = [one.label for one in truth if one[:2] == (recording, track) and one[2] <= time_s < one[3]]
                if len(labels) == 1 and labels != ["?"]:
                    one = Try(labels[0], recording, time_s, cropped(picture, box))
                    found["places" if track == "place" else "objects"][one.label].append(one)
    return {
        kind: [one for own in things.values() for one in own[:: -(-len(own) // PHOTOS_A_THING)]]
        for kind, things in found.items()
    }


def seconds_by_label(memory, truth, places):
    seconds = defaultdict(Counter)
    for one in predicted_spans(memory.timeline()):
        for true in truth:
            if one[:2] == true[:2] and (one.track == "place") == places and min(one[3], true[3]) > max(one[2], true[2]):
                seconds[one.label][true.label] += min(one.end_s, true.end_s) - max(one.start_s, true.start_s)
    return seconds


def scratch(memory):
    return firsthand.open(shutil.copy(memory.path, memory.path.with_name("scratch.firsthand")))


def without_the_moment(memory, one):
    copy = scratch(memory)
    with closing(sqlite3.connect(copy.path)) as database, database:
        near = one.recording, one.time_s - OTHER_MOMENT_S, one.time_s + OTHER_MOMENT_S
        database.execute("DELETE FROM thumbnails WHERE recording = ? AND time_s BETWEEN ? AND ?", near)
        for table in ("interactions", "visits"):
            spans = f"SELECT feature FROM {table} WHERE recording = ? AND end_s >= ? AND start_s - 4 <= ?"
            database.execute(f"DELETE FROM looks WHERE feature IN ({spans})", near)
    return copy


def room(label):
    return label.rpartition(":")[0]


def scores(memory, truth, photos, kind):
    places, lengths = kind == "places", Counter()
    seconds = seconds_by_label(memory, truth, places)
    for one in truth:
        lengths[one.label] += one.end_s - one.start_s

    def best(within, one):
        """Every score is the margin over the threshold."""
        words = re.sub(r"[_\d]+", " ", one.label.rpartition(":")[2])
        matches = within.search(**{"text": words} if kind == "words" else {"image": one.picture}, places=places)
        least = LEAST_PHOTO_SCORE(PLACES if places else OBJECTS, len(within.objects()))
        return [replace(match, score=match.score - (WORDS_MATCH if kind == "words" else least)) for match in matches]

    if kind == "words":
        photos = list({one.label: one for one in photos}.values())
    everywhere = [best(memory, one) for one in photos]
    seen, unseen, beside = [], [], []
    for one in photos:
        # A thing that was held only at this moment has no other moment to be found by.
        spans = [span for span in truth if span.label == one.label]
        apart = any(
            s[0] != one.recording or max(one.time_s - s[2], s[3] - one.time_s) > OTHER_MOMENT_S + 1 for s in spans
        )
        if kind == "words" or apart:
            match = best(memory if kind == "words" else without_the_moment(memory, one), one)[0]
            own = seconds[match.id]
            mainly = own[one.label] == max(own.values(), default=-1)
            seen.append((mainly, mainly or own[one.label] >= lengths[one.label] / 2, match.score))
    for name, own in groupby(sorted(photos, key=lambda one: room(one.label)), key=lambda one: room(one.label)):
        others = scratch(memory)
        for recording in {span.recording for span in truth if room(span.label) == name and span.label != "?"}:
            others.delete_recording(recording)
        unseen += [best(others, one)[0].score for one in own]
    for one, matches in zip(photos, everywhere, strict=True):
        beside.append(next((match.score for match in matches if not seconds[match.id][one.label]), -1))
    mainly, holds, score = map(np.array, zip(*seen, strict=True))
    return {
        "tries": len(seen),
        "first holds it": holds.mean(),
        "first is mainly it": mainly.mean(),
        "holds it and matches": (holds & (score >= 0)).mean(),
        "unseen": len(unseen),
        "no match, other rooms": np.mean(np.array(unseen) < 0),
        "no match, same room": np.mean(np.array(beside) < 0),
        "90% of unseen under": np.quantile(unseen, 0.9),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--split", choices=("test", "dev"), default="test")
    parser.add_argument("--words", action="store_true")
    parser.add_argument("--cache", type=Path, default=Path("build/accuracy"))
    arguments = parser.parse_args()
    detector = firsthand.Detector()
    (folder := arguments.cache / detector.features_id).mkdir(parents=True, exist_ok=True)
    memory, tables = timelines(arguments.data, arguments.split, folder, detector)
    with reading(memory.path) as reader:
        truth = true_spans(reader, tables["all"])
    photos = tries(arguments.data, arguments.split, memory, truth)
    matching.least_photo_score, matching.WORDS_MATCH = lambda *_: -1, -1  # to see every score
    kinds = ["objects", "places", *["words"] * arguments.words]
    rows = {kind: scores(memory, truth, photos.get(kind, photos["objects"]), kind) for kind in kinds}
    print_table("Search", rows)


if __name__ == "__main__":
    main()
