"""The true timelines that the benchmarks of AMB make their questions from."""

import csv
import json
import random

import numpy as np
from accuracy import LABELS, write_rows

from firsthand.evaluation.amb.generating.sources import labelled_truths
from firsthand.scene.render import Scene
from firsthand.scene.script import random_script

# Most clips are too short to offer five options, so each video joins those whose paths start in one of these ways.
VIDEOS = {
    "dev": {
        "kitchen_P01": ("hd-epic/",),
        "proassist": ("clips/proassist_epic_sink",),
        "clips": ("clips/captaincook", "clips/epic", "clips/exhibit"),
    },
    "test": {"kitchen_P03": ("hd-epic/",), "rooms": ("clips/",)},
}
RENDERED_SEEDS = (9001, 9002, 9003, 9004)  # each is another look; one alone has too few objects and places
RENDERED_S = 60


def real_truths(data, split, folder):
    tables = sorted(LABELS.glob(f"*timeline-{split}.csv"))
    rows = [row for table in tables for row in list(csv.reader(table.read_text().splitlines()))[1:]]
    files = {
        name: sorted({row[0] for row in rows if row[0].startswith(starts)}) for name, starts in VIDEOS[split].items()
    }
    table = write_rows(folder / "timeline.csv", [row for row in rows if any(row[0] in own for own in files.values())])
    videos = {name: [data / file for file in own] for name, own in files.items()}
    return labelled_truths(videos, sorted(LABELS.glob(f"*frames-{split}.jsonl")), timelines=[table])


def rendered_truths(folder):
    rows, frames, files = [], [], [folder / f"scene-{seed}.mp4" for seed in RENDERED_SEEDS]
    for seed, file in zip(RENDERED_SEEDS, files, strict=True):
        scene = Scene(script := random_script(random.Random(seed), RENDERED_S), seed)
        if not file.exists():
            scene.write_video(file)
        spans = [(one, one.hand, one.object) for one in script.holds] + [
            (one, "place", one.place) for one in script.visits
        ]
        rows += [
            (file.name, one.start_s, min(one.end_s, script.duration_s), track, f"{name} {seed}")
            for one, track, name in spans
            if min(one.end_s, script.duration_s) > one.start_s
        ]
        for time_s in range(int(script.duration_s)):
            shot = scene.shot(time_s)
            boxes = {name: box_of(mask) for name, mask in shot.masks.items() if mask.any()}
            hands = [
                {"side": side, "box": boxes[side], "held": [{"box": boxes[name]}]}
                for side, name in shot.held.items()
                if {side, name} <= boxes.keys()
            ]
            frames.append(json.dumps({"source": file.name, "time_s": time_s, "hands": hands}))
    (folder / "frames.jsonl").write_text("\n".join(frames))
    table = write_rows(folder / "timeline.csv", rows)
    return labelled_truths({"scene": files}, [folder / "frames.jsonl"], timelines=[table])


def box_of(mask):
    (ys, xs), (height, width) = np.nonzero(mask), mask.shape
    return [xs.min() / width, ys.min() / height, (xs.max() + 1) / width, (ys.max() + 1) / height]
