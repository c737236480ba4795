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
from firsthand.store.kinds import OBJECTS, PLACES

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
    """Return the group of the narration's first verb that VERBS lists, or None."""
    forms = {
        form: group
        for group, verbs in VERBS.items()
        for verb in verbs.split()
        for form in (verb, f"{verb.removesuffix('e')}ing", f"{verb}{verb[-1]}ing")
    }
    return next((forms[word] for word in re.findall("[a-z]+", narration.lower()) if word in forms), None)


def write_labels(path, clips):
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [(clip["file"], 0, clip["seconds"], clip["verb"]) for clip in clips]
        csv.writer(file).writerows([("recording", "start_s", "end_s", "label"), *rows])
    return path


def hours_of(memory, clips):
    """Return the length of the recordings that the clips come from."""
    names = {clip["recording"] for clip in clips}
    recordings = [recording for recording in memory.recordings() if Path(recording.files[0]).parent.name in names]
    return sum(recording.duration_s for recording in recordings) / 3600


def recognition(memory, clips, split, modalities, **options):
    """Hold out each kitchen in turn. Class means are taken over all of them together, since each lacks some verbs."""
    usable = [clip for clip in clips if split == "test" or clip["kitchen"] in KITCHENS["dev"]]
    folder = memory.path.parent
    model = folder / "model"
    hits_by_verb = defaultdict(list)
    seconds_an_hour = []
    for kitchen in KITCHENS[split]:
        training = [clip for clip in usable if clip["kitchen"] != kitchen]
        held_out = [clip for clip in usable if clip["kitchen"] == kitchen]
        start = time.perf_counter()
        labels = write_labels(folder / "training.csv", training)
        memory.train_actions("recognise", model, labels, modalities=modalities, **options)
        seconds_an_hour.append((time.perf_counter() - start) / hours_of(memory, training))
        predicted = memory.predict_actions(model, labels=write_labels(folder / "held-out.csv", held_out), store=False)
        for clip, segment in zip(held_out, predicted["segments"], strict=True):
            hits_by_verb[clip["verb"]].append(segment["label"] == clip["verb"])
    all_hits = [hit for hits in hits_by_verb.values() for hit in hits]
    return {
        "clips": len(all_hits),
        "verbs": len(hits_by_verb),
        "class mean": mean(map(mean, hits_by_verb.values())),
        "accuracy": mean(all_hits),
        "chance": 1 / len(VERBS),
        "training seconds an hour": round(mean(seconds_an_hour)),
    }


def rules_that_foresaw(memory, object, pick_up):
    """Return whether each rule expected a pick-up a second before it, or None if the object was not known by then."""
    at_s = max(pick_up.start_s - AHEAD_S, 0)
    past = known_at(memory.path, pick_up.recording, at_s)
    picked_before = [owner for owner in habits_of(past.spans).picked if owner]
    right_owners = {owner for owner in picked_before if past.stored_id(OBJECTS, owner) == object}
    if not right_owners:
        return None
    best = next(guess for guess in rank_objects(past.spans, pick_up.recording, at_s) if guess.object)
    most_frequent, _ = Counter(picked_before).most_common(1)[0]
    return {
        "ours": best.object in right_owners,
        "ours, and its place": best.object in right_owners and past.stored_id(PLACES, best.place) == pick_up.place,
        "most frequent": most_frequent in right_owners,
        "same as last": picked_before[-1] in right_owners,
    }


def next_objects(memories):
    """Return each rule's share of right guesses, over the pick-ups of objects that were known by then."""
    outcomes = []
    for memory in memories:
        for object in memory.objects():
            pick_ups = memory.ask("taken", object=object.id).results
            outcomes += [rules_that_foresaw(memory, object.id, pick_up) for pick_up in pick_ups]
    later = [outcome for outcome in outcomes if outcome is not None]
    shares = {rule: sum(outcome[rule] for outcome in later) / len(later) for rule in later[0]}
    return {"first pick-ups": len(outcomes) - len(later), "later ones": len(later), **shares}


def routine_script(cycles=8):
    """A round of three places, in which one step in six is left out."""
    script = Script()
    rng = random.Random(0)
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


def copy_with_tag(memory, tag):
    """Return a rebuilt copy that has only the recordings with this tag."""
    copy = firsthand.open(shutil.copy(memory.path, memory.path.with_name(f"{tag}.firsthand")))
    for recording in copy.recordings():
        if tag not in recording.tags:
            copy.delete_recording(recording.id)
    copy.rebuild()
    return copy


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--split", choices=("test", "dev"), default="test")
    parser.add_argument("--only", choices=("recognition", "objects"))
    parser.add_argument("--cache", type=Path, default=Path("build/accuracy"))
    arguments = parser.parse_args()
    data = arguments.data
    split = arguments.split
    detector = firsthand.Detector()
    folder = arguments.cache / detector.features_id
    folder.mkdir(parents=True, exist_ok=True)
    for recording in sorted((data / "hd-epic").glob("P*")):
        options = {"join": True, "detector": detector, "tags": [f"kitchen={recording.name[:3]}"]}
        memory = firsthand.index(sorted(recording.glob("*.mp4")), folder / "hd-epic.firsthand", **options)
    if arguments.only != "objects":
        clips = labelled_clips(data)
        rows = {" + ".join(modalities): recognition(memory, clips, split, modalities) for modalities in MODALITIES}
        print_table("Recognition", rows)
    if arguments.only != "recognition":
        video = folder / "routine.mp4"
        if not video.exists():
            Scene(routine_script()).write_video(video, fps=4)
        rows = {
            "real, joined clips": [copy_with_tag(memory, f"kitchen={kitchen}") for kitchen in KITCHENS[split]],
            "rendered routine": [indexed(video, folder / "routine.firsthand", detector)],
        }
        print_table("Next object", {name: next_objects(memories) for name, memories in rows.items()})


def labelled_clips(data):
    with (data / "hd-epic/narrations.csv").open(encoding="utf-8") as file:
        clips = [row | {"verb": verb_of(row["narration"])} for row in csv.DictReader(file)]
    return sorted((clip for clip in clips if clip["verb"]), key=lambda clip: clip["file"])


if __name__ == "__main__":
    main()
