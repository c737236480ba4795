"""The command that trains and scores on every split of a data set."""

import itertools
from pathlib import Path
from typing import Any

import click

from firsthand.base.outputs import check_output, make_folder
from firsthand.cli.actions.figures import print_side_by_side
from firsthand.cli.actions.options import METHOD, TASK, DataSource, training_options
from firsthand.cli.options import PATH, json_option, overwrite_option
from firsthand.cli.terminal import print_json, progress_bar


@click.command()
@click.option(
    "--task",
    "tasks",
    multiple=True,
    type=TASK,
    help="A task to score, as for `actions train`. May be repeated. Default: all that DATA allows.",
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    type=METHOD,
    default=["default"],
    help="firsthand's default model, or Temporal Aggregates as published. Repeat it to compare the two.",
)
@click.option("--models", type=PATH, metavar="DIR", help="Keep each split's model in DIR.")
@overwrite_option
@json_option
@training_options
def benchmark(
    source: DataSource,
    options: dict[str, Any],
    tasks: tuple[str, ...],
    methods: tuple[str, ...],
    models: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Train and score on every split of a data set.

    DATA is the data set's folder. The means are printed beside the paper's figures and a trivial baseline.
    """
    from firsthand import actions
    from firsthand.actions.data.layouts import splits_of
    from firsthand.actions.scoring.cross_validation import fold_paths

    splits = splits_of(source.path) or [1]
    folds = [(source.read("train", split), source.read("test", split)) for split in splits]
    if not tasks:
        first_training, _ = folds[0]
        reads_features = bool(first_training.widths) and options["input"] in ("auto", "features")
        tasks = tuple(TASK.choices) if reads_features else ("next", "dense")
    if models:
        for task, method in itertools.product(tasks, methods):
            for model_file in fold_paths(models, task, method, len(folds)):
                check_output(model_file, overwrite=overwrite, inputs=[source.path])
        make_folder(models)

    dataset_name = source.path.resolve().name.lower()
    results: dict[str, dict[str, Any]] = {}
    for task in tasks:
        results[task] = {}
        with progress_bar() as advance:
            for method in methods:
                results[task][method] = actions.benchmark(
                    folds, task, dataset_name, models, method=method, progress=advance, overwrite=overwrite, **options
                )
        if not as_json:
            _print_means(task, len(folds), results[task])
    if as_json:
        print_json(results)


def _print_means(task: str, fold_count: int, result_by_method: dict[str, Any]) -> None:
    columns = {f"ours, {method}": result["mean"] for method, result in result_by_method.items()}
    first_result = next(iter(result_by_method.values()))
    if first_result["published"]:
        columns["published"] = first_result["published"]
    baseline = first_result["mean"]["baseline"]
    columns[baseline["name"]] = baseline
    click.echo(f"{task}, mean of {fold_count} {'folds' if fold_count > 1 else 'fold'}")
    print_side_by_side(columns)
