"""The commands of the Active Memories Benchmark."""

from pathlib import Path
from typing import Any

import click

from firsthand.base.errors import SettingError
from firsthand.cli.options import PATH, json_option, overwrite_option
from firsthand.cli.show import aligned
from firsthand.cli.terminal import print_json, progress_bar, say

MOST_CAUSES = 20
seed_option = click.option("--seed", default=0, show_default=True, help="The seed of every random choice.")


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--method",
    default="default",
    metavar="NAME",
    help="default, nearest, paper, sf-qa, sf-qa-obj, s-qa, llovi, random, blind, oracle, or your own as MODULE:NAME.",
)
@click.option("--videos", type=PATH, metavar="DIR", help="The folder under which the videos or frame folders lie.")
@click.option("--work", type=PATH, default="amb-work", metavar="DIR", help="Memories and answers. Default: amb-work.")
@click.option("--fps", type=float, help="The frame rate of frame folders. Default: that of EPIC-KITCHENS.")
@click.option("--large", is_flag=True, help="Index with DINOv2-base. Much slower.")
@click.option("--fresh", is_flag=True, help="Answer again what an earlier run answered. Memories are kept.")
@seed_option
@json_option
def amb(folder: Path, method: str, as_json: bool, **options: Any) -> None:
    """Score a method on the Active Memories Benchmark.

    DIR holds its Q1.json to Q8.json.
    """
    from firsthand.evaluation.amb.questions.question import TEMPLATES
    from firsthand.evaluation.amb.run import evaluate_amb

    with progress_bar() as advance:
        report = evaluate_amb(folder, method, progress=advance, **options)
    if as_json:
        print_json(report)
    elif report["all"]["questions"]:
        groups = {name: report[name] for name in TEMPLATES if name in report} | report["levels"] | report["lengths"]
        rows = [_row(name, **scores) for name, scores in (groups | {"all": report["all"]}).items()]
        click.echo(aligned([["", "questions", "accuracy", "95% interval", "blind"], *rows]))
    causes = report["unscored"]["causes"]
    for cause in causes[:MOST_CAUSES]:
        say("Error: {about}: {cause} ({questions} not scored)".format(**cause))
    if causes or not report["all"]["questions"]:
        rest = f"; --json lists all {len(causes)} causes" if causes[MOST_CAUSES:] else ""
        say(f"Questions scored: {report['all']['questions']}. Not scored: {report['unscored']['questions']}{rest}.")
        raise SystemExit(1)


@click.command("make-amb")
@click.argument("inputs", metavar="MEMORY | VIDEO...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", required=True, type=PATH, metavar="DIR", help="The folder for the question files.")
@click.option("--timeline", "timelines", multiple=True, type=PATH, metavar="CSV", help="True holds and visits.")
@click.option("--actions", type=PATH, metavar="CSV", help="EPIC-KITCHENS-100's actions, to derive holds from.")
@click.option("--boxes", multiple=True, type=PATH, metavar="JSONL", help="Frames with the boxes of held objects.")
@click.option("--join", is_flag=True, help="Make the videos, in the order given, one recording.")
@click.option("--fps", type=float, help="The frame rate of frame folders.")
@seed_option
@overwrite_option
@json_option
def make_amb(
    inputs: tuple[Path, ...],
    output: Path,
    boxes: tuple[Path, ...],
    join: bool,
    seed: int,
    overwrite: bool,
    as_json: bool,
    **labels: Any,
) -> None:
    """Make a benchmark in AMB's format.

    It is made from a corrected MEMORY, or from videos and their labels.
    """
    from firsthand.evaluation.amb.generating import benchmark
    from firsthand.evaluation.amb.generating.sources import labelled_truths, memory_truths

    read = [path for path in (*inputs, *boxes, *labels["timelines"], labels["actions"]) if path]
    benchmark.check_folder(output, overwrite=overwrite, inputs=read)
    if boxes and (labels["timelines"] or labels["actions"]):
        videos = {inputs[0].stem: inputs} if join else {path.stem: (path,) for path in inputs}
        if not join and len(videos) < len(inputs):
            raise SettingError("two of the videos have one name, by which the questions could not tell them apart")
        truths = labelled_truths(videos, boxes, **labels)
    elif inputs[1:] or boxes or join or any(labels.values()):
        raise SettingError("give one memory alone, or videos with --boxes and with --timeline or --actions")
    else:
        truths = memory_truths(inputs[0])
    counts = benchmark.make_amb(truths, output, seed, overwrite=overwrite, inputs=read)
    if as_json:
        print_json(counts)
    else:
        click.echo(aligned([*counts.items(), ("all", sum(counts.values()))]))
    if bare := [one.name for one in truths if not one.spans or not one.views]:
        say(f"Error: no spans, or no frames with boxes, were found for {', '.join(bare)}")
        raise SystemExit(1)


def _row(name: str, questions: int, accuracy: float, interval: list[float], blind: float) -> list[object]:
    return [name, questions, f"{accuracy:.1f}", "{:.1f} to {:.1f}".format(*interval), f"{blind:.1f}"]
