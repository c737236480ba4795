"""How well a photo finds the right object, on real footage that nothing was trained on.

    python benchmarks/search.py DATA [--split test|dev] [--cache DIR]

Choose the thresholds on `dev`, so that its "90% of unseen under" is 0. `test` is only for reporting.
"""

import argparse
import json
import math
import random
import shutil
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from accuracy import LABELS, print_table, timelines
from PIL import ImageOps
from PIL.Image import Image, fromarray

import firsthand
from firsthand.base.spans import grouped, length_s, overlap_s
from firsthand.evaluation.memory import predicted_spans, true_spans
from firsthand.heads.references import referenced_pictures
from firsthand.perception.thumbnails import cropped
from firsthand.query.search import matching
from firsthand.store.kinds import OBJECTS, PLACES
from firsthand.store.reader import reading

OTHER_MOMENT_S = 2.0
PHOTOS_A_THING = 6
LEAST_PHOTO_SCORE = matching.least_photo_score


class LabelledPhoto(NamedTuple):
    """A picture to search by, and the moment that it was cut from."""

    label: str
    recording: int
    time_s: float
    picture: Image


def labelled_pictures(data, split, memory):
    """Yield the recording, the time, the labels and the picture of each labelled frame that is in the memory."""
    starts = {
        Path(part.path).resolve(): (recording.id, part.offset_s)
        for recording in memory.recordings()
        for part in recording.parts
    }
    lines = (LABELS / f"frames-{split}.jsonl").read_text(encoding="utf-8").splitlines()
    frames = sorted(map(json.loads, lines), key=lambda frame: (frame["source"], frame["time_s"]))
    for source, source_frames in grouped(frames, lambda frame: frame["source"]).items():
        path = data / source
        if path.resolve() not in starts:
            continue
        recording, offset_s = starts[path.resolve()]
        for frame, picture in referenced_pictures(path, source_frames):
            yield recording, offset_s + frame["time_s"], frame, picture


def labelled_photos(data, split, memory, truth):
    """Return crops of held objects and whole frames, each under the timeline's label for that moment."""
    spans_by_lane = grouped(truth, lambda span: (span.recording, span.track))
    photos = {"objects": [], "places": [], "changed": []}
    for recording, time_s, frame, picture in labelled_pictures(data, split, memory):
        boxes = {hand["side"]: hand["held"][0]["box"] for hand in frame["hands"] if len(hand["held"] or ()) == 1}
        boxes["place"] = (0, 0, 1, 1)
        for track, box in boxes.items():
            labels = [span.label for span in spans_by_lane[recording, track] if span.start_s <= time_s < span.end_s]
            if len(labels) == 1 and labels != ["?"]:
                kind = "places" if track == "place" else "objects"
                photos[kind].append(LabelledPhoto(labels[0], recording, time_s, cropped(picture, box)))
                if kind == "objects":
                    changed = changed_photo(picture, box, random.Random(f"{labels[0]} {time_s}"))
                    photos["changed"].append(LabelledPhoto(labels[0], recording, time_s, changed))
    return {kind: a_few_of_each(photos[kind]) for kind in photos}


def changed_photo(picture, box, rng):
    """Return a crop in other light, at another size, and on a plain background with a margin around it."""
    crop = cropped(picture, box)
    gains = rng.uniform(0.7, 1.3) * np.array([rng.uniform(0.88, 1.12) for _ in "rgb"])
    crop = fromarray((np.asarray(crop) * gains).clip(0, 255).astype(np.uint8))
    scale = rng.uniform(0.7, 3)
    crop = crop.resize([math.ceil(scale * side) for side in crop.size])
    margin = round(rng.uniform(0.05, 0.3) * max(crop.size))
    return ImageOps.expand(crop, margin, tuple(rng.randint(90, 230) for _ in "rgb"))


def a_few_of_each(photos):
    """Keep at most PHOTOS_A_THING photos of each label, evenly spread."""
    kept = []
    for same_label in grouped(photos, lambda photo: photo.label).values():
        kept += same_label[:: math.ceil(len(same_label) / PHOTOS_A_THING)]
    return kept


def seconds_by_label(memory, truth, places):
    """Return the seconds that each object, or each place, shares with each true label."""
    seconds = defaultdict(Counter)
    true_by_lane = grouped(truth, lambda span: (span.recording, span.track))
    for found in predicted_spans(memory.timeline()):
        if (found.track == "place") == places:
            for true in true_by_lane[found.recording, found.track]:
                if overlap_s(found, true):
                    seconds[found.label][true.label] += overlap_s(found, true)
    return seconds


def scratch(memory):
    return firsthand.open(shutil.copy(memory.path, memory.path.with_name("scratch.firsthand")))


def without_the_moment(memory, photo):
    """Return a copy of the memory that has no picture from around the photo's own moment."""
    copy = scratch(memory)
    with closing(sqlite3.connect(copy.path)) as database, database:
        near = photo.recording, photo.time_s - OTHER_MOMENT_S, photo.time_s + OTHER_MOMENT_S
        database.execute("DELETE FROM thumbnails WHERE recording = ? AND time_s BETWEEN ? AND ?", near)
        for table in ("interactions", "visits"):
            spans = f"SELECT feature FROM {table} WHERE recording = ? AND end_s >= ? AND start_s - 4 <= ?"
            database.execute(f"DELETE FROM looks WHERE feature IN ({spans})", near)
    return copy


def room(label):
    return label.rpartition(":")[0]


def matches_for(memory, photo, kind):
    """Search by the photo. Each score is the margin over the threshold."""
    matches = memory.search(image=photo.picture, places=kind == "places")
    threshold = LEAST_PHOTO_SCORE(PLACES if kind == "places" else OBJECTS, len(memory.objects()))
    return [replace(match, score=match.score - threshold) for match in matches]


def has_another_moment(photo, spans):
    """Return whether the true spans of the photo's label reach well beyond the photo's own moment."""
    for span in spans:
        farthest_s = max(photo.time_s - span.start_s, span.end_s - photo.time_s)
        if span.recording != photo.recording or farthest_s > OTHER_MOMENT_S + 1:
            return True
    return False


def margins_in_other_rooms(memory, truth, photos, kind):
    """Return each photo's best margin in a memory that lacks all recordings of the photo's room."""
    margins = []
    for name, room_photos in sorted(grouped(photos, lambda photo: room(photo.label)).items()):
        others = scratch(memory)
        for recording in {span.recording for span in truth if room(span.label) == name and span.label != "?"}:
            others.delete_recording(recording)
        margins += [matches_for(others, photo, kind)[0].score for photo in room_photos]
    return np.array(margins)


def scores(memory, truth, photos, kind):
    """Return the row of figures for searching "objects" or "places" by photo."""
    seconds = seconds_by_label(memory, truth, places=kind == "places")
    true_by_label = grouped(truth, lambda span: span.label)

    # This comes first, since it stores the vectors that the copies of the memory then share.
    wrong_margins = []
    for photo in photos:
        wrong = [match for match in matches_for(memory, photo, kind) if not seconds[match.id][photo.label]]
        wrong_margins.append(wrong[0].score if wrong else -1)

    outcomes = []
    for photo in photos:
        spans = true_by_label[photo.label]
        if not has_another_moment(photo, spans):
            continue
        searched = without_the_moment(memory, photo)
        best = matches_for(searched, photo, kind)[0]
        right_s = seconds[best.id][photo.label]
        is_mainly_it = right_s == max(seconds[best.id].values(), default=-1)
        holds_it = is_mainly_it or right_s >= sum(map(length_s, spans)) / 2
        outcomes.append((is_mainly_it, holds_it, best.score))
    mainly, holds, margins = map(np.array, zip(*outcomes, strict=True))

    unseen_margins = margins_in_other_rooms(memory, truth, photos, kind)
    return {
        "tries": len(outcomes),
        "first holds it": holds.mean(),
        "first is mainly it": mainly.mean(),
        "holds it and matches": (holds & (margins >= 0)).mean(),
        "unseen": len(unseen_margins),
        "no match, other rooms": np.mean(unseen_margins < 0),
        "no match, same room": np.mean(np.array(wrong_margins) < 0),
        "90% of unseen under": np.quantile(unseen_margins, 0.9),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--split", choices=("test", "dev"), default="test")
    parser.add_argument("--cache", type=Path, default=Path("build/accuracy"))
    arguments = parser.parse_args()
    detector = firsthand.Detector()
    folder = arguments.cache / detector.features_id
    folder.mkdir(parents=True, exist_ok=True)
    memory, tables = timelines(arguments.data, arguments.split, folder, detector)
    with reading(memory.path) as reader:
        truth = true_spans(reader, tables["all"])
    photos = labelled_photos(arguments.data, arguments.split, memory, truth)
    # Without thresholds, a search gives every score.
    matching.least_photo_score = lambda *_: -1
    rows = {kind: scores(memory, truth, photos[kind], kind) for kind in ("objects", "places")}
    rows["objects, changed"] = scores(memory, truth, photos["changed"], "objects")
    print_table("Search", rows)


if __name__ == "__main__":
    main()
