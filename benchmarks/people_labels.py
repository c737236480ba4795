"""Figures against the labels that the makers of GTEA, HD-EPIC and EPIC-Grasps published.

Each function takes the data folder and `index(name, inputs, join)`, which returns a memory of those inputs.
"""

import csv
import re
from collections import Counter

import numpy as np

from firsthand.base.spans import Interval, grouped, intersection, length_s, overlap_s, total_s, union

TEST_KITCHEN = "P03-20240216-185832"
DEVELOPMENT_KITCHEN = "P01-20240203-123350"
OTHER_KITCHENS = ("P02-20240209-184316", "P04-20240413-142619", "P07-20240529-194518")
NARRATED = re.compile(r"(?:with|using) the ((?:(?!with |using ).)+?) in (?:my|the) (left|right) hand")
RESAMPLES = 1000


def gtea_steps(data, index):
    """Of the steps that name one thing, each takes the id that was held longest in it."""
    memory = index("gtea", sorted((data / "gtea").glob("*.mp4")), False)
    holds = {recording.name: memory.interactions(recording=recording.id) for recording in memory.recordings()}
    steps = [row for row in _rows(data / "gtea/steps.csv") if len(row["objects"].split()) == 1]
    ids = [_longest_held(holds[f"{row['recording']}.mp4"], _times(row)) for row in steps]
    things = [row["objects"] for row in steps]
    return {
        "labels": len(steps),
        **_identity(things, ids),
        "holds": len(memory.interactions()),
        "ids": len(memory.objects()),
    }


def hd_epic_movements(data, index, kitchen):
    """A movement names no hand, so it takes the ids of both, and two are one thing if they share an id."""
    memory, offsets_s = _kitchen(data, index, kitchen)
    holds = memory.interactions()
    rows = [row for row in _rows(data / "hd-epic/movements.csv") if row["clip"].startswith(kitchen)]
    times = [_times(row, offsets_s[row["clip"]]) for row in rows]
    ids = [
        {_longest_held([hold for hold in holds if hold.hand == hand], time) for hand in ("left", "right")}
        for time in times
    ]
    returns = [
        bool(ids[first] & ids[second])
        for first in range(len(rows))
        for second in range(first)
        if rows[first]["object_id"] == rows[second]["object_id"] and rows[first]["clip"] != rows[second]["clip"]
    ]
    return {
        "labels": len(rows),
        "covered": _covered(times, holds),
        "returns": len(returns),
        "known again": np.mean(returns),
    }


def narrated_holds(data, index, kitchen):
    """Each narration that names a hand and its tool is taken as a hold that lasts the whole clip."""
    memory, offsets_s = _kitchen(data, index, kitchen)
    things = []
    ids = []
    covered = []
    for row in _rows(data / "hd-epic/narrations.csv"):
        for tool, hand in NARRATED.findall(row["narration"]) if row["recording"] == kitchen else ():
            time = Interval(offsets_s[row["file"]], offsets_s[row["file"]] + float(row["seconds"]))
            holds = memory.interactions(hand=hand)
            things.append(tool)
            ids.append(_longest_held(holds, time))
            covered.append(_covered([time], holds))
    return {"labels": len(things), "covered": np.mean(covered), **_identity(things, ids)}


def epic_grasps(data, index):
    """A stable grasp should lie within one hold of the right hand."""
    rows = _rows(data / "more-clips/grasps.csv")
    memory = index("grasps", [data / "more-clips" / row["file"] for row in rows], False)
    ids = {recording.name: recording.id for recording in memory.recordings()}
    covered = []
    by_one_hold = []
    for row in rows:
        holds = memory.interactions(recording=ids[row["file"]], hand=row["side"])
        covered.append(_covered([_times(row)], holds))
        by_one_hold.append(max((_covered([_times(row)], [hold]) for hold in holds), default=0.0))
    return {"labels": len(rows), "covered": np.mean(covered), "covered by one hold": np.mean(by_one_hold)}


def other_homes(memory, home_of):
    """Return the share of interactions whose object was first held in another home. `home_of` takes a recording."""
    homes = {recording.id: home_of(recording) for recording in memory.recordings()}
    by_object = grouped(memory.interactions(), lambda hold: hold.object)
    strays = [homes[hold.recording] != homes[holds[0].recording] for holds in by_object.values() for hold in holds]
    return {"homes": len(set(homes.values())), "holds": len(strays), "of another home": np.mean(strays)}


def kitchen_clips(data, kitchen):
    return sorted((data / "hd-epic" / kitchen).glob("*.mp4"))


def _kitchen(data, index, kitchen):
    """Return a memory of the kitchen's clips as one recording, and where each clip begins in it."""
    clips = kitchen_clips(data, kitchen)
    memory = index(kitchen, clips, True)
    parts = memory.recordings()[0].parts
    return memory, {f"{kitchen}/{clip.name}": part.offset_s for clip, part in zip(clips, parts, strict=True)}


def _identity(things, ids):
    """Return pair F1, with a 95% interval from resampling the labels. A label never pairs with its own copy."""
    same_thing = np.equal.outer(things, things)
    same_id = np.array([[first == second for second in ids] for first in ids])
    different = ~np.eye(len(ids), dtype=bool)

    def pair_f1(weights):
        pairs = np.outer(weights, weights) * different
        return 2 * pairs[same_thing & same_id].sum() / (pairs[same_thing].sum() + pairs[same_id].sum())

    counts = np.random.default_rng(0).multinomial(len(ids), np.full(len(ids), 1 / len(ids)), RESAMPLES)
    low, high = np.percentile([pair_f1(weights) for weights in counts], (2.5, 97.5))
    return {"pair_f1": pair_f1(np.ones(len(ids))), "interval": f"{low:.2f} to {high:.2f}"}


def _longest_held(holds, time):
    """Return the id that was held longest during a time, or a value that equals no other if none was."""
    held_s = Counter()
    for hold in holds:
        held_s[hold.object] += overlap_s(hold, time)
    longest = (+held_s).most_common(1)
    return longest[0][0] if longest else object()


def _covered(times, holds):
    return total_s(intersection(times, union(holds))) / sum(map(length_s, times))


def _times(row, offset_s=0.0):
    return Interval(offset_s + float(row["start_s"]), offset_s + float(row["end_s"]))


def _rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
