"""The commands that score firsthand against labels."""

from pathlib import Path

import click

from firsthand.cli.amb import amb, make_amb
from firsthand.cli.options import PATH, DetectorChoice, detector_options, json_option, memory_argument
from firsthand.cli.terminal import print_json, print_table


@click.command()
@click.argument("labels", type=PATH)
@json_option
@detector_options
def detector(labels: Path, as_json: bool, detector_choice: DetectorChoice) -> None:
    """Score the detection of hands and held objects.

    LABELS is a file of labelled images in COCO's format, or a folder with a labels.json.
    """
    from firsthand.evaluation.detector import score_detections
    from firsthand.importers.coco import read_coco

    frames = read_coco(labels)
    scores = score_detections(frames, detector_choice.load().detect(frame.path for frame in frames))
    if as_json:
        print_json(scores)
    else:
        print_table([[measure, _figure(value)] for measure, value in scores.items()])


@click.command()
@memory_argument
@click.argument("table", metavar="FILE", type=PATH)
@click.argument("second_coder", metavar="[SECOND_FILE]", type=PATH, required=False)
@json_option
def timeline(path: Path, table: Path, second_coder: Path | None, as_json: bool) -> None:
    """Score a memory against a true timeline.

    FILE has a row for each true interaction or visit, with the columns recording, start_s, end_s, track and label.
    The track is left, right or place. One label stands for one object or place throughout, and ? leaves a span
    unscored. It may also be firsthand's CSV, ELAN or BORIS export, once you have corrected it. Only the time that it
    codes is scored.

    SECOND_FILE is a second coder's. It is scored against FILE, in place of the memory.
    """
    from firsthand.evaluation.memory import evaluate_memory

    scores = evaluate_memory(path, table, second_coder)
    if as_json:
        print_json(scores)
    else:
        rows = [["", *scores]]
        for measure in scores["interactions"]:
            cells = [_figure(column.get(measure)) for column in scores.values()]
            rows.append([measure, *cells])
        print_table(rows)


@click.group(commands=[amb, detector, make_amb, timeline])
def evaluate() -> None:
    """Score against labels, or on a benchmark."""


def _figure(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else str(value)
