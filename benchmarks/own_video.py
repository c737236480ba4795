"""Actions and next objects from raw video: HD-EPIC's clips, and a rendered routine.

    python benchmarks/own_video.py DATA [--split test|dev] [--only recognition|objects] [--cache DIR]

Choose settings on `dev`, which holds out each of the three kitchens that the heads were trained on from the other two.
`test` holds out each of the two other kitchens from the remaining four.
"""

import argparse
import csv
import random
import re
import shutil
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

from accuracy import indexed, print_table

import firsthand
from firsthand.next_object.habits import AHEAD_S, habits_of
from firsthand.next_object.past import known_at
from firsthand.next_object.ranking import rank_objects
from firsthand.scene.render import Scene
from firsthand.scene.script import Script

VERBS = {
    "stir": "stir mix whisk beat knead blend",
    "cut": "cut slice chop dice trim zest",
    "peel": "peel",
    "wash": "wash rinse scrub submerge",
    "wipe": "wipe clean dry dust sweep",
    "transfer": "transfer scoop scrape pour tip fill drain",
    "take": "take pick grab remove lift collect",
    "put": "put place",
}
KITCHENS = {"dev": ("P02", "P04", "P07"), "test": ("P01", "P03")}
MODALITIES = (("scene",), ("scene", "hands"), ("scene", "place"), ("scene", "hands", "place"))


def verb_of(narration):
    """The group of its first listed verb."""
    forms = {
        form: group
        for group, verbs in VERBS.items()
        for verb in verbs.split()
        for form in (verb, f"{verb.removesuffix('e')}ing", f"{verb}{verb[-1]}ing")
    }
    return next((forms[word] for word in re.findall("[a-z]+", narration.lower()) if word in forms), None)


def write_labels(path, clips):
    with path.open("w", newline="") as file:
        rows = [(clip["file"], 0, clip["seconds"], clip["verb"]) for clip in clips]
        csv.writer(file).writerows([("recording", "start_s", "end_s", "label"), *rows])
    return path


def recognition(memory, clips, split, modalities, **options):
    """Class means are taken over the held-out kitchens together, since each lacks some verbs."""
    usable = [clip for clip in clips if split == "test" or clip["kitchen"] in KITCHENS["dev"]]
    right, seconds_an_hour, folder = defaultdict(list), [], memory.path.parent
    for kitchen in KITCHENS[split]:
        training, held_out = ([one for one in usable if (one["kitchen"] == kitchen) == held] for held in (False, True))
        start, labels = time.perf_counter(), write_labels(folder / "training.csv", training)
        memory.train_actions("recognise", model := folder / "model", labels, modalities=modalities, **options)
        used = [
            one for one in memory.recordings() if Path(one.files[0]).parent.name in {c["recording"] for c in training}
        ]
        seconds_an_hour.append((time.perf_counter() - start) * 3600 / sum(one.duration_s for one in used))
        named = memory.predict_actions(model, labels=write_labels(folder / "held-out.csv", held_out), store=False)
        for clip, segment in zip(held_out, named["segments"], strict=True):
            right[clip["verb"]].append(segment["label"] == clip["verb"])
    return {
        "clips": sum(map(len, right.values())),
        "verbs": len(right),
        "class mean": mean(map(mean, right.values())),
        "accuracy": mean(one for own in right.values() for one in own),
        "chance": 1 / len(VERBS),
        "training seconds an hour": round(mean(seconds_an_hour)),
    }


def next_objects(memories):
    """Each pick-up of a thing that was known, against what was expected a second before, from what was known then."""
    hits, new = Counter(), 0
    for memory in memories:
        for one in memory.objects():
            for taken in memory.ask("taken", object=one.id).results:
                at_s = max(taken.start_s - AHEAD_S, 0)
                habits = habits_of(past := known_at(memory.path, taken.recording, at_s))
                if not habits.uses[one.id]:
                    new += 1
                    continue
                best = next(one._asdict() for one in rank_objects(past, taken.recording, at_s) if one.object)
                known = [id for id in habits.picked if id]
                guesses = {"ours": best["object"], "most frequent": Counter(known).most_common(1)[0][0]}
                hits.update(rule for rule, id in (guesses | {"same as last": known[-1]}).items() if id == one.id)
                hits.update(
                    ["pick-ups", *["ours, and its place"] * ((best["object"], best["place"]) == (one.id, taken.place))]
                )
    rules = ("ours", "ours, and its place", "most frequent", "same as last")
    return {
        "first pick-ups": new,
        "later ones": hits["pick-ups"],
        **{rule: hits[rule] / hits["pick-ups"] for rule in rules},
    }


def routine_script(cycles=8):
    """A round of three places, in which one step in six is left out."""
    script, rng = Script(), random.Random(0)
    for place in ["kitchen", "desk", "workshop"] * cycles:
        if place != script.visits[-1].place:
            script.walk(place)
        for hand, (name, spot) in zip(("left", "right"), sorted(script.objects_here().items()), strict=False):
            script.wait(1.5)
            if rng.random() > 1 / 6:
                script.take(hand, name)
                script.use(hand)
                script.put(hand, spot)
    return script


def only(memory, tag):
    """A copy with one kitchen, folded anew."""
    copy = firsthand.open(shutil.copy(memory.path, memory.path.with_name(f"{tag}.firsthand")))
    for one in copy.recordings():
        if tag not in one.tags:
            copy.delete_recording(one.id)
    copy.rebuild()
    return copy


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--split", choices=("test", "dev"), default="test")
    parser.add_argument("--only", choices=("recognition", "objects"))
    parser.add_argument("--cache", type=Path, default=Path("build/accuracy"))
    arguments = parser.parse_args()
    data, split, detector = arguments.data, arguments.split, firsthand.Detector()
    (folder := arguments.cache / detector.features_id).mkdir(parents=True, exist_ok=True)
    for recording in sorted((data / "hd-epic").glob("P*")):
        options = {"join": True, "detector": detector, "tags": [f"kitchen={recording.name[:3]}"]}
        memory = firsthand.index(sorted(recording.glob("*.mp4")), folder / "hd-epic.firsthand", **options)
    if arguments.only != "objects":
        clips = labelled_clips(data)
        print_table("Recognition", {" + ".join(one): recognition(memory, clips, split, one) for one in MODALITIES})
    if arguments.only != "recognition":
        if not (video := folder / "routine.mp4").exists():
            Scene(routine_script()).write_video(video, fps=4)
        rows = {
            "real, joined clips": [only(memory, f"kitchen={kitchen}") for kitchen in KITCHENS[split]],
            "rendered routine": [indexed(video, folder / "routine.firsthand", detector)],
        }
        print_table("Next object", {name: next_objects(memories) for name, memories in rows.items()})


def labelled_clips(data):
    with (data / "hd-epic/narrations.csv").open() as file:
        clips = [row | {"verb": verb_of(row["narration"])} for row in csv.DictReader(file)]
    return sorted((clip for clip in clips if clip["verb"]), key=lambda clip: clip["file"])


if __name__ == "__main__":
    main()
