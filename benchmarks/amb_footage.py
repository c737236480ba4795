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
RENDERED_SEEDS = (9001, 9002, 9003, 9004)  # each has other colours and shapes; one alone has too few objects and places
RENDERED_S = 60


def real_truths(data, split, folder):
    """Return the true timeline of each joined video of a split. It writes a table into `folder`."""
    rows = []
    for table in sorted(LABELS.glob(f"*timeline-{split}.csv")):
        _header, *table_rows = csv.reader(table.read_text(encoding="utf-8").splitlines())
        rows += table_rows

    videos = {}
    used_files = set()
    for name, prefixes in VIDEOS[split].items():
        files = sorted({row[0] for row in rows if row[0].startswith(prefixes)})
        videos[name] = [data / file for file in files]
        used_files.update(files)
    timeline = write_rows(folder / "timeline.csv", [row for row in rows if row[0] in used_files])
    return labelled_truths(videos, sorted(LABELS.glob(f"*frames-{split}.jsonl")), timelines=[timeline])


def rendered_truths(folder):
    """Render the scenes into `folder`, and return the true timeline of all of them joined."""
    files = []
    rows = []
    frames = []
    for seed in RENDERED_SEEDS:
        script = random_script(random.Random(seed), RENDERED_S)
        scene = Scene(script, seed)
        file = folder / f"scene-{seed}.mp4"
        if not file.exists():
            scene.write_video(file)
        files.append(file)
        rows += timeline_rows(script, file, seed)
        frames += [labelled_frame(scene, file, time_s) for time_s in range(int(script.duration_s))]
    frames_file = folder / "frames.jsonl"
    frames_file.write_text("\n".join(map(json.dumps, frames)), encoding="utf-8")
    timeline = write_rows(folder / "timeline.csv", rows)
    return labelled_truths({"scene": files}, [frames_file], timelines=[timeline])


def timeline_rows(script, file, seed):
    spans = [(hold, hold.hand, hold.object) for hold in script.holds]
    spans += [(visit, "place", visit.place) for visit in script.visits]
    for span, track, name in spans:
        end_s = min(span.end_s, script.duration_s)
        if end_s > span.start_s:
            yield file.name, span.start_s, end_s, track, f"{name} {seed}"


def labelled_frame(scene, file, time_s):
    shot = scene.shot(time_s)
    boxes = {name: box_of(mask) for name, mask in shot.masks.items() if mask.any()}
    hands = [
        {"side": side, "box": boxes[side], "held": [{"box": boxes[name]}]}
        for side, name in shot.held.items()
        if side in boxes and name in boxes
    ]
    return {"source": file.name, "time_s": time_s, "hands": hands}


def box_of(mask):
    ys, xs = np.nonzero(mask)
    height, width = mask.shape
    return [xs.min() / width, ys.min() / height, (xs.max() + 1) / width, (ys.max() + 1) / height]
