"""Accuracy on real footage that the heads were not trained on, with the paper's ablations.

    python benchmarks/accuracy.py DATA [--split test|dev] [--large] [--ablations] [--cache DIR]

Choose settings on `dev`. `test` is only for reporting.
"""

import argparse
import csv
import re
import shutil
from pathlib import Path

import firsthand
from firsthand.evaluation.detector import score_detections
from firsthand.evaluation.memory import evaluate_memory, predicted_spans, true_spans
from firsthand.fold.settings import METHODS
from firsthand.heads.references import extract_frames
from firsthand.importers.coco import read_coco
from firsthand.store.reader import reading

LABELS = Path(__file__).parents[1] / "labels"
NARRATED_RECORDING = "P03-20240216-185832"
NARRATED = re.compile(r"(?:with|using) the ((?:(?!with |using ).)+?) in (?:my|the) (left|right) hand")
SHORTEST_SHARE_S = 0.5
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


def print_table(title, rows):
    def cell(value):
        return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)

    columns = list(next(iter(rows.values())))
    print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(cell(row[column]) for column in columns)} |", flush=True)


def write_rows(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("recording", "start_s", "end_s", "track", "label"), *rows])
    return path


def indexed(inputs, path, detector, join=False, sample_hz=None):
    memory = firsthand.index(inputs, path, join=join, detector=detector, sample_hz=sample_hz)
    memory.rebuild(firsthand.Settings())  # a cached memory may hold earlier defaults
    return memory


def detector_scores(data, split, cache, detector):
    extract_frames(LABELS / f"frames-{split}.jsonl", data, cache / split, lambda *_: None, overwrite=True)
    folders = {"visor-check": data / "frames/visor-check"} if split == "test" else {}
    for name, folder in (folders | {f"model-labelled, {split}": cache / split}).items():
        frames = read_coco(folder)
        yield name, score_detections(frames, detector.detect(frame.path for frame in frames))


def timelines(data, split, folder, detector, sample_hz=None):
    """The labelled footage as (memory, table): all of it, and the joined and continuous parts alone."""
    rows = list(csv.reader((LABELS / f"timeline-{split}.csv").read_text().splitlines()))[1:]
    parts = {"joined": [row for row in rows if row[0].startswith("hd-epic")]}
    parts["continuous"] = [row for row in rows if row not in parts["joined"]]
    path = folder / f"timeline-{split}{sample_hz or ''}.firsthand"
    for name, part in parts.items():
        files = [data / file for file in sorted({row[0] for row in part})]
        memory = indexed(files, path, detector, name == "joined", sample_hz)
    return memory, {name: write_rows(folder / f"{name}.csv", part) for name, part in {"all": rows, **parts}.items()}


def narrated_holds(data, folder, detector):
    """Each narration that names a hand and its tool is taken as a hold that lasts the whole clip."""
    with (data / "hd-epic/narrations.csv").open() as file:
        clips = [row for row in csv.DictReader(file) if row["recording"] == NARRATED_RECORDING]
    inputs = [data / "hd-epic" / row["file"] for row in clips]
    memory = indexed(inputs, folder / "narrated.firsthand", detector, join=True)
    # Starting just inside the clip keeps the holds of neighbouring clips apart.
    rows = [
        (row["file"], 0.01, row["seconds"], side, tool)
        for row in clips
        for tool, side in NARRATED.findall(row["narration"])
    ]
    table = write_rows(folder / "narrated.csv", rows)
    with reading(memory.path) as reader:
        holds = true_spans(reader, table)
    pieces = sum(
        one.track == hold.track and min(one.end_s, hold.end_s) - max(one.start_s, hold.start_s) > SHORTEST_SHARE_S
        for one in predicted_spans(memory.timeline())
        for hold in holds
    )
    scores = evaluate_memory(memory.path, table)["interactions"]
    return {
        "holds": len(holds),
        "covered": scores["holding_right"],
        "interactions a hold": pieces / len(holds),
        "pair_f1": scores["pair_f1"],
    }


def ablations(memory, table, kind):
    scratch = firsthand.open(shutil.copy(memory.path, memory.path.with_name("scratch.firsthand")))
    for name, changes in ABLATIONS[kind].items():
        row = {}
        for method in ("paper", "default"):
            scratch.rebuild(METHODS[method].changed(**changes))
            scores = evaluate_memory(scratch.path, table)[kind]
            row |= {f"{method} {key}": scores[key] for key in SPAN_SCORES[1:]}
        yield name, row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    parser.add_argument("--split", choices=("test", "dev"), default="test")
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--ablations", action="store_true")
    parser.add_argument("--cache", type=Path, default=Path("build/accuracy"), help="delete it when perception changes")
    arguments = parser.parse_args()
    data, split, detector = arguments.data, arguments.split, firsthand.Detector(large=arguments.large)
    folder = arguments.cache / detector.features_id
    folder.mkdir(parents=True, exist_ok=True)

    if not arguments.large:  # it changes no box
        print_table("Frames", dict(detector_scores(data, split, arguments.cache, detector)))
    memory, tables = timelines(data, split, folder, detector)
    scores = {name: evaluate_memory(memory.path, table) for name, table in tables.items()}
    for kind in ABLATIONS:
        print_table(kind.capitalize(), {name: one[kind] for name, one in scores.items()})
    if split == "test" and not arguments.large:
        print_table("Narrated holds", {NARRATED_RECORDING: narrated_holds(data, folder, detector)})
    if arguments.ablations:
        even, _ = timelines(data, split, folder, detector, sample_hz=4)  # the paper's thresholds need every sample
        for kind in ABLATIONS:
            print_table(kind.capitalize(), dict(ablations(even, tables["all"], kind)))


if __name__ == "__main__":
    main()
