"""Accuracy on real footage that the heads were not trained on, with the paper's ablations.

    python benchmarks/accuracy.py DATA [--split test|dev] [--frames] [--large] [--online] [--ablations] [--cache DIR]

Choose settings on `dev`. `test` is only for reporting. `--frames` scores the detector on single frames too.
`--online` scores the memory before hindsight.
"""

import argparse
import csv
import shutil
from pathlib import Path

import people_labels
import timeline_figures

import firsthand
from firsthand.evaluation.detector import score_detections
from firsthand.fold.settings import METHODS
from firsthand.heads.references import extract_frames
from firsthand.importers.coco import read_coco

LABELS = Path(__file__).parents[1] / "labels"
SPAN_SCORES = ("true", "delta_n", "aiou_p", "aiou_gt", "id_switches", "pair_f1")
ABLATIONS = {
    "interactions": {
        "as it is": {},
        "s_o = 1": {"start_s": 0, "rival_s": 0},
        "e_o = 1": {"free_s": 0, "replaced_s": 0},
        "track without hand detections": {"wait_for_hand": False},
        "no tracker": {"use_tracker": False},
        **{f"IoU {value}": {"match_iou": value} for value in (0.3, 0.5, 0.7)},
        **{f"theta {value}": {"object_similarity": value} for value in (0.4, 0.5, 0.6, 0.7, 0.8)},
    },
    "visits": {
        "as it is": {},
        "s_l = e_l = 1": {"visit_start_s": 0, "visit_end_s": 0},
        "no flow filter": {"need_still_camera": False},
        "no hand filter": {"need_hands": False},
        **{f"tau {value}": {"place_similarity": value} for value in (0.3, 0.4, 0.5, 0.6, 0.7, 0.8)},
    },
}


def indexed(inputs, path, detector, join=False, sample_hz=None):
    """Return the memory at `path` with these inputs in it. What it holds already is not indexed again."""
    return firsthand.index(inputs, path, join=join, detector=detector, sample_hz=sample_hz, names=False)


def refolded(memory, settings):
    """Return a copy of a memory that today's code has folded, since a kept one may come from earlier code."""
    copy = firsthand.open(shutil.copy(memory.path, memory.path.with_suffix(".scored")))
    copy.rebuild(settings.changed(object_score=1))
    copy.rebuild(settings)
    return copy


def print_table(title, rows):
    def cell(value):
        if isinstance(value, float):
            return f"{value:.3f}"
        return "-" if value is None else str(value)

    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(cell(row.get(column)) for column in columns)} |", flush=True)


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("recording", "start_s", "end_s", "track", "label"), *rows])
    return path


def detector_scores(data, split, cache, detector):
    extract_frames(LABELS / f"frames-{split}.jsonl", data, cache / split, lambda *_: None, overwrite=True)
    folders = {"visor-check": data / "frames/visor-check"} if split == "test" else {}
    for name, folder in (folders | {f"model-labelled, {split}": cache / split}).items():
        frames = read_coco(folder)
        yield name, score_detections(frames, detector.detect(frame.path for frame in frames))


def timelines(data, split, folder, detector, sample_hz=None):
    """Return a memory of the labelled footage, and tables of all its labels, the joined ones and the continuous."""
    lines = (LABELS / f"timeline-{split}.csv").read_text(encoding="utf-8").splitlines()
    rows = list(csv.reader(lines))[1:]
    parts = {"joined": [row for row in rows if row[0].startswith("hd-epic")]}
    parts["continuous"] = [row for row in rows if row not in parts["joined"]]
    path = folder / f"timeline-{split}{sample_hz or ''}.firsthand"
    for name, part in parts.items():
        if files := [data / file for file in sorted({row[0] for row in part})]:
            memory = indexed(files, path, detector, name == "joined", sample_hz)
    tables = {name: write_rows(folder / f"{name}.csv", part) for name, part in {"all": rows, **parts}.items()}
    return memory, tables


def print_timelines(memory, tables):
    scored = {name: timeline_figures.scored_timeline(memory, table) for name, table in tables.items()}
    continuous = scored["continuous"]
    intervals = timeline_figures.intervals(continuous)
    for kind in ABLATIONS:
        rows = {name: timeline_figures.scores(timeline)[kind] for name, timeline in scored.items()}
        own_intervals = {name: interval for (of_kind, name), interval in intervals.items() if of_kind == kind}
        rows["its 95% interval"] = {name: f"{low:.2f} to {high:.2f}" for name, (low, high) in own_intervals.items()}
        print_table(kind.capitalize(), rows)
    print_table("Continuous holds", timeline_figures.hold_counts(continuous))

    oracles = {
        "as it is": continuous,
        "true boundaries": timeline_figures.with_true_boundaries(memory, continuous),
        "true identities": timeline_figures.with_true_identities(continuous),
    }
    print_table("Oracle", {name: timeline_figures.scores(oracle)["interactions"] for name, oracle in oracles.items()})
    print_table("Confidence", timeline_figures.calibration(memory, scored["all"]))


def print_people_labels(data, split, index):
    kitchen = people_labels.TEST_KITCHEN if split == "test" else people_labels.DEVELOPMENT_KITCHEN
    rows = {"HD-EPIC's movements": people_labels.hd_epic_movements(data, index, kitchen)}
    if split == "test":
        rows["HD-EPIC's narrations"] = people_labels.narrated_holds(data, index, kitchen)
        rows["GTEA's steps"] = people_labels.gtea_steps(data, index)
    else:
        rows["EPIC-Grasps"] = people_labels.epic_grasps(data, index)
    print_table("People's labels", rows)


def print_other_homes(data, split, index, timeline_memory):
    """The test clips of one source count as one home, since it is not known which of them share a room."""
    if split == "test":
        figures = people_labels.other_homes(timeline_memory, lambda recording: recording.name.split("_")[0])
    else:
        for kitchen in (people_labels.DEVELOPMENT_KITCHEN, *people_labels.OTHER_KITCHENS):
            memory = index("kitchens", people_labels.kitchen_clips(data, kitchen), True)
        figures = people_labels.other_homes(memory, lambda recording: recording.id)
    print_table("One memory", {split: figures})


def ablations(memory, table, kind):
    scratch = firsthand.open(shutil.copy(memory.path, memory.path.with_name("scratch.firsthand")))
    methods = {"paper": METHODS["paper"], "online": METHODS["default"].changed(hindsight=False)}
    for name, changes in ABLATIONS[kind].items():
        row = {}
        for method, settings in methods.items():
            scratch.rebuild(settings.changed(**changes))
            scores = timeline_figures.scores(timeline_figures.scored_timeline(scratch, table))[kind]
            row |= {f"{method} {key}": scores[key] for key in SPAN_SCORES[1:]}
        yield name, row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--split", choices=("test", "dev"), default="test")
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--frames", action="store_true")
    parser.add_argument("--online", action="store_true")
    parser.add_argument("--ablations", action="store_true")
    parser.add_argument("--cache", type=Path, default=Path("build/accuracy"), help="delete it when perception changes")
    arguments = parser.parse_args()
    data = arguments.data
    split = arguments.split
    detector = firsthand.Detector(large=arguments.large)
    settings = firsthand.Settings(hindsight=not arguments.online)
    folder = arguments.cache / detector.features_id
    folder.mkdir(parents=True, exist_ok=True)

    def index(name, inputs, join):
        return refolded(indexed(inputs, folder / f"{name}.firsthand", detector, join), settings)

    if arguments.frames:
        print_table("Frames", dict(detector_scores(data, split, arguments.cache, detector)))
    memory, tables = timelines(data, split, folder, detector)
    memory = refolded(memory, settings)
    print_timelines(memory, tables)
    print_people_labels(data, split, index)
    print_other_homes(data, split, index, memory)
    if arguments.ablations:
        even, _ = timelines(data, split, folder, detector, sample_hz=4)  # the paper's thresholds need every sample
        for kind in ABLATIONS:
            print_table(kind.capitalize(), dict(ablations(even, tables["all"], kind)))


if __name__ == "__main__":
    main()
