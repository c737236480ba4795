"""The commands of the Active Memories Benchmark."""

from pathlib import Path
from typing import Any

import click

from firsthand.base.errors import SettingError
from firsthand.cli.options import PATH, json_option, output_option, overwrite_option
from firsthand.cli.terminal import print_json, print_table, progress_bar, say

MOST_CAUSES = 20
seed_option = click.option("--seed", default=0, show_default=True, help="The seed of every random choice.")


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--method",
    default="default",
    metavar="NAME",
    help="What answers the questions. From firsthand's memory: default, nearest or paper. The paper's baselines: "
    "sf-qa, sf-qa-obj, s-qa or llovi. Without video: random, blind or oracle. Your own: MODULE:NAME.",
)
@click.option(
    "--videos",
    type=PATH,
    metavar="DIR",
    help="The folder under which the videos, or their folders of frames, are found by id.",
)
@click.option(
    "--work",
    type=PATH,
    default="amb-work",
    metavar="DIR",
    help="The folder that keeps memories and answers, so that a stopped run can go on. Default: amb-work.",
)
@click.option("--fps", type=float, help="The frame rate of folders of frames. Default: that of EPIC-KITCHENS.")
@click.option("--large", is_flag=True, help="Index with the larger DINOv2-base. Much slower.")
@click.option("--fresh", is_flag=True, help="Answer again what an earlier run answered. Memories are kept.")
@seed_option
@json_option
def amb(folder: Path, method: str, as_json: bool, **options: Any) -> None:
    """Score a method on the Active Memories Benchmark.

    DIR holds the benchmark's files, Q1.json to Q8.json. Figures are in percent.
    """
    from firsthand.evaluation.amb.run import evaluate_amb

    with progress_bar() as advance:
        report = evaluate_amb(folder, method, progress=advance, **options)
    if as_json:
        print_json(report)
    elif report["all"]["questions"]:
        _print_scores(report)
    if report["unscored"]["causes"] or not report["all"]["questions"]:
        _say_what_was_not_scored(report)
        raise SystemExit(1)


@click.command("make-amb")
@click.argument("inputs", metavar="MEMORY | VIDEO...", nargs=-1, required=True, type=PATH)
@output_option("DIR", "The folder for the question files.")
@click.option(
    "--timeline",
    "timelines",
    multiple=True,
    type=PATH,
    metavar="CSV",
    help="The true interactions and visits, as for `evaluate timeline`. May be repeated.",
)
@click.option(
    "--actions", type=PATH, metavar="CSV", help="EPIC-KITCHENS-100's table of actions, to derive the interactions from."
)
@click.option(
    "--boxes",
    multiple=True,
    type=PATH,
    metavar="JSONL",
    help="The boxes of held objects, with one frame a line. May be repeated.",
)
@click.option("--join", is_flag=True, help="Make the videos, in the order given, one recording.")
@click.option("--fps", type=float, help="The frame rate of folders of frames.")
@seed_option
@overwrite_option
@json_option
def make_amb(
    inputs: tuple[Path, ...],
    output: Path,
    timelines: tuple[Path, ...],
    actions: Path | None,
    boxes: tuple[Path, ...],
    join: bool,
    fps: float | None,
    seed: int,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Make a benchmark in AMB's format.

    It is made from a corrected MEMORY, or from videos with --boxes and with --timeline or --actions.
    """
    from firsthand.evaluation.amb.generating import benchmark
    from firsthand.evaluation.amb.generating.sources import labelled_truths, memory_truths

    input_files = [*inputs, *boxes, *timelines]
    if actions:
        input_files.append(actions)
    benchmark.check_folder(output, overwrite=overwrite, inputs=input_files)
    if boxes and (timelines or actions):
        videos = {inputs[0].stem: inputs} if join else {path.stem: (path,) for path in inputs}
        if not join and len(videos) < len(inputs):
            raise SettingError("two of the videos have one name, by which the questions could not tell them apart")
        truths = labelled_truths(videos, boxes, timelines=timelines, actions=actions, fps=fps)
    elif len(inputs) > 1 or any((boxes, join, timelines, actions, fps)):
        raise SettingError("give one memory alone, or videos with --boxes and with --timeline or --actions")
    else:
        truths = memory_truths(inputs[0])
    counts = benchmark.make_amb(truths, output, seed, overwrite=overwrite, inputs=input_files)
    if as_json:
        print_json(counts)
    else:
        print_table([*counts.items(), ("all", sum(counts.values()))])
    if unlabelled := [truth.name for truth in truths if not truth.spans or not truth.frames]:
        say(f"Error: no spans, or no frames with boxes, were found for {', '.join(unlabelled)}")
        raise SystemExit(1)


def _print_scores(report: dict[str, Any]) -> None:
    from firsthand.evaluation.amb.questions.question import TEMPLATES

    by_template = {template: report[template] for template in TEMPLATES if template in report}
    groups = by_template | report["levels"] | report["lengths"] | {"all": report["all"]}
    rows = [["", "questions", "accuracy", "95% interval", "blind"]]
    for name, scores in groups.items():
        interval = "{:.1f} to {:.1f}".format(*scores["interval"])
        rows.append([name, scores["questions"], f"{scores['accuracy']:.1f}", interval, f"{scores['blind']:.1f}"])
    print_table(rows)


def _say_what_was_not_scored(report: dict[str, Any]) -> None:
    causes = report["unscored"]["causes"]
    for cause in causes[:MOST_CAUSES]:
        say("Error: {about}: {cause} ({questions} not scored)".format(**cause))
    hint = f"; --json lists all {len(causes)} causes" if len(causes) > MOST_CAUSES else ""
    say(f"Questions scored: {report['all']['questions']}. Not scored: {report['unscored']['questions']}{hint}.")
