"""The commands that score firsthand against labels."""

from pathlib import Path

import click

from firsthand.cli.amb import amb, make_amb
from firsthand.cli.options import PATH, LoadDetector, detector_options, json_option
from firsthand.cli.show import aligned
from firsthand.cli.terminal import print_json


@click.group(commands=[amb, make_amb])
def evaluate() -> None:
    """Score against labels, or on a benchmark."""


@evaluate.command()
@click.argument("labels", type=PATH)
@json_option
@detector_options
def detector(labels: Path, as_json: bool, load_detector: LoadDetector) -> None:
    """Score hands and held objects.

    LABELS is a COCO file, or a folder with a labels.json.
    """
    from firsthand.evaluation.detector import score_detections
    from firsthand.importers.coco import read_coco

    frames = read_coco(labels)
    scores = score_detections(frames, load_detector().detect(frame.path for frame in frames))
    if as_json:
        print_json(scores)
    else:
        click.echo(aligned([[name, _figure(value)] for name, value in scores.items()]))


@evaluate.command()
@click.argument("memory", type=PATH)
@click.argument("table", metavar="CSV", type=PATH)
@json_option
def timeline(memory: Path, table: Path, as_json: bool) -> None:
    """Score a memory against a true timeline.

    The CSV has the columns recording, start_s, end_s, track and label, or is a corrected export.
    Only the time that it codes is scored.
    """
    from firsthand.evaluation.memory import evaluate_memory

    scores = evaluate_memory(memory, table)
    if as_json:
        print_json(scores)
    else:
        rows = [[name, *(_figure(kind.get(name)) for kind in scores.values())] for name in scores["interactions"]]
        click.echo(aligned([["", *scores], *rows]))


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
